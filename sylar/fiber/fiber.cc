#include "sylar/fiber/fiber.h"

#include "sylar/base/assertion.h"
#include "sylar/base/exception_text.h"
#include "sylar/fiber/overflow.h"
#include "sylar/fiber/stack_cache.h"
#include "sylar/log/logger.h"

namespace sylar {

SYLAR_THREAD_LOCAL Fiber* detail::t_threadFiber = nullptr;
SYLAR_THREAD_LOCAL void (*detail::t_beforeSwitch)(Fiber&) noexcept = nullptr;

namespace {

std::atomic<uint64_t> g_fiberCount{0};

}  // namespace

void detail::LogEscapedException() noexcept {
    const std::string_view name = Fiber::Current().getName();
    SYLAR_LOG_ERROR(SystemLogger()) << "fiber " << GetFiberId() << (name.empty() ? "" : " ") << name
                                    << " ended with an exception: " << DescribeException();
}

Fiber::Fiber() noexcept : m_status(EXEC), m_standsForThread(true) {}

SYLAR_HOT Fiber::Fiber(const detail::Stack& stack) noexcept : m_stack(stack), m_embedded(true) {
    g_fiberCount.fetch_add(1, std::memory_order_relaxed);
}

Fiber::Fiber(std::function<void()> body, size_t stackSize, bool /*useCaller*/)
    : m_stack(detail::StackCache::Allocate(stackSize)) {
    g_fiberCount.fetch_add(1, std::memory_order_relaxed);
    m_fiberId = NextId();
    reset(std::move(body));
}

SYLAR_HOT Fiber::~Fiber() {
    if (m_standsForThread) return;
    const State state = getState();
    if (state == HOLD || state == READY) unwind();
    SYLAR_ASSERT2(getState() != EXEC, "a running fiber was destroyed");
    if (!m_embedded) detail::StackCache::Release(m_stack);
    g_fiberCount.fetch_sub(1, std::memory_order_relaxed);
}

void Fiber::reset(std::function<void()> body) {
    const State state = getState();
    SYLAR_ASSERT2(!m_standsForThread && (state == INIT || state == TERM || state == EXCEPT),
                  "only a fiber that has ended or never started can be reset");
    m_body = std::move(body);
    m_earlySchedules = 0;
    m_unwinding = false;
    m_hookState = 0;
    m_context.start<RunBody>(m_stack, m_embedded ? reinterpret_cast<char*>(this) : m_stack.top());
    setState(INIT);
}

void Fiber::swapIn() {
    const State state = getState();
    SYLAR_ASSERT2(state == INIT || state == HOLD || state == READY,
                  "the fiber is running or has ended");
    SYLAR_ASSERT2(!m_worker && !m_resumer, "the fiber belongs to a scheduler or another caller");
    Fiber& resumer = CurrentOnAnyThread();
    m_resumer = &resumer;
    m_canPark = resumer.m_canPark;
    if (m_canPark) m_worker = resumer.m_worker.load();
    resumer.setState(HOLD);
    resumer.switchTo(*this).perform();
    m_worker = nullptr;
    m_resumer = nullptr;
}

void Fiber::returnToResumer(State state) {
    // While it unwinds a fiber runs to its end, for nobody could resume it.
    if (!m_unwinding) {
        setState(state);
        switchTo(*m_resumer).perform();
    }
    if (m_unwinding && std::uncaught_exceptions() == 0) throw detail::FiberUnwind();
}

void Fiber::YieldToHold() {
    auto* self = static_cast<Fiber*>(detail::t_fiber);
    SYLAR_ASSERT2(self, "YieldToHold was called outside a fiber");
    if (self->m_resumer) {
        self->returnToResumer(HOLD);
    } else {
        self->holdOnWorker();
    }
}

void Fiber::setName(std::string name) {
    auto fresh = name.empty() ? nullptr : std::make_unique<std::string>(std::move(name));
    const ThreadBlockingScope hiddenFromDumps;
    m_name.swap(fresh);
}

Fiber& Fiber::CurrentOnAnyThread() {
    if (!detail::t_threadFiber) {
        thread_local const ptr threadFiber(new Fiber);
        detail::Context::PrepareThread();
        detail::ReportOverflowsOnThisThread();
        detail::t_threadFiber = threadFiber.get();
    }
    return Current();
}

Fiber::ptr Fiber::share() {
    if (ptr shared = weak_from_this().lock()) return shared;
    SYLAR_ASSERT2(m_embedded && !m_unwinding, "the fiber is not owned by a Fiber::ptr");
    m_self = ptr(this, [](Fiber* fiber) {
        const detail::Stack stack = fiber->m_stack;
        fiber->~Fiber();
        detail::StackCache::Release(stack);
    });
    return m_self;
}

Fiber::ptr Fiber::GetThis() { return CurrentOnAnyThread().share(); }

uint64_t Fiber::TotalFibers() noexcept { return g_fiberCount.load(std::memory_order_relaxed); }

SYLAR_HOT uint64_t Fiber::NextId() noexcept {
    // Threads take ids in blocks, so that starting a task writes no shared memory.
    constexpr uint64_t kBlock = 1024;
    static std::atomic<uint64_t> nextBlock{0};
    static SYLAR_THREAD_LOCAL uint64_t last = 0;
    if (last % kBlock == 0) last = nextBlock.fetch_add(kBlock, std::memory_order_relaxed);
    return ++last;
}

void Fiber::RunBody() noexcept {
    Fiber& self = Current();
    const State ending = RunAndCatch([&] { std::exchange(self.m_body, nullptr)(); });
    self.endTask();
    self.finish(ending);
}

}  // namespace sylar
