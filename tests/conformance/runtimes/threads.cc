// The reference: every task is a kernel thread.
#include <deque>
#include <mutex>
#include <thread>

#include "tests/conformance/tasks.h"

namespace sylar::conformance {
namespace {

std::mutex g_mutex;
std::deque<std::thread> g_threads;  // Guarded by g_mutex.

}  // namespace

void runtime::Spawn(Fn fn) {
    std::thread thread(std::move(fn));
    const std::lock_guard lock(g_mutex);
    g_threads.push_back(std::move(thread));
}

bool runtime::IsBoundByFdSetSize() { return false; }

void runtime::Run(Fn fn) {
    runtime::Spawn(std::move(fn));
    std::unique_lock lock(g_mutex);
    while (!g_threads.empty()) {
        std::thread thread = std::move(g_threads.front());
        g_threads.pop_front();
        lock.unlock();
        thread.join();
        lock.lock();
    }
}

}  // namespace sylar::conformance
