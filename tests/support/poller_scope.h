#pragma once

#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

namespace sylar::test {

inline std::vector<std::string> AllPollers() {
    std::vector<std::string> names{"epoll", "io_uring", "poll", "select"};
#if __has_include(<sys/event.h>)
    names.emplace_back("kqueue");
#endif
    return names;
}

/// Sets SYLAR_POLLER for the IOManagers that are made in its scope. Where the machine forbids
/// io_uring they get epoll, so a test of the ring itself must look at `pollerName`.
class PollerScope {
public:
    explicit PollerScope(const std::string& name) {
        if (const char* outer = std::getenv(kVariable)) m_outer = outer;
        setenv(kVariable, name.c_str(), 1);
    }
    PollerScope(const PollerScope&) = delete;
    PollerScope& operator=(const PollerScope&) = delete;
    ~PollerScope() { m_outer ? setenv(kVariable, m_outer->c_str(), 1) : unsetenv(kVariable); }

private:
    static constexpr const char* kVariable = "SYLAR_POLLER";

    std::optional<std::string> m_outer;
};

}  // namespace sylar::test
