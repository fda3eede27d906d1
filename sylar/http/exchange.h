// Internal. The three objects that a handler is given, in one block that is used again for the next
// request unless the handler kept a pointer, strong or weak, to any of them.
//
// The shared_ptr's control block lives inside the Exchange. It is given back only after the last
// pointer of either kind has gone, which is exactly when reuse is safe; `use_count` would miss weak
// pointers, and would not order another thread's last access before ours.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "sylar/http/http_session.h"

namespace sylar::http::detail {

class Exchange {
public:
    struct Release {
        void operator()(Exchange* exchange) const noexcept {
            if (exchange->m_owners.fetch_sub(1, std::memory_order_acq_rel) == 1) Destroy(exchange);
        }
    };
    using Owner = std::unique_ptr<Exchange, Release>;

    [[gnu::noinline]] static Owner Make() { return Owner(new Exchange); }

    /// Only the owner may call this, and only while `lent` is false.
    std::shared_ptr<Exchange> lend() {
        m_owners.store(2, std::memory_order_relaxed);
        return {this, [](Exchange*) {}, InPlace<std::byte>(this)};
    }

    bool lent() const noexcept { return m_owners.load(std::memory_order_acquire) > 1; }

    HttpRequest request;
    HttpResponse response;
    HttpSession session;

private:
    static constexpr size_t kControlBlockSize = 48;

    template <class T>
    struct InPlace {
        using value_type = T;

        explicit InPlace(Exchange* owner) noexcept : exchange(owner) {}
        template <class U>
        InPlace(const InPlace<U>& other) noexcept : exchange(other.exchange) {}

        T* allocate(size_t) const noexcept {
            static_assert(sizeof(T) <= kControlBlockSize);
            return reinterpret_cast<T*>(exchange->m_controlBlock);
        }
        void deallocate(T*, size_t) const noexcept { Release()(exchange); }
        bool operator==(const InPlace&) const = default;

        Exchange* exchange;
    };

    Exchange() = default;
    [[gnu::noinline]] static void Destroy(Exchange* exchange) noexcept { delete exchange; }

    std::atomic<int> m_owners{1};  // The Owner, and the control block while it is in use.
    alignas(std::max_align_t) std::byte m_controlBlock[kControlBlockSize];
};

}  // namespace sylar::http::detail
