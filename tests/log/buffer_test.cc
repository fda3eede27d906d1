#include <fmt/format.h>

#include <atomic>
#include <filesystem>
#include <random>

#include "sylar/base/parker.h"
#include "sylar/scheduler/scheduler.h"
#include "tests/log/fixtures.h"

namespace sylar::test {
namespace {

using namespace std::chrono_literals;

// Far more than a pipe and the small buffer before it hold.
constexpr int kFlood = 30'000;

size_t DescriptorsOn(const std::string& path) {
    size_t count = 0;
    std::error_code closedMeanwhile;
    for (const auto& fd : std::filesystem::directory_iterator("/proc/self/fd")) {
        count += std::filesystem::read_symlink(fd, closedMeanwhile) == path;
    }
    return count;
}

TEST_CASE("lines reach the file without a flush", "[log]") {
    FileLog log;
    for (int count = 1; count <= 4; ++count) {
        SYLAR_LOG_INFO(log.logger) << "line " << count - 1;
        CHECK_NOTHROW(WaitUntil([&] { return log.dir.read("log") == NumberedLines(count); }));
        if (count == 2) std::this_thread::sleep_for(50ms);  // The writer goes to sleep.
    }
}

TEST_CASE("lines of any length from many threads stay whole and in order", "[log]") {
    constexpr int kThreads = 4;
    constexpr int kLines = 1500;
    FileLog log("%m%n", {.size = GENERATE(size_t{4096}, size_t{1} << 20)});
    const auto message = [](int thread, int i) {
        const size_t size = std::minstd_rand(thread * kLines + i)() % (i % 100 ? 200 : 9000);
        return fmt::format("{} {} {}", thread, i,
                           std::string(size, static_cast<char>('a' + thread)));
    };
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int t = 0; t < kThreads; ++t) {
        threads.emplace_back([&, t] {
            for (int i = 0; i < kLines; ++i) SYLAR_LOG_INFO(log.logger) << message(t, i);
        });
    }
    threads.clear();
    std::vector<int> seen(kThreads);
    for (const std::string& line : SplitLines(log.text())) {
        const int thread = line.at(0) - '0';
        if (line != message(thread, seen.at(thread)++)) FAIL("torn or misplaced: " << line);
    }
    CHECK(seen == std::vector<int>(kThreads, kLines));
}

TEST_CASE("no line is lost while appenders and formatters are replaced", "[log]") {
    FileLog log;
    std::atomic<bool> done{false};
    std::jthread writer([&] {
        LogNumberedLines(log.logger, kFlood);
        done = true;
    });
    log.appender.reset();
    for (size_t round = 0; !done; ++round) {
        const LogBuffering buffering{.size = 4096 + round % 5 * 1000};
        log.logger->setAppenders(
            {std::make_shared<FileLogAppender>(log.dir.path("log"), buffering)});
        log.logger->setFormatter(round % 2 ? "%m%n" : "%m\n");
        ReopenLogFiles();
    }
    CHECK((log.text() == NumberedLines(kFlood)));
}

TEST_CASE("a fiber parks on a stuck pipe while its worker goes on, and loses no line", "[log]") {
    PipeLog log(LogOverflow::wait);
    FileLog other;
    std::atomic<bool> sawParked{false};
    Scheduler scheduler(1, false);
    scheduler.start();
    scheduler.schedule([&] {
        Parker& flooder = Parker::Current();
        scheduler.schedule([&] {
            // One worker: this runs only because the flooder parks. Until the pipe is full, the
            // writer may have woken it again already.
            const char* wait = nullptr;
            while (!(wait = flooder.waitsFor())) Fiber::YieldToReady();
            sawParked = wait == std::string_view("room in the log buffer");
            flooder.cancel();
            for (int i = 0; i < 20; ++i) {
                SleepFor(1ms);
                SYLAR_LOG_INFO(other.logger) << "line " << i;
            }
        });
        LogNumberedLines(log.logger, kFlood);
    });
    CHECK_NOTHROW(WaitUntil([&] { return other.dir.read("log") == NumberedLines(20); }));
    CHECK(sawParked);
    CHECK((log.readLines(kFlood) == NumberedLines(kFlood)));
    scheduler.stop();
    CHECK(log.appender->getDroppedLines() == 0);
}

TEST_CASE("fibers may park inside a statement and inside an appender", "[log]") {
    constexpr int kFibers = 50;
    FileLog log("%F %m%n");
    std::atomic<int> appended{0};
    log.logger->addAppender(std::make_shared<CallbackAppender>([&](const LogEvent::ptr& event) {
        SleepFor(1ms);
        appended += event->getFiberId() == GetFiberId();
    }));
    Scheduler scheduler(1, false);
    scheduler.start();
    for (int i = 0; i < kFibers; ++i) {
        scheduler.schedule([&] {
            SYLAR_LOG_INFO(log.logger) << GetFiberId() << (SleepFor(1ms) ? " slept" : " failed");
        });
    }
    scheduler.stop();
    CHECK(appended == kFibers);
    const std::vector<std::string> lines = SplitLines(log.text());
    CHECK(lines.size() == kFibers);
    for (const std::string& line : lines) CHECK(line == fmt::format("{0} {0} slept", stoi(line)));
}

TEST_CASE("a dropping appender never waits, and counts what it drops", "[log]") {
    PipeLog log(LogOverflow::drop);
    const uint64_t droppedBefore = DroppedLogLines();
    LogNumberedLines(log.logger, kFlood);
    const uint64_t dropped = log.appender->getDroppedLines();
    CHECK(dropped > 0);
    CHECK(DroppedLogLines() - droppedBefore == dropped);
    const std::vector<std::string> lines = SplitLines(log.readLines(kFlood - dropped));
    CHECK(lines.size() + dropped == kFlood);
    int previous = -1;
    for (const std::string& line : lines) {
        if (stoi(line.substr(5)) <= std::exchange(previous, stoi(line.substr(5)))) FAIL(line);
    }
    CHECK(FlushLogs());
}

TEST_CASE("a flush gives up at its deadline", "[log]") {
    PipeLog log(LogOverflow::wait);
    std::jthread flooder([&] { LogNumberedLines(log.logger, kFlood); });
    CHECK_NOTHROW(WaitUntil([] { return !FlushLogs(200ms); }));
    log.readLines(kFlood);
    CHECK(FlushLogs());
}

TEST_CASE("a rotated file is created again", "[log]") {
    FileLog log;
    SYLAR_LOG_INFO(log.logger) << "old";
    FlushLogs();
    std::filesystem::rename(log.dir.path("log"), log.dir.path("log.1"));
    SECTION("on request") {
        ReopenLogFiles();
        SYLAR_LOG_INFO(log.logger) << "new";
        CHECK(log.text() == "new\n");
        CHECK(log.dir.read("log.1") == "old\n");
    }
    SECTION("unasked") {
        CHECK_NOTHROW(WaitUntil([&] {
            SYLAR_LOG_INFO(log.logger) << "new";
            return !log.text().empty();
        }));
    }
    CHECK_NOTHROW(WaitUntil([&] { return DescriptorsOn(log.dir.path("log.1")) == 0; }));
}

TEST_CASE("a file is appended to, in new directories too, and closed after use", "[log]") {
    const TempDir dir;
    const std::string path = dir.path("a/b/log");
    for (int i = 0; i < 20; ++i) {
        SYLAR_LOG_INFO(LoggerTo(std::make_shared<FileLogAppender>(path))) << "line " << i;
    }
    FlushLogs();
    CHECK(ReadFile(path) == NumberedLines(20));
    CHECK_NOTHROW(WaitUntil([&] { return DescriptorsOn(path) == 0; }));
}

}  // namespace
}  // namespace sylar::test
