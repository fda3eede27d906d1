#include "sylar/app/supervisor.h"

#include <algorithm>
#include <csignal>

#include "sylar/app/daemon.h"
#include "sylar/app/notice.h"
#include "sylar/app/settings.h"
#include "sylar/app/signals.h"
#include "sylar/app/standard_streams.h"
#include "sylar/io/calls.h"
#include "sylar/log/logger.h"
#include "sylar/net/dead_socket.h"
#include "sylar/net/socket_use.h"

namespace sylar::detail {
namespace {

constexpr Clock::duration kShortestRestartPause = std::chrono::milliseconds(100);
// A child that has served this long was sound, and its successor starts without a pause.
constexpr Clock::duration kSoundService = std::chrono::seconds(10);

}  // namespace

Supervisor::Supervisor(Options options, Inheritance inheritance)
    : m_options(std::move(options)),
      m_systemd(std::move(inheritance.manager)),
      m_listeners(std::move(inheritance.listeners)) {}

int Supervisor::run() {
    const int signals = CatchSignals({SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2});
    ProcessInfo& info = *ProcessInfoMgr::GetInstance();
    info.parent_id = getpid();
    info.parent_start_time = std::time(nullptr);

    while (!m_stopping || !m_children.empty()) {
        startChildIfDue();
        await(signals);
        for (const int number : TakeSignals()) onSignal(number);
        for (SupervisedChild& child : m_children) {
            readNotices(child);
            child.killIfOverdue();
        }
        reapChildren();
    }
    for (const UnixAddress& file : m_socketFiles) RemoveDeadSocket(file);
    return m_exitStatus;
}

SupervisedChild* Supervisor::find(Role role) {
    const auto child = std::ranges::find(m_children, role, &SupervisedChild::role);
    return child == m_children.end() ? nullptr : &*child;
}

void Supervisor::await(int signals) {
    std::vector<pollfd> entries = {{signals, POLLIN, 0}};
    Deadline deadline = find(Role::starting) ? Deadline::Never() : m_nextStart;
    for (const SupervisedChild& child : m_children) {
        entries.push_back({child.channel(), POLLIN, 0});
        deadline = std::min(deadline, child.deadline());
    }
    io::Poll(entries, deadline);
}

void Supervisor::onSignal(int number) {
    if (number == SIGCHLD) return;
    if (number == SIGTERM || number == SIGINT) return stop();
    if (number == SIGUSR2 && m_options.upgrades) {
        if (!m_stopping) m_nextStart = Deadline::Immediate();
        return;
    }
    if (number == SIGHUP) {
        ReopenOutputs();
        m_reloadOwed = find(Role::starting) != nullptr;
    }
    for (const SupervisedChild& child : m_children) {
        const bool dumpsWhileLeaving =
            number == SIGQUIT && child.timeServed() > Clock::duration::zero();
        if (child.role() == Role::serving || dumpsWhileLeaving) child.signal(number);
    }
}

void Supervisor::readNotices(SupervisedChild& child) {
    while (const std::optional<std::string> text = child.nextNotice()) {
        if (child.role() == Role::starting && text->starts_with(notice::kReady)) {
            onReady(child, text->substr(notice::kReady.size() + notice::kStatus.size()));
        }
        if (child.role() != Role::serving) continue;
        // Somebody has told the child itself to stop, which ends the service.
        if (text->starts_with(notice::kStopping)) return stop();
        SendNotice(m_systemd.get(), *text);
    }
}

void Supervisor::onReady(SupervisedChild& child, const std::string& status) {
    if (SupervisedChild* old = find(Role::serving)) {
        SYLAR_LOG_PRINT_INFO(SystemLogger(), "upgraded: process {} serves, and {} drains",
                             child.pid(), old->pid());
        old->retire();
    } else {
        SYLAR_LOG_INFO(SystemLogger()) << "supervising process " << child.pid();
    }
    replaceListeners(child.promote());
    if (std::exchange(m_reloadOwed, false)) child.signal(SIGHUP);
    if (!std::exchange(m_everReady, true) && m_options.onStarted) m_options.onStarted(status);
}

void Supervisor::reapChildren() {
    for (auto child = m_children.begin(); child != m_children.end();) {
        if (!child->reap()) {
            ++child;
            continue;
        }
        readNotices(*child);
        const SupervisedChild ended = std::move(*child);
        child = m_children.erase(child);
        onEnd(ended);
    }
}

void Supervisor::onEnd(const SupervisedChild& child) {
    for (const UnixAddress& file : m_socketFiles) RemoveDeadSocket(file);
    if (child.role() == Role::leaving) {
        if (child.endedWell()) return;
        SYLAR_LOG_ERROR(SystemLogger()) << child.describeEnd();
        if (m_stopping) m_exitStatus = 1;
    } else if (!m_everReady) {
        // A module may do its job and stop the service, all before that is ready.
        if (child.endedWell()) return stop();
        throw std::runtime_error(child.describeEnd());
    } else if (const SupervisedChild* serving = find(Role::serving)) {
        SYLAR_LOG_PRINT_ERROR(SystemLogger(), "the upgrade failed, and process {} serves on: {}",
                              serving->pid(), child.describeEnd());
    } else if (child.role() == Role::serving && child.endedWell()) {
        stop();
    } else {
        if (child.timeServed() >= kSoundService) m_restartPause = {};
        if (child.metOldListener()) closeOwnListeners();
        planRestart(child.describeEnd());
    }
}

void Supervisor::planRestart(const std::string& cause) {
    if (find(Role::starting)) {
        SYLAR_LOG_ERROR(SystemLogger()) << cause << "; its successor is starting already";
        return;
    }
    SYLAR_LOG_PRINT_ERROR(SystemLogger(), "{}; restarting in {} ms", cause,
                          m_restartPause / std::chrono::milliseconds(1));
    ++ProcessInfoMgr::GetInstance()->restart_count;
    m_nextStart = std::min(m_nextStart, Deadline(m_restartPause));
    const Clock::duration longest = AppSettings::Get().restartInterval->getValue();
    m_restartPause = std::max(kShortestRestartPause, std::min(2 * m_restartPause, longest));
}

void Supervisor::startChildIfDue() {
    if (!m_nextStart.expired() || find(Role::starting)) return;
    m_nextStart = Deadline::Never();
    m_reloadOwed = false;
    try {
        m_children.emplace_back(m_options.body, m_listeners,
                                AppSettings::Get().startTimeout->getValue());
    } catch (const std::system_error& error) {
        if (!m_everReady) throw;
        if (!find(Role::serving)) return planRestart(error.what());
        SYLAR_LOG_ERROR(SystemLogger()) << "the upgrade failed: " << error.what();
    }
}

void Supervisor::stop() {
    if (std::exchange(m_stopping, true)) return;
    SendNotice(m_systemd.get(), notice::kStopping);
    m_nextStart = Deadline::Never();
    // Our copies would keep clients waiting, who should be refused and go elsewhere.
    replaceListeners({});
    for (SupervisedChild& child : m_children) {
        if (child.role() != Role::leaving) child.stop();
    }
}

// So that the next child binds anew. It could not make those from systemd again.
void Supervisor::closeOwnListeners() {
    std::vector<SharedListener> activated;
    for (SharedListener& listener : m_listeners) {
        if (listener.isActivated()) activated.push_back(std::move(listener));
    }
    replaceListeners(std::move(activated));
}

void Supervisor::replaceListeners(std::vector<SharedListener> listeners) {
    for (const SharedListener& old : std::exchange(m_listeners, std::move(listeners))) {
        const auto file = std::dynamic_pointer_cast<UnixAddress>(LocalAddressOf(old.fd.get()));
        if (!file || !file->isFile() || old.isActivated()) continue;
        if (std::ranges::count(m_socketFiles, *file) == 0) m_socketFiles.push_back(*file);
    }
}

}  // namespace sylar::detail
