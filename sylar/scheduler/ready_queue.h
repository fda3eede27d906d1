// Internal. One worker's fibers that are ready to run, oldest first. Any thread may read `size`.
//
// With many fibers each is cold by its turn. So the link lives in the cache line that a switch
// reads anyway, and taking a fiber starts to load the next one's stack and the one after that.
#pragma once

#include "sylar/base/relaxed_counter.h"
#include "sylar/fiber/fiber.h"

namespace sylar::detail {

class ReadyQueue {
public:
    bool empty() const noexcept { return m_first == nullptr; }
    uint32_t size() const noexcept { return m_size; }
    Fiber* front() const noexcept { return m_first; }

    void pushBack(Fiber& fiber) noexcept {
        (empty() ? m_first : m_last->m_nextReady) = &fiber;
        m_last = &fiber;
        m_size.add(1);
    }

    void pushFront(Fiber& fiber) noexcept {
        if (empty()) m_last = &fiber;
        fiber.m_nextReady = std::exchange(m_first, &fiber);
        m_size.add(1);
    }

    /// The queue must not be empty.
    [[gnu::always_inline]] Fiber& pop() noexcept {
        m_size.add(-1);
        if (m_first == m_last) return *std::exchange(m_first, nullptr);
        Fiber& taken = advance();
        __builtin_prefetch(static_cast<const Parker*>(m_first));
        return taken;
    }

    /// As `pushBack` and then `pop`, on a queue that is not empty.
    [[gnu::always_inline]] Fiber& rotate(Fiber& fiber) noexcept {
        std::exchange(m_last, &fiber)->m_nextReady = &fiber;
        return advance();
    }

private:
    /// The queue must hold two at least.
    [[gnu::always_inline]] Fiber& advance() noexcept {
        Fiber& taken = *m_first;
        Fiber* const next = m_first = taken.m_nextReady;
        if (next != m_last) {
            next->m_context.prefetch();
            __builtin_prefetch(&next->m_nextReady->m_nextReady);
        }
        return taken;
    }

    Fiber* m_first = nullptr;
    Fiber* m_last = nullptr;  // Its link is meaningless, as is this while the queue is empty.
    RelaxedCounter<uint32_t> m_size;
};

}  // namespace sylar::detail
