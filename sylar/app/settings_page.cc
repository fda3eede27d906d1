#include "sylar/app/settings_page.h"

#include <fmt/format.h>

#include <algorithm>

#include "sylar/base/text.h"
#include "sylar/config/config.h"

namespace sylar::detail {
namespace {

bool SoundsSecret(std::string_view key) {
    constexpr std::string_view kWords[] = {"password", "passwd",       "pass",  "passphrase",
                                           "pwd",      "secret",       "token", "credential",
                                           "key",      "authorization"};
    const std::string name = ToLower(key);
    const std::string_view singular =
        std::string_view(name).substr(0, name.size() - name.ends_with('s'));
    return std::ranges::any_of(kWords, [&](std::string_view word) {
        return name.ends_with(word) || singular.ends_with(word);
    });
}

// Such as "redis://user:word@host", "user:word@tcp(host)/db" and "host=db password=word".
bool HoldsSecret(std::string_view text) {
    const size_t scheme = text.find("://");
    const size_t colon = text.find(':', scheme == text.npos ? 0 : scheme + 1);
    if (colon != text.npos && text.find('@', colon) != text.npos) return true;
    for (size_t sign = text.find('='); sign != text.npos; sign = text.find('=')) {
        if (SoundsSecret(Trim(text.substr(0, sign)))) return true;
        text.remove_prefix(sign + 1);
    }
    return false;
}

ConfigNode WithSecretsMarked(ConfigNode node) {
    node.secret = node.secret || SoundsSecret(node.key) || HoldsSecret(node.text);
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
