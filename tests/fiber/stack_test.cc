#include <sys/mman.h>
#include <sys/resource.h>

#include <iostream>
#include <thread>

#include "sylar/base/backtrace.h"
#include "sylar/config/config.h"
#include "sylar/log/logger.h"
#include "sylar/sync/spawn.h"
#include "sylar/sync/wait_group.h"
#include "tests/fiber/use_stack.h"
#include "tests/support/catch.h"
#include "tests/support/memory.h"
#include "tests/support/paths.h"
#include "tests/support/seccomp.h"
#include "tests/support/subprocess.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {
namespace {

TEST_CASE("an overflow names the fiber, flushes the log and dies by the signal", "[stack]") {
    const Outcome run =
        RunProgram({BinPath("planted_bugs"), GENERATE("overflow", "overflow-on-older-kernel")});
    CHECK(run.signal == SIGSEGV);
    CHECK_THAT(run.out, Containing("last words"));
    CHECK_THAT(run.err, Containing("stack overflow") && Containing("\"recurser\"") &&
                            Containing("131072") && Containing("fiber.stack_size"));
}

TEST_CASE("a fiber gets the stack size that it or the configuration asks for", "[stack]") {
    const Outcome run = RunForked([] {
        Scheduler scheduler;
        scheduler.schedule([] { UseStack(100 << 10); });
        scheduler.schedule([] { UseStack(1 << 20); }, {.stackSize = 2 << 20});
        scheduler.schedule([&] {
            Config::LoadFromString("fiber.stack_size: 4194304");
            scheduler.schedule([] { UseStack(3 << 20); });
        });
    });
    CHECK(run.exitCode == 0);
    CHECK_FALSE(Config::LoadFromString("fiber.stack_size: 100"));
    CHECK_THROWS_AS(Fiber([] {}, size_t{1} << 40), std::invalid_argument);
}

TEST_CASE("other faults reach the program's own handler", "[stack]") {
    const Outcome run = RunProgram({BinPath("planted_bugs"), "own-handler"});
    CHECK(run.exitCode == 42);
    CHECK_THAT(run.err, !Containing("stack overflow"));
}

#if SYLAR_ASAN || SYLAR_TSAN
TEST_CASE("the sanitizer catches a bug planted inside a fiber", "[stack]") {
    const Outcome run = RunProgram({BinPath("planted_bugs"), SYLAR_ASAN ? "overrun" : "race"});
    CHECK(run.exitCode != 0);
    CHECK_THAT(run.err, Containing(SYLAR_ASAN ? "stack-buffer-overflow" : "data race"));
}
#endif

// Sanitizers multiply the memory and the mappings that these count.
#if !SYLAR_ASAN && !SYLAR_TSAN

TEST_CASE("parked fibers are small, and their memory returns after the burst", "[stack]") {
    // Below what older kernels allow; the benchmark parks a million.
    constexpr size_t kFibers = 30'000;
    TestRuntime runtime;
    const size_t before = MemoryInUse();
    WaitGroup release;
    release.add(1);
    for (size_t i = 0; i < kFibers; ++i)
        runtime.manager().schedule([&] { std::ignore = release.wait(); });
    runtime.run([] {});
    const size_t during = MemoryInUse();
    release.done();
    CHECK((during - before) / kFibers <= 5632);
    WaitUntil([&] { return MemoryInUse() < before + (during - before) / 15; });
}

TEST_CASE("one large stack's memory returns when nobody needs it", "[stack]") {
    constexpr size_t kUsed = size_t{32} << 20;
    TestRuntime runtime;
    const size_t before = MemoryInUse();
    const auto recurse = [] {
        UseStack(kUsed);
        return MemoryInUse();
    };
    CHECK(spawn(runtime.manager(), recurse, {.stackSize = 2 * kUsed}).join() > before + kUsed / 2);
    WaitUntil([&] { return MemoryInUse() < before + kUsed / 4; });
}

TEST_CASE("a worker reuses stacks whatever their sizes and whoever made the fibers", "[stack]") {
    const auto pageFaults = [] {
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        return usage.ru_minflt;
    };
    constexpr int kRounds = 1000;
    TestRuntime runtime;
    const long before = pageFaults();
    runtime.run([] {
        for (int round = 0; round < kRounds; ++round) {
            spawn([] {}).join();
            spawn([] {}, {.stackSize = 1 << 20}).join();
            spawn([] { Fiber::GetThis(); }).join();
            std::make_shared<Fiber>([] {})->swapIn();
        }
    });
    CHECK(pageFaults() - before < kRounds / 2);
}

TEST_CASE("threads that take backtraces share one copy of the symbols", "[stack]") {
    const auto trace = [] { std::jthread([] { BacktraceToString(); }); };
    trace();
    const size_t before = MemoryInUse();
    for (int i = 0; i < 20; ++i) trace();
    CHECK(MemoryInUse() < before + (4 << 20));
}

TEST_CASE("when stacks run out, creation fails with the reason and tasks wait", "[stack]") {
    const bool olderKernel = GENERATE(false, true);
    const Outcome run = RunForked([&] {
        Scheduler scheduler;
        // Where the limit on mappings has been raised, the address space still runs out.
        const rlim_t room = ProcessStatusBytes("VmSize:") + (size_t{olderKernel ? 16U : 1U} << 30);
        const rlimit limit{room, room};
        setrlimit(RLIMIT_AS, &limit);
        SYLAR_LOG_INFO(SYLAR_LOG_ROOT()) << "the log's thread starts while there is room";
        if (olderKernel) PretendToBeAnOlderKernel();

        std::vector<Fiber::ptr> hoard;
        scheduler.schedule([&] {
            try {
                for (;;) hoard.push_back(std::make_shared<Fiber>([] {}));
            } catch (const std::system_error& error) {
                std::cerr << "refused: " << error.what() << '\n';
            }
            const auto report = [](const std::exception_ptr&) { std::cerr << "not started\n"; };
            scheduler.schedule([] { std::abort(); }, {.onStartFailure = report});
            scheduler.schedule([] { std::cerr << "ran later\n"; });
            SleepFor(std::chrono::milliseconds(30));
            std::cerr << "releasing\n";
            hoard.clear();
        });
        scheduler.stop();
    });
    CHECK(run.exitCode == 0);
    CHECK_THAT(run.err, Containing("refused: no guarded stack") && Containing("vm.max_map_count"));
    CHECK_THAT(run.err, Containing("not started\nreleasing\nran later\n"));
    CHECK_THAT(run.out, Containing("tasks wait for a free stack"));
}

TEST_CASE("where stacks are scarce, a worker's spares leave enough for other threads", "[stack]") {
    const Outcome run = RunForked([] {
        PretendToBeAnOlderKernel();
        const auto burst = [] {
            std::vector<Fiber::ptr> fibers(20'000);
            for (Fiber::ptr& fiber : fibers) fiber = std::make_shared<Fiber>([] {});
        };
        Scheduler scheduler;
        scheduler.schedule([&] {
            burst();
            std::thread(burst).join();
            std::cerr << "both bursts ran\n";
        });
    });
    CHECK_THAT(run.err, Containing("both bursts ran"));
}

#endif

}  // namespace
}  // namespace sylar::test
