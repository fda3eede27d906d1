// Internal. What one worker's fibers are doing, and where.
//
// Only a worker's own thread can look at its fibers without racing them. It is asked with a task,
// and if it does not answer, with SIGURG. So filling a snapshot takes no lock that it would wait
// for, and allocates nothing.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sylar/base/deadline.h"
#include "sylar/scheduler/worker_registry.h"

namespace sylar {
class Fiber;
}

namespace sylar::detail {

class Snapshot {
public:
    struct Trace {
        std::array<const void*, 40> frames{};
        size_t depth = 0;

        std::span<const void* const> view() const noexcept { return {frames.data(), depth}; }
    };

    struct Entry {
        uint64_t id = 0;
        const char* waitsFor = nullptr;  // Null if it is running or ready.
        Clock::time_point since{};
        const Trace* trace = nullptr;  // Shared by equal stacks. Null if there is none.
        bool running = false;
        std::array<char, 47> name{};

        /// Such as `fiber 7 "name"`.
        std::string label() const;
    };

    /// These park the caller. They return null if the worker has ended or cannot be reached.
    static std::shared_ptr<const Snapshot> OfAllFibers(WorkerRecord& record);
    static std::shared_ptr<const Snapshot> OfRunningFiber(WorkerRecord& record);

    explicit Snapshot(size_t capacity);

    std::span<const Entry> entries() const noexcept { return m_entries; }

    /// Whether the worker was too busy to answer, and had to be interrupted.
    bool interrupted() const noexcept { return m_interrupted; }

private:
    static void OnSignal(int number, siginfo_t* info, void* context);
    static std::shared_ptr<const Snapshot> BySignal(WorkerRecord& record,
                                                    std::shared_ptr<Snapshot> snapshot);

    void fill(Worker& worker, bool inSignal) noexcept;
    void add(const Fiber& fiber, Entry entry, const Trace& trace) noexcept;
    bool awaitFilled(Clock::duration patience) const noexcept;

    std::vector<Entry> m_entries;
    std::vector<Trace> m_traces;  // A hash table, open-addressed.
    bool m_interrupted = false;
    std::atomic<bool> m_claimed{false};
    std::atomic<bool> m_filled{false};
    std::atomic<bool> m_released{false};  // By the signal handler.
};

}  // namespace sylar::detail
