#include <set>

#include "sylar/config/config.h"
#include "sylar/worker.h"
#include "tests/sync/workers.h"

using namespace std::chrono_literals;
using namespace sylar;
using namespace sylar::test;

TEST_CASE("pools come from YAML, and their copies take turns", "[workers]") {
    REQUIRE(Config::LoadFromString("workers: {io: {thread_num: 2, worker_num: 3}, accept: {}}"));
    WorkerManager pools;
    pools.init();
    pools.init();
    CHECK(pools.all().size() == 4);
    CHECK(pools.getAsIOManager("io")->workerCount() == 2);
    CHECK(pools.get("accept")->workerCount() == 1);

    Channel<Scheduler*> ranOn(3);
    for (int task = 0; task < 3; ++task) {
        pools.schedule("io", [&] { ranOn.push(Scheduler::GetThis()); });
    }
    pools.stop();
    CHECK(std::set{ranOn.pop().value(), ranOn.pop().value(), ranOn.pop().value()}.size() == 3);
    CHECK(pools.get("io") == nullptr);
}

TEST_CASE("a bad size of a pool is refused with its key", "[workers]") {
    const std::string key = GENERATE("thread_num", "worker_num");
    const std::string value = GENERATE("0", "-1", "many", "100000");
    const auto report = Config::LoadFromString("workers: {io: {" + key + ": " + value + "}}");
    REQUIRE_FALSE(report);
    CHECK_THAT(report.errors.front(), Containing("workers.io." + key));
}

TEST_CASE("misuse of the pools says what is wrong", "[workers]") {
    WorkerManager pools;
    pools.init({{"io", {}}});
    pools.add(std::make_shared<Workers>());
    CHECK(pools.get("test") != nullptr);
    CHECK(pools.getAsIOManager("test") == nullptr);
    CHECK_THROWS_WITH(pools.schedule("oi", [] {}), Containing("\"oi\"; running: [io, test]"));
    CHECK_THROWS_AS(pools.add(std::make_shared<Scheduler>(1, false)), std::invalid_argument);
    CHECK_THROWS_AS(spawn(*pools.get("io"), [&] { pools.stop(); }).join(), std::logic_error);
    pools.stop();
}

TEST_CASE("a pool is not idle while a task is on its way to a worker", "[workers]") {
    Workers workers;
    FiberSemaphore release;
    for (int round = 0; round < 100; ++round) {
        WaitUntil([&] { return workers.isIdle(); });
        workers.schedule([&] { std::ignore = release.wait(); });
        CHECK_FALSE(workers.isIdle());
        release.notify();
    }
    workers.stop();
}

TEST_CASE("stopping the pools waits for work that they pass to each other", "[workers]") {
    WorkerManager pools;
    pools.init({{"a", {}}, {"b", {}}});
    int hops = 0;
    const std::function<void()> hop = [&] {
        if (++hops == 21) return;
        const IOManager::ptr next = pools.getAsIOManager(hops % 2 ? "a" : "b");
        if (hops % 3 == 0) return void(next->addTimer(1, hop));
        SleepFor(1ms);
        next->schedule(hop);
    };
    pools.schedule("b", hop);
    pools.stop();
    CHECK(hops == 21);
}
