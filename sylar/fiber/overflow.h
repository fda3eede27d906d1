// Internal. Tells a fault in a fiber's guard from every other fault.
#pragma once

namespace sylar::detail {

/// Gives the calling thread a stack for signals, if it has none, and makes sure that the process's
/// fault handler is ours. Faults that are not overflows go on to the handler that was there.
void ReportOverflowsOnThisThread();

}  // namespace sylar::detail
