#include "sylar/base/result.h"

namespace sylar::detail {

void ThrowWaitError(WaitError error) {
    const bool closed = error == WaitError::closed;
    throw std::system_error(closed ? EPIPE : ToErrno(error), std::generic_category(),
                            closed ? "closed while waiting" : "the wait did not complete");
}

}  // namespace sylar::detail
