#include "sylar/app/service_loop.h"

#include <csignal>
#include <thread>

#include "sylar/app/settings.h"
#include "sylar/app/signals.h"
#include "sylar/base/thread_locks.h"
#include "sylar/log/control.h"
#include "sylar/log/logger.h"
#include "sylar/scheduler/inspection.h"
#include "sylar/thread/thread.h"

namespace sylar::detail {
namespace {

// These travel through the signals' pipe.
constexpr int kStartFailed = 254;
constexpr int kServiceEnded = 255;

constexpr std::chrono::milliseconds kLastWords{500};

class ServiceLoop {
public:
    ServiceLoop(Service& service, const ServiceCallbacks& callbacks)
        : m_service(service), m_callbacks(callbacks) {}

    int run(int signals) {
        Thread lifeCycle([this] { live(); }, "life_cycle");
        while (!m_ended) {
            pollfd entries[] = {{signals, POLLIN, 0},
                                {m_stopping ? -1 : m_service.supervisor(), POLLIN, 0}};
            io::Poll(entries, m_limit);
            for (const int number : TakeSignals()) onSignal(number);
            if (entries[1].revents != 0) planStop("the supervisor has let go", true);
            if (!m_ended && m_limit.expired()) {
                abandon("exiting with work left: a handler, timer or fiber has outlasted the stop");
            }
        }
        lifeCycle.join();
        if (m_reporter) m_reporter->join();
        return m_exitStatus;
    }

private:
    void live() {
        try {
            m_service.start();
        } catch (const std::exception& error) {
            m_exitStatus = 1;
            m_callbacks.onFailure(error.what());
            PostSignal(kStartFailed);
        }
        for (m_orders.wait(); !m_stopping; m_orders.wait()) {
            if (m_reloadWanted.exchange(false) && m_exitStatus == 0) m_service.reload();
        }
        if (m_exitStatus == 0) SYLAR_LOG_INFO(SystemLogger()) << "stopping: " << m_stopReason;
        m_service.stop(m_plan);
        if (m_exitStatus == 0) SYLAR_LOG_INFO(SystemLogger()) << "stopped";
        FlushLogs();
        PostSignal(kServiceEnded);
    }

    void onSignal(int number) {
        switch (number) {
            case SIGINT:
                if (std::exchange(m_interrupted, true)) {
                    m_exitStatus = 128 + SIGINT;
                    abandon("exiting at once on a second SIGINT");
                }
                return planStop("SIGINT", false);
            case SIGTERM:
                return planStop("SIGTERM", false);
            case kStartFailed:
                return planStop("", true);
            case kServiceEnded:
                m_ended = true;
                return;
            case SIGHUP:
                if (!m_reloadWanted.exchange(true)) m_orders.notify();
                return;
            case SIGQUIT:
                return report([] { SYLAR_LOG_WARN(SystemLogger()) << DumpFibers(); });
            default:
                return report([] {
                    SYLAR_LOG_WARN(SystemLogger())
                        << "SIGUSR2 is for a supervisor, which -d and --supervise start";
                });
        }
    }

    void planStop(const char* reason, bool replaced) {
        if (m_stopping) return;
        const AppSettings& settings = AppSettings::Get();
        const bool delayed = !replaced && m_service.status().ready;
        const auto delay = settings.drainDelay->getValue();
        const auto start = Clock::now() - (delayed ? delay.zero() : delay);
        m_plan = {replaced, start + delay, start + delay + settings.stopTimeout->getValue()};
        m_limit = start + Service::StopLimit();
        m_stopReason = reason;
        if (!replaced) m_service.beginDraining();
        m_stopping = true;
        m_orders.notify();
    }

    // One report at a time: a signal that comes during one is dropped.
    void report(void (*write)()) try {
        if (m_reporting.exchange(true)) return;
        if (m_reporter) m_reporter->join();
        m_reporter.emplace(
            [this, write] {
                write();
                m_reporting = false;
            },
            "reporter");
    } catch (const std::system_error&) {
        m_reporting = false;
    }

    [[noreturn]] void abandon(const char* why) {
        m_callbacks.onAbandon();
        m_reporter.reset();
        // The log itself may be what is stuck.
        const Thread guard(
            [status = m_exitStatus.load()] {
                std::this_thread::sleep_for(kLastWords);
                _exit(status);
            },
            "exit_guard");
        SYLAR_LOG_WARN(SystemLogger()) << why;
        FlushLogs();
        std::fflush(stdout);
        _exit(m_exitStatus);
    }

    Service& m_service;
    const ServiceCallbacks& m_callbacks;

    Semaphore m_orders;  // Notified after a change of either flag below.
    std::atomic<bool> m_reloadWanted{false};
    std::atomic<bool> m_stopping{false};
    StopPlan m_plan;  // This and the next are written once, before m_stopping.
    const char* m_stopReason = "";
    std::atomic<int> m_exitStatus{0};
    std::atomic<bool> m_reporting{false};

    // The calling thread's own.
    Deadline m_limit = Deadline::Never();
    std::optional<Thread> m_reporter;
    bool m_interrupted = false;
    bool m_ended = false;
};

}  // namespace

int CatchServiceSignals() { return CatchSignals({SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR2}); }

int RunService(Service& service, const ServiceCallbacks& callbacks) {
    return ServiceLoop(service, callbacks).run(CatchServiceSignals());
}

}  // namespace sylar::detail
