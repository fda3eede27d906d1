// Uses the library's inline code before and after a move between threads, in one function. It is
// built with optimisation, which keeps what it can across the move. Fails if it used the old
// thread.
#include "sylar/iomanager.h"
#include "sylar/sync/channel.h"

int main() {
    bool stayedItself = true;
    sylar::IOManager manager(2, false);
    manager.schedule([&] {
        const sylar::Parker* const self = &sylar::Parker::Current();
        sylar::Channel<int> empty;
        for (const int thread : manager.threadIds()) {
            manager.switchTo(thread);
            stayedItself &= &sylar::Parker::Current() == self && &sylar::Parker::OfTask() == self;
            stayedItself &= empty.pop(std::chrono::milliseconds(1)) == sylar::WaitError::timed_out;
        }
    });
    manager.stop();
    return stayedItself ? 0 : 1;
}
