// The engines' view of a connection, in memory, for tests and fuzzers.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <functional>
#include <string>
#include <vector>

#include "sylar/http/server_connection.h"

namespace sylar::test {

class MemoryTransport final : public http::detail::Transport {
public:
    /// Gives the most bytes that the next call may move. It must not give 0.
    using Cut = std::function<size_t()>;

    explicit MemoryTransport(std::string_view text, Cut cut = nullptr)
        : input(text), m_cut(std::move(cut)) {}

    ssize_t receive(char* data, size_t size, Deadline) override {
        if (m_aborted) return 0;
        if (m_read == input.size() && stallsAtEnd) {
            errno = ETIMEDOUT;
            return -1;
        }
        const size_t count = input.copy(data, limited(size), m_read);
        m_read += count;
        return static_cast<ssize_t>(count);
    }

    ssize_t send(std::span<const iovec> parts, http::detail::More, Deadline) override {
        ++sends;
        const size_t before = output.size();
        size_t allowed = limited(SIZE_MAX);
        for (const iovec& part : parts) {
            const size_t count = std::min(part.iov_len, allowed);
            output.append(static_cast<const char*>(part.iov_base), count);
            allowed -= count;
        }
        return static_cast<ssize_t>(output.size() - before);
    }

    ssize_t sendFile(int file, uint64_t offset, size_t size, Deadline) override {
        ++fileSends;
        std::string data(limited(size), '\0');
        const ssize_t count = pread(file, data.data(), data.size(), static_cast<off_t>(offset));
        if (count > 0) output.append(data, 0, count);
        return count;
    }

    void finishSending(Deadline) override {}
    void abort() override { m_aborted = true; }
    void reset() override { abort(); }

    std::string input;
    std::string output;
    size_t sends = 0;
    size_t fileSends = 0;
    /// After its input the peer goes silent, instead of closing.
    bool stallsAtEnd = false;

private:
    size_t limited(size_t size) const { return m_cut ? std::min(size, m_cut()) : size; }

    size_t m_read = 0;
    Cut m_cut;
    bool m_aborted = false;
};

/// Stands in for HttpServer, around one connection at a time.
class MemoryServer : public http::detail::Service {
public:
    using Outcome = http::detail::ServerConnection::Outcome;

    /// Serves until the connection ends or goes silent.
    Outcome serve(MemoryTransport& transport) {
        const http::detail::ServeOptions options{*this, routes, limits, "test", keepAlive, true};
        for (;;) {
            const Outcome outcome = connection.serve(transport, options);
            if (outcome != Outcome::idle) return outcome;
        }
    }

    /// All that a client which sends `input` gets back, without the Date lines.
    std::string ask(std::string_view input, MemoryTransport::Cut cut = nullptr) {
        MemoryTransport transport(input, std::move(cut));
        serve(transport);
        std::string output;
        std::string_view rest = transport.output;
        constexpr std::string_view kDateLine = "\r\nDate: Sun, 06 Nov 1994 08:49:37 GMT";
        for (size_t at = 0; (at = rest.find("\r\nDate: ")) != std::string_view::npos;) {
            output += rest.substr(0, at);
            rest.remove_prefix(std::min(rest.size(), at + kDateLine.size()));
        }
        return output += rest;
    }

    bool draining() const override { return isDraining; }

    void observe(const http::HttpRecord& record) override {
        statuses.push_back(ToCode(record.response.getStatus()));
    }

    void handlerFailed(const http::HttpRequest&, std::string_view what) override {
        failures.emplace_back(what);
    }

    http::ServletDispatch routes;
    http::ServerLimits limits;
    http::detail::ServerConnection connection;
    bool keepAlive = true;
    bool isDraining = false;
    std::vector<int> statuses;
    std::vector<std::string> failures;
};

}  // namespace sylar::test
