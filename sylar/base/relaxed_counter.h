// Internal.
#pragma once

#include <atomic>

namespace sylar::detail {

/// A count that one thread at a time writes and any may read.
template <class T>
class RelaxedCounter {
public:
    operator T() const noexcept { return m_value.load(std::memory_order_relaxed); }
    T set(T value) noexcept {
        m_value.store(value, std::memory_order_relaxed);
        return value;
    }
    T add(T amount) noexcept { return set(*this + amount); }

private:
    std::atomic<T> m_value{};
};

}  // namespace sylar::detail
