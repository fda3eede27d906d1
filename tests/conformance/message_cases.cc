// Datagrams, batches, and the rarer flags and options of receiving.
#include <netinet/in.h>
#include <sys/uio.h>

#include <array>
#include <cstring>

#include "tests/conformance/harness.h"

namespace sylar::conformance {
namespace {

/// Four messages of `size` bytes each.
struct Batch {
    explicit Batch(size_t size) : bytes(Pattern(4 * size)) {
        for (size_t i = 0; i < parts.size(); ++i) {
            parts[i] = {&bytes[i * size], size};
            messages[i].msg_hdr.msg_iov = &parts[i];
            messages[i].msg_hdr.msg_iovlen = 1;
        }
    }
    int receive(int fd, int flags, timespec* timeout = nullptr) {
        return recvmmsg(fd, messages.data(), messages.size(), flags, timeout);
    }
    int send(int fd) { return sendmmsg(fd, messages.data(), messages.size(), 0); }

    std::string bytes;
    std::array<iovec, 4> parts{};
    std::array<mmsghdr, 4> messages{};
};

}  // namespace

CASE(message_recvmmsg_waits_for_all_or_for_one) {
    for (const Pair p : {UdpPair(), UnixPair(SOCK_SEQPACKET)}) {
        Batch batch(8);
        CHECK_FAILS(batch.receive(p.a, MSG_DONTWAIT), EAGAIN);
        Task writer([&] {
            for (const char* text : {"a", "bb", "ccc", "dddd", "eeeee"}) {
                CHECK(usleep(5000) == 0 && Put(p.b, text));
            }
        });
        CHECK(batch.receive(p.a, 0) == 4);
        for (unsigned i = 0; i < 4; ++i) CHECK(batch.messages[i].msg_len == i + 1);
        CHECK(batch.receive(p.a, MSG_WAITFORONE) == 1 && batch.bytes.starts_with("eeeee"));
    }
}

CASE(message_recvmmsg_looks_at_its_timeout_only_after_a_message) {
    Pair p = UdpPair();
    Batch batch(8);
    timespec timeout{0, 1000};
    Task writer = PutAfter(20, p.b, "late");
    CHECK(batch.receive(p.a, 0, &timeout) == 1);
    timeout = {0, -1};
    CHECK_FAILS(batch.receive(p.a, 0, &timeout), EINVAL);
    SetTimeout(p.a, SO_RCVTIMEO, 100'000);
    timeout = {100, 0};
    CHECK(Put(p.b, "only") && batch.receive(p.a, 0, &timeout) == 1 && timeout.tv_sec < 100);
}

CASE(message_sendmmsg_sends_everything) {
    Pair datagrams = UnixPair(SOCK_DGRAM), stream = TcpPair();
    const size_t filled = Fill(datagrams.a) / 4096;
    Task reader = After(20, [&] {
        for (size_t i = 0; i < filled + 4; ++i) CHECK(Get(datagrams.b).size() == 4096);
    });
    CHECK(Batch(4096).send(datagrams.a) == 4);

    Batch large(2 * kMiB);
    Task drainer = After(20, [&] { CHECK(Drain(stream.b) == large.bytes); });
    CHECK(large.send(stream.a) == 4 && large.messages[3].msg_len == 2 * kMiB);
    close(stream.a);
}

CASE(message_recvfrom_names_the_sender_and_truncates) {
    Endpoint receiver = Bound(AF_INET, SOCK_DGRAM), sender = Bound(AF_INET, SOCK_DGRAM);
    Task writer = After(
        20, [&] { CHECK(sendto(sender.fd, "abcdef", 6, 0, receiver.name(), receiver.len) == 6); });
    sockaddr_storage from{};
    socklen_t fromSize = sizeof from;
    char bytes[8];
    const volatile size_t size = 2;  // Unknown to the compiler, so it calls __recvfrom_chk.
    CHECK(recvfrom(receiver.fd, bytes, size, MSG_TRUNC | MSG_PEEK,
                   reinterpret_cast<sockaddr*>(&from), &fromSize) == 6);
    CHECK(fromSize == sender.len && std::memcmp(&from, &sender.addr, fromSize) == 0);
    CHECK(recv(receiver.fd, bytes, size, MSG_WAITALL) == 2);
}

CASE(message_sendto_waits_for_a_full_unix_receiver) {
    Endpoint receiver = Bound(AF_UNIX, SOCK_DGRAM);
    const int sender = socket(AF_UNIX, SOCK_DGRAM, 0);
    const auto* to = receiver.name();
    int queued = 0;
    while (sendto(sender, "x", 1, MSG_DONTWAIT, to, receiver.len) == 1) ++queued;
    Task reader = After(20, [&] {
        for (int i = 0; i < queued; ++i) CHECK(Get(receiver.fd) == "x");
    });
    CHECK(sendto(sender, "y", 1, 0, to, receiver.len) == 1);
}

CASE(message_low_water_mark_gathers_pieces) {
    for (const Pair p : {TcpPair(), UnixPair()}) {
        const int mark = 6;
        CHECK(setsockopt(p.a, SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof mark) == 0);
        CHECK(Put(p.b, "ab"));
        Task writer = PutAfter(20, p.b, "cdefgh");
        CHECK(Get(p.a) == "abcdefgh");
        char bytes[2];
        CHECK(Put(p.b, "ijk") && read(p.a, bytes, sizeof bytes) == 2);
        SetTimeout(p.a, SO_RCVTIMEO, 20'000);
        CHECK(Get(p.a) == "k");
    }
}

CASE(message_error_queue_never_waits_except_on_unix_sockets) {
    char bytes[8];
    CHECK_FAILS(recv(UdpPair().a, bytes, sizeof bytes, MSG_ERRQUEUE), EAGAIN);
    CHECK_FAILS(recv(TcpPair().a, bytes, sizeof bytes, MSG_ERRQUEUE), EAGAIN);
    for (const Pair p : {UnixPair(), UnixPair(SOCK_DGRAM)}) {
        Task writer = PutAfter(20, p.b, "data");
        CHECK(recv(p.a, bytes, sizeof bytes, MSG_ERRQUEUE) == 4);
    }
}

CASE(message_urgent_byte_splits_a_read) {
    Pair p = TcpPair();
    char byte = 0;
    CHECK_FAILS(recv(p.a, &byte, 1, MSG_OOB), EINVAL);
    WaitOnce(p);
    CHECK(send(p.b, "ab!", 3, MSG_OOB) == 3 && Put(p.b, "cd"));
    CHECK(Get(p.a) == "ab");
    CHECK(recv(p.a, &byte, 1, MSG_OOB) == 1 && byte == '!');
    CHECK(Get(p.a) == "cd");
}

}  // namespace sylar::conformance
