// Internal. OpenSSL keeps errors in a queue of the thread, which fibers share: whoever calls it
// clears the queue before, and takes the errors before parking.
#pragma once

#include <string>

namespace sylar::detail {

/// Empties the queue, and returns the first cause in it in words, or "" if there is none.
std::string TakeOpenSslError();

}  // namespace sylar::detail
