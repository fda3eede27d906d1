#include "sylar/scheduler/inspection.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "sylar/base/backtrace.h"
#include "sylar/scheduler/offload.h"
#include "sylar/scheduler/snapshot.h"
#include "sylar/scheduler/worker.h"

namespace sylar {

using detail::Snapshot;
using detail::Worker;

namespace {

struct WorkerView {
    std::string label;
    std::shared_ptr<const Snapshot> snapshot;
};

struct DumpedFiber {
    const Snapshot::Entry* entry;
    const WorkerView* worker;
};

using StackGroups = std::map<std::vector<const void*>, std::vector<DumpedFiber>>;

std::string DescribeFiber(const DumpedFiber& fiber, Clock::time_point now) {
    const Snapshot::Entry& entry = *fiber.entry;
    const std::string doing =
        entry.waitsFor ? fmt::format("waiting for {} since {:.3f} s ago", entry.waitsFor,
                                     std::chrono::duration<double>(now - entry.since).count())
                       : (entry.running ? "running" : "ready");
    return fmt::format("  {} on {}: {}\n", entry.label(), fiber.worker->label, doing);
}

std::string DescribeWorkers(const std::vector<WorkerView>& workers, size_t mostPerGroup) {
    const auto now = Clock::now();
    std::string notes;
    StackGroups groups;
    size_t total = 0;
    for (const WorkerView& worker : workers) {
        if (!worker.snapshot || worker.snapshot->interrupted()) {
            notes +=
                fmt::format("{} {}\n", worker.label,
                            worker.snapshot ? "was busy, and was interrupted" : "did not answer");
        }
        if (!worker.snapshot) continue;
        for (const Snapshot::Entry& entry : worker.snapshot->entries()) {
            const auto frames = entry.trace ? entry.trace->view() : std::span<const void* const>();
            groups[{frames.begin(), frames.end()}].push_back({&entry, &worker});
            ++total;
        }
    }

    std::multimap<size_t, StackGroups::value_type*, std::greater<>> largestFirst;
    for (auto& group : groups) largestFirst.emplace(group.second.size(), &group);
    std::string text = fmt::format("fibers: {}, workers: {}\n{}", total, workers.size(), notes);
    for (const auto& [count, group] : largestFirst) {
        auto& [frames, fibers] = *group;
        const auto shownEnd =
            fibers.begin() + static_cast<ptrdiff_t>(std::min(count, mostPerGroup));
        std::partial_sort(fibers.begin(), shownEnd, fibers.end(), [](const auto& a, const auto& b) {
            return std::tie(a.entry->since, a.entry->id) < std::tie(b.entry->since, b.entry->id);
        });
        text += fmt::format("\n{} with {} stack:\n", count, frames.empty() ? "no known" : "this");
        for (auto fiber = fibers.begin(); fiber != shownEnd; ++fiber)
            text += DescribeFiber(*fiber, now);
        if (count > mostPerGroup) text += fmt::format("  and {} more\n", count - mostPerGroup);
        text += detail::SymbolizeBacktrace(frames, "    ");
    }
    return text;
}

}  // namespace

std::vector<SchedulerStats> AllSchedulerStats() {
    std::vector<SchedulerStats> all;
    std::set<const Scheduler*> seen;
    for (const auto& record : detail::RunningWorkers()) {
        record->with([&](const Worker& worker) {
            const Scheduler& scheduler = worker.scheduler();
            if (seen.insert(&scheduler).second)
                all.push_back({scheduler.getName(), scheduler.stats()});
        });
    }
    return all;
}

std::string DumpFibers(size_t mostPerGroup) {
    std::vector<WorkerView> workers;
    for (const auto& record : detail::RunningWorkers()) {
        WorkerView view;
        if (!record->with([&](const Worker& worker) { view.label = worker.label(); })) continue;
        view.snapshot = Snapshot::OfAllFibers(*record);
        workers.push_back(std::move(view));
    }
    // Reading the program's symbols takes long, and more stack than a fiber may have.
    return OffloadBorrowing([&] { return DescribeWorkers(workers, mostPerGroup); });
}

}  // namespace sylar
