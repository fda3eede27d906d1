// Parks two named fibers, and stops for a debugger from a third. With an argument, it guards its
// stacks as on a kernel before 6.13.
#include <csignal>

#include "sylar/iomanager.h"
#include "tests/support/seccomp.h"

[[gnu::noinline]] void WaitForTheDebugger() {
    sylar::SleepFor(std::chrono::hours(1));
    std::abort();
}

int main(int argc, char**) {
    if (argc > 1) sylar::test::PretendToBeAnOlderKernel();
    sylar::IOManager manager(1, false);
    manager.schedule(WaitForTheDebugger, {.name = "first"});
    manager.schedule(WaitForTheDebugger, {.name = "second"});
    manager.schedule([] { std::raise(SIGTRAP); }, {.name = "trapper"});
}
