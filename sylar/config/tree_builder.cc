#include "sylar/config/tree_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sylar/config/reader.h"

namespace sylar::detail {
namespace {

constexpr size_t kMostYamlValues = 500'000;
constexpr size_t kMostYamlBytes = size_t{16} << 20;
constexpr std::string_view kMergeKey = "<<";

}  // namespace

ConfigTreeBuilder::ConfigTreeBuilder(const std::string& file, size_t deepest)
    : m_file(file.empty() ? nullptr : std::make_shared<const std::string>(file)),
      m_deepest(deepest) {}

void ConfigTreeBuilder::fail(int line, std::string_view why) const {
    std::string path;
    for (const OpenParent& parent : m_open) {
        if (parent.kind == ConfigNode::Kind::list) {
            path += fmt::format("[{}]", parent.children.size());
        } else if (!parent.key.text.empty()) {
            path.append(path.empty() ? "" : ".").append(parent.key.text);
        }
    }
    constexpr size_t kLongestShownPath = 120;
    if (path.size() > kLongestShownPath) path = path.substr(0, kLongestShownPath) + "...";
    ConfigNode place;
    place.file = m_file;
    place.line = line;
    ConfigReader(place, path, nullptr).fail(why);
}

void ConfigTreeBuilder::charge(Extent extent, int line) {
    m_total.values += extent.values;
    m_total.bytes += extent.bytes;
    if (m_open.size() + extent.depth > m_deepest) {
        fail(line, fmt::format("nested more than {} levels deep", kDeepest));
    }
    if (m_total.values > kMostYamlValues || m_total.bytes > kMostYamlBytes) {
        fail(line, fmt::format("more than {} keys and values or {} MiB, with aliases expanded",
                               kMostYamlValues, kMostYamlBytes >> 20));
    }
}

void ConfigTreeBuilder::addLeaf(ConfigNode node, int line, size_t anchor) {
    const Extent extent{1, node.text.size(), 0};
    charge(extent, line);
    node.file = m_file;
    node.line = line;
    if (anchor != 0) m_anchors[anchor] = {node, extent};
    place(std::move(node), 0);
}

void ConfigTreeBuilder::addAlias(int line, size_t anchor) {
    const auto known = m_anchors.find(anchor);
    if (known == m_anchors.end()) fail(line, "an alias refers to a value that contains it");
    auto [node, extent] = known->second;
    charge(extent, line);
    node.line = line;
    place(std::move(node), extent.depth);
}

void ConfigTreeBuilder::open(ConfigNode::Kind kind, int line, size_t anchor) {
    const Extent before = m_total;
    charge({1, 0, 1}, line);
    m_open.push_back({kind, line, anchor, before});
}

void ConfigTreeBuilder::close() {
    OpenParent parent = std::move(m_open.back());
    m_open.pop_back();
    for (ConfigNode& entry : parent.merged) {
        if (parent.keyLines.emplace(entry.key, entry.line).second) {
            parent.children.push_back(std::move(entry));
        }
    }
    ConfigNode node = ConfigNode::Parent(parent.kind, std::move(parent.children));
    node.file = m_file;
    node.line = parent.line;
    const Extent extent{m_total.values - parent.before.values, m_total.bytes - parent.before.bytes,
                        parent.depthBelow + 1};
    if (parent.anchor != 0) m_anchors[parent.anchor] = {node, extent};
    place(std::move(node), extent.depth);
}

void ConfigTreeBuilder::place(ConfigNode node, size_t depth) {
    if (m_open.empty()) {
        m_documents.push_back(std::move(node));
        m_anchors.clear();
        return;
    }
    OpenParent& parent = m_open.back();
    parent.depthBelow = std::max(parent.depthBelow, depth);
    if (parent.kind == ConfigNode::Kind::map) {
        if (!std::exchange(parent.awaitsValue, !parent.awaitsValue)) {
            return placeKey(parent, std::move(node));
        }
        node.key = parent.key.text;
        node.line = parent.key.line;  // The parser puts a missing value on the next line.
        if (node.key == kMergeKey) return merge(parent, node);
    }
    parent.children.push_back(std::move(node));
}

void ConfigTreeBuilder::placeKey(OpenParent& map, ConfigNode key) {
    if (key.kind != ConfigNode::Kind::scalar) {
        fail(key.line, "a key must be text; put it, or a value that has braces, in quotes");
    }
    map.key = std::move(key);
    const auto [first, isNew] = map.keyLines.emplace(map.key.text, map.key.line);
    if (!isNew) {
        fail(map.key.line, fmt::format("duplicate key; the first is on line {}", first->second));
    }
}

void ConfigTreeBuilder::merge(OpenParent& map, const ConfigNode& source) {
    const bool several = source.kind == ConfigNode::Kind::list;
    for (const ConfigNode& other : several ? source.children() : std::span(&source, 1)) {
        if (other.kind != ConfigNode::Kind::map) fail(source.line, "only maps can be merged");
        map.merged.insert(map.merged.end(), other.children().begin(), other.children().end());
    }
}

}  // namespace sylar::detail
