#include "sylar/io/poller/poller.h"

namespace sylar::detail {

std::unique_ptr<Poller> Poller::Create() { return CreateEpollPoller(); }

}  // namespace sylar::detail
