// Internal. The one lock over the set-up of loggers, appenders and sinks. It is held across
// `fork`, so a child always finds that set-up whole and the lock free.
#pragma once

#include "sylar/base/spinlock.h"

namespace sylar::detail {

alignas(64) inline constinit Spinlock g_logSetupLock;

}  // namespace sylar::detail
