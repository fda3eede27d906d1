#include "sylar/scheduler/watchdog.h"

#include <map>

#include "sylar/base/backtrace.h"
#include "sylar/base/futex.h"
#include "sylar/base/service_thread.h"
#include "sylar/config/config.h"
#include "sylar/log/logger.h"
#include "sylar/scheduler/snapshot.h"
#include "sylar/scheduler/worker.h"

namespace sylar::detail {

std::atomic<uint32_t> g_watchdogDormant{0};

namespace {

std::atomic<uint32_t> g_watchdogLimitMs{0};
std::atomic<bool> g_watchdogStarted{false};

[[maybe_unused]] const auto kWatchdogListener =
    Config::Lookup<uint32_t>("fiber.watchdog_ms", 0,
                             "Log a fiber that holds its worker for this long; 0 turns that off")
        -> addListener([](uint32_t, uint32_t limit) {
            g_watchdogLimitMs = limit;
            if (!RunningWorkers().empty()) RouseWatchdog();
        });

[[maybe_unused]] const int kNoWatchdogInChild = pthread_atfork(nullptr, nullptr, [] {
    g_watchdogStarted = false;
    g_watchdogDormant = 0;
});

class Watchdog {
public:
    [[noreturn]] void run() {
        SetThreadName("watchdog");
        for (;;) {
            const std::chrono::milliseconds limit(g_watchdogLimitMs);
            if (limit.count() == 0) {
                sleepWhileOff();
            } else if (patrol(limit) || !goDormant()) {
                // The bound lets a lower limit take effect soon.
                SleepFor(
                    std::min<Clock::duration>(Clock::duration(limit) / 4, std::chrono::seconds(1)));
            }
        }
    }

private:
    struct Sighting {
        uint64_t progress = 0;
        Clock::time_point since;
        bool sleeping = true;
        bool reported = false;
    };

    /// Returns whether any worker has been awake since the last patrol.
    bool patrol(std::chrono::milliseconds limit) {
        bool active = false;
        auto earlier = std::exchange(m_sightings, {});
        for (const auto& record : RunningWorkers()) {
            Sighting sighting{.since = Clock::now()};
            bool sleeping = true;
            record->with([&](const Worker& worker) {
                sleeping = worker.isSleeping();
                const WorkerStats stats = worker.stats();
                sighting.progress = stats.switches + stats.waits;
            });
            const Sighting& last = earlier[record];
            const bool unchanged = last.progress == sighting.progress;
            active |= !sleeping || !unchanged;
            if (unchanged && !sleeping && !last.sleeping) sighting = last;
            sighting.sleeping = sleeping;
            const auto held = Clock::now() - sighting.since;
            if (!sleeping && held >= limit && !std::exchange(sighting.reported, true)) {
                Report(*record, held);
            }
            m_sightings[record] = sighting;
        }
        return active;
    }

    static void Report(WorkerRecord& record, Clock::duration held) {
        std::string worker;
        if (!record.with([&](const Worker& stuck) { worker = stuck.label(); })) return;
        const auto snapshot = Snapshot::OfRunningFiber(record);
        const Snapshot::Entry* entry = snapshot ? &snapshot->entries().front() : nullptr;
        SYLAR_LOG_PRINT_WARN(
            SystemLogger(), "{} has held {} for over {} ms\n{}", entry ? entry->label() : "a fiber",
            worker, held / std::chrono::milliseconds(1),
            entry && entry->trace ? SymbolizeBacktrace(entry->trace->view(), "    ")
                                  : "    (no backtrace: the thread does not take signals)");
    }

    /// Returns false if a worker turned out to be awake.
    static bool goDormant() {
        g_watchdogDormant = 1;
        bool awake = false;
        for (const auto& record : RunningWorkers()) {
            record->with([&](const Worker& worker) { awake |= !worker.isSleeping(); });
        }
        if (awake) g_watchdogDormant = 0;
        while (g_watchdogDormant != 0) FutexWait(g_watchdogDormant, 1, Deadline::Never());
        return !awake;
    }

    void sleepWhileOff() {
        m_sightings.clear();
        FutexWait(g_watchdogLimitMs, 0, Deadline::Never());
    }

    std::map<std::shared_ptr<WorkerRecord>, Sighting> m_sightings;
};

}  // namespace

void RouseWatchdog() noexcept {
    if (g_watchdogDormant.exchange(0) != 0) return FutexWake(&g_watchdogDormant);
    if (g_watchdogLimitMs == 0) return;
    if (g_watchdogStarted.exchange(true)) return FutexWake(&g_watchdogLimitMs);
    if (StartServiceThread([](void*) -> void* { Watchdog().run(); }) == 0) return;
    g_watchdogStarted = false;
    SYLAR_LOG_ERROR(SystemLogger()) << "the watchdog's thread cannot be started";
}

}  // namespace sylar::detail
