// net_server as a bare epoll loop, with no fiber, timeout or counter.
//
//   floor_net PORT stream|once [CERTIFICATE]
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string_view>

#include "tests/bench/yardstick/loopback.h"

namespace {

char g_buffer[64 * 1024];

struct Client {
    int fd = -1;
    SSL* tls = nullptr;

    // 0 is the end, and -1 that nothing has come.
    ssize_t receive() const {
        if (!tls) {
            const ssize_t size = recv(fd, g_buffer, sizeof g_buffer, 0);
            return size < 0 && errno != EAGAIN ? 0 : size;
        }
        const int size = SSL_read(tls, g_buffer, sizeof g_buffer);
        return size > 0 ? size : SSL_get_error(tls, size) == SSL_ERROR_WANT_READ ? -1 : 0;
    }

    // The load reads all that it is sent, so waiting here holds up nobody for long.
    bool reply(ssize_t size) const {
        for (const char* data = g_buffer; size > 0;) {
            const ssize_t sent = tls ? SSL_write(tls, data, size) : send(fd, data, size, 0);
            if (sent > 0) {
                data += sent;
                size -= sent;
            } else if (pollfd room{fd, POLLOUT, 0}; errno != EAGAIN || poll(&room, 1, -1) < 0) {
                return false;
            }
        }
        return true;
    }

    // Whether the connection goes on.
    bool echo(bool once) const {
        do {
            const ssize_t size = receive();
            if (size < 0) return true;
            if (size == 0 || !reply(size) || once) return false;
        } while (tls && SSL_has_pending(tls));
        return true;
    }

    void end() const {
        if (tls) SSL_shutdown(tls);
        SSL_free(tls);
        close(fd);
    }
};

SSL_CTX* LoadCertificate(const char* file) {
    SSL_CTX* context = SSL_CTX_new(TLS_server_method());
    if (SSL_CTX_use_certificate_chain_file(context, file) != 1 ||
        SSL_CTX_use_PrivateKey_file(context, file, SSL_FILETYPE_PEM) != 1) {
        errx(EXIT_FAILURE, "cannot load %s", file);
    }
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_read_ahead(context, 1);  // One system call a record, instead of two.
    return context;
}

void EchoDatagrams(int fd) {
    for (;;) {
        sockaddr_in sender{};
        socklen_t length = sizeof sender;
        auto* address = reinterpret_cast<sockaddr*>(&sender);
        const ssize_t size = recvfrom(fd, g_buffer, sizeof g_buffer, 0, address, &length);
        if (size < 0) return;
        sendto(fd, g_buffer, size, 0, address, length);
    }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 3) errx(EXIT_FAILURE, "usage: floor_net PORT stream|once [CERTIFICATE]");
    std::signal(SIGPIPE, SIG_IGN);
    const bool once = std::string_view(argv[2]) == "once";
    SSL_CTX* context = argc > 3 ? LoadCertificate(argv[3]) : nullptr;

    Client datagrams{yardstick::Bind(std::atoi(argv[1]), SOCK_DGRAM | SOCK_NONBLOCK)};
    Client listener{yardstick::Listen(std::atoi(argv[1]))};

    const int poller = epoll_create1(0);
    const auto watch = [&](Client* client) {
        epoll_event event{EPOLLIN, {.ptr = client}};
        epoll_ctl(poller, EPOLL_CTL_ADD, client->fd, &event);
    };
    watch(&datagrams);
    watch(&listener);
    for (epoll_event ready[1024];;) {
        const int count = epoll_wait(poller, ready, 1024, -1);
        for (int i = 0; i < count; ++i) {
            auto* client = static_cast<Client*>(ready[i].data.ptr);
            if (client == &datagrams) {
                EchoDatagrams(datagrams.fd);
            } else if (client == &listener) {
                client = new Client{accept4(listener.fd, nullptr, nullptr, SOCK_NONBLOCK)};
                if (context) {
                    client->tls = SSL_new(context);
                    SSL_set_fd(client->tls, client->fd);
                    SSL_set_accept_state(client->tls);
                }
                watch(client);
            } else if (!client->echo(once)) {
                client->end();
                delete client;
            }
        }
    }
}
