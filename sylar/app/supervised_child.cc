#include "sylar/app/supervised_child.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "sylar/app/notice.h"
#include "sylar/app/os_error.h"
#include "sylar/app/settings.h"
#include "sylar/app/signals.h"

namespace sylar::detail {
namespace {

// A child enforces its own limit. Ours is for one that is stopped or hopelessly stuck.
constexpr std::chrono::seconds kKillMargin{3};

std::optional<std::string> ValueOfNotice(const Notice& notice, std::string_view name) {
    if (!notice.text.starts_with(name)) return std::nullopt;
    return notice.text.substr(name.size());
}

}  // namespace

SupervisedChild::SupervisedChild(const ChildBody& body,
                                 const std::vector<SharedListener>& listeners, Deadline deadline)
    : m_deadline(deadline), m_stopLimit(AppSettings::Get().stopTimeout->getValue()) {
    UniqueFd childsEnd;
    std::tie(m_channel, childsEnd) = MakeNoticeChannel();
    m_pid = fork();
    if (m_pid < 0) ThrowErrno("fork");
    if (m_pid > 0) return;
    ForgetSignals();
    m_channel.reset();
    // An exception must not unwind into this copy of the supervisor.
    [&]() noexcept { std::exit(body(childsEnd.get(), listeners)); }();
}

Clock::duration SupervisedChild::timeServed() const noexcept {
    return m_readyAt ? Clock::now() - *m_readyAt : Clock::duration::zero();
}

std::optional<std::string> SupervisedChild::nextNotice() {
    while (m_channel) {
        std::optional<Notice> received = ReceiveNotice(m_channel.get());
        if (!received) {
            if (errno != EAGAIN) m_channel.reset();
            break;
        }
        if (!received->text.starts_with(notice::kPrivate)) return std::move(received->text);
        if (const auto name = ValueOfNotice(*received, notice::kListener)) {
            // The descriptor is dropped if we are at our limit. The next child then binds anew.
            if (received->attachment) {
                m_listeners.push_back({std::move(received->attachment), *name});
            }
        } else if (const auto limit = ValueOfNotice(*received, notice::kStopLimit)) {
            m_stopLimit = Milliseconds(std::strtoull(limit->c_str(), nullptr, 10));
        } else if (const auto cause = ValueOfNotice(*received, notice::kFailure)) {
            m_failure = *cause;
        } else if (received->text == notice::kInTheWay) {
            m_metOldListener = true;
        }
    }
    return std::nullopt;
}

std::vector<SharedListener> SupervisedChild::promote() {
    m_role = Role::serving;
    m_deadline = Deadline::Never();
    m_readyAt = Clock::now();
    return std::exchange(m_listeners, {});
}

void SupervisedChild::retire() {
    shutdown(m_channel.get(), SHUT_WR);
    expectEnd();
}

void SupervisedChild::stop() {
    signal(SIGTERM);
    expectEnd();
}

void SupervisedChild::expectEnd() {
    if (std::exchange(m_role, Role::leaving) == Role::leaving) return;
    m_deadline = m_stopLimit + kKillMargin;
}

// Once it has been reaped, its id may be another's.
void SupervisedChild::signal(int number) const noexcept {
    if (!m_ended) kill(m_pid, number);
}

void SupervisedChild::killIfOverdue() {
    if (!m_deadline.expired()) return;
    m_deadline = Deadline::Never();
    signal(SIGKILL);
    if (!m_failure.empty()) return;
    m_failure = fmt::format("process {} was killed: it {}", m_pid,
                            m_role == Role::starting ? "was not ready within daemon.start_timeout"
                                                     : "did not end in time");
}

bool SupervisedChild::reap() {
    m_ended = m_ended || waitpid(m_pid, &m_status, WNOHANG) == m_pid;
    return m_ended;
}

bool SupervisedChild::endedWell() const noexcept {
    if (WIFEXITED(m_status)) return WEXITSTATUS(m_status) == 0;
    return m_role == Role::leaving && WTERMSIG(m_status) == SIGTERM;
}

std::string SupervisedChild::describeEnd() const {
    if (!m_failure.empty()) return m_failure;
    if (WIFEXITED(m_status)) {
        return fmt::format("process {} exited with status {}", m_pid, WEXITSTATUS(m_status));
    }
    return fmt::format("process {} was ended by signal {} ({})", m_pid, WTERMSIG(m_status),
                       strsignal(WTERMSIG(m_status)));
}

}  // namespace sylar::detail
