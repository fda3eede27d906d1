#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace sylar {

/// A setting that cannot be used. The message names the file, line and key where there are any.
class ConfigError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A piece of YAML that knows where it came from. Aliases and merge keys are resolved, and a map
/// has no key twice. Copies share their children, which never change, so any thread may read one.
/// Nothing here parks.
struct ConfigNode {
    enum class Kind : uint8_t { null, scalar, list, map };

    static ConfigNode Scalar(std::string text);
    static ConfigNode Parent(Kind kind, std::vector<ConfigNode> children);

    /// Reads one YAML document. Throws `ConfigError`.
    static ConfigNode Parse(std::string_view yaml);

    /// The items of a list, or the values of a map, each with its `key`.
    std::span<const ConfigNode> children() const noexcept {
        return sharedChildren ? std::span(*sharedChildren) : std::span<const ConfigNode>();
    }

    /// A scalar's bare text, or anything else as YAML. Hidden secrets read "<secret>".
    std::string toString(bool hideSecrets = false) const;

    /// "file:line", or as much of that as is known.
    std::string where() const;

    Kind kind = Kind::null;
    bool secret = false;  ///< `toString` can hide it.
    int line = 0;
    std::string key;
    std::string text;
    std::shared_ptr<const std::vector<ConfigNode>> sharedChildren;
    std::shared_ptr<const std::string> file;
};

}  // namespace sylar
