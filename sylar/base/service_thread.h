// Internal. The library's own background threads.
#pragma once

namespace sylar::detail {

/// Runs `body(argument)` on a detached thread that never takes a signal meant for the program.
/// Returns 0 or an errno.
int StartServiceThread(void* (*body)(void*), void* argument = nullptr) noexcept;

}  // namespace sylar::detail
