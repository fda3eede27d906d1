#include "sylar/sync/channel.h"

namespace sylar::detail {

ChannelState::~ChannelState() {
    close();
    poppers.awaitLeavers(lock);
    pushers.awaitLeavers(lock);
}

void ChannelState::close() noexcept {
    WakeList woken;
    const Spinlock::Lock guard(lock);
    closed = true;
    for (WaitQueue* queue : {&poppers, &pushers}) {
        while (Waiter* waiter = queue->claimFirst(woken)) {
            static_cast<ChannelWaiter*>(waiter)->result = WaitError::closed;
        }
    }
}

}  // namespace sylar::detail
