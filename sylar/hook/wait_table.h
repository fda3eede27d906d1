// Internal. What the hooks know about a lock, condition variable, semaphore or futex word, found by
// its address: libc's objects have no room for a line of fibers.
//
// An address has a state only while a published holder or a waiter needs one. Nothing here calls
// malloc, because an allocator's own locks come through. A forked child starts with an empty table.
#pragma once

#include <atomic>
#include <cstdint>

#include "sylar/base/wait_queue.h"
#include "sylar/hook/pages.h"
#include "sylar/hook/timeouts.h"

namespace sylar::detail {

class AddressWaiter;
using AddressLine = List<AddressWaiter>;

struct AddressState {
    /// The `holder` of a lock that is held for reading.
    static constexpr uint64_t kReaders = 0;

    bool isHeldBy(uint64_t task) const noexcept { return holds > 0 && holder == task; }

    const void* address = nullptr;
    AddressState* next = nullptr;
    uint64_t holder = kReaders;
    uint32_t holds = 0;     // Published ones only.
    uint32_t promises = 0;  // Overtaken waiters that have been woken and have not yet tried again.
    AddressLine writers;    // For a lock, to hold it alone.
    AddressLine readers;
    AddressLine sleepers;  // For anything but a lock. They put up with being woken for nothing.
};

/// A fiber's place in a line, on its stack.
class AddressWaiter : public ListNode<> {
public:
    /// Must follow `Site::enlist`, after the Site has gone. Times out at `limit` or `latest`, or
    /// sooner if it has missed its turn.
    Result<> park(ClockTime limit, Deadline latest = Deadline::Never()) noexcept;

    bool overtaken = false;  // It was woken before, in vain. It goes to the front.
    bool yieldsToWriters = false;

private:
    friend class Site;

    Waker m_waker;
    const char* m_what = nullptr;
    Interruptible m_interruptible = Interruptible::no;
    const void* m_address = nullptr;
    AddressLine AddressState::*m_line = nullptr;
};

/// Sole access to the state of one address. Those it wakes run after its end. Sites do not nest.
class Site {
public:
    explicit Site(const void* address) noexcept;
    Site(const Site&) = delete;
    Site& operator=(const Site&) = delete;
    ~Site();

    /// False only if `address` has no state.
    [[gnu::always_inline]] static bool MayBeInUse(const void* address) noexcept {
        const Table* table = s_table.load(std::memory_order_acquire);
        return table && table->buckets[IndexOf(address)].first.load(std::memory_order_relaxed);
    }

    /// Whether the calling thread has a Site, as a signal handler may find.
    static bool IsOpenOnThread() noexcept;

    /// Wakes up to `count` sleepers and returns how many. A signal handler may call it.
    static int WakeSleepers(const void* address, int count) noexcept;

    AddressState& operator*() noexcept { return *m_state; }
    AddressState* operator->() noexcept { return m_state; }

    /// Starts a wait of the calling fiber.
    void enlist(AddressWaiter& waiter, AddressLine AddressState::*line, const char* what,
                Interruptible interruptible = Interruptible::no) noexcept;

    /// Returns the waiter, which lasts as long as this Site, or null if nobody was waiting.
    AddressWaiter* wakeFirst(AddressLine& line) noexcept { return ClaimFirst(line, m_woken); }

private:
    static constexpr unsigned kIndexBits = 14;

    struct Bucket {
        Spinlock lock;
        std::atomic<AddressState*> first;  // Written under the lock.
    };

    struct Table {
        Bucket buckets[1U << kIndexBits];
        Spinlock sparesLock;
        AddressState* spares;
    };

    static size_t IndexOf(const void* address) noexcept {
        return HashAddress(reinterpret_cast<uintptr_t>(address), kIndexBits);
    }

    static Table& TheTable() noexcept;
    static AddressWaiter* ClaimFirst(AddressLine& line, WakeList& woken) noexcept;
    static void WakeAllSleepers() noexcept;
    void keep() noexcept;
    void discard() noexcept;

    static std::atomic<Table*> s_table;

    Bucket& m_bucket;
    AddressState m_blank;  // Stands in until there is something to keep.
    AddressState* m_state = nullptr;
    WakeList m_woken;
};

}  // namespace sylar::detail
