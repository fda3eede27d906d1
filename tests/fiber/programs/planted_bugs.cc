// Commits, inside a fiber, the fault that its argument names.
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <string_view>

#include "sylar/iomanager.h"
#include "sylar/log.h"
#include "tests/fiber/use_stack.h"
#include "tests/support/seccomp.h"

namespace {

void Overflow() {
    sylar::Scheduler scheduler;
    scheduler.schedule(
        [] {
            SYLAR_LOG_INFO(SYLAR_LOG_ROOT()) << "last words";
            sylar::test::UseStack(1 << 20);
        },
        {.name = "recurser", .stackSize = 128 << 10});
}

void FaultUnderOwnHandler() {
    std::signal(SIGSEGV, [](int) { _exit(42); });
    sylar::IOManager manager;
    manager.schedule([] {
        void* page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *static_cast<volatile char*>(page) = 1;
    });
}

void OverrunALocal() {
    sylar::IOManager manager;
    manager.schedule([] {
        char local[16] = {};
        char* volatile start = local;
        sylar::SleepFor(std::chrono::milliseconds(1));
        start[sizeof local] = 1;
    });
}

void RaceOnTwoWorkers() {
    static volatile int unguarded = 0;
    std::atomic<int> arrived{0};
    sylar::IOManager manager(2, false);
    for (const int thread : manager.threadIds()) {
        const auto race = [&arrived] {
            // Relaxed, so that meeting here orders nothing.
            arrived.fetch_add(1, std::memory_order_relaxed);
            while (arrived.load(std::memory_order_relaxed) < 2) {
            }
            unguarded = unguarded + 1;
            arrived.fetch_add(1, std::memory_order_relaxed);
            while (arrived.load(std::memory_order_relaxed) < 4) {
            }
        };
        manager.schedule(race, thread);
    }
}

}  // namespace

int main(int argc, char** argv) {
    const std::string_view bug = argc > 1 ? argv[1] : "";
    if (bug.ends_with("older-kernel")) sylar::test::PretendToBeAnOlderKernel();
    if (bug.starts_with("overflow")) Overflow();
    if (bug == "own-handler") FaultUnderOwnHandler();
    if (bug == "overrun") OverrunALocal();
    if (bug == "race") RaceOnTwoWorkers();
}
