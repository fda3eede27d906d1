#include "sylar/log/event.h"

#include "sylar/base/deadline.h"

namespace sylar {
namespace {

Clock::time_point ProgramStart() noexcept {
    static const Clock::time_point start = Clock::now();
    return start;
}

[[maybe_unused]] const Clock::time_point kProgramStartIsNotedEarly = ProgramStart();

}  // namespace

uint64_t LogRecord::elapsed() const noexcept {
    using namespace std::chrono;
    // Only the line's age comes from the wall clock, so setting that clock does not show here.
    const auto age =
        system_clock::now().time_since_epoch() - seconds(time.tv_sec) - nanoseconds(time.tv_nsec);
    const auto sinceStart = duration_cast<milliseconds>(Clock::now() - ProgramStart() - age);
    return std::max(sinceStart, milliseconds::zero()).count();
}

LogEvent::LogEvent(std::shared_ptr<Logger> logger, const LogRecord& record)
    : m_logger(std::move(logger)),
      m_file(record.file),
      m_loggerName(record.logger),
      m_message(record.message),
      m_threadName(record.threadName),
      m_elapsed(record.elapsed()),
      m_record(record) {
    m_record.file = m_file;
    m_record.logger = m_loggerName;
    m_record.message = m_message;
    m_record.threadName = m_threadName;
}

}  // namespace sylar
