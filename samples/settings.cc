// Loads the YAML file named on the command line and prints every setting.
#include <chrono>
#include <iostream>
#include <string>
#include <vector>

#include "sylar/config.h"

using namespace std::chrono_literals;

struct Upstream {
    std::string host;
    uint16_t port = 80;
    std::string password;

    void describe(sylar::ConfigFields& fields) {
        fields.required("host", host);
        fields.optional("port", port, {.min = 1});
        fields.optional("password", password, {.secret = true});
    }
    bool operator==(const Upstream&) const = default;
};

const auto g_retries = sylar::Config::Lookup("proxy.retries", 3, "attempts", {.min = 1, .max = 10});
const auto g_timeout = sylar::Config::Lookup("proxy.timeout", 500ms, "for each attempt");
const auto g_compress = sylar::Config::Lookup("proxy.compress", false, "whether to use gzip");
const auto g_sampling = sylar::Config::Lookup("proxy.sampling", 0.01, "share of requests traced");
const auto g_upstreams = sylar::Config::Lookup("proxy.upstreams", std::vector<Upstream>());

int main(int argc, char** argv) {
    g_retries->addListener([](const int& old, const int& now) {
        std::cout << "retries go from " << old << " to " << now << '\n';
    });
    if (argc > 1 && !sylar::Config::LoadFromFile(argv[1])) return 1;

    sylar::Config::Visit([](const sylar::ConfigVarBase::ptr& setting) {
        std::cout << setting->getName() << " = " << setting->toDisplayString() << '\n';
    });
}
