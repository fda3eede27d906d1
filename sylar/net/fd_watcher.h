// For callback-style code: a descriptor's readiness, reported again and again.
//
//   FdWatcher watcher(fd, {.onRead = [&] { Consume(fd); }});
//   watcher.enable(IOManager::READ);
#pragma once

#include <functional>
#include <memory>

#include "sylar/io/iomanager.h"

namespace sylar {

/// Calls back for as long as a descriptor is ready and the event is enabled, and holds no stack in
/// between. So a callback must read, write or disable: at the end of input a descriptor stays
/// readable. An enabled watcher keeps its IOManager from stopping.
///
/// Callbacks run on fibers of one worker, and may park; each is not called again before it has
/// returned. One that throws is logged and disabled. Any thread may call any method, and a
/// callback may destroy its watcher. Give a descriptor one watcher, and destroy that first.
class FdWatcher {
public:
    struct Callbacks {
        std::function<void()> onRead{};
        std::function<void()> onWrite{};
        /// Gets the errno of a descriptor that has failed, been closed, or cannot be written to any
        /// more, after both events have been disabled. Input that came before is reported first.
        /// Without it, the other callbacks are called, and their own calls fail.
        std::function<void(int error)> onError{};
    };

    /// Starts with nothing enabled, on the calling worker if that is one of `manager`'s. Null is
    /// the calling thread's IOManager; if there is none it throws `std::logic_error`.
    FdWatcher(int fd, Callbacks callbacks, IOManager* manager = nullptr);
    FdWatcher(const FdWatcher&) = delete;
    FdWatcher& operator=(const FdWatcher&) = delete;

    /// Parks until callbacks that are running on other fibers have returned. None starts later.
    ~FdWatcher();

    /// `event` is READ or WRITE. Throws `std::invalid_argument` if it has no callback. Never parks.
    void enable(IOManager::Event event);
    /// A call that has started goes on. Never parks.
    void disable(IOManager::Event event);
    bool isEnabled(IOManager::Event event) const;

private:
    class State;

    std::shared_ptr<State> m_state;
};

}  // namespace sylar
