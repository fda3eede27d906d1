#include "sylar/config/sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <unordered_map>

#include "sylar/base/executable.h"
#include "sylar/base/text.h"
#include "sylar/config/reader.h"
#include "sylar/config/yaml.h"

namespace sylar::detail {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestConfigKey = 512;
constexpr int kDeepestConfDir = 16;

void AddEntries(ConfigSources& sources, const ConfigNode& map, const std::string& prefix) {
    for (const ConfigNode& entry : map.children()) {
        const std::string key = prefix + ToLower(entry.key);
        if (key.size() > kLongestConfigKey) {
            ConfigReader(entry, key.substr(0, 80) + "...", nullptr)
                .fail(fmt::format("a key may have at most {} characters", kLongestConfigKey));
        }
        sources.keys[key].push_back(entry);
        if (entry.kind == ConfigNode::Kind::map) AddEntries(sources, entry, key + '.');
    }
}

// Editors' lock files and Kubernetes' `..data` directory start with a dot.
std::vector<std::string> ListYamlFiles(const std::string& directory) {
    std::vector<std::string> files;
    fs::recursive_directory_iterator entry(directory,
                                           fs::directory_options::follow_directory_symlink);
    for (; entry != end(entry); ++entry) {
        const std::string extension = ToLower(entry->path().extension().string());
        if (entry->path().filename().string().starts_with('.')) {
            entry.disable_recursion_pending();
        } else if (entry.depth() > kDeepestConfDir) {
            throw fs::filesystem_error("", entry->path(),
                                       make_error_code(std::errc::too_many_symbolic_link_levels));
        } else if ((extension == ".yml" || extension == ".yaml") && !entry->is_directory()) {
            files.push_back(entry->path().string());
        }
    }
    std::sort(files.begin(), files.end());
    return files;
}

}  // namespace

void ConfigSources::addDocument(const ConfigNode& root) {
    ConfigReader(root, {}, nullptr).entries();
    AddEntries(*this, root, "");
}

void ConfigSources::addText(const std::string& yaml, const std::string& file) {
    try {
        for (const ConfigNode& document : ParseYaml(yaml, file)) addDocument(document);
    } catch (const ConfigError& error) {
        errors.emplace_back(error.what());
    }
}

void ConfigSources::addFile(const std::string& path) {
    std::error_code error;
    const uintmax_t size = fs::file_size(path, error);
    std::string yaml(error ? 0 : std::min<uintmax_t>(size, kLargestYamlText + 1), '\0');
    if (!error) {
        errno = EIO;
        std::ifstream file(path, std::ios::binary);
        if (!file.read(yaml.data(), std::ssize(yaml))) error.assign(errno, std::generic_category());
    }
    if (!error) return addText(yaml, path);
    errors.push_back(fmt::format("{}: cannot read the file: {}", path, error.message()));
}

void ConfigSources::addDirectory(const std::string& path) {
    try {
        for (const std::string& file : ListYamlFiles(path)) addFile(file);
    } catch (const fs::filesystem_error& error) {
        errors.push_back(fmt::format("{}: cannot read the directory: {}",
                                     error.path1().empty() ? path : error.path1().string(),
                                     error.code().message()));
    }
}

ConfigNode JoinConfigNodes(const std::string& key, const std::vector<ConfigNode>& nodes) {
    if (nodes.size() == 1) return nodes.front();
    std::vector<std::vector<ConfigNode>> alike;
    std::unordered_map<std::string_view, size_t> places;
    for (const ConfigNode& node : nodes) {
        if (node.kind != ConfigNode::Kind::map && node.kind != ConfigNode::Kind::null) {
            const ConfigNode& second = &node == nodes.data() ? nodes[1] : node;
            const bool intoList =
                nodes[0].kind == ConfigNode::Kind::list && second.kind == ConfigNode::Kind::map;
            ConfigReader(second, key, nullptr)
                .fail(fmt::format(
                    "{} at {}",
                    intoList ? "a key cannot reach into the list" : "duplicate key; the first is",
                    nodes[0].where()));
        }
        for (const ConfigNode& entry : node.children()) {
            const auto [place, isNew] = places.emplace(entry.key, alike.size());
            (isNew ? alike.emplace_back() : alike[place->second]).push_back(entry);
        }
    }
    std::vector<ConfigNode> entries;
    entries.reserve(alike.size());
    for (const auto& same : alike)
        entries.push_back(JoinConfigNodes(key + '.' + same[0].key, same));
    ConfigNode joined = nodes.front();
    joined.kind = ConfigNode::Kind::map;
    joined.sharedChildren = std::make_shared<const std::vector<ConfigNode>>(std::move(entries));
    return joined;
}

// Links are left unresolved: a deployment may point the same name at a new directory.
std::string ResolveConfDir(const std::string& path) {
    fs::path resolved;
    for (const fs::path& part : fs::path(GetExecutablePath()).parent_path() / path) {
        if (part != "." && !part.empty()) resolved /= part;
    }
    return resolved.string();
}

}  // namespace sylar::detail
