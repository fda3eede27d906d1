#include "sylar/scheduler/inspection.h"

#include "sylar/config/config.h"
#include "sylar/scheduler/watchdog.h"
#include "sylar/sync/wait_group.h"
#include "tests/support/catch.h"
#include "tests/support/log_capture.h"
#include "tests/support/test_runtime.h"

using namespace std::chrono_literals;

namespace sylar::test {
namespace {

[[gnu::noinline]] int ParkInLanding(WaitGroup& release, int keptInARegister) {
    return release.wait() ? keptInARegister + 1 : 0;
}

[[gnu::noinline]] void HogTheWorker(std::atomic<int>& stage) {
    for (stage = 1; stage == 1;) {
    }
}

TEST_CASE("a dump names parked fibers, groups equal stacks and disturbs nobody", "[inspection]") {
    TestRuntime runtime(2);
    WaitGroup release;
    release.add(1);
    std::vector<TestFiber<int>> fibers;
    for (int i = 0; i < 5; ++i) {
        const auto body = [&release, i] {
            Fiber::GetThis()->setName("parker\n" + std::to_string(i));
            return ParkInLanding(release, i);
        };
        fibers.push_back(runtime.spawn(body, i % 2));
        runtime.waitUntilParked(fibers.back());
    }
    const std::string fromThread = DumpFibers(3);
    const std::string fromFiber = runtime.run([] { return DumpFibers(); });
    release.done();

    CHECK_THAT(fromThread, Containing("fibers: 5, workers: 2") && Containing("5 with this stack") &&
                               Containing("and 2 more") && Containing("ParkInLanding"));
    CHECK_THAT(fromFiber, Containing("fibers: 6") && Containing("waiting for fiber dump") &&
                              Containing(R"("parker\n3" on worker 1 of "test")"));
    for (int i = 0; i < 5; ++i) CHECK(fibers[i].join() == i + 1);
}

TEST_CASE("a dump shows what a stuck worker runs, and its other fibers", "[inspection]") {
    TestRuntime runtime;
    WaitGroup release;
    release.add(1);
    auto parked = runtime.spawn([&] { return ParkInLanding(release, 1); });
    std::atomic<int> stage{0};
    runtime.manager().schedule([&] { HogTheWorker(stage); }, {.name = "hog"});
    WaitUntil([&] { return stage == 1; });
    const std::string dump = DumpFibers();
    stage = 2;
    release.done();
    CHECK_THAT(dump, Containing("was interrupted") && Containing("\"hog\"") &&
                         Containing("HogTheWorker") && Containing("ParkInLanding"));
    CHECK(parked.join() == 2);
    runtime.manager().stop();
}

TEST_CASE("the watchdog reports a fiber that holds its worker, once", "[inspection]") {
    const LogCapture log("system");
    std::atomic<int> stage{0};
    {
        TestRuntime runtime;
        Config::LoadFromString("fiber.watchdog_ms: 40");
        WaitUntil([] { return detail::g_watchdogDormant != 0; });
        runtime.manager().schedule([&] { HogTheWorker(stage); }, {.name = "hog"});
        WaitUntil([&] { return !log.text().empty(); });
        SleepFor(100ms);
        Config::LoadFromString("fiber.watchdog_ms: 0");
        stage = 2;
    }
    const std::string text = log.text();
    CHECK_THAT(text, Containing("\"hog\" has held worker 0") && Containing("HogTheWorker"));
    CHECK(text.find("has held") == text.rfind("has held"));
}

TEST_CASE("a scheduler is visible as soon as it has started", "[inspection]") {
    for (int round = 0; round < 100; ++round) {
        const TestRuntime runtime;
        REQUIRE(AllSchedulerStats().size() == 1);
    }
}

TEST_CASE("the counters show switches, fibers, the queue and the lag", "[inspection]") {
    TestRuntime runtime;
    const WorkerStats busy = runtime.run([&] {
        for (int i = 0; i < 100; ++i) Fiber::YieldToReady();
        std::this_thread::sleep_for(20ms);
        SleepFor(1ms);
        for (int i = 0; i < 7; ++i) runtime.manager().schedule([] {});
        return AllSchedulerStats().at(0).workers.at(0);
    });
    CHECK(busy.threadId == runtime.manager().threadIds()[0]);
    CHECK(busy.switches >= 100);
    CHECK(busy.fibers == 1);
    CHECK(busy.queueDepth == 7);
    CHECK(busy.waits >= 1);
    CHECK(busy.maxLoopLag >= 20ms);
}

}  // namespace
}  // namespace sylar::test
