// Typed settings, filled from YAML:
//
//   const auto g_port = sylar::Config::Lookup("server.port", 8020, "where to listen",
//                                             {.min = 1, .max = 65535});
//   sylar::Config::LoadFromConfDir("conf");
//   listen(g_port->getValue());
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sylar/config/fields.h"
#include "sylar/config/variable.h"

namespace YAML {
class Node;
}

namespace sylar {

/// What a load did, or what it would do. True if there were no errors.
struct ConfigReport {
    /// Each reads "file:line: key: why". After any error, no setting has changed.
    std::vector<std::string> errors;
    std::vector<std::string> warnings;

    /// The keys that got a new value, and those of them that are marked `needsRestart`.
    std::vector<std::string> changed;
    std::vector<std::string> needRestart;

    explicit operator bool() const noexcept { return errors.empty(); }
};

/// All settings of the process. Any fiber or thread may call these, also from static constructors.
/// A load is all or nothing. It calls listeners, so it may park, and it logs its errors and
/// warnings to "system" besides returning them.
class Config {
public:
    /// The setting `name`, which the first call registers. If a file has given the key already,
    /// that value applies at once. Null if it was registered with another type. Throws
    /// `std::invalid_argument` unless `name` consists of a-z, 0-9, dots and underscores.
    template <class T>
    static std::shared_ptr<ConfigVar<T>> Lookup(
        const std::string& name, const T& defaultValue, const std::string& description = "",
        const std::type_identity_t<ConfigRules<T>>& rules = {});

    static std::shared_ptr<ConfigVar<std::string>> Lookup(
        const std::string& name, const char* defaultValue, const std::string& description = "",
        const ConfigRules<std::string>& rules = {});

    /// Null unless `name` is registered with this type.
    template <class T>
    static std::shared_ptr<ConfigVar<T>> Lookup(const std::string& name) {
        return std::dynamic_pointer_cast<ConfigVar<T>>(LookupBase(name));
    }

    static ConfigVarBase::ptr LookupBase(const std::string& name);

    /// Calls `visit` for each setting, in the order of their names, under no lock.
    static void Visit(const std::function<void(ConfigVarBase::ptr)>& visit);

    /// These set the keys that they mention and leave the others alone. `source` stands for the
    /// file's name in messages.
    static ConfigReport LoadFromYaml(const YAML::Node& root);
    static ConfigReport LoadFromString(const std::string& yaml, const std::string& source = "yaml");
    static ConfigReport LoadFromFile(const std::string& path);

    /// Loads every .yml and .yaml file below `path`, which if relative counts from the
    /// executable's directory. When it is loaded again, a key that has left the files returns to
    /// its default, and one that is as before is left alone unless `force` is set.
    static ConfigReport LoadFromConfDir(const std::string& path, bool force = false);

    /// Reports what `LoadFromConfDir` would do. Changes nothing and logs nothing.
    static ConfigReport CheckConfDir(const std::string& path);

private:
    static ConfigVarBase::ptr Register(const ConfigVarBase::ptr& variable);
};

template <class T>
std::shared_ptr<ConfigVar<T>> Config::Lookup(const std::string& name, const T& defaultValue,
                                             const std::string& description,
                                             const std::type_identity_t<ConfigRules<T>>& rules) {
    return std::static_pointer_cast<ConfigVar<T>>(
        Register(std::make_shared<ConfigVar<T>>(name, defaultValue, description, rules)));
}

// The common types are compiled once, in the library.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SYLAR_DETAIL_CONFIG_TYPE(how, T)                 \
    how class ConfigVar<T>;                              \
    how std::shared_ptr<ConfigVar<T>> Config::Lookup<T>( \
        const std::string&, const T&, const std::string&, const ConfigRules<T>&);
// NOLINTEND(bugprone-macro-parentheses)
#define SYLAR_DETAIL_CONFIG_TYPES(how)           \
    SYLAR_DETAIL_CONFIG_TYPE(how, bool)          \
    SYLAR_DETAIL_CONFIG_TYPE(how, int)           \
    SYLAR_DETAIL_CONFIG_TYPE(how, unsigned)      \
    SYLAR_DETAIL_CONFIG_TYPE(how, long)          \
    SYLAR_DETAIL_CONFIG_TYPE(how, unsigned long) \
    SYLAR_DETAIL_CONFIG_TYPE(how, double)        \
    SYLAR_DETAIL_CONFIG_TYPE(how, std::string)   \
    SYLAR_DETAIL_CONFIG_TYPE(how, std::chrono::milliseconds)

SYLAR_DETAIL_CONFIG_TYPES(extern template)

}  // namespace sylar
