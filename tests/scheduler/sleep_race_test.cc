// Forces each order of a sender and a worker that is going to sleep, with a scripted event source.
#include "sylar/base/thread_locks.h"
#include "sylar/scheduler/event_source.h"
#include "tests/support/catch.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {
namespace {

enum class Moment { before_last_look, after_last_look };

/// Blocks until it is tickled, and once, at `moment`, lets another thread act first.
class ScriptedSource final : public detail::EventSource {
public:
    ScriptedSource(Moment moment, std::function<void()> act)
        : m_moment(moment), m_act(std::move(act)) {}

    Deadline nextDeadline() noexcept override {
        reach(Moment::before_last_look);
        return Deadline::Never();
    }

    void wait(Deadline deadline) noexcept override {
        if (deadline.isImmediate()) return;
        reach(Moment::after_last_look);
        m_tickles.wait();
    }

    void tickle() noexcept override { m_tickles.notify(); }

private:
    void reach(Moment moment) {
        if (moment == m_moment && m_act) std::thread(std::exchange(m_act, nullptr)).join();
    }

    const Moment m_moment;
    std::function<void()> m_act;
    Semaphore m_tickles;
};

struct ScriptedScheduler : Scheduler {
    ScriptedScheduler(size_t workers, Moment moment, const std::function<void()>& act)
        : Scheduler(workers, false) {
        setEventSource(0, std::make_unique<ScriptedSource>(moment, act));
    }
};

TEST_CASE("work that arrives as a worker goes to sleep is run", "[scheduler][race]") {
    const Moment moment = GENERATE(Moment::before_last_look, Moment::after_last_look);
    std::atomic<bool> done{false};

    SECTION("a task") {
        ScriptedScheduler scheduler(GENERATE(1, 2), moment,
                                    [&] { scheduler.schedule([&] { done = true; }); });
        scheduler.start();
        CHECK_NOTHROW(WaitUntil([&] { return done.load(); }));
    }
    SECTION("a woken fiber") {
        Waker waker;
        ScriptedScheduler scheduler(1, moment, [&] { waker.wake(); });
        scheduler.schedule([&] {
            waker = Parker::Current().prepare("test");
            done = static_cast<bool>(Parker::Current().park());
        });
        scheduler.start();
        CHECK_NOTHROW(WaitUntil([&] { return done.load(); }));
    }
}

}  // namespace
}  // namespace sylar::test
