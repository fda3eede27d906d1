#include "tests/net/resolver_stub.h"

#include <dlfcn.h>
#include <netdb.h>

#include <atomic>
#include <string>

namespace {

std::atomic<bool> g_lookupsAreSlow{false};

}  // namespace

sylar::test::SlowLookups::SlowLookups() { g_lookupsAreSlow = true; }

sylar::test::SlowLookups::~SlowLookups() {
    g_lookupsAreSlow = false;
    g_lookupsAreSlow.notify_all();
}

extern "C" int getaddrinfo(const char* node, const char* service, const addrinfo* hints,
                           addrinfo** result) {
    const auto real = reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, "getaddrinfo"));
    const auto numeric = [&](const std::string& host, addrinfo** list) {
        addrinfo strict = hints ? *hints : addrinfo{};
        strict.ai_flags |= AI_NUMERICHOST;
        return real(host.c_str(), service, &strict, list);
    };
    const std::string name = node ? node : "";
    if (name == "slow.test") g_lookupsAreSlow.wait(true);
    if (name == "localhost" || name == "slow.test") return numeric("127.0.0.1", result);
    if (name.starts_with("host-")) {
        return numeric("127.0.1." + std::to_string(std::stoi(name.substr(5))), result);
    }
    if (name != "two.test") return numeric(name, result);
    if (const int status = numeric("127.0.0.2", result)) return status;
    while (*result) result = &(*result)->ai_next;
    return numeric("127.0.0.1", result);
}
