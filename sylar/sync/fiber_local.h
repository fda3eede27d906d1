#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "sylar/base/intrusive_list.h"

namespace sylar {
namespace detail {

/// One task's value of one FiberLocal.
struct LocalValue : ListNode<> {
    virtual ~LocalValue() = default;

    uint32_t slot = 0;
    uint64_t keyId = 0;
};

/// A slot in every task's table. Slots are reused, so a value also carries its key's unique id.
class LocalKey {
public:
    LocalKey();
    LocalKey(const LocalKey&) = delete;
    LocalKey& operator=(const LocalKey&) = delete;
    ~LocalKey();

    LocalValue* find() const noexcept;

    /// Replaces the calling task's value, with none if `value` is null.
    void set(std::unique_ptr<LocalValue> value) const;

private:
    uint32_t m_slot;
    uint64_t m_id;
};

}  // namespace detail

/// What `thread_local` is to threads: each fiber's task, and each plain thread, sees its own `T`.
/// A value is made on first use and destroyed by its owner when that ends, newest first; its
/// constructor and destructor may park. Tasks do not inherit values.
///
///   FiberLocal<std::string> g_requestId;
///   *g_requestId = request->getHeader("X-Request-Id");
template <class T>
class FiberLocal {
public:
    /// Values start as `T()`.
    FiberLocal() : FiberLocal([] { return T(); }) {}

    /// Values start as `make()`, which several threads may call at once.
    explicit FiberLocal(std::function<T()> make) : m_make(std::move(make)) {}

    /// The caller's value. If making it throws, the next use tries again.
    T& get() const {
        if (T* existing = find()) return *existing;
        m_key.set(std::make_unique<Value>(m_make));
        return *find();
    }
    T& operator*() const { return get(); }
    T* operator->() const { return &get(); }

    /// The caller's value, or null if it has none.
    T* find() const noexcept {
        auto* found = static_cast<Value*>(m_key.find());
        return found ? &found->value : nullptr;
    }

    /// Destroys the caller's value now.
    void reset() const { m_key.set(nullptr); }

private:
    struct Value final : detail::LocalValue {
        explicit Value(const std::function<T()>& make) : value(make()) {}

        T value;
    };

    detail::LocalKey m_key;
    std::function<T()> m_make;
};

}  // namespace sylar
