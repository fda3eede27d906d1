#include "sylar/http/transport.h"

namespace sylar::http::detail {

void Transport::linger() {
    const Deadline deadline = kLingerTime;
    finishSending(deadline);
    char dropped[16 * 1024];
    while (receive(dropped, sizeof dropped, deadline) > 0 && !deadline.expired()) {
    }
}

}  // namespace sylar::http::detail
