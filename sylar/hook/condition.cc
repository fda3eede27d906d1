// pthread condition variables. Fibers wait in the wait table and plain threads in libc.
#include <array>
#include <bit>

#include "sylar/base/assertion.h"
#include "sylar/hook/gate.h"
#include "sylar/hook/lock_request.h"
#include "sylar/hook/mutex.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

// glibc keeps a condition variable's attributes in the low bits of one word.
constexpr unsigned kConditionIsShared = 1;
constexpr unsigned kConditionIsMonotonic = 2;

// Which word that is differs between releases, and even between updates of one.
[[gnu::cold]] int FindAttributesWord() noexcept {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_t sample;
    pthread_cond_init(&sample, &attributes);
    const auto words =
        std::bit_cast<std::array<unsigned, sizeof sample / sizeof(unsigned)>>(sample);
    pthread_cond_destroy(&sample);
    const auto* found = std::ranges::find(words, kConditionIsMonotonic);
    SYLAR_ASSERT2(found != words.end(), "this libc's condition variables are unknown to the hooks");
    return static_cast<int>(found - words.begin());
}

unsigned AttributesOf(pthread_cond_t* condition) noexcept {
    static std::atomic<int> word{-1};
    if (SYLAR_UNLIKELY(word < 0)) word = FindAttributesWord();
    return std::atomic_ref(reinterpret_cast<unsigned*>(condition)[word])
        .load(std::memory_order_relaxed);
}

int ParkOnCondition(pthread_cond_t* condition, pthread_mutex_t* mutex, ClockTime limit) noexcept {
    // A signal from another process would not be seen, and waking for nothing is allowed.
    constexpr auto kSharedPatience = std::chrono::milliseconds(5);
    const bool shared = AttributesOf(condition) & kConditionIsShared;
    AddressWaiter waiter;
    Site(condition).enlist(waiter, &AddressState::sleepers, "pthread condition variable");
    if (const int error = pthread_mutex_unlock(mutex)) {
        if (waiter.park({}, Deadline::Immediate())) pthread_cond_signal(condition);
        return error;
    }
    const Result<> woken = waiter.park(limit, shared ? kSharedPatience : Deadline::Never());
    if (const int error = pthread_mutex_lock(mutex)) return error;
    return !woken && limit.hasPassed() ? ETIMEDOUT : 0;
}

template <class Block>
int WaitOnCondition(pthread_cond_t* condition, pthread_mutex_t* mutex, ClockTime limit,
                    Block block) {
    if (!limit.isValid()) return block();
    if (MayPark()) return ParkOnCondition(condition, mutex, limit);
    if (!NoteMutexLeftToLibc(mutex)) return EPERM;
    AboutToBlock();
    const int result = block();
    if (result != ENOTRECOVERABLE) t_heldLocks.add(mutex, LockMode::alone);
    return result;
}

}  // namespace

extern "C" {

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
    return WaitOnCondition(condition, mutex, {},
                           [&] { return SYLAR_LIBC(pthread_cond_wait)(condition, mutex); });
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           const timespec* limit) {
    const bool monotonic = AttributesOf(condition) & kConditionIsMonotonic;
    return WaitOnCondition(
        condition, mutex, {monotonic ? CLOCK_MONOTONIC : CLOCK_REALTIME, limit},
        [&] { return SYLAR_LIBC(pthread_cond_timedwait)(condition, mutex, limit); });
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* limit) {
    return WaitOnCondition(condition, mutex, {clock, limit}, [&] {
        return SYLAR_LIBC(pthread_cond_clockwait)(condition, mutex, clock, limit);
    });
}

// A waiter joins the line before it releases the mutex, so whoever has had that since sees it.
int pthread_cond_signal(pthread_cond_t* condition) noexcept {
    if (Site::MayBeInUse(condition) && Site::WakeSleepers(condition, 1) == 1) return 0;
    return SYLAR_LIBC(pthread_cond_signal)(condition);
}

// A woken fiber may destroy it, so they run only after libc has read it.
int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
    if (!Site::MayBeInUse(condition)) return SYLAR_LIBC(pthread_cond_broadcast)(condition);
    Site site(condition);
    while (site.wakeFirst(site->sleepers)) {
    }
    return SYLAR_LIBC(pthread_cond_broadcast)(condition);
}

}  // extern "C"
