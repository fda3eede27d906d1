#include "tests/conformance/child.h"

#include <sys/wait.h>

#include <utility>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

Child::Child(const Fn& fn) : m_pid(fork()) {
    CHECK(m_pid >= 0);
    if (m_pid > 0) return;
    fn();
    _exit(0);
}

void Child::join() {
    int status = 0;
    if (const pid_t pid = std::exchange(m_pid, 0)) CHECK(waitpid(pid, &status, 0) == pid);
    CHECK(status == 0);
}

}  // namespace sylar::conformance
