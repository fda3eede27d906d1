#include "tests/conformance/tasks.h"

#include <list>

#include "tests/conformance/harness.h"

namespace sylar::conformance {
namespace {

std::atomic<int> g_unfinishedTasks{0};

Fn CountedTask(Fn fn) {
    ++g_unfinishedTasks;
    return [fn = std::move(fn)] {
        fn();
        --g_unfinishedTasks;
    };
}

}  // namespace

void RunTasks(Fn first) {
    runtime::Run(CountedTask(std::move(first)));
    CHECK(g_unfinishedTasks == 0);
}

void Spawn(Fn fn) { runtime::Spawn(CountedTask(std::move(fn))); }

void Latch::wait() const {
    while (!done()) usleep(1000);
}

Task::Task(Fn fn) {
    Spawn([this, fn = std::move(fn)] {
        fn();
        m_ended.countDown();
    });
}

Task After(int ms, Fn fn) {
    return Task([ms, fn = std::move(fn)] {
        usleep(ms * 1000);
        fn();
    });
}

Task PutAfter(int ms, int fd, std::string data) {
    return After(ms, [fd, data = std::move(data)] { CHECK(Put(fd, data)); });
}

void Together(std::initializer_list<Fn> fns) {
    Parallel(fns.size(), [&](int i) { fns.begin()[i](); });
}

void Parallel(int count, const std::function<void(int)>& fn) {
    std::list<Task> tasks;
    for (int i = 0; i < count; ++i) tasks.emplace_back([&fn, i] { fn(i); });
}

}  // namespace sylar::conformance
