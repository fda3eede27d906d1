// Internal. For system calls that cannot be kept from blocking.
#pragma once

#include <system_error>

#include "sylar/scheduler/offload.h"

namespace sylar::detail {

/// Returns the result of `call`, which must not throw. A fiber parks while the offload pool makes
/// the call, whatever its cancellation or deadline. Any other caller makes it itself, and so does a
/// fiber for which there is no thread to be had.
template <class Call>
auto OffWorker(Call call) {
    try {
        return &Parker::Current() == t_fiber ? OffloadBorrowing(call) : call();
    } catch (const std::system_error&) {
        return call();
    }
}

}  // namespace sylar::detail
