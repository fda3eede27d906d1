#include "sylar/io/poller/ring.h"

#include "sylar/config/config.h"

namespace sylar::detail {
namespace {

size_t ZeroCopyThreshold() {
    static const auto setting = Config::Lookup<size_t>(
        "iomanager.zero_copy_bytes", 0,
        "On io_uring, a TCP Socket sends this many bytes or more without a copy; 0 is never",
        {.needsRestart = true});
    const size_t bytes = setting->getValue();
    return bytes == 0 ? SIZE_MAX : bytes;
}

[[maybe_unused]] const size_t kRegisterZeroCopySetting = ZeroCopyThreshold();

}  // namespace

Ring::Ring() : m_zeroCopyFrom(ZeroCopyThreshold()) {}

}  // namespace sylar::detail
