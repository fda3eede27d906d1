// Parks two named fibers, and stops for a debugger from a third.
#include <csignal>

#include "sylar/iomanager.h"

[[gnu::noinline]] void WaitForTheDebugger() {
    sylar::SleepFor(std::chrono::hours(1));
    std::abort();
}

int main() {
    sylar::IOManager manager(1, false);
    manager.schedule(WaitForTheDebugger, {.name = "first"});
    manager.schedule(WaitForTheDebugger, {.name = "second"});
    manager.schedule([] { std::raise(SIGTRAP); }, {.name = "trapper"});
}
