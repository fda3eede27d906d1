// Several tasks on one descriptor.
#include <sys/stat.h>
#include <thread>

#include "tests/conformance/harness.h"
#include "tests/support/temp_dir.h"

namespace sylar::conformance {

CASE(shared_listener_with_four_acceptors) {
    Endpoint server = Listener(AF_INET);
    Task clients = After(30, [&] { Parallel(4, [&](int) { CHECK(Get(server.dial()) == "hi"); }); });
    Parallel(4, [&](int) { CHECK(Put(accept(server.fd, nullptr, nullptr), "hi")); });
}

CASE(shared_socket_with_two_readers) {
    Pair p = TcpPair();
    Task writer = PutAfter(30, p.b, "xy");
    char got[2] = {};
    Parallel(2, [&](int i) {
        char c;
        CHECK(read(p.a, &c, 1) == 1);
        got[i] = c;
    });
    CHECK(got[0] + got[1] == 'x' + 'y');
}

CASE(shared_socket_with_reader_and_writer) {
    Pair p = TcpPair();
    std::string data = Pattern(10 * kMiB);
    Task reader([&] { CHECK(Get(p.a) == "received"); });
    Task peer = After(50, [&] {
        CHECK(Drain(p.b) == data);
        CHECK(Put(p.b, "received"));
    });
    for (size_t sent = 0; sent < data.size();) {
        ssize_t n = write(p.a, &data[sent], data.size() - sent);
        CHECK(n > 0);
        sent += n;
    }
    CHECK(shutdown(p.a, SHUT_WR) == 0);
}

CASE(shared_listener_with_a_process_and_a_plain_thread) {
    const Endpoint server = Listener(AF_INET);
    const auto serve = [&] {
        for (int peer = 0; (peer = accept(server.fd, nullptr, nullptr)) >= 0; close(peer)) {
            CHECK(write(peer, "hi", 2) == 2);
        }
        CHECK(errno == EINVAL);
    };
    Child child(serve);
    std::thread plain(serve);
    Task first(serve), second(serve);
    for (int round = 0; round < 300; ++round) {
        const int client = server.dial();
        CHECK(Get(client) == "hi" && close(client) == 0 && !IsNonblocking(server.fd));
    }
    CHECK(shutdown(server.fd, SHUT_RDWR) == 0);
    plain.join();
}

// A named pipe has no call that cannot block, as no pipe has on older kernels.
CASE(shared_named_pipe_takes_the_writes_of_many_tasks) {
    constexpr int kTasks = 8;
    const test::TempDir folder;
    const std::string path = folder.path("fifo");
    CHECK(mkfifo(path.c_str(), 0600) == 0);
    const int keeper = open(path.c_str(), O_RDWR);
    const Pair p{open(path.c_str(), O_RDONLY), open(path.c_str(), O_WRONLY)};
    close(keeper);
    fcntl(p.a, F_SETPIPE_SZ, 4096);
    const std::string share(kMiB, 'y');
    Task reader = After(1, [&] { CHECK(Drain(p.a).size() == kTasks * share.size()); });
    Parallel(kTasks, [&](int) { CHECK(Put(p.b, share)); });
    close(p.b);
}

CASE(shared_socket_serves_each_of_many_readers_and_writers) {
    constexpr int kTasks = 20;
    for (const Pair p : {TcpPair(), UnixPair(), PipePair()}) {
        Task burst = PutAfter(20, p.b, std::string(kTasks, 'x'));
        Parallel(kTasks, [&](int) {
            char byte = 0;
            CHECK(read(p.a, &byte, 1) == 1);
        });
        const std::string share(kMiB / 2, 'y');
        Task reader = After(20, [&] { CHECK(Drain(p.a).size() == kTasks * share.size()); });
        Parallel(kTasks, [&](int) { CHECK(Put(p.b, share)); });
        close(p.b);
    }
}

}  // namespace sylar::conformance
