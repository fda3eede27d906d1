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
        link(fiber, m_first ? m_last->m_nextReady : m_first);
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
        Fiber& taken = advance();
        if (m_first) __builtin_prefetch(static_cast<const Parker*>(m_first));
        return taken;
    }

    /// As `pushBack` and then `pop`, on a queue that is not empty.
    [[gnu::always_inline]] Fiber& rotate(Fiber& fiber) noexcept {
        link(fiber, m_last->m_nextReady);
        return advance();
    }

private:
    void link(Fiber& fiber, Fiber*& end) noexcept {
        fiber.m_nextReady = nullptr;
        m_last = end = &fiber;
    }

    [[gnu::always_inline]] Fiber& advance() noexcept {
        Fiber& taken = *m_first;
        Fiber* const next = m_first = taken.m_nextReady;
        if (next) {
            next->m_context.prefetch();
            if (const Fiber* second = next->m_nextReady) __builtin_prefetch(&second->m_nextReady);
        }
        return taken;
    }

    Fiber* m_first = nullptr;
    Fiber* m_last = nullptr;  // Meaningless while the queue is empty.
    RelaxedCounter<uint32_t> m_size;
};

}  // namespace sylar::detail
