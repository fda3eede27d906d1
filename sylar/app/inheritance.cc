#include "sylar/app/inheritance.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <sstream>

#include "sylar/app/daemon.h"
#include "sylar/app/env.h"
#include "sylar/app/listen_address.h"
#include "sylar/app/os_error.h"
#include "sylar/base/system_calls.h"
#include "sylar/net/host_and_port.h"

namespace sylar::detail {
namespace {

// A line "CHANNEL PID START_TIME RESTARTS", and then "FD NAME" for each listener.
constexpr char kSupervisorVariable[] = "SYLAR_SUPERVISOR";
constexpr int kFirstActivatedFd = 3;

std::string TakeVariable(const char* name) {
    std::string value = Env::getEnv(name);
    unsetenv(name);
    return value;
}

UniqueFd TakeDescriptor(int fd) {
    if (fcntl(fd, F_SETFD, FD_CLOEXEC) != 0) {
        ThrowErrno("inherit the descriptor", std::to_string(fd));
    }
    return UniqueFd(fd);
}

Inheritance FromSupervisor(const std::string& announcement) {
    std::istringstream input(announcement);
    ProcessInfo& info = *ProcessInfoMgr::GetInstance();
    int fd = -1;
    input >> fd >> info.parent_id >> info.parent_start_time >> info.restart_count;
    if (!input) throw std::runtime_error(fmt::format("{} is malformed", kSupervisorVariable));
    Inheritance inheritance{TakeDescriptor(fd), true, {}};
    for (std::string name; input >> fd && std::getline(input.ignore(), name);) {
        inheritance.listeners.push_back({TakeDescriptor(fd), name});
    }
    return inheritance;
}

// See sd_listen_fds(3).
std::vector<SharedListener> TakeActivatedListeners() {
    const bool forUs = TakeVariable("LISTEN_PID") == std::to_string(getpid());
    const auto count = ParseDecimal<uint16_t>(TakeVariable("LISTEN_FDS"));
    std::istringstream names(TakeVariable("LISTEN_FDNAMES"));
    std::vector<SharedListener> listeners;
    for (int i = 0; forUs && i < count.value_or(0); ++i) {
        std::string name;
        if (!std::getline(names, name, ':')) name = "unknown";
        listeners.push_back(
            {TakeDescriptor(kFirstActivatedFd + i), std::string(kActivatedPrefix) + name});
    }
    return listeners;
}

UniqueFd ConnectToSystemd() {
    const std::string path = TakeVariable("NOTIFY_SOCKET");
    if (path.empty()) return {};
    const UnixAddress address(path);
    UniqueFd fd(OpenSocket(AF_UNIX, SOCK_DGRAM | kSocketCloseOnExec, 0));
    // A variable that has leaked from some other service is no reason not to run.
    if (connect(fd.get(), address.getAddr(), address.getAddrLen()) != 0) return {};
    return fd;
}

}  // namespace

bool SharedListener::isActivated() const noexcept { return name.starts_with(kActivatedPrefix); }

Inheritance Inheritance::Take() {
    const std::string announcement = TakeVariable(kSupervisorVariable);
    if (!announcement.empty()) return FromSupervisor(announcement);
    std::vector<SharedListener> listeners = TakeActivatedListeners();
    return {ConnectToSystemd(), false, std::move(listeners)};
}

void Inheritance::Bequeath(int supervisor, const std::vector<SharedListener>& listeners) {
    const ProcessInfo& info = *ProcessInfoMgr::GetInstance();
    std::string announcement = fmt::format("{} {} {} {}\n", supervisor, info.parent_id,
                                           info.parent_start_time, info.restart_count);
    fcntl(supervisor, F_SETFD, 0);
    for (const SharedListener& listener : listeners) {
        announcement += fmt::format("{} {}\n", listener.fd.get(), listener.name);
        fcntl(listener.fd.get(), F_SETFD, 0);
    }
    Env::setEnv(kSupervisorVariable, announcement);
}

}  // namespace sylar::detail
