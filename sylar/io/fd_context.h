// Internal. What the process knows about one descriptor number, and who waits on it.
//
// Entries never move or die, and all-zero bytes are a fresh one. The generation rises each time the
// number is closed or adopted, which voids calls and poller events that belong to its last use.
//
// A waiter is served by its own worker's poller, so nothing is lost between a failed attempt and
// the park: that poller is not read in between. With an edge-triggered poller the descriptor stays
// registered with the worker that waited last, its home; another worker's registration removes
// itself when it next fires for nobody.
//
// An entry caches only what it would hear about changing. The kind and the registration need
// every close to be seen: the descriptor was adopted, or the hooks are in place. The blocking mode
// belongs to the open file, so it also needs there to be no duplicate and no other process.
#pragma once

#include "sylar/base/wait_queue.h"
#include "sylar/io/fd_waiters.h"
#include "sylar/io/poller/poller.h"

namespace sylar::detail {

/// Set by the hooks: every close, duplication and change of mode is reported to this table.
extern std::atomic<bool> g_descriptorsAreTracked;

enum class FdKind : uint8_t {
    unknown,
    tcp,
    stream_socket,
    message_socket,
    pipe,
    terminal,
    file,  // Always ready, as /dev/zero is too; also a number that is not open.
    other,
};

constexpr bool IsStreamSocket(FdKind kind) noexcept {
    return kind == FdKind::tcp || kind == FdKind::stream_socket;
}
constexpr bool IsSocket(FdKind kind) noexcept {
    return IsStreamSocket(kind) || kind == FdKind::message_socket;
}

/// How a call that would block behaves. A timeout of zero is none.
struct FdMode {
    bool nonblocking = false;
    Clock::duration timeout{};
};

/// Any thread may call these, and none parks. Those that take a Reactor need its thread.
class alignas(64) FdContext {
    /// Waiters that have been unlinked. Declared before the lock, it sets them going after it.
    struct Released {
        ~Released() {
            if (SYLAR_UNLIKELY(!callbacks.empty())) scheduleCallbacks();
        }

        /// False for a fiber whose wait has ended already.
        bool add(FdWaiter& waiter) noexcept;
        void scheduleCallbacks() noexcept;

        WakeList fibers;
        List<FdWaiter> callbacks;
    };

public:
    /// The entry for a number. All negative numbers share one.
    static FdContext& Of(int fd) noexcept {
        const unsigned index = fd < 0 ? kNegativeIndex : fd;
        FdContext* block = s_blocks[index >> kBlockBits].load(std::memory_order_acquire);
        if (SYLAR_UNLIKELY(!block)) block = MapBlock(index >> kBlockBits);
        return block[index % (1U << kBlockBits)];
    }

    /// The entry for a number, or null if it has certainly never been used.
    static FdContext* Find(int fd) noexcept {
        return fd >= 0 && s_blocks[fd >> kBlockBits].load() ? &Of(fd) : nullptr;
    }

    /// Stops trusting the cached modes of all descriptors that exist now: a child has them too.
    static void ShareAll() noexcept;

    /// Surrounds the system call that closes a number. It sends the waiters away, and lets calls
    /// that are past their check finish first. Nothing is cached until its end, since for a moment
    /// there is no telling which file the number means; whoever began to wait meanwhile tries
    /// again.
    class Closing {
    public:
        explicit Closing(int fd) noexcept;
        Closing(const Closing&) = delete;
        Closing& operator=(const Closing&) = delete;
        ~Closing();

    private:
        FdContext* m_context;
        int m_fd;
        uint32_t m_generation = 0;
        Released m_released;
    };

    /// Keeps a close from completing during one system call that does not block.
    class Pin {
    public:
        explicit Pin(FdContext& context) noexcept : m_context(context) { ++context.m_pins; }
        Pin(const Pin&) = delete;
        Pin& operator=(const Pin&) = delete;
        ~Pin() { m_context.m_pins.fetch_sub(1, std::memory_order_release); }

    private:
        FdContext& m_context;
    };

    uint32_t generation() const noexcept { return m_generation.load(); }

    /// Starts a new use of the number, for an open file that nothing else refers to.
    void adopt(int fd, FdKind kind) noexcept;

    /// The open file has gained another descriptor, through which its mode could change.
    void share() noexcept;

    /// The program has changed the blocking mode or a timeout.
    void forgetMode() noexcept;

    void revoke(int fd) noexcept;

    /// Whether the open file is known to have no other user than this process's fibers.
    bool isExclusive() noexcept;

    /// Whether a signal handler may use the entry. If its own thread seems to have the lock, what
    /// can be forgotten without that is forgotten instead.
    bool admitSignalHandler() noexcept;

    /// The first number from `first` to `last` whose entry holds anything, or else a higher one.
    /// `last` is at most INT_MAX.
    static unsigned NextInUse(unsigned first, unsigned last) noexcept;

    FdKind kind(int fd) noexcept {
        const FdKind known = knownKind();
        return SYLAR_LIKELY(known != FdKind::unknown) ? known : classify(fd);
    }

    /// What is cached of the kind. Any but `unknown` says that the descriptor is open.
    FdKind knownKind() const noexcept { return m_kind.load(std::memory_order_relaxed); }

    /// `direction` is POLLIN or POLLOUT.
    FdMode mode(int fd, short direction) noexcept;

    /// Whether the kernel is known to refuse RWF_NOWAIT in that direction.
    bool lacksNoWait(short direction) const noexcept {
        return m_withoutNoWait.load(std::memory_order_relaxed) & direction;
    }
    void noteLackOfNoWait(PollToken token, short direction) noexcept;

    /// Whether the reactor's poller keeps the descriptor between waits.
    bool isAtHomeOn(uint32_t reactor) noexcept;

    /// Whether a poller has reported an end of stream, an error or urgent data.
    bool hasShownTrouble() const noexcept {
        return m_shortReadsMislead.load(std::memory_order_relaxed);
    }

    /// Notes that a read on a TCP socket came back short, so there is nothing more until the next
    /// event, unless an end of stream, an error or an urgent mark has stopped it.
    void noteShortRead(uint32_t reactor) noexcept {
        if (knownKind() == FdKind::tcp && !hasShownTrouble()) {
            m_drainedOn.store(reactor, std::memory_order_relaxed);
        }
    }
    bool isDrainedOn(uint32_t reactor) const noexcept {
        return m_drainedOn.load(std::memory_order_relaxed) == reactor;
    }

    /// Notes a read that a ring has completed. Events may have come and gone since, so a short one
    /// makes it only likely that the socket is empty.
    void noteRingRead(uint32_t reactor, bool wasShort) noexcept {
        m_drainedOn.store(wasShort ? ~reactor : 0, std::memory_order_relaxed);
    }
    bool isLikelyDrainedOn(uint32_t reactor) const noexcept {
        const uint32_t mark = m_drainedOn.load(std::memory_order_relaxed);
        return mark == reactor || mark == ~reactor;
    }

    /// For a socket whose reads may stop short of what is there, as under kernel TLS.
    void distrustShortReads() noexcept;

    /// Links a waiter and arms its reactor, which must be this thread's. The caller knows that the
    /// descriptor was not ready, or asks for a `recheck`. Returns 0 or an errno.
    int enlist(PollToken token, FdWaiter& waiter, bool recheck = false) noexcept;

    /// Links a waiter that has no reactor: only a close or a cancel wakes it. The caller holds the
    /// descriptor open. Returns 0, or EBADF if it has been revoked.
    int watch(FdWaiter& waiter) noexcept;

    /// Links a callback for a reactor on another thread, which is asked to arm itself.
    void enlistFromAfar(int fd, std::unique_ptr<FdCallback> callback) noexcept;

    /// Unlinks a waiter after its park, unless an event has.
    void leave(int fd, FdWaiter& waiter) noexcept;

    /// Wakes those of the reactor's waiters whom the event concerns.
    void deliver(Reactor& reactor, const PollEvent& event) noexcept;

    /// Wakes the reactor's next turn taker. One that left others behind must call this, unless it
    /// has found the descriptor not ready.
    void passTurn(int fd, Reactor& reactor, short direction) noexcept;

    /// Fails the waits for `events` with ECANCELED and runs their callbacks.
    bool cancel(int fd, short events) noexcept;

    /// Drops the callbacks that `owner` has for `events`, without running them.
    bool dropCallbacks(int fd, short events, const Scheduler& owner) noexcept;

    /// Held from finding a blocking listener ready until `accept` has returned.
    Spinlock& acceptTurn() noexcept { return m_acceptTurn; }

    // GCC deletes a call whose only effect is a prefetch.
    [[gnu::always_inline]] void prefetchWaiter() const noexcept {
        __builtin_prefetch(m_lastWaiter.load(std::memory_order_relaxed));
    }

private:
    static constexpr unsigned kBlockBits = 14;
    static constexpr unsigned kNegativeIndex = 1U << 31;
    static constexpr size_t kBlocks = (kNegativeIndex >> kBlockBits) + 1;

    static FdContext* MapBlock(unsigned block) noexcept;
    static uint32_t SharingEpoch() noexcept;

    bool mayCache() const noexcept {
        return m_closers == 0 &&
               (m_adopted || g_descriptorsAreTracked.load(std::memory_order_relaxed));
    }
    FdKind classify(int fd) noexcept;
    void reset(int fd, Released& released) noexcept;
    void wake(int fd, Reactor& reactor, short events, bool turnTakersOnly,
              Released& released) noexcept;
    bool sendAway(int fd, short events, int error, Released& released) noexcept;
    int arm(int fd, Reactor& reactor) noexcept;
    void armLater(int fd, Reactor& reactor) noexcept;
    void disarmLater(int fd, const FdWaiter& callback) noexcept;

    static std::atomic<FdContext*> s_blocks[kBlocks];
    static std::atomic<unsigned> s_blocksInUse;  // Those after it are null, but for the last.
    static const int kForkHandlers;

    // Written under m_lock, except for m_pins and m_drainedOn. The atomics are also read without.
    Spinlock m_lock;
    Spinlock m_acceptTurn;
    std::atomic<FdKind> m_kind;
    std::atomic<bool> m_shortReadsMislead;
    bool m_adopted : 1;
    bool m_revoked : 1;
    bool m_modeKnown : 1;
    bool m_nonblocking : 1;
    uint8_t m_closers;
    short m_armed;  // The events that the home's poller watches.
    std::atomic<uint32_t> m_generation;
    std::atomic<uint32_t> m_pins;
    uint32_t m_home;
    std::atomic<uint32_t> m_drainedOn;
    uint32_t m_exclusiveIn;  // The sharing epoch in which it was adopted, or 0.
    std::atomic<short> m_withoutNoWait;
    FdWaiters m_waiters;
    std::atomic<const void*> m_lastWaiter;  // Only a hint for the cache.
    Clock::duration m_timeouts[2];          // Receive and send.
};

}  // namespace sylar::detail
