// Tasks, timers and a descriptor event on two workers.
#include <unistd.h>

#include "sylar/iomanager.h"
#include "sylar/log.h"

using namespace std::chrono_literals;

int main() {
    int ends[2];
    if (pipe(ends) != 0) return 1;

    sylar::IOManager manager(2, false, "demo");
    const auto tick = manager.addTimer(
        100ms, [] { SYLAR_LOG_INFO(SYLAR_LOG_ROOT()) << "tick"; }, true);
    manager.addEvent(ends[0], sylar::IOManager::READ, [tick] { tick->cancel(); });
    manager.schedule([&] {
        sylar::SleepFor(350ms);
        close(ends[1]);
    });
}  // The destructor returns when the task, the event and the timer are over.
