// Clients of the echo server, which read on one fiber while they write on another.
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "sylar/base/unique_fd.h"
#include "tests/soak/session.h"

namespace soak {
namespace {

class SocketPeer {
public:
    explicit SocketPeer(const Session& session) {
        sylar::NetError error;
        m_socket = sylar::Dial({session.address()}, {.timeout = -1s, .tls = session.tls}, &error);
        if (!m_socket) throw Broken(error.message);
        m_socket->setOption(SOL_SOCKET, SO_SNDBUF, 16 * 1024);
    }

    bool write(std::string_view data, Dice& dice) {
        if (dice.oneIn(2)) return m_socket->sendAll(data);
        std::vector<iovec> parts;
        for (std::string_view rest = data; !rest.empty();) {
            const std::string_view part = TakePiece(rest, dice);
            parts.push_back({const_cast<char*>(part.data()), part.size()});
        }
        return m_socket->send(parts.data(), parts.size()) == std::ssize(data);
    }

    // Some reads race their timeout against the data, which must not get lost.
    ssize_t read(char* buffer, size_t size, Dice& dice) {
        if (dice.oneIn(4)) {
            const ssize_t count = m_socket->recv(buffer, size, dice.upTo(500us));
            if (count >= 0 || errno != ETIMEDOUT) return count;
        }
        return m_socket->recv(buffer, size);
    }

    bool halfClose() { return m_socket->shutdownWrite(); }
    void misbehave(Session& session) { session.misbehave(*m_socket); }

private:
    sylar::Socket::ptr m_socket;
};

// A blocking socket, used through the hooks.
class LibcPeer {
public:
    explicit LibcPeer(const Session& session) : m_fd(socket(AF_INET, SOCK_STREAM, 0)) {
        const sylar::Address& server = *session.address();
        Expect(m_fd && connect(m_fd.get(), server.getAddr(), server.getAddrLen()) == 0, "connect");
        set(IPPROTO_TCP, TCP_NODELAY, 1);
        set(SOL_SOCKET, SO_SNDBUF, 16 * 1024);
    }

    bool write(std::string_view data, Dice&) {
        return send(m_fd.get(), data.data(), data.size(), MSG_NOSIGNAL) == std::ssize(data);
    }

    ssize_t read(char* buffer, size_t size, Dice& dice) {
        pollfd input{m_fd.get(), POLLIN, 0};
        if (dice.oneIn(4) && poll(&input, 1, -1) != 1) return -1;
        return ::read(m_fd.get(), buffer, size);
    }

    bool halfClose() { return shutdown(m_fd.get(), SHUT_WR) == 0; }

    // The close has to wait for the writer, which might otherwise use the number's next owner.
    void misbehave(Session& session) {
        session.stall();
        if (session.manner != Manner::reset) return;
        set(SOL_SOCKET, SO_LINGER, linger{1, 0});
        throw Broken("reset on purpose");
    }

private:
    template <class T>
    void set(int level, int option, T value) {
        setsockopt(m_fd.get(), level, option, &value, sizeof value);
    }

    sylar::UniqueFd m_fd;
};

template <class Peer>
void ReadEcho(Session& session, Peer& peer, std::string_view rest) {
    std::string buffer(session.dice.size(16) + 1000, '\0');
    for (size_t turningPoint = session.dice.below(rest.size()); !rest.empty();) {
        const ssize_t count = peer.read(buffer.data(), buffer.size(), session.dice);
        if (count == 0) throw Broken("the echo ended early");
        Expect(count > 0, "read");
        session.check(std::string_view(buffer).substr(0, count), rest.substr(0, count));
        rest.remove_prefix(count);
        if (rest.size() <= turningPoint && std::exchange(turningPoint, 0) > 0) {
            peer.misbehave(session);
        }
    }
    if (session.manner != Manner::half_close) return;
    const ssize_t surplus = peer.read(buffer.data(), buffer.size(), session.dice);
    Expect(surplus >= 0, "read the end");
    session.check(std::string_view(buffer).substr(0, surplus), "");
}

template <class Peer>
void EchoPayload(Session& session) {
    Peer peer(session);
    const std::string_view payload = RandomPayload(session.dice);
    session.inBothDirections(
        [&](Dice& dice) {
            for (std::string_view rest = payload; !rest.empty();) {
                Expect(peer.write(TakePiece(rest, dice), dice), "write");
            }
            if (session.manner == Manner::half_close) Expect(peer.halfClose(), "half-close");
        },
        [&] { ReadEcho(session, peer, payload); });
}

}  // namespace

void RunEcho(Session& session) { EchoPayload<SocketPeer>(session); }
void RunLibcEcho(Session& session) { EchoPayload<LibcPeer>(session); }

}  // namespace soak
