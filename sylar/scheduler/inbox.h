// Internal. Hands fibers or tasks to a worker from other threads, and from signal handlers.
//
//   sender              worker
//   push(item)          m_sleeping = true
//   read m_sleeping     empty()?
//
// Both sides write before they read (seq_cst), so at least one sees the other: either the sender
// tickles or the worker stays awake.
#pragma once

#include <atomic>

#include "sylar/base/intrusive_list.h"

namespace sylar::detail {

template <class T>
class Inbox {
public:
    bool empty() const noexcept { return m_newest.load() == nullptr; }

    void push(T& item) noexcept {
        QueueNode& node = item;
        QueueNode* newest = m_newest.load(std::memory_order_relaxed);
        do {
            node.queueNext = newest;
        } while (!m_newest.compare_exchange_weak(newest, &node));
    }

    /// Passes everything to `receive`, oldest first.
    template <class Receive>
    void drain(Receive receive) noexcept {
        if (empty()) return;
        QueueNode* oldest = nullptr;
        for (QueueNode* node = m_newest.exchange(nullptr); node;) {
            node = std::exchange(node->queueNext, std::exchange(oldest, node));
        }
        while (oldest) receive(*static_cast<T*>(std::exchange(oldest, oldest->queueNext)));
    }

private:
    std::atomic<QueueNode*> m_newest{nullptr};
};

}  // namespace sylar::detail
