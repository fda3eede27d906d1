// One-time initialisation: pthread_once, std::call_once and function-local statics. Whoever runs an
// initialiser holds its control word as a lock. The words mean what they mean to glibc and
// libstdc++, so a library with its own copy of those can share them.
#include <cxxabi.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <bit>
#include <climits>
#include <mutex>

#include "sylar/base/assertion.h"
#include "sylar/base/errno_guard.h"
#include "sylar/hook/gate.h"
#include "sylar/hook/lock_request.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

static_assert(std::endian::native == std::endian::little);

struct OnceProtocol {
    const char* what;
    uint32_t doneBit;
    uint32_t running;
    uint32_t waitingBit;  // Asks the initialiser for a futex wake-up; 0 if it always gives one.
    int futexFlags;
};

constexpr OnceProtocol kStaticProtocol{"function-local static", 1, 1 << 8, 1 << 16, 0};

// A pthread_once that another thread was running at a fork is run again in the child.
std::atomic<uint32_t> g_forkGeneration{0};
[[maybe_unused]] const int kCountForks =
    pthread_atfork(nullptr, nullptr, [] { ++g_forkGeneration; });

OnceProtocol PthreadProtocol() noexcept {
    const uint32_t running = g_forkGeneration.load(std::memory_order_relaxed) << 2 | 1;
    return {"pthread_once", 2, running, 0, FUTEX_PRIVATE_FLAG};
}

class Initialisation final : public LockRequest {
public:
    Initialisation(void* word, const OnceProtocol& protocol) noexcept
        : LockRequest(word, {.what = protocol.what}),
          m_address(word),
          m_word(*static_cast<uint32_t*>(word)),
          m_protocol(protocol) {}

    /// Returns true if the caller is to run the initialiser and then `end`, or false once it is
    /// done.
    bool begin() noexcept {
        if (const int result = claim(); result != EBUSY) return NoteLocked(result, m_address) == 0;
        SYLAR_ASSERT2(!CallerHolds(m_address), "an initialiser that runs once has reached itself");
        return acquire({}) == 0;
    }

    void end(bool succeeded) noexcept {
        const ErrnoGuard keepErrno;
        if (NoteUnlockedQuickly(m_address)) return settle(succeeded);
        Site site(m_address);
        settle(succeeded);
        NoteUnlocked(site);
    }

private:
    int claim() noexcept {
        for (uint32_t seen = m_word.load(std::memory_order_acquire);;) {
            if (seen & m_protocol.doneBit) return EALREADY;
            if ((seen & ~m_protocol.waitingBit) == m_protocol.running) return EBUSY;
            if (m_word.compare_exchange_weak(seen, m_protocol.running)) return 0;
        }
    }

    void settle(bool succeeded) noexcept {
        const uint32_t before = m_word.exchange(succeeded ? m_protocol.doneBit : 0);
        if ((before & m_protocol.waitingBit) != m_protocol.waitingBit) return;
        SYLAR_LIBC(syscall)(SYS_futex, m_address, FUTEX_WAKE | m_protocol.futexFlags, INT_MAX);
    }

    int tryLock(const AddressState& /*state*/) noexcept override { return claim(); }

    int lockUntil(ClockTime limit) noexcept override {
        const int operation = FUTEX_WAIT_BITSET | m_protocol.futexFlags |
                              (limit.clock == CLOCK_REALTIME ? FUTEX_CLOCK_REALTIME : 0);
        const uint32_t awaited = m_protocol.running | m_protocol.waitingBit;
        for (;;) {
            if (const int result = claim(); result != EBUSY) return result;
            if (limit.hasPassed()) return ETIMEDOUT;
            uint32_t running = m_protocol.running;
            m_word.compare_exchange_strong(running, awaited);
            SYLAR_LIBC(syscall)
            (SYS_futex, m_address, operation, awaited, limit.time, nullptr, FUTEX_BITSET_MATCH_ANY);
        }
    }

    void* const m_address;
    const std::atomic_ref<uint32_t> m_word;
    const OnceProtocol m_protocol;
};

[[gnu::noinline]] void RunOnce(pthread_once_t* control, void (*initialise)()) {
    struct Run {
        ~Run() { initialisation.end(succeeded); }
        Initialisation& initialisation;
        bool succeeded = false;
    };
    Initialisation initialisation(control, PthreadProtocol());
#ifdef __GLIBCXX__
    // std::call_once passes its callable in thread-locals, which other fibers overwrite.
    const std::pair callable(std::__once_callable, std::__once_call);
    if (!initialisation.begin()) return;
    std::tie(std::__once_callable, std::__once_call) = callable;
#else
    if (!initialisation.begin()) return;
#endif
    Run run{initialisation};
    initialise();
    run.succeeded = true;
}

}  // namespace

extern "C" int pthread_once(pthread_once_t* control, void (*initialise)()) {
    const bool done =
        std::atomic_ref(*control).load(std::memory_order_acquire) & PthreadProtocol().doneBit;
    if (SYLAR_UNLIKELY(!done)) RunOnce(control, initialise);
    return 0;
}

// Weak, because Clang's ThreadSanitizer brings its own into the program.
namespace __cxxabiv1 {
extern "C" {

[[gnu::weak]] int __cxa_guard_acquire(__guard* guard) {
    return Initialisation(guard, kStaticProtocol).begin();
}

[[gnu::weak]] void __cxa_guard_release(__guard* guard) noexcept {
    Initialisation(guard, kStaticProtocol).end(true);
}

[[gnu::weak]] void __cxa_guard_abort(__guard* guard) noexcept {
    Initialisation(guard, kStaticProtocol).end(false);
}

}  // extern "C"
}  // namespace __cxxabiv1
