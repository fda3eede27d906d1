// Echo loads that echo_load lacks: over UDP or TLS, and with a new connection for each request.
// A round sends a request on every connection, and then checks every reply.
#include <openssl/ssl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <deque>
#include <string>

#include "tests/bench/yardstick/loopback.h"

namespace {

struct Plan {
    int port;
    bool datagrams;
    SSL_CTX* tls;
    bool reconnects;
    size_t connections;
};

class Connection {
public:
    explicit Connection(const Plan& plan) {
        m_fd = yardstick::Connect(plan.port, plan.datagrams ? SOCK_DGRAM : SOCK_STREAM);
        const timeval patience{10, 0};
        setsockopt(m_fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        if (!plan.tls) return;
        m_tls = SSL_new(plan.tls);
        SSL_set_fd(m_tls, m_fd);
        if (SSL_connect(m_tls) != 1) errx(EXIT_FAILURE, "the handshake failed");
    }
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() {
        SSL_free(m_tls);
        close(m_fd);
    }

    void send(const std::string& data) const {
        const ssize_t sent = m_tls ? SSL_write(m_tls, data.data(), data.size())
                                   : write(m_fd, data.data(), data.size());
        if (sent != std::ssize(data)) err(EXIT_FAILURE, "sending");
    }

    /// Fills `data`, or returns false at the end of the stream.
    bool receive(std::string& data) const {
        for (size_t done = 0; done < data.size();) {
            const ssize_t size = m_tls ? SSL_read(m_tls, &data[done], data.size() - done)
                                       : read(m_fd, &data[done], data.size() - done);
            if (size <= 0) return false;
            done += size;
        }
        return true;
    }

private:
    int m_fd = -1;
    SSL* m_tls = nullptr;
};

class Rounds {
public:
    Rounds(const Plan& plan, size_t bytes) : m_plan(plan), m_request(bytes, 0), m_reply(bytes, 0) {
        std::ranges::generate(m_request, std::rand);
    }

    /// Returns the number of requests.
    size_t runFor(double seconds) {
        const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
        size_t requests = 0;
        do {
            runOne();
            requests += m_plan.connections;
        } while (std::chrono::steady_clock::now() < end);
        return requests;
    }

private:
    void runOne() {
        ++m_request[0];
        for (size_t i = 0; i < m_plan.connections; ++i) {
            if (i == m_connections.size()) m_connections.emplace_back(m_plan);
            m_connections[i].send(m_request);
        }
        for (const Connection& connection : m_connections) {
            if (!connection.receive(m_reply) || m_reply != m_request ||
                (m_plan.reconnects && connection.receive(m_reply))) {
                errx(EXIT_FAILURE, "wrong or missing reply");
            }
        }
        if (m_plan.reconnects) m_connections.clear();
    }

    const Plan m_plan;
    std::string m_request;
    std::string m_reply;
    std::deque<Connection> m_connections;
};

}  // namespace

int main(int argc, char** argv) {
    if (argc != 8) {
        errx(EXIT_FAILURE,
             "usage: net_load PORT SERVER_PID tcp|udp|tls stream|once CONNECTIONS BYTES SECONDS");
    }
    const clockid_t serverClock = yardstick::CpuClockOf(std::atoi(argv[2]));
    const std::string_view protocol = argv[3];
    SSL_CTX* tls = protocol == "tls" ? SSL_CTX_new(TLS_client_method()) : nullptr;
    if (tls) SSL_CTX_set_read_ahead(tls, 1);
    Rounds rounds({.port = std::atoi(argv[1]),
                   .datagrams = protocol == "udp",
                   .tls = tls,
                   .reconnects = std::string_view(argv[4]) == "once",
                   .connections = std::stoul(argv[5])},
                  std::stoul(argv[6]));

    const double seconds = std::atof(argv[7]);
    rounds.runFor(seconds / 5);
    const double before = yardstick::Seconds(serverClock);
    const size_t requests = rounds.runFor(seconds);
    std::printf("%.0f\n", (yardstick::Seconds(serverClock) - before) * 1e9 / requests);
}
