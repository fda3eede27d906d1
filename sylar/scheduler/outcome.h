// Internal. Carries what a call returned or threw from the thread that made it to the one that
// asked. The two must synchronise between `capture` and `take`.
#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "sylar/base/result.h"

namespace sylar::detail {

/// What calling an `F` gives, as a value.
template <class F>
using ValueOfCall = std::remove_cvref_t<std::invoke_result_t<std::decay_t<F>&>>;

template <class T>
class Outcome {
public:
    template <class F>
    void capture(F& callable) noexcept {
        try {
            if constexpr (std::is_void_v<T>) {
                std::invoke(callable);
            } else {
                m_value.emplace(std::invoke(callable));
            }
        } catch (...) {
            m_exception = std::current_exception();
        }
    }

    void setException(std::exception_ptr exception) noexcept { m_exception = std::move(exception); }
    std::exception_ptr takeException() noexcept { return std::exchange(m_exception, nullptr); }

    /// Moves the value out, or throws the exception.
    T take() {
        if (m_exception) std::rethrow_exception(takeException());
        if constexpr (!std::is_void_v<T>) return std::move(*m_value);
    }

    /// As `take`, for the successful end of a wait.
    Result<T> takeAsResult() {
        if constexpr (std::is_void_v<T>) {
            take();
            return {};
        } else {
            return take();
        }
    }

private:
    std::optional<std::conditional_t<std::is_void_v<T>, std::monostate, T>> m_value;
    std::exception_ptr m_exception;
};

}  // namespace sylar::detail
