#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>

#include "tests/conformance/harness.h"
#include "tests/support/subprocess.h"

namespace sylar::conformance {
namespace {

constexpr size_t kCasesAtOnce = 4;
constexpr rlim_t kDescriptorLimit = 16384;
constexpr char kPassMark[] = "Every task has ended.\n";

struct RegisteredCase {
    void (*setup)();
    void (*body)();
};

std::map<std::string, RegisteredCase>& RegisteredCases() {
    static std::map<std::string, RegisteredCase> cases;
    return cases;
}

int RunCaseHere(const RegisteredCase& chosen) {
    rlimit limit{};
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = std::max(limit.rlim_cur, std::min(kDescriptorLimit, limit.rlim_max));
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    std::signal(SIGPIPE, SIG_DFL);  // A stray SIGPIPE fails the case.
    if (chosen.setup) chosen.setup();
    RunTasks(chosen.body);
    std::fputs(kPassMark, stderr);
    return EXIT_SUCCESS;
}

/// Executes this program afresh, so that it shares nothing a runtime made before main.
class CaseProcess {
public:
    explicit CaseProcess(const std::string& name)
        : m_name(name), m_process(test::Command{{"/proc/self/exe", name}}) {}

    bool over() {
        const char* seconds = std::getenv("CASE_SECONDS");
        return !m_process.running() ||
               ElapsedMs(m_start) > (seconds ? std::stod(seconds) : 30) * 1e3;
    }

    /// Ends the process and, if the case failed, says why.
    bool passed() {
        const test::Outcome outcome = m_process.wait({});
        const std::string why = WhyFailed(outcome);
        if (why.empty()) return true;
        std::printf("FAIL %s: %s\n%s%s", m_name.c_str(), why.c_str(), outcome.out.c_str(),
                    outcome.err.c_str());
        std::fflush(stdout);
        return false;
    }

private:
    static std::string WhyFailed(const test::Outcome& outcome) {
        if (outcome.timedOut) return "it hangs";
        if (outcome.signal != 0) return strsignal(outcome.signal);
        if (outcome.exitCode != 0) return "exit status " + std::to_string(outcome.exitCode);
        if (outcome.err.find(kPassMark) == std::string::npos) return "it exited before its tasks";
        return "";
    }

    std::string m_name;
    test::Subprocess m_process;
    Clock::time_point m_start = Clock::now();
};

int RunCasesApart(const std::string& prefix) {
    int passed = 0;
    int failed = 0;
    std::list<CaseProcess> running;
    const auto waitUntilFewerThan = [&](size_t count) {
        for (; running.size() >= count; usleep(2000)) {
            running.remove_if([&](CaseProcess& process) {
                if (!process.over()) return false;
                ++(process.passed() ? passed : failed);
                return true;
            });
        }
    };
    for (const auto& entry : RegisteredCases()) {
        if (!entry.first.starts_with(prefix)) continue;
        waitUntilFewerThan(kCasesAtOnce);
        running.emplace_back(entry.first);
    }
    waitUntilFewerThan(1);
    std::printf("%d passed, %d failed\n", passed, failed);
    return passed > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

bool AddCase(const char* name, void (*setup)(), void (*body)()) {
    if (!RegisteredCases().try_emplace(name, RegisteredCase{setup, body}).second)
        Fail(name, 0, "is named twice");
    return true;
}

}  // namespace sylar::conformance

int main(int argc, char** argv) {
    using namespace sylar::conformance;
    const std::string wanted = argc > 1 ? argv[1] : "";
    const auto exact = RegisteredCases().find(wanted);
    return exact != RegisteredCases().end() ? RunCaseHere(exact->second) : RunCasesApart(wanted);
}
