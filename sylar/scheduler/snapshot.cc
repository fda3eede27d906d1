#include "sylar/scheduler/snapshot.h"

#include <fmt/format.h>

#include "sylar/base/backtrace.h"
#include "sylar/base/errno_guard.h"
#include "sylar/scheduler/worker.h"

namespace sylar::detail {
namespace {

constexpr int kSnapshotSignal = SIGURG;  // Ignored by default, so a late one does no harm.
constexpr auto kAnswerPatience = std::chrono::milliseconds(500);
constexpr size_t kMostDistinctTraces = 4096;

struct sigaction g_programsUrgentAction;

/// Sleeps a moment whatever the caller's cancellation or deadline scope.
void PauseBriefly() noexcept {
    Parker& parker = Parker::Current();
    parker.prepare("fiber dump", Interruptible::no);
    parker.park(std::chrono::milliseconds(1));
}

}  // namespace

std::string Snapshot::Entry::label() const {
    if (id == 0) return "the idle fiber";
    // Quoted and escaped, since a name may come from outside.
    return name[0] ? fmt::format("fiber {} {:?}", id, std::string_view(name.data()))
                   : fmt::format("fiber {}", id);
}

Snapshot::Snapshot(size_t capacity) : m_traces(std::min(capacity * 2, kMostDistinctTraces)) {
    m_entries.reserve(capacity);
}

std::shared_ptr<const Snapshot> Snapshot::OfAllFibers(WorkerRecord& record) {
    size_t fibers = 0;
    if (!record.with([&](Worker& worker) { fibers = worker.stats().fibers; })) return nullptr;
    constexpr size_t kRoomToGrow = 1024;
    auto snapshot = std::make_shared<Snapshot>(fibers + fibers / 4 + kRoomToGrow);
    auto ask = Task::Make([snapshot] { snapshot->fill(*t_worker, false); });
    if (!record.with([&](Worker& worker) { worker.submitPinned(std::move(ask)); })) return nullptr;
    if (snapshot->awaitFilled(kAnswerPatience)) return snapshot;
    return BySignal(record, std::move(snapshot));
}

std::shared_ptr<const Snapshot> Snapshot::OfRunningFiber(WorkerRecord& record) {
    return BySignal(record, std::make_shared<Snapshot>(1));
}

std::shared_ptr<const Snapshot> Snapshot::BySignal(WorkerRecord& record,
                                                   std::shared_ptr<Snapshot> snapshot) {
    static std::atomic<bool> handlerInstalled{false};
    if (!handlerInstalled.exchange(true)) {
        // The unwinder sets itself up on first use, which it must not do in a handler.
        Trace first;
        CaptureBacktrace(first.frames);
        struct sigaction action {};
        action.sa_sigaction = OnSignal;
        action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
        // It visits other stacks, so a second handler would start again at the top of this one.
        sigfillset(&action.sa_mask);
        sigaction(kSnapshotSignal, &action, &g_programsUrgentAction);
    }

    for (Snapshot* other = nullptr;
         !record.signalled.compare_exchange_strong(other, snapshot.get()); other = nullptr) {
        PauseBriefly();
    }
    record.with([&](Worker&) { pthread_kill(record.thread, kSnapshotSignal); });
    const bool filled = snapshot->awaitFilled(kAnswerPatience);
    Snapshot* ours = snapshot.get();
    if (record.signalled.compare_exchange_strong(ours, nullptr)) return filled ? snapshot : nullptr;
    // The handler has taken it, and it must live until the handler is done.
    while (!snapshot->m_released) PauseBriefly();
    return snapshot->awaitFilled(kAnswerPatience) ? snapshot : nullptr;
}

void Snapshot::OnSignal(int number, siginfo_t* info, void* context) {
    const ErrnoGuard keepErrno;
    if (Snapshot* snapshot =
            t_workerRecord ? t_workerRecord->signalled.exchange(nullptr) : nullptr) {
        if (t_worker) snapshot->fill(*t_worker, true);
        snapshot->m_released = true;
        return;
    }
    const struct sigaction& previous = g_programsUrgentAction;
    if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) return;
    if (previous.sa_flags & SA_SIGINFO) return previous.sa_sigaction(number, info, context);
    previous.sa_handler(number);
}

bool Snapshot::awaitFilled(Clock::duration patience) const noexcept {
    const Deadline limit = patience;
    while (!m_filled) {
        if (!m_claimed && limit.expired()) return false;
        PauseBriefly();
    }
    return true;
}

[[gnu::noinline]] void Snapshot::fill(Worker& worker, bool inSignal) noexcept {
    if (m_claimed.exchange(true)) return;
    m_interrupted = inSignal;
    const Fiber& running = Fiber::Current();
    Trace trace;
    if (inSignal) {
        constexpr size_t kOwnFrames = 3;
        trace.depth = CaptureBacktrace(trace.frames, kOwnFrames);
        add(running, {.running = true}, trace);
    }
    const auto full = [this] { return m_entries.size() == m_entries.capacity(); };
    const auto addSuspended = [&](Fiber& fiber, Context& context, Clock::time_point since) {
        if (&fiber == &running || full()) return;
        const char* waitsFor = fiber.waitsFor();
        if (!waitsFor && Worker::IsHeld(fiber)) waitsFor = "schedule or swapIn";
        trace = {};
        if (fiber.getState() != Fiber::INIT) trace.depth = context.backtrace(trace.frames);
        add(fiber, {.waitsFor = waitsFor, .since = since}, trace);
    };
    if (!full()) worker.forEachFiber(!inSignal, addSuspended);
    m_filled = true;
}

void Snapshot::add(const Fiber& fiber, Entry entry, const Trace& trace) noexcept {
    entry.id = fiber.getId();
    fiber.getName().copy(entry.name.data(), entry.name.size() - 1);
    const auto bytes = std::as_bytes(trace.view());
    const size_t hash =
        std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    for (size_t probe = 0; trace.depth > 0 && probe < m_traces.size() && !entry.trace; ++probe) {
        Trace& slot = m_traces[(hash + probe) % m_traces.size()];
        if (slot.depth == 0) slot = trace;
        if (slot.frames == trace.frames) entry.trace = &slot;
    }
    m_entries.push_back(entry);
}

}  // namespace sylar::detail
