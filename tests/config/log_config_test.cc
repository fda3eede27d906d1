#include "sylar/config/log_config.h"

#include <fmt/format.h>

#include "sylar/log/control.h"
#include "sylar/log/manager.h"
#include "tests/config/fixtures.h"
#include "tests/support/paths.h"
#include "tests/support/temp_dir.h"

namespace sylar::test {
namespace {

struct LogsFromYaml {
    ~LogsFromYaml() {
        Load("logs:");
        FlushLogs();
    }

    /// Sets up the logger "app" with one file appender.
    ConfigReport loadFileAppender(const std::string& name, const std::string& more = "") const {
        return Load(
            fmt::format("logs:\n- name: app\n  level: INFO\n  formatter: '%p %m%n'\n  appenders:\n"
                        "  - type: FileLogAppender\n    file: {}\n    {}",
                        dir.path(name), more));
    }

    std::string read(const std::string& name) const {
        FlushLogs();
        return dir.read(name);
    }

    TempDir dir;
    Logger::ptr app = SYLAR_LOG_NAME("app");
};

TEST_CASE_METHOD(LogsFromYaml, "a change to an appender alone is applied", "[config]") {
    REQUIRE(loadFileAppender("a"));
    SYLAR_LOG_DEBUG(app) << "below the logger";
    SYLAR_LOG_INFO(app) << "one";
    REQUIRE(loadFileAppender("a", "level: error"));
    SYLAR_LOG_WARN(app) << "below the appender";
    SYLAR_LOG_ERROR(app) << "two";
    REQUIRE(loadFileAppender("b", "formatter: JSON"));
    SYLAR_LOG_INFO(app) << "three";
    CHECK(read("a") == "INFO one\nERROR two\n");
    CHECK_THAT(read("b"), Containing(R"("message":"three"})"));
}

TEST_CASE_METHOD(LogsFromYaml, "a logger that leaves the list is as new", "[config]") {
    REQUIRE(
        Load("logs: [{name: Root, level: off, appenders: [{type: StderrLogAppender}]},"
             " {name: app, level: warn, appenders: [{type: stdoutlogappender}]}]"));
    CHECK(SYLAR_LOG_ROOT()->getLevel() == LogLevel::OFF);
    REQUIRE(Load("logs: []"));
    CHECK(app->getLevel() == LogLevel::DEBUG);
    CHECK(app->getAppenders().empty());
    CHECK_THAT(SYLAR_LOG_ROOT()->toYamlString(), Containing("type: StdoutLogAppender"));
}

TEST_CASE_METHOD(LogsFromYaml, "a mistake in the list is named and changes nothing", "[config]") {
    REQUIRE(loadFileAppender("a"));
    const std::string before = app->toYamlString();
    const auto [name, more, message] = GENERATE(table<std::string, std::string, std::string>({
        {"b", "level: loud", "t.yml:8: logs[0].appenders[0].level: expected debug, info"},
        {"b", "formatter: '%y'", "t.yml:8: logs[0].appenders[0].formatter: bad log pattern"},
        {"b", "overflow: spill", "overflow: expected one of wait, drop"},
        {"b", "buffer_size: 1", "buffer_size: expected at least 4096"},
        {"b", "\n  - type: Syslog", "t.yml:9: logs[0].appenders[1].type: \"Syslog\" is not"},
        {"b", "\n  - type: FileLogAppender", "the key \"file\" is missing"},
        {"b", "\n- name: app", "the logger \"app\" is listed twice"},
        {"a/b", "", "Not a directory"},
        {".", "", "Is a directory"},
    }));
    const ConfigReport report = loadFileAppender(name, more);
    REQUIRE(report.errors.size() == 1);
    CHECK_THAT(report.errors[0], Containing(message));
    CHECK(app->toYamlString() == before);
}

TEST_CASE_METHOD(LogsFromYaml, "the loggers' own YAML sets them up the same", "[config]") {
    REQUIRE(loadFileAppender("a \"b\"", "overflow: drop\n    buffer_size: 64KiB\n    level: warn"));
    const std::string yaml = LoggerMgr::GetInstance()->toYamlString();
    CHECK_THAT(yaml, Containing("overflow: drop") && Containing("buffer_size: 65536"));
    REQUIRE(Load("logs:"));
    CHECK(Load("logs:\n" + yaml).warnings.empty());
    CHECK(LoggerMgr::GetInstance()->toYamlString() == yaml);
}

TEST_CASE_METHOD(LogsFromYaml, "a registered appender type is made from its args", "[config]") {
    RegisterLogAppenderType("Dated", [](const auto& args) {
        return std::make_shared<FileLogAppender>(args.at("stem") + ".1970");
    });
    REQUIRE(Load("logs: [{name: app, appenders: [{type: Dated, formatter: '%m', args: {stem: " +
                 dir.path("log") + "}}]}]"));
    SYLAR_LOG_INFO(app) << "made";
    CHECK(read("log.1970") == "made");
}

TEST_CASE_METHOD(LogsFromYaml, "the shipped log.yml loads without a warning", "[config]") {
    const ConfigReport report = Config::LoadFromFile(SourcePath("conf/log.yml"));
    CHECK((report && report.warnings.empty()));
    CHECK(app->getLevel() == LogLevel::INFO);
}

}  // namespace
}  // namespace sylar::test
