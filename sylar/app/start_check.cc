#include "sylar/app/start_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "sylar/app/listen_address.h"
#include "sylar/app/pid_file.h"
#include "sylar/app/server_setting.h"
#include "sylar/app/settings.h"
#include "sylar/app/work_file.h"
#include "sylar/io/poller/poller.h"
#include "sylar/net/socket.h"

namespace sylar::detail {
namespace {

struct PlannedListener {
    std::string server;
    Address::ptr address;
};

void CheckWorkFiles(bool daemon, std::vector<std::string>& warnings) {
    const AppSettings& settings = AppSettings::Get();
    const std::string pidFile = settings.workFile(settings.pidFile);
    const std::string errorFile = settings.workFile(settings.errorFile);
    bool needed = daemon || settings.asksForPidFile();
    try {
        if (!pidFile.empty()) PidFile::Check(pidFile);
        needed = daemon;
        if (!errorFile.empty()) CheckWorkFile(errorFile);
    } catch (const std::system_error& error) {
        if (needed) throw;
        warnings.push_back(fmt::format("-d would fail: {}", error.what()));
    }
}

// The errno of binding to `address`, or 0. A socket that is there already may be the service's own.
int ErrnoOfBinding(const Address::ptr& address) {
    namespace fs = std::filesystem;
    const auto* local = dynamic_cast<const UnixAddress*>(address.get());
    if (!local) return Socket::CreateTCP(address)->bind(address) || errno == EADDRINUSE ? 0 : errno;
    if (!local->isFile()) return 0;
    const fs::path path = fs::absolute(local->getPath());
    std::error_code absent;
    const fs::file_status status = fs::symlink_status(path, absent);
    if (fs::exists(status)) return fs::is_socket(status) ? 0 : EADDRINUSE;
    return faccessat(AT_FDCWD, (path.parent_path() / ".").c_str(), W_OK, AT_EACCESS) ? errno : 0;
}

void CheckBinding(const PlannedListener& listener, std::vector<std::string>& warnings) {
    const int error = ErrnoOfBinding(listener.address);
    if (error == 0) return;
    const std::string why =
        fmt::format("{}: cannot listen on {}: {}", listener.server, listener.address->toString(),
                    std::generic_category().message(error));
    if (error != EACCES) throw std::runtime_error(why);
    warnings.push_back(why + "; that needs a privilege, or a socket from systemd");
}

// Whether `wide` takes the clients of `other`. Both are among those `onPort`.
bool Covers(const PlannedListener& wide, const PlannedListener& other,
            const std::vector<PlannedListener>& onPort) {
    const auto* ip = dynamic_cast<const IPAddress*>(wide.address.get());
    if (!ip || *ip == *other.address) return true;
    if (*ip->networkAddress(0) != *ip) return false;
    if (ip->getFamily() == other.address->getFamily()) return true;
    // "[::]" serves IPv4 too, unless its own server has an IPv4 address on that port.
    return ip->getFamily() == AF_INET6 && std::ranges::none_of(onPort, [&](const auto& listener) {
               return listener.server == wide.server && listener.address->getFamily() == AF_INET;
           });
}

void CheckOverlaps(const std::vector<PlannedListener>& onPort) {
    for (const PlannedListener& wide : onPort) {
        for (const PlannedListener& other : onPort) {
            if (&wide == &other || !Covers(wide, other, onPort)) continue;
            throw std::runtime_error(fmt::format("{} cannot listen on {} beside {} on {}",
                                                 other.server, other.address->toString(),
                                                 wide.server, wide.address->toString()));
        }
    }
}

void CheckListeners(std::vector<std::string>& warnings) {
    std::vector<PlannedListener> listeners;
    std::map<std::string, std::vector<PlannedListener>> byPortOrPath;
    const auto plan = [&](const std::string& server, const std::string& text) {
        for (const Address::ptr& address : ResolveListenAddress(text)) {
            listeners.push_back({server, address});
            const std::string place = PortOrPathOf(*address);
            if (!place.empty()) byPortOrPath[place].push_back(listeners.back());
        }
    };
    for (const ServerConfig& server : ConfiguredServers()) {
        for (const std::string& text : server.addresses) plan(server.id, text);
    }
    const std::string admin = AppSettings::Get().adminAddress->getValue();
    if (!admin.empty()) plan("admin", admin);

    for (const auto& [place, onPort] : byPortOrPath) CheckOverlaps(onPort);
    for (const PlannedListener& listener : listeners) CheckBinding(listener, warnings);
}

}  // namespace

std::vector<std::string> CheckStart(bool daemon) {
    std::vector<std::string> warnings;
    CheckWorkFiles(daemon, warnings);
    Poller::Create(1);  // SYLAR_POLLER may name none.
    CheckListeners(warnings);
    return warnings;
}

}  // namespace sylar::detail
