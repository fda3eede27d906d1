#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <climits>
#include <iomanip>
#include <random>

#include "sylar/util.h"
#include "tests/log/fixtures.h"
#include "tests/support/subprocess.h"

namespace sylar::test {
namespace {

// Argument-dependent look-up cannot find this one.
std::ostream& operator<<(std::ostream& out, const std::vector<int>& numbers) {
    return out << numbers.size() << " numbers";
}

LogRecord SampleRecord(std::string_view message) {
    return {LogLevel::WARN, 42, "a/b.cc", "db", message, "worker", 7, 9, {86400 * 400, 12345678}};
}

std::string Formatted(const std::string& pattern, std::string_view message = "hi") {
    return LogFormatter(pattern).format(SampleRecord(message));
}

TEST_CASE("the three kinds of statement write the same line", "[log]") {
    FileLog log("[%p] %m%n");
    SYLAR_LOG_DEBUG(log.logger) << "got " << 3 << " of " << std::string("x");
    SYLAR_LOG_FMT_WARN(log.logger, "got %d of %s", 3, "x");
    SYLAR_LOG_PRINT_FATAL(log.logger, "got {} of {}", 3, "x");
    SYLAR_LOG_FMT_INFO(log.logger, "100%% bare");
    SYLAR_LOG_PRINT_ERROR(log.logger, "{{bare}}");
    CHECK(log.text() ==
          "[DEBUG] got 3 of x\n[WARN] got 3 of x\n[FATAL] got 3 of x\n"
          "[INFO] 100% bare\n[ERROR] {bare}\n");
}

TEST_CASE("a statement below the level evaluates nothing but its logger, once", "[log]") {
    FileLog log;
    log.logger->setLevel(LogLevel::WARN);
    int loggers = 0;
    int arguments = 0;
    const auto logger = [&] { return ++loggers, log.logger; };
    SYLAR_LOG_INFO(logger()) << ++arguments;
    SYLAR_LOG_FMT_INFO(logger(), "%d", ++arguments);
    SYLAR_LOG_PRINT_INFO(logger(), "{}", ++arguments);
    SYLAR_LOG_WARN(logger()) << ++arguments;
    CHECK(loggers == 4);
    CHECK(log.text() == "1\n");
}

TEST_CASE("a statement leaves a following else to its own if", "[log]") {
    FileLog log;
    const bool condition = GENERATE(false, true);
    if (condition)
        SYLAR_LOG_INFO(log.logger) << "then";
    else
        SYLAR_LOG_FMT_INFO(log.logger, "else");
    CHECK(log.text() == (condition ? "then\n" : "else\n"));
}

TEST_CASE("a streamed message reads as an ostringstream would write it", "[log]") {
    FileLog log;
    std::string expected;
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SYLAR_STREAM_BOTH(items)             \
    {                                        \
        SYLAR_LOG_INFO(log.logger) << items; \
        std::ostringstream reference;        \
        reference << items << '\n';          \
        expected += reference.str();         \
    }
    // NOLINTEND(bugprone-macro-parentheses)
    SYLAR_STREAM_BOTH(LLONG_MIN << ' ' << ULLONG_MAX << ' ' << short{-3} << true << 'c');
    SYLAR_STREAM_BOTH(0.1 << ' ' << 1e100 << ' ' << 1234567.0 << ' ' << -0.0 << ' ' << 2.5F);
    SYLAR_STREAM_BOTH(std::hex << -1 << std::setfill('0') << std::setw(6) << 255);
    SYLAR_STREAM_BOTH(255 << std::setw(4) << "x" << std::fixed << std::setprecision(1) << 0.26);
    SYLAR_STREAM_BOTH(0.26 << ' ' << std::vector<int>(3) << std::string_view(" left"));
#undef SYLAR_STREAM_BOTH
    CHECK(log.text() == expected);
}

TEST_CASE("a printf message reads as snprintf would write it", "[log]") {
    FileLog log;
    const auto both = [&]<class... Values>(const char* format, Values... values) {
        std::string expected(100'000, 0);
        errno = ENOENT;
        expected.resize(std::snprintf(expected.data(), expected.size(), format, values...));
        const size_t before = log.text().size();
        errno = ENOENT;
        SYLAR_LOG_FMT_INFO(log.logger, format, values...);
        CHECK(log.text().substr(before) == expected + "\n");
    };
    both("%d %u %ld %lu %zu %s.", INT_MIN, UINT_MAX, LONG_MIN, ULONG_MAX, SIZE_MAX, "");
    both("%lld %llu %zu %zd %c%%", LLONG_MIN, ULLONG_MAX, SIZE_MAX, ssize_t{-1}, 'c');
    both("%s and %d, then %5.2f %-4s| %#x %.*s", "plain", 1, 2.5, "ab", 255, 2, "xyz");
    both("%2$s %1$d", 1, "swapped");
    both("%d %m", 1);
    both("%s!", std::string(50'000, 'x').c_str());
    both("%9s!", std::string(50'000, 'x').c_str());
}

TEST_CASE("null text and a bad run-time format still give a line", "[log]") {
    FileLog log;
    const char* volatile nothing = nullptr;
    SYLAR_LOG_INFO(log.logger) << static_cast<const char*>(nothing) << '!';
    SYLAR_LOG_FMT_INFO(log.logger, "%s!", nothing);
    SYLAR_LOG_PRINT_INFO(log.logger, fmt::runtime("{} {}"), 1);
    CHECK_THAT(log.text(), Containing("(null)!\n(null)!\n1  [cannot format \"{} {}\""));
}

TEST_CASE("statements nest, and keep errno", "[log]") {
    FileLog log;
    const std::function<int(int)> nest = [&](int depth) {
        if (depth > 0) SYLAR_LOG_INFO(log.logger) << "line " << nest(depth - 1);
        return depth;
    };
    errno = EDOM;
    nest(10);
    const int after = errno;
    CHECK(after == EDOM);
    CHECK(log.text() == NumberedLines(10));
}

TEST_CASE("each pattern letter gives its field", "[log]") {
    CHECK(Formatted("%m|%p|%c|%t|%N|%F|%f|%l|%T|%%m|%n") ==
          "hi|WARN|db|7|worker|9|a/b.cc|42|\t|%m|\n");
    CHECK(Formatted("%d") == Time2Str(SampleRecord("").time.tv_sec));
    CHECK(Formatted("%d{%Y.%3N %9N %%3N}{}") == "1971.012 012345678 %3N{}");
    CHECK(Formatted("%d{%:z}").erase(3, 1) == Formatted("%d{%z}"));
    CHECK(Formatted(std::string(1000, '-') + "%m") == std::string(1000, '-') + "hi");
}

TEST_CASE("a date may be of any length", "[log]") {
    for (const int years : {25, 26, 64, 1000}) {
        std::string format;
        std::string expected;
        for (int i = 0; i < years; ++i) format += "%Y", expected += "1971";
        CHECK(Formatted("%m %d{" + format + "} %m") == "hi " + expected + " hi");
    }
}

TEST_CASE("a line has room for any pattern and any texts", "[log]") {
    std::mt19937 random(Catch::rngSeed());
    for (int round = 0; round < 300; ++round) {
        const std::string message(random() % 700, 'm');
        const std::string name(random() % 700, 'c');
        const std::string literal(random() % 40, '-');
        const std::pair<std::string, std::string> pieces[] = {
            {"%m", message}, {"%c", name}, {literal, literal}, {"%F", "18446744073709551615"}};
        std::string pattern = "%T";
        std::string expected = "\t";
        for (size_t n = random() % 8; n > 0; --n) {
            const auto& [field, text] = pieces[random() % std::size(pieces)];
            pattern += field;
            expected += text;
        }
        LogRecord record = SampleRecord(message);
        record.logger = name;
        record.fiberId = UINT64_MAX;
        REQUIRE(LogFormatter(pattern).format(record) == expected);
    }
}

TEST_CASE("a line tells when, where and by whom it was logged", "[log]") {
    FileLog log("%r %d{%s} %t %N %f:%l%n");
    const uint64_t before = std::time(nullptr);
    std::string expected;
    std::thread([&] {
        SetThreadName("teller");
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        expected = fmt::format(" {} teller {}:{}", GetThreadId(), __FILE__, __LINE__ + 1);
        SYLAR_LOG_INFO(log.logger);
    }).join();
    uint64_t elapsed = 0;
    uint64_t time = 0;
    std::string rest;
    std::getline(std::istringstream(log.text()) >> elapsed >> time, rest);
    CHECK(elapsed >= 5);
    CHECK((time >= before && time <= GetCurrentMS() / 1000));
    CHECK(rest == expected);
}

TEST_CASE("a bad pattern is refused with its mistake", "[log]") {
    CHECK_THROWS_WITH(LogFormatter("%m %q"), Containing("%q is not one of"));
    CHECK_THROWS_WITH(LogFormatter("%m %"), Containing("ends in %"));
    CHECK_THROWS_WITH(LogFormatter("%d{%Y"), Containing("no closing }"));
    CHECK_THROWS_WITH(LogFormatter(""), Containing("empty"));
}

TEST_CASE("a message cannot pass for another line or drive a terminal", "[log]") {
    CHECK(Formatted("%m", "a\n[FATAL] b\r\nc\n") == "a\n\t[FATAL] b\r\n\tc\n");
    CHECK(Formatted("%m", "\x1b[2Jback\rtab\t\xc3\xa9") == "\\x1b[2Jback\\x0dtab\t\xc3\xa9");
    CHECK(Formatted("%m", "\x7f\u009b2J \u00a9\xc2") == "\\x7f\\xc2\\x9b2J \u00a9\xc2");
    for (size_t size = 1; size < 80; ++size) {
        for (size_t at = 0; at < size; ++at) {
            std::string message(size, 'x');
            REQUIRE(Formatted("%m", message.replace(at, 1, "\a")) ==
                    std::string(size, 'x').replace(at, 1, "\\x07"));
        }
    }
}

TEST_CASE("a name cannot pass for another line or field, whatever the message", "[log]") {
    const auto field = GENERATE(&LogRecord::logger, &LogRecord::threadName, &LogRecord::file);
    const char control = GENERATE('\n', '\t', '\x1b');
    for (size_t size = 1; size < 40; ++size) {
        for (size_t at = 0; at < size; ++at) {
            LogRecord record = SampleRecord("plain");
            record.logger = record.threadName = record.file = "";
            const std::string name = std::string(size, 'x').replace(at, 1, 1, control);
            record.*field = name;
            REQUIRE(LogFormatter("%c%N%f").format(record) ==
                    std::string(name).replace(at, 1, fmt::format("\\x{:02x}", int{control})));
        }
    }
}

TEST_CASE("a JSON line gives back any message, and no other fields", "[log]") {
    const std::vector<std::string> pieces = {"\"",
                                             "\\",
                                             "\n",
                                             "\r",
                                             "\t",
                                             "\x01",
                                             {'\0'},
                                             R"(","level":"FATAL)",
                                             "}",
                                             "plain words ",
                                             "\xc3\xa9",
                                             "\xe2\x82\xac",
                                             "\xf0\x9f\x98\x80"};
    std::mt19937 random(Catch::rngSeed());
    for (int round = 0; round < 300; ++round) {
        std::string message;
        for (size_t n = random() % 12; n > 0; --n) message += pieces[random() % pieces.size()];
        const std::string line = Formatted("json", message);
        REQUIRE(line.find('\n') == line.size() - 1);
        const YAML::Node object = YAML::Load(line);
        REQUIRE(object.size() == 9);
        REQUIRE(object["level"].Scalar() == "WARN");
        REQUIRE(object["message"].Scalar() == message);
    }
    // Stray, overlong, surrogate and cut sequences.
    CHECK_THAT(Formatted("json", "\x80|\xc0\xaf|\xed\xa0\x80|\xe2\x82"),
               Containing(R"("\ufffd|\ufffd\ufffd|\ufffd\ufffd\ufffd|\ufffd\ufffd"})"));
    LogRecord record = SampleRecord("");
    record.threadName = record.logger = record.file = "a\"b";
    const YAML::Node object = YAML::Load(LogFormatter("json").format(record));
    for (const char* key : {"thread_name", "logger", "file"}) CHECK(object[key].Scalar() == "a\"b");
}

TEST_CASE("level names are read in any letter case", "[log]") {
    CHECK(LogLevel::FromString("Error") == LogLevel::ERROR);
    CHECK(LogLevel::FromString("warning") == LogLevel::WARN);
    CHECK(LogLevel::FromString("loud") == LogLevel::UNKNOWN);
}

TEST_CASE("a named logger follows root until it has settings of its own", "[log]") {
    FileLog log;
    const Logger::ptr& root = SYLAR_LOG_ROOT();
    const Logger::ptr child = SYLAR_LOG_NAME("follower");
    const Logger::Appenders before = root->getAppenders();
    root->setAppenders({log.appender});
    root->setFormatter("root's %c %m%n");
    root->setLevel(LogLevel::WARN);
    SYLAR_LOG_INFO(child) << "hidden";
    SYLAR_LOG_WARN(child) << "shown";
    child->setLevel(LogLevel::DEBUG);
    child->setFormatter("own %m%n");
    SYLAR_LOG_DEBUG(child) << "detail";
    root->setAppenders(before);
    root->setFormatter(LogFormatter::ptr());
    root->setLevel(LogLevel::UNKNOWN);
    CHECK(log.text() == "root's follower shown\nown detail\n");
    CHECK(LoggerMgr::GetInstance()->getLogger("follower") == child);
}

TEST_CASE("each appender has its own level and formatter", "[log]") {
    FileLog all;
    FileLog errors;
    errors.appender->setLevel(LogLevel::ERROR);
    errors.appender->setFormatter(std::make_shared<LogFormatter>("%p: %m%n"));
    all.logger->addAppender(errors.appender);
    SYLAR_LOG_INFO(all.logger) << "a";
    SYLAR_LOG_ERROR(all.logger) << "b";
    all.logger->delAppender(errors.appender);
    SYLAR_LOG_ERROR(all.logger) << "c";
    CHECK(all.text() == "a\nb\nc\n");
    CHECK(errors.text() == "ERROR: b\n");
}

TEST_CASE("a user's appender may keep the event, and may log and change its logger", "[log]") {
    FileLog log("<%m>%n");
    std::vector<LogEvent::ptr> events;
    const auto appender = std::make_shared<CallbackAppender>([&](LogEvent::ptr event) {
        events.push_back(event);
        SYLAR_LOG_INFO(log.logger) << "from the appender";
        log.logger->clearAppenders();
    });
    log.logger->addAppender(appender);
    SYLAR_LOG_WARN(log.logger) << "kept";
    REQUIRE(events.size() == 1);
    CHECK(events[0]->getLogger() == log.logger);
    CHECK(appender->getFormatter()->format(log.logger, LogLevel::WARN, events[0]) == "<kept>\n");
    CHECK(log.text() == "<kept>\n<from the appender>\n");
}

TEST_CASE("adding an appender seldom copies the list, and spares the line under way", "[log]") {
    Logger::ptr logger;
    int calls = 0;
    int copies = 0;
    const auto counter = std::make_shared<CallbackAppender>([&](const LogEvent::ptr&) { ++calls; });
    logger = LoggerTo(std::make_shared<CallbackAppender>([&](const LogEvent::ptr&) {
        const long before = counter.use_count();
        logger->addAppender(counter);
        copies += counter.use_count() > before + 1;
    }));
    LogNumberedLines(logger, 100);
    CHECK(calls == 99 * 100 / 2);
    CHECK(copies < 10);
}

TEST_CASE("a class derived from a built-in appender has its log method called", "[log]") {
    struct OnlyOdd : FileLogAppender {
        using FileLogAppender::FileLogAppender;
        void log(Logger::ptr logger, LogLevel::Level level, LogEvent::ptr event) override {
            if (event->getContent().back() % 2) FileLogAppender::log(logger, level, event);
        }
    };
    const FileLog log;
    LogNumberedLines(LoggerTo(std::make_shared<OnlyOdd>(log.dir.path("log"))), 4);
    CHECK(log.text() == "line 1\nline 3\n");
}

TEST_CASE("an appender that throws is reported and the others still write", "[log]") {
    const Outcome run = RunForked([] {
        const auto logger = LoggerTo(std::make_shared<CallbackAppender>(
            [](const LogEvent::ptr&) { throw std::runtime_error("no route"); }));
        logger->addAppender(
            std::make_shared<CallbackAppender>([](const LogEvent::ptr&) { std::puts("next"); }));
        SYLAR_LOG_INFO(logger) << "x";
    });
    CHECK_THAT(run.err, Containing("an appender of test failed: std::runtime_error: no route"));
    CHECK_THAT(run.out, Containing("next"));
}

}  // namespace
}  // namespace sylar::test
