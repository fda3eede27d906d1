#include "sylar/fiber/stack.h"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <map>
#include <memory>
#include <system_error>

#include "sylar/base/errno_guard.h"
#include "sylar/base/intrusive_list.h"
#include "sylar/base/singleton.h"
#include "sylar/base/spinlock.h"
#include "sylar/base/system_calls.h"
#include "sylar/config/config.h"
#include "sylar/fiber/stack_guard.h"

namespace sylar::detail {

// One mapping, cut into equal slots of a guard and a stack. Bit i of a mask is slot i.
struct StackChunk : ListNode<> {
    char* start = nullptr;
    size_t stackSize = 0;
    uint64_t all = 0;
    uint64_t free = 0;
    uint64_t guarded = 0;
    uint32_t splitGuards = 0;  // Guards made by mprotect, which cost two mappings each.

    size_t slotSize() const noexcept { return kStackGuardSize + stackSize; }
    size_t bytes() const noexcept { return slotSize() * std::popcount(all); }
};

namespace {

constexpr uint32_t kSmallestStack = 16 << 10;
constexpr uint32_t kLargestStack = 1 << 30;
constexpr uint32_t kDefaultStack = 256 << 10;

std::atomic<size_t> g_defaultStackSize{kDefaultStack};

size_t WholePages(size_t size) noexcept {
    const size_t page = getpagesize();
    return (std::max<size_t>(size, kSmallestStack) + page - 1) & ~(page - 1);
}

[[maybe_unused]] const auto kStackSizeListener =
    Config::Lookup<uint32_t>("fiber.stack_size", kDefaultStack, "Bytes of stack for each fiber",
                             {.min = kSmallestStack, .max = kLargestStack})
        -> addListener([](uint32_t, uint32_t size) { g_defaultStackSize = WholePages(size); });

[[noreturn]] void ThrowOutOfStacks(int error, size_t inUse) {
    throw std::system_error(
        error, std::generic_category(),
        fmt::format("no guarded stack for a new fiber, with {} in use: raise vm.max_map_count "
                    "(before Linux 6.13 a stack takes two mappings) or the address space limit",
                    inUse));
}

class StackPool {
public:
    StackPool() {
        pthread_atfork([] { Instance().m_lock.lock(); }, [] { Instance().m_lock.unlock(); },
                       [] { Instance().m_lock.unlock(); });
    }

    static StackPool& Instance() { return *Singleton<StackPool>::GetInstance(); }

    Stack allocate(size_t size) {
        const Spinlock::Lock lock(m_lock);
        List<StackChunk>& chunks = m_withFreeSlots[size];
        if (chunks.empty()) chunks.pushFront(*mapChunk(size));
        StackChunk& chunk = *chunks.front();
        const int slot = std::countr_zero(chunk.free);
        const uint64_t bit = uint64_t{1} << slot;
        char* guard = chunk.start + slot * chunk.slotSize();
        if (!(chunk.guarded & bit)) installGuard(chunk, guard);
        chunk.guarded |= bit;
        chunk.free &= ~bit;
        if (chunk.free == 0) chunks.remove(chunk);
        return {guard + kStackGuardSize, &chunk, static_cast<uint32_t>(size), stagger(m_inUse++),
                chunk.splitGuards > 0};
    }

    void release(const Stack& stack) noexcept {
        madvise(stack.bottom, stack.size, MADV_DONTNEED);
        StackChunk* chunk = stack.chunk;
        Spinlock::Lock lock(m_lock);
        --m_inUse;
        List<StackChunk>& chunks = m_withFreeSlots.find(stack.size)->second;
        if (chunk->free == 0) chunks.pushBack(*chunk);
        chunk->free |= uint64_t{1} << (stack.bottom - chunk->start) / chunk->slotSize();
        // The last one stays, or a lone fiber that comes and goes would map a chunk each time.
        const bool alone = chunks.front() == chunk && !List<StackChunk>::Next(*chunk);
        if (chunk->free != chunk->all || alone) return;
        chunks.remove(*chunk);
        m_splitGuards -= chunk->splitGuards;
        lock.unlock();
        munmap(chunk->start, chunk->bytes());
        delete chunk;
    }

private:
    // Stacks end at page boundaries, so their hot tops would share a few cache sets. Past a few
    // thousand no cache holds them anyway, and keeping each within one page matters more.
    static uint16_t stagger(size_t ordinal) noexcept {
        constexpr size_t kStaggeredStacks = 2048;
        constexpr size_t kCacheLine = 64;
        constexpr size_t kPositions = 47;
        return ordinal < kStaggeredStacks ? ordinal * 7 % kPositions * kCacheLine : 0;
    }

    StackChunk* mapChunk(size_t size) const {
        constexpr size_t kChunkBytes = size_t{32} << 20;
        auto chunk = std::make_unique<StackChunk>();
        chunk->stackSize = size;
        const size_t slots = std::clamp<size_t>(kChunkBytes / chunk->slotSize(), 1, 64);
        chunk->all = chunk->free = ~uint64_t{0} >> (64 - slots);
        void* start = mmap(nullptr, chunk->bytes(), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | kMapWithoutReserve, -1, 0);
        if (start == MAP_FAILED) ThrowOutOfStacks(errno, m_inUse);
        chunk->start = static_cast<char*>(start);
        AvoidHugePages(chunk->start, chunk->bytes());
        return chunk.release();
    }

    void installGuard(StackChunk& chunk, char* guard) {
        if (InstallLightGuard(guard, kStackGuardSize)) return;
        // The rest of the program needs mappings too, if only to report that stacks ran out.
        constexpr size_t kSpareMappings = 2048;
        if (2 * m_splitGuards + kSpareMappings > MappingLimit()) ThrowOutOfStacks(ENOMEM, m_inUse);
        if (mprotect(guard, kStackGuardSize, PROT_NONE) != 0) ThrowOutOfStacks(errno, m_inUse);
        ++chunk.splitGuards;
        ++m_splitGuards;
    }

    Spinlock m_lock;  // Guards all below, and every chunk's masks.
    std::map<size_t, List<StackChunk>> m_withFreeSlots;
    size_t m_inUse = 0;
    size_t m_splitGuards = 0;
};

}  // namespace

SYLAR_HOT size_t StackSizeFor(size_t size) noexcept {
    return size ? WholePages(size) : g_defaultStackSize.load(std::memory_order_relaxed);
}

void CheckStackSize(size_t size) {
    if (size <= kLargestStack) return;
    throw std::invalid_argument(fmt::format("a fiber stack of {} bytes is over 1 GiB", size));
}

Stack AllocateStack(size_t size) {
    CheckStackSize(size);
    const ErrnoGuard keepErrno;
    return StackPool::Instance().allocate(StackSizeFor(size));
}

void ReleaseStack(const Stack& stack) noexcept { StackPool::Instance().release(stack); }

}  // namespace sylar::detail
