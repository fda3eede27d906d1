#include "sylar/log/sink.h"

#include <poll.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "sylar/base/errno_guard.h"
#include "sylar/base/futex.h"
#include "sylar/base/service_thread.h"
#include "sylar/base/singleton.h"
#include "sylar/log/process_watch.h"
#include "sylar/log/setup_lock.h"

namespace sylar::detail {
namespace {

constexpr size_t kPrefetchAhead = 512;
constexpr size_t kWriteBatch = 128 * 1024;
constexpr std::chrono::seconds kPatienceWhenDropping{1};

using SinksByName = std::map<std::pair<int, std::string>, LogSink*>;  // Guarded by g_logSetupLock.

std::atomic<LogSink*> g_sinks{nullptr};  // Written under g_logSetupLock.

// On plain x86-64 the builtin asks for a shared copy, and the store then waits for the other core
// after all.
void PrefetchForWriting(const char& byte) noexcept {
#ifdef __x86_64__
    asm("prefetchw %0" : : "m"(byte));
#else
    __builtin_prefetch(&byte, 1);
#endif
}

}  // namespace

LogSink& LogSink::OfStream(int fd) { return Find(fd == STDOUT_FILENO ? "stdout" : "stderr", fd); }

LogSink& LogSink::OfFile(const std::string& path) { return Find(AbsoluteLogPath(path), -1); }

LogSink* LogSink::First() noexcept { return g_sinks.load(std::memory_order_acquire); }

LogSink& LogSink::Find(const std::string& name, int stream) {
    const bool exiting = WatchProcessForLogs();
    const Spinlock::Lock lock(g_logSetupLock);
    LogSink*& sink = (*Singleton<SinksByName>::GetInstance())[{stream, name}];
    if (sink) return *sink;
    sink = new LogSink(name, stream);
    sink->m_exiting = exiting;
    sink->m_next = First();
    g_sinks.store(sink, std::memory_order_release);
    return *sink;
}

void LogSink::attach(LogBuffering buffering) {
    {
        const Spinlock::Lock lock(m_lock);
        ++m_appenders;
        if (buffering.overflow == LogOverflow::wait) ++m_losslessAppenders;
        m_lossless = m_losslessAppenders > 0;
        m_wantedCapacity = buffering.size;
    }
    reopen();
}

void LogSink::detach(LogBuffering buffering) noexcept {
    std::unique_ptr<LogOutput> unused;
    Spinlock::Lock lock(m_lock);
    if (buffering.overflow == LogOverflow::wait) --m_losslessAppenders;
    if (--m_appenders > 0) {
        m_lossless = m_losslessAppenders > 0;
        return;
    }
    if (!m_hasWriter) unused.reset(m_opened.exchange(nullptr));
    lock.unlock();
    wakeWriter();
}

void LogSink::reopen() {
    if (const Spinlock::Lock lock(m_lock); !isFile() || m_appenders == 0) return;
    const ErrnoGuard keepErrno;
    const ThreadBlockingScope unhooked;
    auto output = std::make_unique<LogOutput>(m_name, false);
    if (output->error() == ENXIO) return;  // The writer will wait for the pipe's reader.
    if (output->error() != 0) return noteOutcome(output->error());
    delete m_opened.exchange(output.release());
    wakeWriter();
}

bool LogSink::tryBuffer(std::string_view line) {
    const uint64_t tail = m_tail.load(std::memory_order_relaxed);
    const size_t used = tail - m_head.load(std::memory_order_acquire);
    if (used == 0) {
        if (m_capacity != m_wantedCapacity) {
            m_ring.reset(new char[m_wantedCapacity]);
            m_capacity = m_wantedCapacity;
        }
        // Starting over keeps a quiet log within the ring's first pages.
        m_origin = tail;
        m_offset = 0;
    }
    if (line.size() > m_capacity - used) return false;
    const size_t untilEnd = m_capacity - m_offset;
    if (SYLAR_LIKELY(line.size() < untilEnd)) {
        std::memcpy(&m_ring[m_offset], line.data(), line.size());
        m_offset += line.size();
        // The writer's core read this memory last. Fetch it before the next lines need it.
        if (m_capacity - m_offset > kPrefetchAhead + 64) {
            PrefetchForWriting(m_ring[m_offset + kPrefetchAhead]);
            PrefetchForWriting(m_ring[m_offset + kPrefetchAhead + 64]);
        }
    } else {
        line.copy(&m_ring[m_offset], untilEnd);
        m_offset = line.copy(m_ring.get(), line.size() - untilEnd, untilEnd);
    }
    m_tail.store(tail + line.size(), std::memory_order_release);
    return true;
}

void LogSink::write(std::string_view line, LogOverflow overflow) {
    if (line.empty() || m_muted.load(std::memory_order_relaxed)) return;
    Spinlock::Lock lock(m_lock);
    const bool buffered = m_waiters.empty() && tryBuffer(line);
    if (SYLAR_UNLIKELY(!buffered && overflow == LogOverflow::wait)) {
        LineWaiter waiter;
        waiter.line = line;
        Parker& parker = Parker::Current(1);
        m_waiters.enqueue(waiter, parker.prepare("room in the log buffer", Interruptible::no));
        m_awaited = true;
        summonWriter(lock);
        parker.park();
    } else {
        if (SYLAR_UNLIKELY(!buffered)) countDropped(1);
        if (SYLAR_UNLIKELY(m_tail.load(std::memory_order_relaxed) >= m_wakeAt)) summonWriter(lock);
        lock.unlock();
    }
    if (SYLAR_UNLIKELY(m_exiting.load(std::memory_order_relaxed))) flushForExit();
}

void LogSink::countDropped(uint64_t lines) noexcept {
    m_dropped += lines;
    m_unreported += lines;
}

void LogSink::summonWriter(Spinlock::Lock& lock) noexcept {
    m_wakeAt = m_tail + 1 + std::min(kWriteBatch, m_capacity / 4);
    const bool hadWriter = std::exchange(m_hasWriter, true);
    lock.unlock();
    hadWriter ? wakeWriter() : startWriter();
}

void LogSink::startWriter() noexcept {
    const ThreadBlockingScope unhooked;
    const auto run = [](void* sink) -> void* {
        SetThreadName("log_writer");
        static_cast<LogSink*>(sink)->runWriter(true);
        return nullptr;
    };
    // Running out of threads is when the log is needed most.
    if (StartServiceThread(run, this) != 0) runWriter(false);
}

void LogSink::wakeWriter() noexcept {
    ++m_wakeUps;
    FutexWake(&m_wakeUps);
}

bool LogSink::flush(Deadline deadline) noexcept {
    FlushWaiter waiter;
    Spinlock::Lock lock(m_lock);
    waiter.target = m_tail;
    if (m_head >= waiter.target && m_unreported == 0) return true;
    Parker& parker = Parker::Current(1);
    m_flushers.enqueue(waiter, parker.prepare("log flush", Interruptible::no));
    m_awaited = true;
    summonWriter(lock);
    if (parker.park(deadline)) return true;
    m_flushers.leave(waiter, m_lock);
    return false;
}

void LogSink::flushPatiently() noexcept {
    flush(m_lossless ? Deadline::Never() : Deadline(kPatienceWhenDropping));
}

void LogSink::flushWithoutLocks(Deadline deadline) noexcept {
    const uint64_t target = m_tail;
    const std::atomic<uint32_t> nobodyWakes{0};
    while (m_head < target && !deadline.expired()) {
        FutexWait(nobodyWakes, 0, std::chrono::microseconds(100));
    }
}

void LogSink::flushForExit() noexcept {
    const ThreadBlockingScope noSwitchDuringExit;
    m_exiting = true;
    flushPatiently();
    if (m_head == m_tail || m_lossless) return;
    m_muted = true;  // It is stuck, and each later line would wait for it again.
    pollfd errors{STDERR_FILENO, POLLOUT, 0};
    if (poll(&errors, 1, 0) == 1) reportDropped();
}

void LogSink::resetInChild() noexcept {
    m_lock.unlock();
    std::construct_at(&m_waiters);
    std::construct_at(&m_flushers);
    m_head = m_tail.load();
    m_wakeAt = 0;
    m_hasWriter = false;
    m_unreported = 0;
}

}  // namespace sylar::detail
