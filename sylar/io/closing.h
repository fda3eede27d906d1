// Internal. The one way to close a descriptor, for `io::Close` and the hooks alike.
#pragma once

#include "sylar/io/calls.h"
#include "sylar/io/fd_context.h"
#include "sylar/io/off_worker.h"

namespace sylar::detail {

/// Set by the hooks once any socket has been given a time to linger. Until then no close asks.
extern std::atomic<bool> g_lingeringIsUsed;

/// Whether a close with this setting waits for the peer, even under O_NONBLOCK.
constexpr bool Lingers(const linger& setting) noexcept {
    return setting.l_onoff && setting.l_linger;
}

/// Whether the caller is a fiber that can park, and closing `fd` may wait for the peer.
bool ClosingWouldBlockWorker(int fd) noexcept;

/// Returns the result of `release`, a call that closes `fd`. Any thread may call it. With `mayPark`
/// a fiber parks while a socket lingers, whatever its cancellation or deadline.
template <class Release>
auto CloseWith(int fd, bool mayPark, Release release) {
    const auto here = [&] {
        const FdContext::Closing closing(fd);
        return release();
    };
    if (!mayPark || SYLAR_LIKELY(!ClosingWouldBlockWorker(fd))) return here();
    io::Revoke(fd);  // Its waiters need not linger too.
    return OffWorker(here);
}

}  // namespace sylar::detail
