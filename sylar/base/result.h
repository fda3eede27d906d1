#pragma once

#include <cerrno>
#include <cstdint>
#include <optional>
#include <system_error>
#include <utility>

namespace sylar {

/// Why a wait ended without what it waited for.
enum class WaitError : uint8_t { timed_out = 1, cancelled, closed };

/// The errno that stands for `error` in calls that report as libc does.
constexpr int ToErrno(WaitError error) noexcept {
    if (error == WaitError::timed_out) return ETIMEDOUT;
    return error == WaitError::cancelled ? ECANCELED : EBADF;
}

namespace detail {
[[noreturn]] void ThrowWaitError(WaitError error);
}

/// What a wait produced: a value, or the reason why there is none.
template <class T = void>
class Result {
public:
    Result(T value) : m_value(std::move(value)) {}
    Result(WaitError error) noexcept : m_error(error) {}

    explicit operator bool() const noexcept { return m_value.has_value(); }
    bool operator==(WaitError error) const noexcept { return m_error == error; }

    /// The reason for a failure. Meaningless after a success.
    WaitError error() const noexcept { return m_error; }

    /// The value. Throws `std::system_error` after a failure.
    T& value() & {
        if (!m_value) detail::ThrowWaitError(m_error);
        return *m_value;
    }
    T value() && { return std::move(value()); }

    /// The value, which must be there.
    T& operator*() & noexcept { return *m_value; }
    const T& operator*() const& noexcept { return *m_value; }
    T operator*() && { return std::move(*m_value); }
    T* operator->() noexcept { return &*m_value; }
    const T* operator->() const noexcept { return &*m_value; }

private:
    std::optional<T> m_value;
    WaitError m_error{};
};

template <>
class Result<void> {
public:
    constexpr Result() noexcept = default;
    constexpr Result(WaitError error) noexcept : m_error(error) {}

    constexpr explicit operator bool() const noexcept { return m_error == WaitError{}; }
    constexpr bool operator==(WaitError error) const noexcept { return m_error == error; }
    constexpr WaitError error() const noexcept { return m_error; }

    void value() const {
        if (!*this) detail::ThrowWaitError(m_error);
    }

private:
    WaitError m_error{};
};

}  // namespace sylar
