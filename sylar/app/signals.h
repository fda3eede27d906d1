// Internal. Turns signals into bytes in a pipe, for one thread to poll.
//
// It uses handlers rather than a signal mask or SIG_IGN, which the programs that a module starts
// would inherit.
#pragma once

#include <initializer_list>
#include <vector>

namespace sylar::detail {

/// Catches these signals for the rest of the process's life, and makes SIGPIPE harmless. Returns
/// the descriptor that is readable while any wait to be taken. Throws `std::system_error`.
int CatchSignals(std::initializer_list<int> numbers);

/// The signals that have arrived, oldest first. Never blocks.
std::vector<int> TakeSignals();

/// Queues `number` as if it had been caught. It may be any value below 256. Any thread may call it.
void PostSignal(int number) noexcept;

/// For the child of a fork: gives the signals their default actions back.
void ForgetSignals() noexcept;

}  // namespace sylar::detail
