// Internal. One destination: a ring buffer that callers fill, and a thread that writes it out.
//
// Callers append whole lines under m_lock and publish m_tail. The writer reads the bytes between
// m_head and m_tail without the lock, so it can finish its work while a crashed thread holds it.
// Both count bytes from the beginning and never go back.
//
// After a write the writer lingers, to gather a batch, and if nothing comes it sleeps with no time
// limit. A caller wakes it only when m_tail passes m_wakeAt, which is zero during that sleep and
// one batch ahead otherwise. A caller that finds no room joins m_waiters with its line, and the
// writer takes those lines in order.
//
// Sinks are never freed, so a signal handler can walk their list. One that no appender uses gives
// up its thread, its buffer and its descriptor.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "sylar/base/wait_queue.h"
#include "sylar/log/appender.h"
#include "sylar/log/output.h"

namespace sylar::detail {

class LogSink {
public:
    static LogSink& OfStream(int fd);
    static LogSink& OfFile(const std::string& path);

    /// Calls `action` with every sink. A signal handler may do so.
    template <class Action>
    static void ForEach(Action action) {
        for (LogSink* sink = First(); sink; sink = sink->m_next) action(*sink);
    }

    const std::string& name() const noexcept { return m_name; }
    bool isFile() const noexcept { return m_stream < 0; }
    uint64_t droppedLines() const noexcept { return m_dropped; }
    void setMuted(bool muted) noexcept { m_muted = muted; }

    /// Counts the appenders that use it.
    void attach(LogBuffering buffering);
    void detach(LogBuffering buffering) noexcept;

    /// Buffers `line`. With `LogOverflow::wait` it may park, and no cancellation ends that.
    void write(std::string_view line, LogOverflow overflow);

    /// Parks until the lines buffered so far are written. False if `deadline` came first.
    bool flush(Deadline deadline) noexcept;

    /// As `flush`, without a time limit unless all its appenders chose dropping.
    void flushPatiently() noexcept;

    /// Blocks the thread as `flush` would park it, but takes no lock: a signal handler may call it.
    void flushWithoutLocks(Deadline deadline) noexcept;

    /// Cuts the writer's lingering short. A signal handler may call it.
    void wakeWriter() noexcept;

    /// Flushes, and makes every later `write` flush too, for nobody else will.
    void flushForExit() noexcept;

    /// Opens the file anew, for the lines that have not been written yet.
    void reopen();

    /// Around a `fork`. The child leaves the buffered lines and the waiters to the parent.
    void prepareFork() noexcept { m_lock.lock(); }
    void resumeInParent() noexcept { m_lock.unlock(); }
    void resetInChild() noexcept;

private:
    struct LineWaiter : Waiter {
        std::string_view line;
    };
    struct FlushWaiter : Waiter {
        uint64_t target = 0;
    };

    LogSink(std::string name, int stream) : m_name(std::move(name)), m_stream(stream) {}
    static LogSink* First() noexcept;
    static LogSink& Find(const std::string& name, int stream);

    bool tryBuffer(std::string_view line);
    void countDropped(uint64_t lines) noexcept;
    void summonWriter(Spinlock::Lock& lock) noexcept;
    void startWriter() noexcept;

    // The writer's side, in sink_writer.cc.
    void runWriter(bool resident) noexcept;
    bool writeBuffered();
    void serveWaiters();
    void writeOut(LogBytes bytes);
    void refreshOutput();
    void noteOutcome(int error);
    void reportDropped();

    const std::string m_name;
    const int m_stream;  // Or -1 for a file.
    LogSink* m_next = nullptr;

    alignas(64) Spinlock m_lock;
    std::unique_ptr<char[]> m_ring;  // These three change only while the ring is empty.
    size_t m_capacity = 0;
    uint64_t m_origin = 0;             // A position that falls on the ring's first byte.
    size_t m_offset = 0;               // Where m_tail falls. Guarded by m_lock.
    std::atomic<uint64_t> m_tail{0};   // Written under m_lock.
    uint64_t m_wakeAt = 0;             // Guarded by m_lock.
    size_t m_wantedCapacity = 0;       // Guarded by m_lock.
    WaitQueue m_waiters;               // Guarded by m_lock.
    WaitQueue m_flushers;              // Guarded by m_lock.
    unsigned m_appenders = 0;          // Guarded by m_lock.
    unsigned m_losslessAppenders = 0;  // Guarded by m_lock.
    bool m_hasWriter = false;          // Guarded by m_lock.
    std::atomic<bool> m_muted{false};
    std::atomic<bool> m_exiting{false};
    std::atomic<bool> m_lossless{false};

    alignas(64) std::atomic<uint64_t> m_head{0};  // Written by the writer.
    std::atomic<uint32_t> m_wakeUps{0};           // The word that the writer sleeps on.
    std::atomic<bool> m_awaited{false};           // Someone has joined one of the two queues.
    std::atomic<uint64_t> m_dropped{0};
    std::atomic<uint64_t> m_unreported{0};
    std::atomic<LogOutput*> m_opened{nullptr};  // Owned; on its way to the writer.
    std::atomic<int> m_reportedError{0};

    std::unique_ptr<LogOutput> m_output;  // These belong to the writer.
    Clock::time_point m_nextCheck;
    uint64_t m_lostToFailure = 0;
};

}  // namespace sylar::detail
