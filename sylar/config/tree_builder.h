// Internal. Builds nodes from values given in document order. It refuses duplicate keys, resolves
// aliases and merge keys, and counts every alias at its full size against the limits.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "sylar/config/node.h"

namespace sylar::detail {

class ConfigTreeBuilder {
public:
    static constexpr size_t kDeepest = 64;

    /// `deepest` is the nesting that it lets pass.
    explicit ConfigTreeBuilder(const std::string& file, size_t deepest = kDeepest);

    /// `anchor` is 0, or the number by which aliases will refer to the value. In a map, keys and
    /// values alternate. All of these throw `ConfigError`.
    void addLeaf(ConfigNode node, int line, size_t anchor);
    void addAlias(int line, size_t anchor);
    void open(ConfigNode::Kind kind, int line, size_t anchor);
    void close();

    /// Names the file, `line` and the key that was read last.
    [[noreturn]] void fail(int line, std::string_view why) const;

    /// How many lists and maps are open.
    size_t depth() const noexcept { return m_open.size(); }

    std::vector<ConfigNode> takeDocuments() { return std::move(m_documents); }

private:
    struct Extent {
        size_t values = 0;
        size_t bytes = 0;
        size_t depth = 0;
    };
    struct OpenParent {
        ConfigNode::Kind kind;
        int line;
        size_t anchor;
        Extent before;
        size_t depthBelow = 0;
        std::vector<ConfigNode> children{};
        std::vector<ConfigNode> merged{};
        std::unordered_map<std::string, int> keyLines{};
        ConfigNode key{};
        bool awaitsValue = false;
    };

    void charge(Extent extent, int line);
    void place(ConfigNode node, size_t depth);
    void placeKey(OpenParent& map, ConfigNode key);
    void merge(OpenParent& map, const ConfigNode& source);

    std::shared_ptr<const std::string> m_file;
    size_t m_deepest;
    std::vector<OpenParent> m_open;
    std::vector<ConfigNode> m_documents;
    std::map<size_t, std::pair<ConfigNode, Extent>> m_anchors;
    Extent m_total;
};

}  // namespace sylar::detail
