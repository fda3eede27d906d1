// Internal. Lists whose nodes live inside their items, so that linking never allocates.
#pragma once

#include <cstddef>
#include <utility>

namespace sylar::detail {

/// The base of an item of a `List`. `Tag` tells apart the lists of an item that is in several.
template <class Tag = void>
class ListNode {
public:
    constexpr ListNode() noexcept = default;
    ListNode(const ListNode&) = delete;
    ListNode& operator=(const ListNode&) = delete;

    bool linked() const noexcept { return m_previous != nullptr; }

private:
    template <class, class>
    friend class List;

    ListNode* m_next = nullptr;
    ListNode* m_previous = nullptr;  // The first node points to the last.
};

/// A doubly linked list of one word. All-zero bytes are an empty list.
template <class T, class Tag = void>
class List {
    using Node = ListNode<Tag>;

public:
    struct Iterator {
        T* item;
        T& operator*() const noexcept { return *item; }
        void operator++() noexcept { item = Next(*item); }
        bool operator==(const Iterator&) const = default;
    };

    constexpr List() noexcept = default;
    List(List&& other) noexcept : m_first(std::exchange(other.m_first, nullptr)) {}

    bool empty() const noexcept { return m_first == nullptr; }
    T* front() const noexcept { return static_cast<T*>(m_first); }
    static T* Next(T& item) noexcept { return static_cast<T*>(static_cast<Node&>(item).m_next); }
    Iterator begin() const noexcept { return {front()}; }
    Iterator end() const noexcept { return {nullptr}; }

    void pushBack(T& item) noexcept {
        Node& node = item;
        node.m_next = nullptr;
        if (m_first) {
            node.m_previous = std::exchange(m_first->m_previous, &node);
            node.m_previous->m_next = &node;
        } else {
            m_first = node.m_previous = &node;
        }
    }

    void pushFront(T& item) noexcept {
        Node& node = item;
        node.m_next = m_first;
        node.m_previous = m_first ? std::exchange(m_first->m_previous, &node) : &node;
        m_first = &node;
    }

    void remove(T& item) noexcept {
        Node& node = item;
        (node.m_next ? node.m_next : m_first)->m_previous = node.m_previous;
        (&node == m_first ? m_first : node.m_previous->m_next) = node.m_next;
        node.m_previous = nullptr;
    }

    T* popFront() noexcept {
        T* item = front();
        if (item) remove(*item);
        return item;
    }

private:
    Node* m_first = nullptr;
};

/// The base of an item of a `Queue`.
struct QueueNode {
    QueueNode* queueNext = nullptr;
};

/// A singly linked first-in, first-out queue.
template <class T>
class Queue {
public:
    constexpr Queue() noexcept = default;
    Queue(const Queue&) = delete;
    Queue& operator=(const Queue&) = delete;

    bool empty() const noexcept { return m_first == nullptr; }
    T* front() const noexcept { return static_cast<T*>(m_first); }

    void push(T& item) noexcept {
        QueueNode& node = item;
        node.queueNext = nullptr;
        (m_first ? m_last->queueNext : m_first) = &node;
        m_last = &node;
    }

    T* pop() noexcept {
        T* item = front();
        if (item) m_first = m_first->queueNext;
        return item;
    }

    /// Moves all of `other` to the end of this queue.
    void append(Queue& other) noexcept {
        if (other.empty()) return;
        (m_first ? m_last->queueNext : m_first) = other.m_first;
        m_last = other.m_last;
        other.m_first = nullptr;
    }

private:
    QueueNode* m_first = nullptr;
    QueueNode* m_last = nullptr;  // Meaningless while the queue is empty.
};

}  // namespace sylar::detail
