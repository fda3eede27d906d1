// Synchronisation.
#include <condition_variable>
#include <mutex>
#include <thread>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(sync_mutex_held_across_read) {
    Pair p = TcpPair();
    std::mutex mutex;
    std::unique_lock held(mutex);
    bool released = false;
    Task rival([&] {
        std::lock_guard lock(mutex);
        CHECK(released);
    });
    WaitOnce(p);
    released = true;
    held.unlock();
}

CASE(sync_condition_variable_ping_pong) {
    std::mutex mutex;
    std::condition_variable changed;
    int turn = 0;
    Parallel(2, [&](int me) {
        for (int round = 0; round < 50; ++round) {
            std::unique_lock lock(mutex);
            changed.wait(lock, [&] { return turn % 2 == me; });
            ++turn;
            changed.notify_one();
        }
    });
    CHECK(turn == 100);
}

CASE(sync_thread_join_lets_others_run) {
    Latch release;
    std::thread plain([&] { release.wait(); });
    Task releaser = After(30, [&] { release.countDown(); });
    plain.join();
}

}  // namespace sylar::conformance
