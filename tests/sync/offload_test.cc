#include <csignal>

#include "sylar/config/config.h"
#include "tests/support/subprocess.h"
#include "tests/sync/workers.h"

using namespace std::chrono_literals;
using namespace sylar;
using namespace sylar::test;

namespace {

void AwaitLoad(size_t running, size_t queued) {
    WaitUntil([&] {
        const OffloadLoad load = GetOffloadLoad();
        return load.running == running && load.queued == queued;
    });
}

/// Sets `offload.max_threads` for its scope.
class PoolLimit {
public:
    explicit PoolLimit(uint32_t threads) { set(threads); }
    ~PoolLimit() { set(m_before); }

    void set(uint32_t threads) { m_variable->setValue(threads); }

private:
    ConfigVar<uint32_t>::ptr m_variable = Config::Lookup<uint32_t>("offload.max_threads");
    uint32_t m_before = m_variable->getValue();
};

}  // namespace

TEST_CASE("an offloaded call brings back its value, exception and errno", "[offload]") {
    auto item = std::make_unique<int>(7);
    CHECK(*Offload([item = std::move(item)]() mutable { return std::move(item); }).value() == 7);
    CHECK(Offload(GetThreadId).value() != GetThreadId());
    CHECK_THROWS_AS(Offload([] { throw std::range_error("no"); }), std::range_error);
    CHECK_THROWS_AS(OffloadBorrowing([] { throw std::range_error("no"); }), std::range_error);

    errno = EDOM;
    const int there = OffloadBorrowing([] { return std::exchange(errno, ERANGE); });
    const int back = errno;
    CHECK(there == EDOM);
    CHECK(back == ERANGE);
}

TEST_CASE("a worker runs other fibers while one is offloaded", "[offload]") {
    Workers workers;
    FiberSemaphore gate;
    auto caller = workers.park([&] { OffloadBorrowing([&] { gate.wait(); }); });
    workers.run([&] { gate.notify(); });
    CHECK(caller.join(30s));
}

TEST_CASE("a caller that gives up returns while its job runs on", "[offload]") {
    Workers workers;
    const auto gate = std::make_shared<FiberSemaphore>();
    auto caller = spawn(workers, [&] { return Offload([gate] { gate->wait(); }); });
    AwaitLoad(1, 0);
    caller.cancel();
    CHECK(caller.join() == WaitError::cancelled);
    CHECK(gate.use_count() == 2);
    gate->notify();
    AwaitLoad(0, 0);
    CHECK(gate.use_count() == 1);
}

TEST_CASE("a borrowing caller waits to the end even when cancelled", "[offload]") {
    Workers workers;
    FiberSemaphore gate;
    auto caller = workers.park([&] { return OffloadBorrowing([&] { return gate.wait(); }); });
    caller.cancel();
    CHECK(caller.waitsFor() != nullptr);
    gate.notify();
    CHECK(caller.join());
}

TEST_CASE("a full pool holds callers back, and drops the jobs of those that leave", "[offload]") {
    PoolLimit limit(2);
    Workers workers;
    FiberSemaphore gate;
    TaskGroup callers(workers);
    for (int caller = 0; caller < 3; ++caller) {
        callers.spawn([&] { OffloadBorrowing([&] { gate.wait(); }); });
    }
    AwaitLoad(2, 1);
    std::atomic<bool> ran = false;
    CHECK(Offload([&] { ran = true; }, 2ms) == WaitError::timed_out);
    CHECK(GetOffloadLoad().queued == 1);

    limit.set(3);
    AwaitLoad(3, 0);
    gate.notify(3);
    CHECK(callers.wait());
    CHECK_FALSE(ran);
}

TEST_CASE("a caller that is out of time starts nothing", "[offload]") {
    const DeadlineScope scope(0s);
    std::atomic<bool> ran = false;
    CHECK(Offload([&] { ran = true; }) == WaitError::timed_out);
    AwaitLoad(0, 0);
    CHECK_FALSE(ran);
}

TEST_CASE("a job may offload again on a pool of one thread", "[offload]") {
    const PoolLimit limit(1);
    CHECK(Offload([] { return OffloadBorrowing([] { return 7; }); }, 30s).value() == 7);
}

TEST_CASE("a pool of no threads is refused", "[offload]") {
    CHECK_FALSE(Config::LoadFromString("offload: {max_threads: 0}"));
    CHECK(Offload([] {}, 30s));
}

TEST_CASE("pool threads take no signals except their own faults", "[offload]") {
    sigset_t mask;
    OffloadBorrowing([&] { pthread_sigmask(SIG_BLOCK, nullptr, &mask); });
    CHECK(sigismember(&mask, SIGTERM));
    CHECK(sigismember(&mask, SIGPIPE));
    CHECK_FALSE(sigismember(&mask, SIGSEGV));
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    CHECK_FALSE(sigismember(&mask, SIGTERM));
}

// ThreadSanitizer cannot follow a child that starts threads after a parent with threads forked it.
#if !SYLAR_TSAN
TEST_CASE("the pool works in a forked child, which can exit under a running job", "[offload]") {
    REQUIRE(Offload([] {}));
    const Outcome run = RunForked([] {
        SYLAR_ASSERT(Offload([] { return 7; }).value() == 7);
        SYLAR_ASSERT(Offload([] { SleepFor(1h); }, 20ms) == WaitError::timed_out);
    });
    CHECK(run.exitCode == 0);
}
#endif

TEST_CASE("jobs that end near their deadline are each destroyed once", "[offload]") {
    Workers workers(2);
    const auto token = std::make_shared<int>(7);
    std::atomic<int> wrong = 0;
    workers.runMany(8, [&](int) {
        for (int turn = 0; turn < 2000 / kSlowdown; ++turn) {
            const auto result =
                Offload([held = token]() mutable { return std::move(held); }, turn % 40 * 1us);
            wrong += result ? **result != 7 : result != WaitError::timed_out;
        }
    });
    AwaitLoad(0, 0);
    CHECK(wrong == 0);
    CHECK(token.use_count() == 1);
}
