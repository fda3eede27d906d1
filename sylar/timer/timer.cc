#include "sylar/timer/timer.h"

#include <stdexcept>

#include "sylar/base/spinlock.h"

namespace sylar {

// Shards are reused and never freed, so a timer can be asked to cancel at any time. The manager is
// reached only for a timer that is not over, and it does not end while there is one.
struct detail::TimerShard {
    static TimerShard& Claim();

    std::atomic<bool> claimed{true};
    TimerShard* older = nullptr;
    TimerManager* manager = nullptr;
    size_t index = 0;

    Spinlock lock;
    Deadline announced = Deadline::Never();  // Guarded by lock. What the worker last heard.
    TimingWheel wheel;                       // Guarded by lock.
};

detail::TimerShard& detail::TimerShard::Claim() {
    static std::atomic<TimerShard*> newest{nullptr};
    for (TimerShard* shard = newest; shard; shard = shard->older) {
        if (!shard->claimed.exchange(true)) return *shard;
    }
    auto* shard = new TimerShard;
    while (!newest.compare_exchange_weak(shard->older, shard)) {
    }
    return *shard;
}

void TimerManager::ReleaseShard::operator()(detail::TimerShard* shard) const noexcept {
    // A subclass that ends early leaves timers behind, which must not reach the next manager.
    if (!shard->wheel.empty()) return;
    shard->announced = Deadline::Never();
    std::construct_at(&shard->wheel);
    shard->claimed = false;
}

Timer::Timer(Key, detail::TimerShard& shard, Clock::duration interval,
             std::function<void()>&& callback, bool recurring) noexcept
    : m_shard(shard),
      m_recurring(recurring),
      m_start(Clock::now()),
      m_interval(interval),
      m_callback(std::move(callback)) {}

void Timer::arm() noexcept {
    const Deadline deadline = Deadline::After(m_start, m_interval);
    m_shard.wheel.add(*this, deadline);
    if (deadline < m_shard.announced) {
        m_shard.announced = deadline;
        m_shard.manager->onEarlierTimer(m_shard.index);
    }
}

void Timer::disarm() noexcept {
    m_due = false;
    if (linked()) m_shard.wheel.remove(*this);
}

bool Timer::cancel() {
    // Destroyed after the lock is released: what they own may call back here, or park.
    ptr self;
    std::function<void()> callback;
    const Spinlock::Lock lock(m_shard.lock);
    if (!m_self) return false;
    self = std::move(m_self);
    callback.swap(m_callback);
    disarm();
    if (m_shard.wheel.empty()) m_shard.manager->onLastTimerGone(m_shard.index);
    return true;
}

bool Timer::reschedule(std::optional<Clock::duration> interval, bool fromNow) {
    const auto now = Clock::now();
    const Spinlock::Lock lock(m_shard.lock);
    if (!m_self) return false;
    disarm();
    m_interval = interval.value_or(m_interval);
    if (fromNow) m_start = now;
    arm();
    return true;
}

void Timer::run() {
    // Borrows the callback, so that a cancellation cannot destroy it while it runs.
    struct Turn {
        Timer& timer;
        std::function<void()> callback;

        ~Turn() {
            if (!timer.m_recurring || !callback) return;
            const Spinlock::Lock lock(timer.m_shard.lock);
            timer.m_running = false;
            if (timer.m_self) callback.swap(timer.m_callback);
        }
    } turn{*this, nullptr};

    Spinlock::Lock lock(m_shard.lock);
    if (!std::exchange(m_due, false)) return;
    turn.callback.swap(m_callback);
    m_running = true;
    if (!m_recurring) m_self.reset();  // The calling task has a reference.
    lock.unlock();

    const std::shared_ptr<void> condition = m_condition.lock();
    if (m_conditional && !condition) {
        cancel();
    } else {
        turn.callback();
    }
}

TimerManager::TimerManager(size_t shards) {
    m_shards.reserve(shards);
    for (size_t index = 0; index < shards; ++index) {
        detail::TimerShard& shard = *m_shards.emplace_back(&detail::TimerShard::Claim());
        shard.manager = this;
        shard.index = index;
    }
}

TimerManager::~TimerManager() = default;

Timer::ptr TimerManager::add(Clock::duration interval, std::function<void()>&& callback,
                             bool recurring, std::weak_ptr<void>* condition) {
    if (!callback) throw std::invalid_argument("a timer needs a callback");
    auto timer = std::make_shared<Timer>(Timer::Key(), *m_shards[shardForCaller()], interval,
                                         std::move(callback), recurring);
    if (condition) {
        timer->m_conditional = true;
        timer->m_condition = std::move(*condition);
    }
    timer->m_self = timer;
    const Spinlock::Lock lock(timer->m_shard.lock);
    timer->arm();
    return timer;
}

bool TimerManager::hasTimer() const noexcept {
    return std::any_of(m_shards.begin(), m_shards.end(), [](const auto& shard) {
        const Spinlock::Lock lock(shard->lock);
        return !shard->wheel.empty();
    });
}

SYLAR_HOT Deadline TimerManager::nextTimer(size_t index) noexcept {
    detail::TimerShard& shard = *m_shards[index];
    const Spinlock::Lock lock(shard.lock);
    return shard.announced = shard.wheel.next();
}

SYLAR_HOT Timer::ptr TimerManager::takeDueTimer(size_t index, Clock::time_point now) noexcept {
    detail::TimerShard& shard = *m_shards[index];
    const Spinlock::Lock lock(shard.lock);
    while (auto* timer = static_cast<Timer*>(shard.wheel.popExpired(now))) {
        if (timer->m_recurring) {
            const Clock::duration period = std::max(timer->m_interval, Clock::duration(1));
            timer->m_start += (now - timer->m_start) / period * period;
            shard.wheel.add(*timer, Deadline::After(timer->m_start, period));
        }
        if (!timer->m_running && !std::exchange(timer->m_due, true)) return timer->m_self;
    }
    return nullptr;
}

}  // namespace sylar
