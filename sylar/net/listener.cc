#include "sylar/net/listener.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>

#include "sylar/base/errno_guard.h"

namespace sylar::detail {

Listener::Listener(Socket::ptr socket, Settings settings)
    : m_socket(std::move(socket)), m_address(m_socket->getLocalAddress()), m_settings(settings) {}

Listener::ptr Listener::Bind(const Address::ptr& address, Settings settings) {
    const Socket::ptr socket = Socket::CreateTCP(address);
    if (socket->getFamily() == AF_UNIX) settings.reusePort = false;
    if (settings.reusePort && !socket->setOption(SOL_SOCKET, SO_REUSEPORT, 1)) return nullptr;
    if (socket->getFamily() == AF_INET6 &&
        !socket->setOption(IPPROTO_IPV6, IPV6_V6ONLY, int{settings.v6Only})) {
        return nullptr;
    }
    if (!socket->bind(address)) return nullptr;

    auto listener = std::make_shared<Listener>(socket, settings);
    if (const auto* file = dynamic_cast<const UnixAddress*>(address.get());
        file && file->isFile()) {
        const std::unique_ptr<char, void (*)(void*)> path(
            realpath(file->getPath().c_str(), nullptr), std::free);
        struct stat status;
        if (path && lstat(path.get(), &status) == 0) {
            listener->m_path = path.get();
            listener->m_device = status.st_dev;
            listener->m_inode = status.st_ino;
        }
    }
    return socket->listen(settings.backlog) ? listener : nullptr;
}

Listener::ptr Listener::Adopt(int fd, bool tls) {
    int listening = 0;
    socklen_t size = sizeof listening;
    if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) != 0) return nullptr;
    if (!listening) {
        errno = EINVAL;
        return nullptr;
    }
    // Another process may take the connection that woke us, and accept must not block then.
    if (fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK) != 0) return nullptr;
    Socket::ptr socket = Socket::Adopt(fd);
    if (!socket) return nullptr;
    auto listener = std::make_shared<Listener>(std::move(socket), Settings{.tls = tls});
    listener->share();
    return listener;
}

void Listener::close() noexcept {
    const ErrnoGuard keepErrno;
    // While the socket is open, its inode's number cannot have been given to another file.
    struct stat status;
    if (!m_path.empty() && !shared() && m_socket->isValid() &&
        lstat(m_path.c_str(), &status) == 0 && status.st_dev == m_device &&
        status.st_ino == m_inode) {
        unlink(m_path.c_str());
    }
    m_socket->close();
}

}  // namespace sylar::detail
