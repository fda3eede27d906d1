#include "sylar/config/fields.h"

#include <fmt/format.h>

#include <algorithm>

#include "sylar/base/text.h"

namespace sylar {

const ConfigNode* ConfigFields::find(std::string_view name) const {
    const ConfigNode* found = nullptr;
    for (const ConfigNode& entry : m_reader->entries()) {
        if (!EqualsIgnoreCase(entry.key, name)) continue;
        if (found) {
            ConfigReader(*m_reader, entry)
                .fail(fmt::format("duplicate key; the first is at {}", found->where()));
        }
        found = &entry;
    }
    return found;
}

void ConfigFields::require(std::string_view name) const {
    if (!m_reader) return;
    const ConfigNode* node = find(name);
    if (!node) m_reader->fail(fmt::format("the key \"{}\" is missing", name));
    if (node->kind == ConfigNode::Kind::null) reject(name, "it needs a value");
}

void ConfigFields::reject(std::string_view name, std::string_view why) const {
    if (!m_reader) return;
    if (const ConfigNode* node = find(name)) ConfigReader(*m_reader, *node).fail(why);
    m_reader->fail(fmt::format("{}: {}", name, why));
}

void ConfigFields::warn(std::string_view name, std::string_view why) const {
    if (!m_reader) return;
    if (const ConfigNode* node = find(name)) return ConfigReader(*m_reader, *node).warn(why);
    m_reader->warn(fmt::format("{}: {}", name, why));
}

void ConfigFields::write(std::string_view name, ConfigNode node, bool secret) {
    if (node.kind == ConfigNode::Kind::null) return;
    node.key = name;
    node.secret = secret;
    m_written.push_back(std::move(node));
}

void ConfigFields::warnOfUnknownKeys() const {
    for (const ConfigNode& entry : m_reader->entries()) {
        const auto matches = [&](std::string_view name) {
            return EqualsIgnoreCase(entry.key, name);
        };
        if (m_reader->takesWarnings() && std::none_of(m_names.begin(), m_names.end(), matches)) {
            ConfigReader(*m_reader, entry).warn(detail::DescribeUnknownKey(entry.key, m_names));
        }
    }
}

}  // namespace sylar
