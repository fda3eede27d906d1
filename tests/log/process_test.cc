#include <fmt/format.h>

#include <filesystem>

#include "tests/log/fixtures.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"

namespace sylar::test {
namespace {

Command Scenario(const std::string& name, const std::string& file) {
    return {{BinPath("log_scenario"), name, file}};
}

struct ScenarioRun {
    explicit ScenarioRun(const std::string& name)
        : outcome(Subprocess(Scenario(name, dir.path("log"))).wait()), file(dir.read("log")) {}

    TempDir dir;
    Outcome outcome;
    std::string file;
};

// How often the process's writer threads have been switched out, which any sleep counts as.
std::string WriterSwitches(pid_t pid) {
    std::string counts;
    for (const auto& task :
         std::filesystem::directory_iterator(fmt::format("/proc/{}/task", pid))) {
        const std::string status = ReadFile(task.path() / "status");
        if (status.find("log_writer") == std::string::npos) continue;
        counts += status.substr(status.find("voluntary_ctxt_switches"));
    }
    return counts;
}

TEST_CASE("every line is written however the program ends", "[log]") {
    const std::string ending = GENERATE("return", "assert", "terminate", "fatal");
    const ScenarioRun run(ending);
    CAPTURE(ending, run.outcome.err);
    CHECK(run.outcome.signal == (ending == "assert" || ending == "terminate" ? SIGABRT : 0));
    CHECK((run.file == NumberedLines(1000)));
}

TEST_CASE("every line is written before a crash, which keeps its signal", "[log]") {
    const int number = GENERATE(SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP);
    const TempDir dir;
    Command command = Scenario("crash", dir.path("log"));
    // A sanitizer's handlers count as the program's own.
    const std::string unhandled = "_OPTIONS=handle_segv=0:handle_sigbus=0:handle_sigfpe=0";
    command.environment = {"CRASH=" + std::to_string(number), "ASAN" + unhandled,
                           "TSAN" + unhandled};
    CHECK(Subprocess(command).wait().signal == number);
    CHECK((dir.read("log") == NumberedLines(1000)));
}

TEST_CASE("a program's own handler of a crash is left in place", "[log]") {
    CHECK(ScenarioRun("handled").outcome.exitCode == 7);
}

TEST_CASE("static constructors and destructors can log", "[log]") {
    const ScenarioRun run("return");
    CHECK_THAT(run.outcome.out, Containing("static constructor\n"));
    CHECK_THAT(run.outcome.out, Containing("static destructor\n"));
}

TEST_CASE("stdout can be switched off while files go on", "[log]") {
    const ScenarioRun run("quiet");
    CHECK_THAT(run.outcome.out, !Containing("static destructor"));
    CHECK((run.file == NumberedLines(1000)));
}

// ThreadSanitizer does not let the child of a process with threads start any.
#if !SYLAR_TSAN
TEST_CASE("a daemon loses and doubles no line, though it reuses every descriptor", "[log]") {
    const ScenarioRun run("daemon");
    CHECK((run.file == NumberedLines(2000)));
    CHECK_THAT(run.outcome.err, !Containing("line "));
}
#endif

// Nor is AddressSanitizer's allocator safe in the child while another thread is using it.
#if !SYLAR_TSAN && !SYLAR_ASAN
TEST_CASE("children forked beside a logging thread can log", "[log]") {
    const ScenarioRun run("forks");
    std::vector<std::string> lines = SplitLines(run.file);
    CHECK(std::erase(lines, "child") == 20);
    CHECK((lines == SplitLines(NumberedLines(50'000))));
}
#endif

TEST_CASE("a full disk is reported once, and its end with the lines it cost", "[log]") {
    const ScenarioRun run("full");
    const std::string kept = NumberedLines(200).substr(0, 1000);
    CHECK(run.file == kept + "\nline 200\n");
    const std::string path = run.dir.path("log");
    CHECK(run.outcome.err == fmt::format("sylar log: cannot write to {0}: File too large\n"
                                         "sylar log: writing to {0} again; {1} lines were lost\n",
                                         path, 200 - std::count(kept.begin(), kept.end(), '\n')));
}

TEST_CASE("a file that cannot be opened is reported and the program goes on", "[log]") {
    const TempDir dir;
    const std::string path = dir.write("file", "") + "/log";
    const Outcome run = Subprocess(Scenario("return", path)).wait();
    CHECK(run.exitCode == 0);
    CHECK(run.err == "sylar log: cannot write to " + path + ": Not a directory\n");
}

TEST_CASE("a stuck dropping appender reports its count and lets the program exit", "[log]") {
    const ScenarioRun run("stuck");
    CHECK(run.outcome.exitCode == 0);
    CHECK_THAT(run.outcome.err, Containing(" lines for stdout: the buffer was full"));
}

TEST_CASE("idle writers never wake and take no signals", "[log]") {
    const TempDir dir;
    Subprocess child(Scenario("signal", dir.path("log")));
    REQUIRE(child.waitForOutput("waiting"));
    CHECK_NOTHROW(WaitUntil([&] {
        const std::string before = WriterSwitches(child.pid());
        std::this_thread::sleep_for(std::chrono::milliseconds(300));
        return !before.empty() && WriterSwitches(child.pid()) == before;
    }));
    child.signal(SIGUSR1);
    CHECK(child.wait().exitCode == 0);
}

}  // namespace
}  // namespace sylar::test
