// An echo load on loopback that checks every byte that comes back. It runs on io_uring so that it
// stays cheaper than the server, which then never waits for it.
//
// Without a rate, every connection is always busy. With one, requests fall due at even intervals,
// and latency counts from then: a server that stalls is charged for the requests that it held up.
#include <algorithm>
#include <cstdio>
#include <queue>
#include <vector>

#include "tests/bench/yardstick/loopback.h"
#include "tests/bench/yardstick/ring_loop.h"

namespace {

using yardstick::Seconds;

constexpr double kWarmUpSeconds = 0.2;

struct Connection {
    int fd = -1;
    std::vector<char> sent;
    std::vector<char> received;
    double started = 0;
};

class Load {
public:
    Load(int port, size_t connections, size_t bytes, double rate)
        : m_connections(connections), m_interval(rate > 0 ? 1 / rate : 0) {
        yardstick::OpenRing(m_ring, 32768);
        for (Connection& connection : m_connections) {
            connection.fd = yardstick::Connect(port);
            connection.received.resize(bytes);
            connection.sent.resize(bytes);
            std::ranges::generate(connection.sent, std::rand);
            m_idle.push(&connection);
        }
    }

    /// Makes requests, adding each request's latency. Returns the time that it took.
    double run(double seconds, std::vector<float>& latencies) {
        const double begin = Seconds(CLOCK_MONOTONIC);
        double now = begin;
        for (double due = begin; now < begin + seconds;) {
            for (; !m_idle.empty() && due <= now; due += m_interval, m_idle.pop()) {
                request(*m_idle.front(), m_interval > 0 ? due : now);
            }
            if (m_interval > 0) {
                io_uring_submit_and_get_events(&m_ring);
            } else {
                io_uring_cqe* first = nullptr;
                __kernel_timespec patience{5, 0};
                io_uring_submit_and_wait_timeout(&m_ring, &first, 1, &patience, nullptr);
            }
            now = Seconds(CLOCK_MONOTONIC);
            yardstick::TakeCompletions(m_ring, [&](const io_uring_cqe& cqe) {
                Connection& connection = Answered(cqe);
                latencies.push_back(now - connection.started);
                m_idle.push(&connection);
            });
        }
        return now - begin;
    }

private:
    static Connection& Answered(const io_uring_cqe& cqe) {
        auto* connection = static_cast<Connection*>(io_uring_cqe_get_data(&cqe));
        if (!connection || cqe.res != std::ssize(connection->sent) ||
            connection->received != connection->sent) {
            errx(EXIT_FAILURE, "wrong or missing reply");
        }
        return *connection;
    }

    void request(Connection& connection, double due) {
        ++connection.sent[0];
        connection.started = due;
        const size_t size = connection.sent.size();
        io_uring_sqe* sqe = io_uring_get_sqe(&m_ring);
        io_uring_prep_send(sqe, connection.fd, connection.sent.data(), size, MSG_WAITALL);
        sqe->flags |= IOSQE_CQE_SKIP_SUCCESS;
        io_uring_sqe_set_data(sqe, nullptr);
        sqe = io_uring_get_sqe(&m_ring);
        io_uring_prep_recv(sqe, connection.fd, connection.received.data(), size, MSG_WAITALL);
        sqe->ioprio |= IORING_RECVSEND_POLL_FIRST;
        io_uring_sqe_set_data(sqe, &connection);
    }

    io_uring m_ring{};
    std::vector<Connection> m_connections;
    std::queue<Connection*> m_idle;
    const double m_interval;  // Seconds between requests, or 0.
};

}  // namespace

int main(int argc, char** argv) {
    if (argc != 6 && argc != 7)
        errx(EXIT_FAILURE, "usage: echo_load PORT SERVER_PID CONNECTIONS BYTES SECONDS [RATE]");
    const clockid_t serverClock = yardstick::CpuClockOf(std::atoi(argv[2]));
    Load load(std::atoi(argv[1]), std::atoi(argv[3]), std::atoi(argv[4]),
              argc > 6 ? std::atof(argv[6]) : 0);
    std::vector<float> latencies;
    latencies.reserve(1 << 23);
    load.run(kWarmUpSeconds, latencies);
    latencies.clear();

    const double cpuBefore = Seconds(serverClock);
    const double elapsed = load.run(std::atof(argv[5]), latencies);
    const double cpu = Seconds(serverClock) - cpuBefore;
    if (latencies.empty()) errx(EXIT_FAILURE, "no replies");

    const auto microsecondsAt = [&](int percentile) {
        const auto place = latencies.begin() + std::ssize(latencies) * percentile / 100;
        std::ranges::nth_element(latencies, place);
        return *place * 1e6;
    };
    std::printf("requests_per_s %.0f cpu_ns_per_request %.0f p50_us %.1f p99_us %.1f\n",
                latencies.size() / elapsed, cpu * 1e9 / latencies.size(), microsecondsAt(50),
                microsecondsAt(99));
}
