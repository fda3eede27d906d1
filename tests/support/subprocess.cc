#include "tests/support/subprocess.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <thread>

namespace sylar::test {
namespace {

int Checked(int result, const char* call) {
    if (result < 0) throw std::system_error(errno, std::generic_category(), call);
    return result;
}

// Unlike a pipe, a file in memory never holds up a child whose output nobody is reading.
UniqueFd MemoryFile() {
    UniqueFd file(Checked(memfd_create("stream", MFD_CLOEXEC), "memfd_create"));
    Checked(fcntl(file.get(), F_SETFL, O_APPEND), "fcntl");
    return file;
}

std::string ContentOf(const UniqueFd& file) {
    std::string content;
    char block[16384];
    while (const int size =
               Checked(pread(file.get(), block, sizeof block, content.size()), "pread"))
        content.append(block, size);
    return content;
}

bool Within(std::chrono::milliseconds limit, const std::function<bool()>& condition) {
    const auto end = std::chrono::steady_clock::now() + limit;
    while (!condition()) {
        if (std::chrono::steady_clock::now() >= end) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return true;
}

std::vector<char*> PointersTo(const std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
    return pointers;
}

// noexcept: an exception must not unwind into the child's copy of the test runner.
[[noreturn]] void RunAndExit(const std::function<void()>& body) noexcept {
    body();
    std::exit(0);
}

}  // namespace

Subprocess::Subprocess(const Command& command) {
    std::vector<char*> arguments = PointersTo(command.arguments);
    arguments.push_back(nullptr);
    const std::vector<char*> variables = PointersTo(command.environment);
    start([&] {
        for (char* variable : variables) putenv(variable);
        execvp(arguments[0], arguments.data());
        std::perror(arguments[0]);
        _exit(127);
    });
}

Subprocess::Subprocess(const std::function<void()>& body) { start(body); }

void Subprocess::start(const std::function<void()>& body) {
    const UniqueFd in = MemoryFile();
    m_out = MemoryFile();
    m_err = MemoryFile();
    std::fflush(nullptr);
    m_pid = Checked(fork(), "fork");
    // On both sides, so that the group exists whichever runs first.
    setpgid(m_pid, m_pid);
    if (m_pid != 0) return;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    rlimit cores{};
    getrlimit(RLIMIT_CORE, &cores);
    cores.rlim_cur = 0;
    setrlimit(RLIMIT_CORE, &cores);
    dup2(in.get(), STDIN_FILENO);
    dup2(m_out.get(), STDOUT_FILENO);
    dup2(m_err.get(), STDERR_FILENO);
    RunAndExit(body);
}

// The child is reaped only here, so that until now its id cannot have gone to another process.
Subprocess::~Subprocess() {
    kill(-m_pid, SIGKILL);
    kill(m_pid, SIGKILL);
    waitpid(m_pid, nullptr, 0);
}

void Subprocess::signal(int number) const { Checked(kill(m_pid, number), "kill"); }

bool Subprocess::running() {
    siginfo_t end{};
    Checked(waitid(P_PID, m_pid, &end, WEXITED | WNOHANG | WNOWAIT), "waitid");
    if (end.si_pid != 0) m_end = end;
    return !m_end;
}

std::string Subprocess::out() const { return ContentOf(m_out); }

std::string Subprocess::err() const { return ContentOf(m_err); }

bool Subprocess::waitForOutput(std::string_view text, std::chrono::milliseconds limit) {
    const auto written = [&] {
        return out().find(text) != std::string::npos || err().find(text) != std::string::npos;
    };
    Within(limit, [&] { return written() || !running(); });
    return written();
}

Outcome Subprocess::wait(std::chrono::milliseconds limit) {
    const auto ended = [this] { return !running(); };
    Outcome outcome;
    outcome.timedOut = !Within(limit, ended);
    if (outcome.timedOut) {
        signal(SIGKILL);
        Within(kPatience, ended);
    }
    const siginfo_t& end = m_end.value();
    (end.si_code == CLD_EXITED ? outcome.exitCode : outcome.signal) = end.si_status;
    outcome.out = out();
    outcome.err = err();
    return outcome;
}

}  // namespace sylar::test
