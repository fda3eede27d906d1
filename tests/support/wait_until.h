#pragma once

#include <chrono>
#include <stdexcept>
#include <thread>

#include "sylar/base/deadline.h"

namespace sylar::test {

/// Polls `condition` from a plain thread. Throws if it has not come true in half a minute.
template <class Condition>
void WaitUntil(Condition condition) {
    const Deadline deadline = std::chrono::seconds(30);
    while (!condition()) {
        if (deadline.expired()) throw std::runtime_error("the awaited state was never reached");
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
}

}  // namespace sylar::test
