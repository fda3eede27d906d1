// syscall(), which is how libstdc++ waits in std::future, std::latch, std::barrier, the semaphores
// and std::atomic::wait, and how some programs close descriptors.
//
// A futex wait with FUTEX_PRIVATE_FLAG parks only if libstdc++ makes it, as it does since GCC 16.
// Others come from allocators and from locks that keep a record for each thread, which must not
// park.
#include <link.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdarg>
#include <span>
#include <string_view>

#include "sylar/hook/timeouts.h"
#include "sylar/hook/tracking.h"
#include "sylar/hook/wait_table.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

using SyscallArguments = std::array<long, 6>;

long CallKernel(long number, const SyscallArguments& with) noexcept {
    return SYLAR_LIBC(syscall)(number, with[0], with[1], with[2], with[3], with[4], with[5]);
}

struct CodeRange {
    uintptr_t start = 0;
    size_t size = 0;

    bool holds(const void* code) const noexcept {
        return reinterpret_cast<uintptr_t>(code) - start < size;
    }
};

// Empty if it is linked statically.
const CodeRange g_libstdcxx = [] {
    CodeRange found;
    dl_iterate_phdr(
        [](dl_phdr_info* object, size_t, void* range) {
            if (std::string_view(object->dlpi_name).find("/libstdc++.so") == std::string_view::npos)
                return 0;
            for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
                if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X)) continue;
                *static_cast<CodeRange*>(range) = {object->dlpi_addr + segment.p_vaddr,
                                                   segment.p_memsz};
            }
            return 1;
        },
        &found);
    return found;
}();

// Until a private wait has parked, an allocator's wake need not come near the wait table. Both
// sides write this, so either the waker sees it set or the waiter sees the word changed.
std::atomic<int> g_privateWaitsPark{0};

long ParkOnFutex(uint32_t* word, uint32_t expected, ClockTime limit) noexcept {
    // Another process, or the kernel, could change the word and wake only those in the kernel.
    const Backoff backoff = Backoff::AsLastResort();
    for (bool first = true;; first = false) {
        AddressWaiter waiter;
        {
            Site site(word);
            if (std::atomic_ref(*word) != expected) return first ? FailWith(EAGAIN) : 0;
            if (limit.hasPassed()) return FailWith(ETIMEDOUT);
            site.enlist(waiter, &AddressState::sleepers, "futex");
        }
        if (waiter.park(limit, backoff.next())) return 0;
    }
}

long CallFutex(SyscallArguments with, const void* caller) noexcept {
    auto* const word = reinterpret_cast<uint32_t*>(with[0]);
    const int operation = static_cast<int>(with[1]);
    const int command = operation & FUTEX_CMD_MASK;
    const int value = static_cast<int>(with[2]);
    const bool anyBit = static_cast<uint32_t>(with[5]) == FUTEX_BITSET_MATCH_ANY;
    const bool isPrivate = operation & FUTEX_PRIVATE_FLAG;
    const bool valid = IsPlausible(word) && with[0] % 4 == 0;
    const bool realTime = operation & FUTEX_CLOCK_REALTIME;

    const bool wakes =
        !realTime && (command == FUTEX_WAKE || (command == FUTEX_WAKE_BITSET && anyBit));
    if (valid && wakes && (!isPrivate || g_privateWaitsPark.fetch_or(0))) {
        const int fibers = Site::WakeSleepers(word, std::max(value, 1));
        if (fibers > 0 && fibers >= value) return fibers;
        with[2] = value - fibers;
        const long threads = CallKernel(SYS_futex, with);
        return fibers > 0 ? fibers + std::max(threads, 0L) : threads;
    }
    if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) return CallKernel(SYS_futex, with);

    const auto* time = reinterpret_cast<const timespec*>(with[3]);
    const bool ours = valid && (!isPrivate || g_libstdcxx.holds(caller));
    if (ours && MayPark() && IsReadable(word) && (!time || IsValidTime(time))) {
        if (isPrivate) g_privateWaitsPark.fetch_or(1);
        if (command == FUTEX_WAIT_BITSET && anyBit) {
            return ParkOnFutex(word, value, {realTime ? CLOCK_REALTIME : CLOCK_MONOTONIC, time});
        }
        if (command == FUTEX_WAIT && !realTime) {
            const timespec end = ClockTime::At(CLOCK_MONOTONIC, DeadlineAfter(time));
            return ParkOnFutex(word, value, {CLOCK_MONOTONIC, time ? &end : nullptr});
        }
    }
    AboutToBlock();
    return CallKernel(SYS_futex, with);
}

}  // namespace

// Like libc, it reads six arguments whether they were passed or not.
extern "C" __attribute__((no_sanitize("address"))) long syscall(long number, ...) noexcept {
    SyscallArguments with;
    va_list list;
    va_start(list, number);
    for (long& argument : with) argument = va_arg(list, long);
    va_end(list);
    switch (number) {
        case SYS_futex:
            return CallFutex(with, __builtin_return_address(0));
        case SYS_close:
            return WhileClosing(static_cast<int>(with[0]),
                                [&] { return CallKernel(number, with); });
        case SYS_close_range:
            if (static_cast<int>(with[2]) == 0) CloseTracked(with[0], with[1]);
            return CallKernel(number, with);
        default:
            return CallKernel(number, with);
    }
}
