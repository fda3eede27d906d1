// splice, tee and sendfile.
#include <fcntl.h>
#include <sys/sendfile.h>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

static ssize_t Splice(int in, int out, size_t size, unsigned flags = 0) {
    return splice(in, nullptr, out, nullptr, size, flags);
}

CASE(splice_waits_for_a_socket_and_for_a_pipe) {
    for (const Pair source : {TcpPair(), UnixPair(), PipePair()}) {
        Pair pipe = PipePair(), sink = TcpPair();
        Task writer = PutAfter(20, source.b, "spliced");
        Task second([&] { CHECK(Splice(pipe.a, sink.a, 100) == 7); });
        CHECK(Splice(source.a, pipe.b, 100) == 7);
        CHECK(Get(sink.b) == "spliced");
        writer.join();
        Task closer = After(10, [&] { close(source.b); });
        CHECK(Splice(source.a, pipe.b, 100) == 0);
    }
}

CASE(splice_empties_the_pipe_into_a_slow_socket) {
    for (const Pair sink : {TcpPair(), UnixPair()}) {
        Pair pipe = PipePair();
        const std::string data = Pattern(256 << 10);
        CHECK(fcntl(pipe.b, F_SETPIPE_SZ, data.size()) >= 0 && Put(pipe.b, data));
        const size_t filled = Fill(sink.a);
        Task reader = After(20, [&] { CHECK(Drain(sink.b).substr(filled) == data); });
        CHECK(Splice(pipe.a, sink.a, kMiB) == ssize_t(data.size()));
        close(sink.a);
    }
}

CASE(splice_needs_no_reader_while_the_socket_has_room) {
    Pair pipe = PipePair(), sink = UnixPair();
    for (int round = 0; round < 3; ++round) {
        CHECK(Put(pipe.b, Pattern(32 << 10)) && Splice(pipe.a, sink.a, kMiB) == 32 << 10);
    }
}

CASE(splice_and_tee_wait_for_room_in_a_pipe) {
    Pair from = PipePair(), to = PipePair();
    CHECK(fcntl(to.b, F_SETPIPE_SZ, 1) > 0);
    Task writer = PutAfter(10, from.b, "twice");
    CHECK(tee(from.a, to.b, 100, 0) == 5);
    CHECK_FAILS(Splice(from.a, to.b, 100, SPLICE_F_NONBLOCK), EAGAIN);
    Task reader = After(20, [&] { CHECK(Get(to.a).starts_with("twice")); });
    CHECK(Splice(from.a, to.b, 100) == 5);
}

CASE(splice_obeys_modes_timeouts_and_offsets) {
    Pair pipe = PipePair(), socket = TcpPair();
    CHECK_FAILS(Splice(pipe.a, socket.a, 10, SPLICE_F_NONBLOCK), EAGAIN);
    CHECK_FAILS(Splice(socket.a, socket.b, 10), EINVAL);
    CHECK_FAILS(Splice(pipe.b, socket.b, 10), EBADF);
    CHECK_FAILS(Splice(-1, pipe.b, 10), EBADF);
    CHECK(Splice(pipe.a, socket.a, 0) == 0);
    SetTimeout(socket.a, SO_RCVTIMEO, 30'000);
    CHECK_WAITS(30 - kTickMs, CHECK_FAILS(Splice(socket.a, pipe.b, 10), EAGAIN));
    off_t offset = 2;
    CHECK_FAILS(splice(pipe.a, &offset, socket.a, nullptr, 10, 0), ESPIPE);
    CHECK(splice(TempFile("abcdef"), &offset, pipe.b, nullptr, 3, 0) == 3 && offset == 5);
    CHECK(Get(pipe.a) == "cde");
    CHECK(fcntl(pipe.a, F_SETFL, O_NONBLOCK) == 0);
    CHECK_FAILS(Splice(pipe.a, socket.a, 10), EAGAIN);
}

CASE(splice_sendfile_into_a_pipe_stops_when_it_is_full) {
    Pair pipe = PipePair();
    const int capacity = fcntl(pipe.b, F_GETPIPE_SZ);
    const std::string data = Pattern(4 * capacity);
    const int file = TempFile(data);
    CHECK(sendfile64(pipe.b, file, nullptr, data.size()) == capacity);
    Task reader = After(20, [&] { CHECK(Drain(pipe.a) == data); });
    while (sendfile(pipe.b, file, nullptr, data.size()) > 0) {
    }
    close(pipe.b);
}

CASE(splice_sendfile_moves_the_offset_or_the_position) {
    Pair p = TcpPair();
    const int file = TempFile("abcdef");
    off_t offset = 4;
    CHECK(sendfile(p.a, file, &offset, 100) == 2 && offset == 6 && Get(p.b) == "ef");
    CHECK(sendfile(p.a, file, nullptr, 3) == 3 && Get(p.b) == "abc" && Get(file) == "def");
    CHECK(sendfile(p.a, file, nullptr, 3) == 0);
    CHECK_FAILS(sendfile(p.a, -1, nullptr, 3), EBADF);
}

CASE(splice_sendfile_from_a_device_waits_for_room_in_a_pipe) {
    const Pair pipe = PipePair();
    CHECK(Put(pipe.b, Pattern(fcntl(pipe.b, F_GETPIPE_SZ))));
    Task reader = After(20, [&] { Drain(pipe.a); });
    off_t offset = 0;
    // Some kernels cannot splice it, which they say only once there is room.
    CHECK(sendfile(pipe.b, open("/dev/zero", O_RDONLY), &offset, 1) == 1 || errno == EINVAL);
    close(pipe.b);
}

}  // namespace sylar::conformance
