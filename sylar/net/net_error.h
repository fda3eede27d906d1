#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace sylar {

/// Why a call of several steps failed. Calls that are one system call report through errno.
struct NetError {
    enum class Step : uint8_t { none, lookup, bind, connect, tls };

    Step step = Step::none;
    /// The nearest errno: EINVAL for a malformed name, EHOSTUNREACH for an unknown one, EPROTO for
    /// a refusal by TLS, and otherwise the system's own, such as ETIMEDOUT or ECONNREFUSED.
    int code = 0;
    /// What was tried and why it failed: "connect to 127.0.0.1:80: Connection refused".
    std::string message;

    /// The failure of `action` with errno `code`. `reason` replaces the system's words for it.
    static NetError Of(Step step, int code, std::string_view action, std::string_view reason = {});

    explicit operator bool() const noexcept { return step != Step::none; }
};

std::ostream& operator<<(std::ostream& out, const NetError& error);

namespace detail {

/// Hands `error` to a caller who asked for it, and sets errno either way.
void ReportError(NetError error, NetError* destination);

}  // namespace detail
}  // namespace sylar
