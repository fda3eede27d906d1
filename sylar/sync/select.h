// Waits on several channels at once, and carries out exactly one of the operations.
//
//   Result<size_t> chosen = Select(100ms,
//       OnPop(requests, [&](Result<Request> request) { ... }),
//       OnPush(replies, std::move(reply), [&](Result<> sent) { ... }).when(hasReply));
#pragma once

#include <array>
#include <concepts>
#include <span>

#include "sylar/sync/channel.h"

namespace sylar {

class SelectCase;

namespace detail {

class Selection;

template <class T>
concept CaseReference = std::derived_from<std::remove_reference_t<T>, SelectCase>;

}  // namespace detail

/// One operation of a `Select`, made by `OnPop` or `OnPush`. It serves one Select at a time.
class SelectCase {
public:
    SelectCase(const SelectCase&) = delete;
    SelectCase& operator=(const SelectCase&) = delete;
    virtual ~SelectCase() = default;

    /// Leaves the case out unless `enabled`, as for a channel that has been seen to be closed.
    SelectCase&& when(bool enabled) noexcept {
        m_enabled = enabled;
        return std::move(*this);
    }

protected:
    SelectCase(detail::ChannelState& channel, detail::WaitQueue& queue) noexcept
        : m_channel(channel), m_queue(queue) {}

    detail::ChannelWaiter m_waiter{nullptr};

private:
    friend class detail::Selection;

    /// Tries the operation under the channel's lock. `timed_out` means that it has to wait.
    virtual Result<> attempt(detail::WakeList& woken) = 0;

    /// Calls the handler, with no lock held.
    virtual void handle(Result<> result) = 0;

    detail::ChannelState& m_channel;
    detail::WaitQueue& m_queue;
    bool m_enabled = true;
};

template <class T, class Handler>
class PopCase final : public SelectCase {
public:
    PopCase(Channel<T>& channel, Handler handler)
        : SelectCase(channel.m_state, channel.m_state.poppers),
          m_source(channel),
          m_handler(std::move(handler)) {
        m_waiter.item = &m_item;
    }

private:
    Result<> attempt(detail::WakeList& woken) override { return m_source.popLocked(m_item, woken); }

    void handle(Result<> result) override {
        Result<T> popped = result ? Result<T>(std::move(*m_item)) : Result<T>(result.error());
        m_item.reset();
        m_handler(std::move(popped));
    }

    Channel<T>& m_source;
    Handler m_handler;
    std::optional<T> m_item;
};

template <class T, class Handler>
class PushCase final : public SelectCase {
public:
    template <class Item>
    PushCase(Channel<T>& channel, Item&& item, Handler handler)
        : SelectCase(channel.m_state, channel.m_state.pushers),
          m_target(channel),
          m_handler(std::move(handler)) {
        if constexpr (std::is_same_v<Item, T>) {
            m_waiter.item = std::addressof(item);
        } else {
            m_waiter.item = std::addressof(m_copy.emplace(std::forward<Item>(item)));
        }
    }

private:
    Result<> attempt(detail::WakeList& woken) override {
        return m_target.pushLocked(*static_cast<T*>(m_waiter.item), woken);
    }

    void handle(Result<> result) override { m_handler(result); }

    Channel<T>& m_target;
    Handler m_handler;
    std::optional<T> m_copy;
};

/// A case that pops. `handler` gets the item, or `closed` if the channel is closed and drained.
template <class T, std::invocable<Result<T>> Handler>
PopCase<T, Handler> OnPop(Channel<T>& channel, Handler handler) {
    return {channel, std::move(handler)};
}

/// A case that pushes. `handler` gets success or `closed`. An rvalue `T` is borrowed, so it must
/// outlive the case, and is moved from only if it is pushed; anything else is copied now.
template <class T, std::convertible_to<T> Item, std::invocable<Result<>> Handler>
PushCase<T, Handler> OnPush(Channel<T>& channel, Item&& item, Handler handler) {
    return {channel, std::forward<Item>(item), std::move(handler)};
}

/// Parks until one of `cases` can go ahead, carries out that one alone, calls its handler and
/// returns its index. Of several that are ready it picks one at random, and a closed channel is
/// always ready. Any thread may call it.
///
/// Fails with `timed_out` or `cancelled`, or with `closed` if no case is enabled; it has then
/// changed no channel. With `Deadline::Immediate()` it never parks.
Result<size_t> Select(Deadline deadline, std::span<SelectCase* const> cases);

template <detail::CaseReference... Cases>
Result<size_t> Select(Deadline deadline, Cases&&... cases) {
    const std::array<SelectCase*, sizeof...(Cases)> all{&cases...};
    return Select(deadline, std::span<SelectCase* const>(all));
}

template <detail::CaseReference... Cases>
Result<size_t> Select(Cases&&... cases) {
    return Select(Deadline::Never(), cases...);
}

}  // namespace sylar
