#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <system_error>

#include "sylar/io/calls.h"

namespace sylar::test {

/// Two connected, blocking, adopted descriptors.
struct SocketPair {
    io::UniqueFd left;
    io::UniqueFd right;

    static SocketPair Unix(int type = SOCK_STREAM) {
        int ends[2];
        Check(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends));
        return Of(ends[0], ends[1]);
    }

    /// `left` reads and `right` writes.
    static SocketPair Pipe() {
        int ends[2];
        Check(pipe(ends));
        return Of(ends[0], ends[1]);
    }

    static SocketPair Tcp() {
        sockaddr_in address{};
        address.sin_family = AF_INET;
        address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        auto* generic = reinterpret_cast<sockaddr*>(&address);
        socklen_t size = sizeof address;
        const UniqueFd listener(Check(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)));
        Check(bind(listener.get(), generic, size));
        Check(listen(listener.get(), 1));
        Check(getsockname(listener.get(), generic, &size));
        const int client = Check(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
        Check(connect(client, generic, size));
        return Of(client, Check(accept(listener.get(), nullptr, nullptr)));
    }

private:
    static SocketPair Of(int left, int right) {
        return {io::UniqueFd(io::Adopt(left)), io::UniqueFd(io::Adopt(right))};
    }

    static int Check(int result) {
        if (result < 0) throw std::system_error(errno, std::generic_category(), "SocketPair");
        return result;
    }
};

}  // namespace sylar::test
