// Internal. What a process tells whoever runs it: systemd, or a supervisor.
//
// A notice is one datagram of "NAME=value" lines, as in sd_notify(3). A supervisor passes its
// child's notices on to systemd, but for those whose first name starts with "X_".
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sylar/base/unique_fd.h"

namespace sylar::detail {

namespace notice {
/// Followed by a "STATUS=" line, at the start and after each reload.
inline constexpr std::string_view kReady = "READY=1\n";
inline constexpr std::string_view kReloading = "RELOADING=1\n";
inline constexpr std::string_view kStopping = "STOPPING=1\n";
inline constexpr std::string_view kStatus = "STATUS=";

inline constexpr std::string_view kPrivate = "X_";
/// Comes with a descriptor, and has its name.
inline constexpr std::string_view kListener = "X_LISTENER=";
/// A listener that the supervisor holds keeps the child from binding another.
inline constexpr std::string_view kInTheWay = "X_IN_THE_WAY=1";
/// The milliseconds within which the child will have ended, once told to.
inline constexpr std::string_view kStopLimit = "X_STOP_LIMIT=";
/// Why the start failed, in any number of lines.
inline constexpr std::string_view kFailure = "X_FAILURE=";
}  // namespace notice

struct Notice {
    std::string text;
    UniqueFd attachment;
};

/// The two ends of a connection that carries notices. Throws `std::system_error`.
std::pair<UniqueFd, UniqueFd> MakeNoticeChannel();

/// Sends `text`, cut to a few thousand bytes, with a copy of `attachment` if that is not negative.
/// A receiver that has gone is no error. Any thread may call it; it blocks while the queue is full.
void SendNotice(int socket, std::string_view text, int attachment = -1) noexcept;

/// The next notice. Without one errno is EAGAIN, unless the sender has gone. Never blocks.
std::optional<Notice> ReceiveNotice(int socket);

}  // namespace sylar::detail
