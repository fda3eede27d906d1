// Child processes for tests. Use them from a plain thread: waiting here blocks it.
//
//     const Outcome run = RunProgram({BinPath("sylard"), "-t"});
//     CHECK(run.exitCode == 0);
//     CHECK(RunForked([] { SYLAR_ASSERT(false); }).signal == SIGABRT);
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sylar/base/unique_fd.h"

namespace sylar::test {

/// How a child ended and what it wrote.
struct Outcome {
    int exitCode = -1;      ///< -1 if a signal ended it.
    int signal = 0;         ///< 0 if it exited.
    bool timedOut = false;  ///< It was killed for outliving the time limit.
    std::string out;
    std::string err;
};

/// A program to run, searched in PATH.
struct Command {
    std::vector<std::string> arguments;
    std::vector<std::string> environment = {};  ///< "NAME=value", added to our own.
};

/// A running child in a process group of its own, with no input, its output captured and core
/// dumps off. The group is killed on destruction, and the child also when the thread that started
/// it ends.
class Subprocess {
public:
    static constexpr std::chrono::seconds kPatience{60};

    /// A program that cannot be started exits with 127 and says why on its standard error.
    explicit Subprocess(const Command& command);

    /// Runs `body` in a fork, which holds only the calling thread, and then calls `exit(0)`.
    explicit Subprocess(const std::function<void()>& body);

    ~Subprocess();

    pid_t pid() const { return m_pid; }
    void signal(int number) const;
    bool running();

    /// What it has written so far.
    std::string out() const;
    std::string err() const;

    /// Waits until either stream holds `text`. False if the child or the time ends first.
    [[nodiscard]] bool waitForOutput(std::string_view text,
                                     std::chrono::milliseconds limit = kPatience);

    /// Waits for the end, killing the child at the limit.
    Outcome wait(std::chrono::milliseconds limit = kPatience);

private:
    void start(const std::function<void()>& body);

    UniqueFd m_out;
    UniqueFd m_err;
    pid_t m_pid = -1;
    std::optional<siginfo_t> m_end;
};

inline Outcome RunProgram(std::vector<std::string> arguments) {
    return Subprocess(Command{std::move(arguments)}).wait();
}

inline Outcome RunForked(const std::function<void()>& body) { return Subprocess(body).wait(); }

}  // namespace sylar::test
