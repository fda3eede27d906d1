#include "sylar/io/fd_waiters.h"

#include <deque>
#include <random>

#include "tests/support/catch.h"

namespace sylar::test {

TEST_CASE("each kind of waiter on a descriptor leaves in the order in which it came", "[io]") {
    using detail::FdWaiter;
    constexpr int kKinds = 3;
    std::mt19937 random(1);
    std::array<FdWaiter, 40> all;
    detail::FdWaiters waiters;
    std::array<std::deque<FdWaiter*>, kKinds> lines;
    size_t disagreements = 0;
    for (int step = 0; step < 20'000; ++step) {
        FdWaiter& picked = all[random() % all.size()];
        if (!picked.linked()) {
            picked.events = static_cast<short>(random() % kKinds);
            waiters.add(picked);
            lines[picked.events].push_back(&picked);
        } else if (random() % 4) {
            waiters.remove(picked);
            std::erase(lines[picked.events], &picked);
        } else {
            std::array<size_t, kKinds> quotas{random() % 4, random() % 4, random() % 4};
            waiters.take([&](FdWaiter& waiter) { return quotas[waiter.events] > 0; },
                         [&](FdWaiter& waiter) {
                             auto& line = lines[waiter.events];
                             --quotas[waiter.events];
                             disagreements += &waiter != line.front() || waiter.linked();
                             line.pop_front();
                             disagreements += waiter.leftOthersBehind == line.empty();
                         });
            for (int kind = 0; kind < kKinds; ++kind) {
                disagreements += quotas[kind] > 0 && !lines[kind].empty();
            }
        }
    }
    CHECK(disagreements == 0);
}

}  // namespace sylar::test
