// Lines to a file, against spdlog's file logger with its own default pattern, its fastest. Each
// measurement ends when the kernel has the last line, and then counts the lines in the file.
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <stdexcept>
#include <thread>
#include <vector>

#include "sylar/log.h"
#include "tests/bench/bench.h"
#include "tests/support/temp_dir.h"

namespace sylar {
namespace {

constexpr int kLines = 400'000;
constexpr const char* kPath = "/index.html";

using SpdLogger = std::shared_ptr<spdlog::logger>;

template <class Line, class Flush>
double NanosecondsPerLine(const test::TempDir& dir, int lines, int threads, Line line,
                          Flush flush) {
    const auto start = Clock::now();
    {
        std::vector<std::jthread> writers;
        writers.reserve(threads);
        for (int t = 0; t < threads; ++t) {
            writers.emplace_back([&] {
                for (int i = 0; i < lines / threads; ++i) line(i);
            });
        }
    }
    flush();
    const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
    const std::string written = dir.read("log");
    if (std::count(written.begin(), written.end(), '\n') != lines) {
        throw std::runtime_error("the file does not hold every line");
    }
    return elapsed.count() / lines;
}

template <class Line>
bench::Measure Ours(Line line, int threads = 1, int lines = kLines,
                    const char* pattern = LogFormatter::kDefaultPattern) {
    return [=] {
        const test::TempDir dir;
        const auto logger = std::make_shared<Logger>("bench");
        logger->setFormatter(pattern);
        logger->addAppender(std::make_shared<FileLogAppender>(dir.path("log")));
        return NanosecondsPerLine(
            dir, lines, threads, [&](int i) { line(logger, i); }, [] { FlushLogs(); });
    };
}

template <class Line>
bench::Measure Spdlog(Line line, int threads = 1, int lines = kLines) {
    return [=] {
        const test::TempDir dir;
        const auto logger = std::make_shared<spdlog::logger>(
            "bench", std::make_shared<spdlog::sinks::basic_file_sink_mt>(dir.path("log")));
        return NanosecondsPerLine(
            dir, lines, threads, [&](int i) { line(logger, i); }, [&] { logger->flush(); });
    };
}

void StreamLine(const Logger::ptr& logger, int i) {
    SYLAR_LOG_INFO(logger) << "request " << i << " for " << kPath << " took " << i % 977 << " us";
}
void PrintfLine(const Logger::ptr& logger, int i) {
    SYLAR_LOG_FMT_INFO(logger, "request %d for %s took %d us", i, kPath, i % 977);
}
void FmtLine(const Logger::ptr& logger, int i) {
    SYLAR_LOG_PRINT_INFO(logger, "request {} for {} took {} us", i, kPath, i % 977);
}
void SpdlogLine(const SpdLogger& logger, int i) {
    SPDLOG_LOGGER_INFO(logger, "request {} for {} took {} us", i, kPath, i % 977);
}

const std::string kLongText(2000, 'x');

void LongLine(const Logger::ptr& logger, int i) {
    SYLAR_LOG_PRINT_INFO(logger, "request {}: {}", i, kLongText);
}
void SpdlogLongLine(const SpdLogger& logger, int i) {
    SPDLOG_LOGGER_INFO(logger, "request {}: {}", i, kLongText);
}

void DisabledLine(benchmark::State& state) {
    const auto logger = std::make_shared<Logger>("bench");
    logger->setLevel(LogLevel::WARN);
    for (auto _ : state) SYLAR_LOG_INFO(logger) << "request for " << kPath;
}

bench::Row AgainstSpdlog(const char* what, bench::Measure ours, bench::Measure reference,
                         bench::Target target = {}) {
    return bench::Row({what, std::move(ours), "spdlog", std::move(reference), target});
}

constexpr bench::Target kTarget = bench::Faster(1.3, 2);

const bench::Row kRows[] = {
    AgainstSpdlog("Log line to a file, stream", Ours(StreamLine), Spdlog(SpdlogLine), kTarget),
    AgainstSpdlog("Log line to a file, printf", Ours(PrintfLine), Spdlog(SpdlogLine), kTarget),
    AgainstSpdlog("Log line to a file, {fmt}", Ours(FmtLine), Spdlog(SpdlogLine), kTarget),
    AgainstSpdlog("Log line as JSON (spdlog: text)", Ours(FmtLine, 1, kLines, LogFormatter::kJson),
                  Spdlog(SpdlogLine)),
    AgainstSpdlog("Log line, two threads", Ours(FmtLine, 2), Spdlog(SpdlogLine, 2)),
    AgainstSpdlog("Log line of 2 KB", Ours(LongLine, 1, kLines / 20),
                  Spdlog(SpdlogLongLine, 1, kLines / 20)),
    bench::Row({.what = "Log statement below the level", .ours = bench::Timed(DisabledLine)}),
};

}  // namespace
}  // namespace sylar
