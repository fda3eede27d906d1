// Switches the hooks off and on. They are on from the start; docs/hooks.md lists them.
//
// Hooks that are off never switch fibers: a call that waits blocks the worker. They still keep
// track of descriptors and locks, so nothing is stale when they are on again.
//
// Any thread may use these, and none can fail.
#pragma once

namespace sylar {

class Fiber;

/// Switches the hooks for the calling thread and all its fibers. Never parks.
void set_hook_enable(bool enabled) noexcept;

/// Whether the hooks are in place, and neither `set_hook_enable` nor a `HooksOffScope` has switched
/// them off for the caller. Never parks.
bool is_hook_enable() noexcept;

/// Switches the hooks off for the calling fiber alone, until the end of its scope. Scopes nest.
/// The library's own waits, such as a Channel's, still park. Outside a fiber it does nothing.
class HooksOffScope {
public:
    HooksOffScope() noexcept;
    HooksOffScope(const HooksOffScope&) = delete;
    HooksOffScope& operator=(const HooksOffScope&) = delete;
    ~HooksOffScope();

private:
    Fiber* const m_fiber;
};

}  // namespace sylar
