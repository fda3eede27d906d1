// Internal. The addresses that the configuration gives for listeners.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sylar/net/address.h"

namespace sylar::detail {

/// What "systemd:NAME" starts with, which stands for the sockets with that FileDescriptorName.
inline constexpr std::string_view kActivatedPrefix = "systemd:";

/// The addresses of "ip:port", "host:port", "interface:port", a Unix path or "@name", and none for
/// "systemd:NAME". It may park for a lookup. Throws `std::runtime_error` saying what is wrong.
std::vector<Address::ptr> ResolveListenAddress(const std::string& text);

/// What two listeners must share to be in each other's way: ":8020", or a Unix socket's name. Empty
/// for port 0, which takes a free one.
std::string PortOrPathOf(const Address& address);

/// What `ResolveListenAddress` would complain of, or "".
std::string CheckListenAddress(const std::string& text);

}  // namespace sylar::detail
