// Random sequences of descriptor operations, run on a thread and on a fiber. The kernel's results
// on the thread are the reference. DIFFERENTIAL_SEEDS (40) sets how many sequences.
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include <csignal>
#include <random>
#include <thread>

#include "sylar/sync.h"
#include "tests/support/catch.h"
#include "tests/support/socket_pair.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {
namespace {

enum class LinkKind { tcp, unix_stream, unix_datagram, unix_packet, pipe };

/// Two ends, each with any number of descriptors. Only end 0 of a pipe reads.
struct Link {
    LinkKind kind{};
    std::array<std::vector<int>, 2> ends;
    std::array<bool, 2> finished{};  // The end has shut down its writing, or closed.
};

/// One seeded sequence. A call that would wait gets a helper that ends its wait in a known way.
class Sequence {
public:
    explicit Sequence(unsigned seed) : m_random(seed) {}

    std::vector<std::string> run() {
        constexpr int kSteps = 150;
        for (Link& link : m_links) open(link);
        for (int step = 0; step < kSteps; ++step) act(m_links[pick(m_links.size())]);
        for (Link& link : m_links) closeEnd(link, 0), closeEnd(link, 1);
        return m_trace;
    }

private:
    static constexpr int kUntouched = 12345;  // A call that succeeds must leave errno alone.
    static constexpr size_t kLargest = 64;

    size_t pick(size_t count) { return m_random() % count; }

    template <class Call>
    long record(const std::string& what, Call call) {
        m_bytes.fill(0);
        errno = kUntouched;
        const long result = call();
        const int error = errno;
        m_trace.push_back(
            fmt::format("{} {} = {}, errno {}, {}", m_where, what, result, error, m_bytes.data()));
        return result;
    }

    static short Ready(int fd, short events) {
        pollfd entry{fd, events, 0};
        poll(&entry, 1, 0);
        return entry.revents;
    }

    static size_t Unread(int fd) {
        int count = 0;
        ioctl(fd, FIONREAD, &count);
        return count;
    }

    static bool Blocks(int fd) { return !(fcntl(fd, F_GETFL) & O_NONBLOCK); }

    static bool HasTimeout(int fd) {
        timeval timeout{};
        socklen_t size = sizeof timeout;
        return getsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, &size) == 0 && timeout.tv_usec > 0;
    }

    /// Runs `call`, and meanwhile `help` on the same kind of task, a moment later.
    template <class Call, class Help>
    static void WithHelp(Call call, Help help) {
        const auto later = [&] {
            usleep(200);
            help();
        };
        if (!IOManager::GetThis()) {
            const std::jthread helper(later);
            return call();
        }
        auto helper = spawn(later);
        call();
        helper.join();
    }

    // TCP may deliver a moment after the call, which a sequence must not be able to see.
    template <class Arrived>
    static void Settle(const Link& link, Arrived arrived) {
        while (link.kind == LinkKind::tcp && !arrived()) usleep(50);
    }

    void open(Link& link) {
        link = {static_cast<LinkKind>(pick(5)), {}, {}};
        constexpr int kTypes[] = {0, SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET};
        SocketPair pair = link.kind == LinkKind::tcp    ? SocketPair::Tcp()
                          : link.kind == LinkKind::pipe ? SocketPair::Pipe()
                                                        : SocketPair::Unix(kTypes[int(link.kind)]);
        link.ends = {{{pair.left.release()}, {pair.right.release()}}};
        for (const int on = 1; const auto& end : link.ends) {
            setsockopt(end[0], IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        }
    }

    static void closeEnd(Link& link, int side) {
        if (link.ends[side].empty()) return;
        const bool resets = Unread(link.ends[side][0]) > 0;
        for (const int fd : std::exchange(link.ends[side], {})) close(fd);
        link.finished[side] = true;
        const std::vector<int>& peer = link.ends[1 - side];
        Settle(link, [&] { return peer.empty() || Ready(peer[0], resets ? 0 : POLLRDHUP); });
    }

    void act(Link& link) {
        const int side = static_cast<int>(pick(2));
        std::vector<int>& own = link.ends[side];
        if (own.empty()) {
            if (pick(2)) closeEnd(link, 1 - side), open(link);
            return;
        }
        const int fd = own[pick(own.size())];
        m_where =
            fmt::format("link {} (kind {}) end {}:", &link - m_links.data(), int(link.kind), side);
        const size_t choice = pick(100);
        if (choice < 35) return receive(link, side, fd);
        if (choice < 60) return transmit(link, side, fd);
        if (choice < 70) return await(link, side, fd);
        if (choice < 74) return overfill(link, side, fd);
        if (choice < 88) return configure(fd);
        if (choice < 95) return renumber(own);
        if (choice < 98) return closeEnd(link, side);
        if (link.kind == LinkKind::unix_datagram) return;
        link.finished[side] |= record("shutdown", [&] { return shutdown(fd, SHUT_WR); }) == 0;
        Settle(link, [&] {
            return link.ends[1 - side].empty() || Ready(link.ends[1 - side][0], POLLRDHUP);
        });
    }

    /// Whether the peer of `side` can still give it something to read.
    static bool CanFeed(const Link& link, int side) {
        return !link.finished[1 - side] && (link.kind != LinkKind::pipe || side == 0);
    }

    void receive(Link& link, int side, int fd) {
        constexpr int kFlags[] = {
            0, 0, MSG_PEEK, MSG_WAITALL, MSG_DONTWAIT, MSG_WAITALL | MSG_DONTWAIT};
        const size_t form = pick(4);
        const int flags = form < 2 ? 0 : kFlags[pick(std::size(kFlags))];
        const size_t size = pick(kLargest);
        const bool byClosing = pick(6) == 0 && link.kind != LinkKind::unix_datagram;
        const auto call = [&] {
            record(fmt::format("receive {} of {}, flags {:#x}", form, size, flags), [&] {
                iovec parts[] = {{m_bytes.data(), size / 2}, {&m_bytes[size / 2], size - size / 2}};
                msghdr message{nullptr, 0, parts, 2, nullptr, 0, 0};
                if (form < 2) return form ? readv(fd, parts, 2) : read(fd, m_bytes.data(), size);
                return form == 2 ? recv(fd, m_bytes.data(), size, flags)
                                 : recvmsg(fd, &message, flags);
            });
        };
        const bool stream = link.kind <= LinkKind::unix_stream;
        const bool lacks =
            !Ready(fd, POLLIN) || (stream && flags & MSG_WAITALL && Unread(fd) < size);
        const bool pointless =
            (form < 2 && size == 0) || (link.kind == LinkKind::pipe && (form >= 2 || side == 1));
        if (!lacks || pointless || flags & MSG_DONTWAIT || !Blocks(fd) || HasTimeout(fd))
            return call();
        if (!CanFeed(link, side)) return link.kind == LinkKind::unix_datagram ? void() : call();
        if (byClosing) return WithHelp(call, [&] { closeEnd(link, 1 - side); });
        const std::string food(std::max<size_t>(size, 1), 'h');
        WithHelp(call,
                 [&] { std::ignore = write(link.ends[1 - side][0], food.data(), food.size()); });
    }

    void transmit(Link& link, int side, int fd) {
        const size_t form = pick(4);
        std::string data(pick(kLargest), 0);
        for (char& byte : data) byte = static_cast<char>('a' + pick(26));
        if (!Ready(fd, POLLOUT) && (link.kind != LinkKind::pipe || side == 1)) return;
        const std::vector<int>& peer = link.ends[1 - side];
        const size_t before = peer.empty() ? 0 : Unread(peer[0]);
        const long sent = record(fmt::format("transmit {} of {}", form, data.size()), [&] {
            iovec part{data.data(), data.size()};
            const msghdr message{nullptr, 0, &part, 1, nullptr, 0, 0};
            if (form < 2) return form ? writev(fd, &part, 1) : write(fd, data.data(), data.size());
            return form == 2 ? send(fd, data.data(), data.size(), 0) : sendmsg(fd, &message, 0);
        });
        if (sent <= 0) return;
        Settle(link,
               [&] { return peer.empty() ? Ready(fd, 0) != 0 : Unread(peer[0]) == before + sent; });
    }

    /// Writes far more than fits, while the peer takes it all.
    void overfill(Link& link, int side, int fd) {
        constexpr size_t kFlood = 600'000;
        const bool stream = link.kind <= LinkKind::unix_stream || link.kind == LinkKind::pipe;
        if (!stream || !CanFeed(link, 1 - side) || link.ends[1 - side].empty() || !Blocks(fd))
            return;
        const int peer = link.ends[1 - side][0];
        size_t left = Unread(peer) + kFlood;
        const std::string flood(kFlood, 'f');
        std::string taken(kFlood, 0);
        WithHelp([&] { record("flood", [&] { return write(fd, flood.data(), kFlood); }); },
                 [&] {
                     for (pollfd entry{peer, POLLIN, 0}; left > 0 && poll(&entry, 1, -1) == 1;) {
                         left -= std::max<ssize_t>(read(peer, taken.data(), kFlood), 0);
                     }
                 });
        Settle(link, [&] { return Ready(fd, POLLOUT); });
    }

    void await(Link& link, int side, int fd) {
        const bool bySelect = pick(2);
        const bool helped = !Ready(fd, POLLIN) && CanFeed(link, side);
        const auto call = [&] {
            record(bySelect ? "select" : "poll", [&] {
                fd_set reads;
                FD_ZERO(&reads);
                FD_SET(fd, &reads);
                timeval brief{0, 100};
                if (bySelect)
                    return select(fd + 1, &reads, nullptr, nullptr, helped ? nullptr : &brief);
                pollfd entry{fd, POLLIN | POLLRDHUP, 0};
                return poll(&entry, 1, helped ? -1 : 0) * 0x10000 + entry.revents;
            });
        };
        helped ? WithHelp(call, [&] { std::ignore = write(link.ends[1 - side][0], "p", 1); })
               : call();
    }

    void configure(int fd) {
        int on = pick(3) == 0;
        const timeval timeout{0, pick(5) == 0 ? 1000 : 0};
        const size_t form = pick(3);
        record(fmt::format("configure {}", form), [&] {
            if (form < 2)
                return form ? ioctl(fd, FIONBIO, &on) : fcntl(fd, F_SETFL, on * O_NONBLOCK);
            return setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
        });
        record("mode", [&] { return fcntl(fd, F_GETFL); });
    }

    /// Gives the end another descriptor, or takes one of several away.
    void renumber(std::vector<int>& own) {
        const size_t form = pick(3);
        if (own.size() == 1) {
            const int spare = form == 2 ? socket(AF_INET, SOCK_STREAM, 0) : -1;
            own.push_back(form == 0   ? dup(own[0])
                          : form == 1 ? fcntl(own[0], F_DUPFD, 0)
                                      : dup2(own[0], spare));
            return;
        }
        std::swap(own[pick(own.size())], own.back());
        const int fd = own.back();
        own.pop_back();
        record("release", [&] {
            if (form < 2) return form ? close_range(fd, fd, 0) : close(fd);
            FILE* stream = fdopen(fd, (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY ? "w" : "r");
            errno = kUntouched;
            return fclose(stream);
        });
    }

    std::mt19937 m_random;
    std::array<Link, 3> m_links;
    std::array<char, kLargest + 1> m_bytes{};
    std::string m_where;
    std::vector<std::string> m_trace;
};

}  // namespace

TEST_CASE("random descriptor operations give a fiber what they give a thread", "[differential]") {
    const auto previous = std::signal(SIGPIPE, SIG_IGN);
    const char* wanted = std::getenv("DIFFERENTIAL_SEEDS");
    TestRuntime runtime;
    for (unsigned seed = 0; seed < (wanted ? std::stoul(wanted) : 40); ++seed) {
        const auto onThread = Sequence(seed).run();
        const auto onFiber = runtime.run([&] { return Sequence(seed).run(); });
        const auto [kernels, ours] = std::ranges::mismatch(onThread, onFiber);
        INFO("seed " << seed << ", after:\n"
                     << fmt::to_string(
                            fmt::join(kernels - std::min<long>(kernels - onThread.begin(), 25),
                                      kernels, "\n")));
        REQUIRE((ours == onFiber.end() ? "" : *ours) ==
                (kernels == onThread.end() ? "" : *kernels));
    }
    std::signal(SIGPIPE, previous);
}

}  // namespace sylar::test
