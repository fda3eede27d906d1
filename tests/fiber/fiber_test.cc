#include "sylar/fiber/fiber.h"

#include <netdb.h>

#include <cfenv>

#include "sylar/base/backtrace.h"
#include "sylar/log/logger.h"
#include "tests/support/catch.h"
#include "tests/support/subprocess.h"
#include "tests/support/test_runtime.h"

using namespace std::chrono_literals;

namespace sylar::test {
namespace {

TEST_CASE("a fiber driven by hand goes through its states, and can be reused", "[fiber]") {
    std::string steps;
    const uint64_t before = Fiber::TotalFibers();
    const Fiber::ptr fiber(new Fiber([&] {
        steps += Fiber::GetThis()->getState() == Fiber::EXEC ? 'a' : '?';
        Fiber::YieldToHold();
        steps += 'b';
        Fiber::YieldToReady();
        steps += GetFiberId() == Fiber::GetThis()->getId() ? 'c' : '?';
    }));
    CHECK(Fiber::TotalFibers() == before + 1);
    CHECK(fiber->getState() == Fiber::INIT);
    for (const Fiber::State expected : {Fiber::HOLD, Fiber::READY, Fiber::TERM}) {
        fiber->swapIn();
        CHECK(fiber->getState() == expected);
    }
    fiber->reset([&] { steps += 'd'; });
    fiber->call();
    CHECK(steps == "abcd");
    CHECK(Fiber::GetThis()->getId() == 0);
}

TEST_CASE("an escaped exception is logged, and the worker lives on", "[fiber]") {
    const Outcome run = RunForked([] {
        const auto fiber = std::make_shared<Fiber>([] { throw std::runtime_error("by hand"); });
        fiber->swapIn();
        if (fiber->getState() != Fiber::EXCEPT) std::exit(1);
        Scheduler scheduler;
        scheduler.schedule([] { throw std::logic_error("scheduled"); }, {.name = "thrower"});
        scheduler.schedule([] { SYLAR_LOG_INFO(SYLAR_LOG_ROOT()) << "still working"; });
    });
    CHECK(run.exitCode == 0);
    CHECK_THAT(run.out, Containing("std::runtime_error: by hand"));
    CHECK_THAT(run.out, Containing("thrower ended with an exception: std::logic_error: scheduled"));
    CHECK_THAT(run.out, Containing("still working"));
}

TEST_CASE("destroying a suspended fiber runs its destructors once", "[fiber]") {
    int destructions = 0;
    bool continued = false;
    auto fiber = std::make_shared<Fiber>([&] {
        const std::shared_ptr<void> outer(nullptr, [&](void*) { ++destructions; });
        try {
            Fiber::YieldToHold();
        } catch (...) {  // Swallowing the unwinding does not revive the fiber.
        }
        Fiber::YieldToHold();
        continued = true;
    });
    fiber->swapIn();
    fiber.reset();
    CHECK(destructions == 1);
    CHECK_FALSE(continued);
}

TEST_CASE("a wait inside a fiber driven by a scheduled one parks both", "[fiber]") {
    std::string order;
    Scheduler scheduler;
    scheduler.schedule([&] {
        const auto inner = std::make_shared<Fiber>([&] {
            SleepFor(2ms);
            order += 'b';
        });
        inner->swapIn();
        order += 'c';
    });
    scheduler.schedule([&] { order += 'a'; });
    scheduler.stop();
    CHECK(order == "abc");
}

TEST_CASE("errno, the rounding mode and caught exceptions belong to each fiber", "[fiber]") {
    int intact = 0;
    Scheduler scheduler;
    for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
        scheduler.schedule([&intact, mode] {
            try {
                try {
                    throw int(mode);
                } catch (...) {
                    std::fesetround(mode);
                    errno = mode + 1;
                    Fiber::YieldToReady();
                    SleepFor(1ms);
                    intact += errno == mode + 1 && std::fegetround() == mode;
                    throw;
                }
            } catch (int thrown) {
                intact += thrown == mode;
            }
        });
    }
    scheduler.stop();
    CHECK(intact == 6);
    CHECK(std::fegetround() == FE_TONEAREST);
}

TEST_CASE("a fiber that parks while unwinding hides that from the others", "[fiber]") {
    int seenByOther = -1;
    int seenByThrower = -1;
    Scheduler scheduler;
    scheduler.schedule([&] {
        try {
            const std::shared_ptr<void> guard(nullptr, [&](void*) {
                Fiber::YieldToReady();
                seenByThrower = std::uncaught_exceptions();
            });
            throw 1;
        } catch (int) {
        }
    });
    scheduler.schedule([&] { seenByOther = std::uncaught_exceptions(); });
    scheduler.stop();
    CHECK(seenByOther == 0);
    CHECK(seenByThrower == 1);
}

TEST_CASE("the default stack survives resolving, logging, throwing and a backtrace", "[fiber]") {
    TestRuntime runtime;
    const std::string trace = runtime.run([] {
        addrinfo* found = nullptr;
        if (getaddrinfo("localhost", "80", nullptr, &found) == 0) freeaddrinfo(found);
        SYLAR_LOG_FMT_DEBUG(SYLAR_LOG_ROOT(), "%.3Lg", 1e4000L);
        try {
            throw std::runtime_error("deep");
        } catch (const std::exception&) {
            return BacktraceToString(64, 1);
        }
    });
    CHECK_THAT(trace, Containing("RunBody"));
}

TEST_CASE("children change a parked parent's local through a reference", "[fiber]") {
    TestRuntime runtime(2);
    CHECK(runtime.run([&] {
        std::atomic<int> local{0};
        for (int i = 0; i < 50; ++i) runtime.manager().schedule([&local] { ++local; });
        while (local < 50) SleepFor(1ms);
        return local.load();
    }) == 50);
}

}  // namespace
}  // namespace sylar::test
