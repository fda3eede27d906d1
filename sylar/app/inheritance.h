// Internal. What a process gets from whoever started it: systemd, or a supervisor.
#pragma once

#include <string>
#include <vector>

#include "sylar/base/unique_fd.h"

namespace sylar::detail {

/// A listening socket that outlives the processes which accept on it.
struct SharedListener {
    UniqueFd fd;
    /// What the configuration calls it, where its address does not tell: "systemd:NAME", or an
    /// address with port 0. Otherwise empty.
    std::string name;

    bool isActivated() const noexcept;
};

struct Inheritance {
    /// Takes over what the environment announces, and removes that from the environment, so call it
    /// before there are threads. Under a supervisor it also fills in the `ProcessInfo`. Throws
    /// `std::runtime_error` if the announcement is wrong.
    static Inheritance Take();

    /// For a supervisor's child between fork and exec: arranges for `Take` to find these.
    static void Bequeath(int supervisor, const std::vector<SharedListener>& listeners);

    /// Where notices go, if anybody wants them.
    UniqueFd manager;
    /// Whether that is a supervisor. Its end of the stream then says that this process is to drain.
    bool supervised = false;
    std::vector<SharedListener> listeners;
};

}  // namespace sylar::detail
