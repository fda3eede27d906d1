#include "sylar/app/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "sylar/app/listen_address.h"
#include "sylar/base/text.h"

namespace sylar::detail {
namespace {

using namespace std::chrono_literals;

AppSettings RegisterAppSettings() {
    const auto text = [](const char* name, const char* value, const char* description) {
        return Config::Lookup(name, value, description, {.needsRestart = true});
    };
    return {
        .workPath = text("server.work_path", ".", "the directory of the pid file and error file"),
        .pidFile = text("server.pid_file", "sylar.pid",
                        "the file that holds the process id, and is locked; \"\" for none"),
        .drainDelay = Config::Lookup(
            "server.drain_delay", 0ms,
            "how long a stop goes on accepting while /readyz fails, for a load balancer to notice",
            {.min = 0ms, .max = 24h}),
        .stopTimeout = Config::Lookup<std::chrono::milliseconds>(
            "server.stop_timeout", 10s, "how long a stop then waits for requests under way",
            {.min = 0ms, .max = 24h}),
        .errorFile = text("daemon.error_file", "sylar.err",
                          "the file that takes standard error under -d; \"\" for none"),
        .startTimeout = Config::Lookup<std::chrono::milliseconds>(
            "daemon.start_timeout", 60s, "how long a supervisor waits for its child to be ready",
            {.min = 1ms, .needsRestart = true}),
        .restartInterval = Config::Lookup("daemon.restart_interval", 5s,
                                          "the longest pause before a crashed child is restarted",
                                          {.min = 0s, .max = 24h, .needsRestart = true}),
        .modulePath = text("module.path", "",
                           "a module's .so, or a directory of them; \"\" for \"module\" beside the "
                           "executable"),
        .adminAddress = Config::Lookup("admin.address", "",
                                       "where the admin pages listen, without authentication; \"\" "
                                       "for nowhere",
                                       {.validate = CheckListenAddress, .needsRestart = true}),
    };
}

// The keys are known before any file is loaded.
[[maybe_unused]] const AppSettings& g_appSettings = AppSettings::Get();

bool SoundsSecret(std::string_view key) {
    const std::string name = ToLower(key);
    const auto ends = [&](std::string_view word) {
        return name.ends_with(word) || name.ends_with(std::string(word) + 's');
    };
    constexpr std::string_view kWords[] = {"password",   "passwd",     "passphrase", "secret",
                                           "token",      "credential", "api_key",    "apikey",
                                           "secret_key", "private_key"};
    return std::ranges::any_of(kWords, ends);
}

// Such as "redis://user:word@host" and "host=db password=word".
bool HoldsPassword(std::string_view text) {
    const size_t scheme = text.find("://");
    return (scheme != text.npos && text.find(':', scheme + 1) < text.rfind('@') + 1) ||
           ToLower(text).find("password=") != text.npos;
}

ConfigNode WithSecretsMarked(ConfigNode node) {
    node.secret = node.secret || SoundsSecret(node.key) || HoldsPassword(node.text);
    if (!node.sharedChildren) return node;
    std::vector<ConfigNode> children;
    for (const ConfigNode& child : node.children()) children.push_back(WithSecretsMarked(child));
    node.sharedChildren = std::make_shared<const std::vector<ConfigNode>>(std::move(children));
    return node;
}

std::string AsYamlEntry(const std::string& key, ConfigNode value) {
    value.key = key;
    return ConfigNode::Parent(ConfigNode::Kind::map, {WithSecretsMarked(std::move(value))})
        .toString(true);
}

std::string AsComment(std::string_view text) {
    std::string comment = "# ";
    for (const char c : text) comment += c == '\n' ? std::string("\n# ") : std::string(1, c);
    return comment + '\n';
}

}  // namespace

const AppSettings& AppSettings::Get() {
    static const auto* const settings = new AppSettings(RegisterAppSettings());
    return *settings;
}

std::string AppSettings::workFile(const Text& name) const {
    if (name->getValue().empty()) return {};
    namespace fs = std::filesystem;
    return fs::absolute(workPath->isDefault() ? fs::path(name->getValue())
                                              : fs::path(workPath->getValue()) / name->getValue());
}

std::string DescribeSettings() {
    std::string text;
    Config::Visit([&](const ConfigVarBase::ptr& setting) {
        const std::string& name = setting->getName();
        if (!text.empty()) text += '\n';
        if (!setting->getDescription().empty()) text += AsComment(setting->getDescription());
        const std::string initial = AsYamlEntry(name, setting->defaultToNode());
        text += AsComment(fmt::format("default: {}{}", Trim(initial.substr(initial.find(':') + 1)),
                                      setting->needsRestart() ? "; a change needs a restart" : ""));
        text += AsYamlEntry(name, setting->toNode()) + '\n';
    });
    return text;
}

}  // namespace sylar::detail
