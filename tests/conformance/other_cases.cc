// Other kinds of descriptor, other entry points.
#include <fcntl.h>
#include <pty.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/uio.h>

#include "tests/conformance/harness.h"
#include "tests/support/temp_dir.h"

namespace sylar::conformance {

CASE(other_pipe_and_eventfd) {
    Pair p = PipePair();
    WaitOnce(p);
    Task closer = After(20, [&] { close(p.b); });
    CHECK(Get(p.a) == "");

    int event = eventfd(0, 0);
    uint64_t posted = 7, value = 0;
    Task poster = After(20, [&] { CHECK(write(event, &posted, 8) == 8); });
    CHECK(read(event, &value, 8) == 8 && value == 7);
}

CASE(other_fortified_read) {
    Pair p = TcpPair();
    char buf[16];
    volatile size_t size = sizeof buf;  // Unknown to the compiler, so it calls __read_chk.
    Task writer = PutAfter(20, p.b, "checked");
    CHECK(read(p.a, buf, size) == 7);
}

CASE(other_timerfd_and_terminal) {
    const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    const itimerspec once{{}, {0, 20'000'000}};
    CHECK_WAITS(20,
                CHECK(timerfd_settime(timer, 0, &once, nullptr) == 0 && Get(timer).size() == 8));

    Pair terminal{};
    CHECK(openpty(&terminal.a, &terminal.b, nullptr, nullptr, nullptr) == 0);
    WaitOnce(terminal);
}

CASE(other_eventfd_calls_wait_in_both_directions) {
    const int event = eventfd(0, 0);
    eventfd_t value = 0;
    Task writer = After(20, [&] {
        CHECK(eventfd_write(event, UINT64_MAX - 1) == 0 &&
              eventfd_write(event, UINT64_MAX - 1) == 0);
        CHECK(eventfd_write(event, 2) == 0);
    });
    for (const eventfd_t expected : {UINT64_MAX - 1, UINT64_MAX - 1, UINT64_C(2)}) {
        CHECK(eventfd_read(event, &value) == 0 && value == expected);
    }
}

CASE(other_large_write_to_a_pipe_and_vector_calls) {
    Pair p = PipePair();
    std::string data = Pattern(kMiB);
    char first[2], second[2];
    const iovec halves[] = {{first, 2}, {second, 2}}, whole{data.data(), data.size()};
    Task writer = After(20, [&] {
        CHECK(pwritev64v2(p.b, &whole, 1, -1, 0) == kMiB);
        close(p.b);
    });
    CHECK(preadv64v2(p.a, halves, 2, -1, 0) == 4 && readv(p.a, halves, 2) == 4);
    CHECK(Drain(p.a) == data.substr(8));
}

CASE(other_regular_file_ignores_its_mode) {
    const int file = TempFile("stored");
    CHECK(fcntl(file, F_SETFL, O_NONBLOCK) == 0);
    CHECK(Get(file) == "stored" && Get(file) == "" && Put(file, "more"));
}

CASE(other_named_pipe_is_at_its_end_while_it_has_no_writer) {
    const test::TempDir folder;
    const std::string path = folder.path("fifo");
    CHECK(mkfifo(path.c_str(), 0600) == 0);
    const int reader = open(path.c_str(), O_RDONLY | O_NONBLOCK);
    CHECK(fcntl(reader, F_SETFL, 0) == 0 && Get(reader).empty() && Get(reader).empty());

    const int writer = open(path.c_str(), O_WRONLY);
    WaitOnce({reader, writer});
    const std::string data = Pattern(kMiB / 4);
    Task sender([&] { CHECK(Put(writer, data) && close(writer) == 0); });
    CHECK(Drain(reader) == data && Get(reader).empty());
}

}  // namespace sylar::conformance
