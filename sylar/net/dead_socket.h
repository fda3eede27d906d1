// Internal. The file that a Unix socket leaves behind. These may park for up to a second.
#pragma once

#include "sylar/net/address.h"

namespace sylar::detail {

/// Removes the file at `address` if it is a socket which nobody holds any more.
void RemoveDeadSocket(const UnixAddress& address);

/// Binds to a path at which a file exists, if that is a socket which nobody holds any more. Fails
/// with EADDRINUSE otherwise.
bool BindOverDeadSocket(int fd, const UnixAddress& address);

}  // namespace sylar::detail
