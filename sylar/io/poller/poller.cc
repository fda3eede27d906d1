// Choosing a back end.
#include "sylar/io/poller/poller.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <stdexcept>
#include <system_error>

#include "sylar/config/config.h"
#include "sylar/log/logger.h"

namespace sylar::detail {
namespace {

struct Backend {
    std::string_view name;
    std::unique_ptr<Poller> (*create)();
    bool fallsBack = false;  // To the default, if the system refuses it.
};

// The first is the default.
constexpr Backend kBackends[] = {
#ifdef __linux__
    {"epoll", CreateEpollPoller},   {"io_uring", CreateUringPoller, true},
#endif
#ifdef SYLAR_HAS_KQUEUE
    {"kqueue", CreateKqueuePoller},
#endif
    {"poll", CreatePollPoller},     {"select", CreateSelectPoller},
};

const Backend* FindBackend(std::string_view name) {
    const auto* found = std::ranges::find(kBackends, name, &Backend::name);
    return found == std::end(kBackends) ? nullptr : found;
}

std::string WhyNotABackend(const std::string& name) {
    if (FindBackend(name)) return {};
    std::vector<std::string_view> known;
    for (const Backend& backend : kBackends) known.push_back(backend.name);
    return fmt::format("unknown poller {:?}; this build has {}", name, fmt::join(known, ", "));
}

// A function, since an IOManager may be a static object too.
const ConfigVar<std::string>& PollerSetting() {
    static const auto setting =
        Config::Lookup("iomanager.poller", std::string(kBackends[0].name),
                       "The back end: epoll, io_uring, poll, select or kqueue. SYLAR_POLLER wins",
                       {.validate = WhyNotABackend, .needsRestart = true});
    return *setting;
}

[[maybe_unused]] const auto& kRegisterPollerSetting = PollerSetting();

const Backend& ChosenBackend() {
    const char* forced = std::getenv("SYLAR_POLLER");
    if (!forced || !*forced) return *FindBackend(PollerSetting().getValue());
    if (const Backend* backend = FindBackend(forced)) return *backend;
    throw std::invalid_argument("SYLAR_POLLER: " + WhyNotABackend(forced));
}

std::vector<std::unique_ptr<Poller>> CreateAll(const Backend& backend, size_t count) {
    std::vector<std::unique_ptr<Poller>> pollers(count);
    std::ranges::generate(pollers, backend.create);
    return pollers;
}

}  // namespace

#ifndef SYLAR_HAS_URING
std::unique_ptr<Poller> CreateUringPoller() {
    throw std::system_error(ENOSYS, std::generic_category(), "sylar was built without liburing");
}
#endif

std::vector<std::unique_ptr<Poller>> Poller::Create(size_t count) {
    const Backend& backend = ChosenBackend();
    try {
        return CreateAll(backend, count);
    } catch (const std::system_error& error) {
        if (!backend.fallsBack) throw;
        SYLAR_LOG_WARN(SystemLogger()) << backend.name << " is not available, so "
                                       << kBackends[0].name << " is used: " << error.what();
        return CreateAll(kBackends[0], count);
    }
}

}  // namespace sylar::detail
