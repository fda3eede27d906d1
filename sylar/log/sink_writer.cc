#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "sylar/base/futex.h"
#include "sylar/log/sink.h"

namespace sylar::detail {
namespace {

constexpr std::chrono::milliseconds kWriterLinger{10};
constexpr std::chrono::seconds kOutputCheckInterval{1};

// Writing a long backlog in pieces frees room for callers as it goes. Pieces end at line breaks,
// because other processes may append to the same file.
constexpr size_t kWritePiece = 256 * 1024;

LogBytes FirstPiece(LogBytes bytes) {
    if (bytes.first.size() <= kWritePiece) return bytes;
    const size_t end = bytes.first.find('\n', kWritePiece);
    return end == std::string_view::npos ? bytes : bytes.prefix(end + 1);
}

}  // namespace

void LogSink::runWriter(bool resident) noexcept {
    m_nextCheck = {};
    for (;;) {
        const uint32_t wakeUps = m_wakeUps;
        if (m_opened.load()) refreshOutput();
        const bool wrote = writeBuffered();
        if (m_awaited) serveWaiters();
        if (wrote && resident) {
            if (!m_awaited) FutexWait(m_wakeUps, wakeUps, kWriterLinger);
            continue;
        }
        reportDropped();

        std::unique_ptr<char[]> ring;
        std::unique_ptr<LogOutput> output;
        std::unique_ptr<LogOutput> opened;
        Spinlock::Lock lock(m_lock);
        if (m_head != m_tail || m_awaited || m_unreported != 0) continue;
        m_wakeAt = 0;
        if (m_appenders == 0) {
            ring = std::move(m_ring);
            m_capacity = 0;
            output = std::move(m_output);
            opened.reset(m_opened.exchange(nullptr));
        }
        if (m_appenders == 0 || !resident) {
            m_hasWriter = false;
            return;
        }
        lock.unlock();
        FutexWait(m_wakeUps, wakeUps, Deadline::Never());
    }
}

bool LogSink::writeBuffered() {
    uint64_t head = m_head.load(std::memory_order_relaxed);
    const size_t size = m_tail.load(std::memory_order_acquire) - head;
    if (size == 0) return false;
    const size_t start = (head - m_origin) % m_capacity;
    const size_t untilEnd = std::min(size, m_capacity - start);
    LogBytes bytes{{&m_ring[start], untilEnd}, {m_ring.get(), size - untilEnd}};
    while (bytes.size() > 0) {
        const LogBytes piece = FirstPiece(bytes);
        writeOut(piece);
        bytes.skip(piece.size());
        head += piece.size();
        m_head.store(head, std::memory_order_release);
        if (m_awaited) serveWaiters();
    }
    return true;
}

void LogSink::serveWaiters() {
    // A flush also waits for the count of dropped lines, or an exit would lose it.
    if (Spinlock::Lock lock(m_lock); !m_flushers.empty()) {
        lock.unlock();
        reportDropped();
    }
    WakeList woken;
    Spinlock::Lock lock(m_lock);
    while (auto* flusher = static_cast<FlushWaiter*>(m_flushers.front())) {
        if (flusher->target > m_head) break;
        m_flushers.claim(*flusher, woken);
    }
    std::string_view tooLong;
    while (auto* waiter = static_cast<LineWaiter*>(m_waiters.front())) {
        if (!tryBuffer(waiter->line)) {
            if (m_head != m_tail) break;
            tooLong = waiter->line;
        }
        m_waiters.claim(*waiter, woken);
        if (!tooLong.empty()) break;
    }
    m_awaited = m_waiters.front() || m_flushers.front();
    lock.unlock();
    // A line that exceeds the whole buffer goes out from its caller's memory, before it resumes.
    if (!tooLong.empty()) writeOut({tooLong, {}});
}

void LogSink::writeOut(LogBytes bytes) {
    const auto now = Clock::now();
    if (now >= m_nextCheck || m_opened.load() || !m_output || !m_output->isOpen()) {
        m_nextCheck = now + kOutputCheckInterval;
        refreshOutput();
        reportDropped();
    }
    while (bytes.size() > 0) {
        const size_t written = m_output->writeSome(bytes);
        if (written == 0) break;
        bytes.skip(written);
    }
    noteOutcome(m_output->error());
    if (bytes.size() == 0) return;
    // While the failure lasts, its one report is enough. The count is given when it ends.
    const auto lines = std::count(bytes.first.begin(), bytes.first.end(), '\n') +
                       std::count(bytes.second.begin(), bytes.second.end(), '\n');
    m_dropped += lines;
    m_lostToFailure += lines;
}

void LogSink::refreshOutput() {
    // Swapped under the lock, so that a fork never sees one half destroyed.
    const auto use = [this](std::unique_ptr<LogOutput> output) {
        const Spinlock::Lock lock(m_lock);
        m_output.swap(output);
    };
    if (LogOutput* opened = m_opened.exchange(nullptr)) use(std::unique_ptr<LogOutput>(opened));
    const bool usable = m_output && m_output->isOpen();
    if (!isFile()) {
        if (!usable) use(std::make_unique<LogOutput>(m_stream));
    } else if (!usable || !m_output->isAt(m_name)) {
        auto fresh = std::make_unique<LogOutput>(m_name, true);
        // A file that has moved is better than none.
        if (fresh->error() == 0 || !usable) use(std::move(fresh));
    }
}

void LogSink::noteOutcome(int error) {
    if (m_reportedError.exchange(error) == error) return;
    if (error != 0) {
        ReportLogTrouble(
            fmt::format("cannot write to {}: {}", m_name, std::generic_category().message(error)));
    } else if (const uint64_t lost = std::exchange(m_lostToFailure, 0)) {
        ReportLogTrouble(fmt::format("writing to {} again; {} lines were lost", m_name, lost));
    }
}

void LogSink::reportDropped() {
    if (const uint64_t lines = m_unreported.exchange(0)) {
        ReportLogTrouble(
            fmt::format("dropped {} lines for {}: the buffer was full", lines, m_name));
    }
}

}  // namespace sylar::detail
