#pragma once

#include <iterator>
#include <optional>

#include "sylar/base/wait_queue.h"
#include "sylar/fiber/fiber.h"
#include "sylar/sync/ring.h"

namespace sylar {
namespace detail {

/// A parked push or pop. Whoever claims it completes it, so it never needs the channel again.
struct ChannelWaiter : Waiter {
    explicit ChannelWaiter(void* item) noexcept : item(item) {}

    void* item;  // A pusher's `T`, or a popper's empty `std::optional<T>`.
    Result<> result = WaitError::timed_out;  // As it is, until someone claims this waiter.
};

/// The part of a channel that does not depend on its type. Poppers wait only while the buffer is
/// empty, and pushers only while it is full.
struct ChannelState {
    ~ChannelState();
    void close() noexcept;

    Spinlock lock;  // Guards the rest, and the buffer.
    bool closed = false;
    WaitQueue poppers;
    WaitQueue pushers;
};

}  // namespace detail

/// A bounded queue between fibers on any workers and plain threads. Any of them may call anything;
/// outside a fiber a wait blocks the thread. Items and waiters keep their order.
///
///   Channel<Job> jobs(64);
///   jobs.push(job);  jobs.close();     // Producer.
///   for (Job& job : jobs) Run(job);    // Consumers.
///
/// Moving a `T` must not throw or wait. A channel may be destroyed once it is closed, even while
/// the waiters that this woke have yet to run.
template <class T>
class alignas(64) Channel {
public:
    class Iterator;

    /// Holds up to `capacity` items. With 0, each push waits for a pop to take its item.
    explicit Channel(size_t capacity = 0) noexcept : m_capacity(capacity) {}

    /// Adds an item, parking while there is no room. Fails with `closed`, `timed_out` or
    /// `cancelled`, and has then not moved from `item`.
    Result<> push(T&& item, Deadline deadline = Deadline::Never()) {
        return transfer(m_state.pushers, "channel push", std::addressof(item), deadline,
                        [&](detail::WakeList& woken) { return pushLocked(item, woken); });
    }
    Result<> push(const T& item, Deadline deadline = Deadline::Never()) {
        return push(T(item), deadline);
    }

    /// Takes the oldest item, parking while there is none. Fails with `closed` once the channel is
    /// closed and drained, or with `timed_out` or `cancelled`. A failed call consumes nothing.
    [[nodiscard, gnu::always_inline]] Result<T> pop(Deadline deadline = Deadline::Never()) {
        // Inline, because packing a small Result into registers stalls on store forwarding.
        std::optional<T> item;
        const Result<> result = popInto(item, deadline);
        if (!result) return result.error();
        return std::move(*item);
    }

    /// These never park: where `push` and `pop` would, they fail with `timed_out`.
    [[nodiscard]] Result<> tryPush(T&& item) {
        return push(std::move(item), Deadline::Immediate());
    }
    [[nodiscard]] Result<> tryPush(const T& item) { return push(item, Deadline::Immediate()); }
    [[nodiscard]] Result<T> tryPop() { return pop(Deadline::Immediate()); }

    /// Fails all parked and later pushes. Buffered items can still be popped. It never parks, and
    /// may be called again.
    void close() noexcept { m_state.close(); }

    bool closed() const noexcept {
        const Spinlock::Lock lock(m_state.lock);
        return m_state.closed;
    }

    /// The items in the buffer at this moment.
    size_t size() const noexcept {
        const Spinlock::Lock lock(m_state.lock);
        return m_buffer.size();
    }

    size_t capacity() const noexcept { return m_capacity; }

    /// A range-for pops until that fails. `CheckInterrupted` tells whether it was cut short.
    Iterator begin() { return Iterator(*this); }
    std::default_sentinel_t end() const noexcept { return {}; }

private:
    template <class, class>
    friend class PopCase;
    template <class, class>
    friend class PushCase;

    static detail::ChannelWaiter* Complete(detail::WaitQueue& queue,
                                           detail::WakeList& woken) noexcept {
        auto* waiter = static_cast<detail::ChannelWaiter*>(queue.claimFirst(woken));
        if (waiter) waiter->result = {};
        return waiter;
    }

    static void Deliver(T& item, void* slot) noexcept {
        static_cast<std::optional<T>*>(slot)->emplace(std::move(item));
    }

    // These two fail with `timed_out` where the caller would have to wait.
    Result<> pushLocked(T& item, detail::WakeList& woken) {
        if (m_state.closed) return WaitError::closed;
        if (const auto* popper = Complete(m_state.poppers, woken)) {
            Deliver(item, popper->item);
            return {};
        }
        if (m_buffer.size() == m_capacity) return WaitError::timed_out;
        m_buffer.reserveOne();
        m_buffer.pushBack(std::move(item));
        return {};
    }

    Result<> popLocked(std::optional<T>& item, detail::WakeList& woken) noexcept {
        const auto* pusher = Complete(m_state.pushers, woken);
        if (m_buffer.size() > 0) {
            Deliver(m_buffer.front(), &item);
            m_buffer.popFront();
            if (pusher) m_buffer.pushBack(std::move(*static_cast<T*>(pusher->item)));
        } else if (pusher) {
            Deliver(*static_cast<T*>(pusher->item), &item);
        } else {
            return m_state.closed ? WaitError::closed : WaitError::timed_out;
        }
        return {};
    }

    Result<> popInto(std::optional<T>& item, Deadline deadline) noexcept {
        return transfer(m_state.poppers, "channel pop", &item, deadline,
                        [&](detail::WakeList& woken) { return popLocked(item, woken); });
    }

    template <class Attempt>
    SYLAR_FLATTEN Result<> transfer(detail::WaitQueue& queue, const char* what, void* item,
                                    Deadline deadline, Attempt attempt) {
        Result<> result;
        {
            detail::WakeList woken;
            Spinlock::Lock lock(m_state.lock);
            result = attempt(woken);
            if (deadline.isImmediate()) return result;
            if (result == WaitError::timed_out) {
                detail::ChannelWaiter waiter(item);
                const Result<> waited = queue.wait(waiter, lock, what, deadline);
                return waited ? waiter.result : waited;
            }
        }
        Fiber::SpendBudget();
        return result;
    }

    mutable detail::ChannelState m_state;
    const size_t m_capacity;
    detail::Ring<T> m_buffer;
};

template <class T>
class Channel<T>::Iterator {
public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Channel& channel) noexcept : m_channel(&channel) { ++*this; }

    T& operator*() const noexcept { return *m_item; }
    bool operator==(std::default_sentinel_t) const noexcept { return !m_item; }

    Iterator& operator++() noexcept {
        m_item.reset();
        m_channel->popInto(m_item, Deadline::Never());
        return *this;
    }
    void operator++(int) noexcept { ++*this; }

private:
    Channel* m_channel;
    mutable std::optional<T> m_item;
};

}  // namespace sylar
