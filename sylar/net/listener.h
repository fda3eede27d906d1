// Internal. A listening socket of a TcpServer, and the file that it has made if it is a Unix one.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <string>

#include "sylar/net/socket.h"

namespace sylar::detail {

class Listener {
public:
    using ptr = std::shared_ptr<Listener>;

    struct Settings {
        bool tls = false;
        bool reusePort = false;
        bool v6Only = false;
        int backlog = SOMAXCONN;
    };

    /// Null on failure, with errno.
    static ptr Bind(const Address::ptr& address, Settings settings);
    static ptr Adopt(int fd, bool tls);

    Listener(Socket::ptr socket, Settings settings);
    ~Listener() { close(); }

    /// Another listener on the same port, for a second worker.
    ptr twin() const { return Bind(m_address, m_settings); }

    const Socket::ptr& socket() const noexcept { return m_socket; }
    const Address::ptr& address() const noexcept { return m_address; }
    const Settings& settings() const noexcept { return m_settings; }

    /// Whether another process may hold the socket, and go on serving its queue and its path.
    bool shared() const noexcept { return m_shared; }
    void share() noexcept { m_shared = true; }

    /// Closes the socket, and removes its file unless that is shared or has been replaced.
    void close() noexcept;

private:
    const Socket::ptr m_socket;
    const Address::ptr m_address;
    const Settings m_settings;
    std::atomic<bool> m_shared{false};
    std::string m_path;  // Absolute, in case the process changes its directory.
    dev_t m_device = 0;
    ino_t m_inode = 0;
};

}  // namespace sylar::detail
