// Settings that are structs. One member lists the fields, for reading and for writing:
//
//   struct Upstream {
//       std::string host;
//       int port = 80;
//
//       void describe(sylar::ConfigFields& fields) {
//           fields.required("host", host);
//           fields.optional("port", port, {.min = 1, .max = 65535});
//       }
//       bool operator==(const Upstream&) const = default;
//   };
#pragma once

#include <string_view>
#include <type_traits>
#include <vector>

#include "sylar/config/rules.h"

namespace sylar {

/// Names match in any letter case, and must outlive `describe`. A key that no field claims gets a
/// warning. Failures are thrown as `ConfigError`. It is for `describe` to call, and never parks
/// unless a rule does.
class ConfigFields {
public:
    /// A field that keeps its value if the key is absent.
    template <class T>
    void optional(std::string_view name, T& value,
                  const std::type_identity_t<ConfigRules<T>>& rules = {}) {
        if (!m_reader) return write(name, ConfigCodec<T>::Encode(value), rules.secret);
        m_names.push_back(name);
        if (const ConfigNode* node = find(name)) {
            const ConfigReader field(*m_reader, *node, rules.secret);
            value = ConfigCodec<T>::Decode(field);
            rules.check(value, field);
        }
    }

    /// A field whose key must be there, with a value.
    template <class T>
    void required(std::string_view name, T& value,
                  const std::type_identity_t<ConfigRules<T>>& rules = {}) {
        require(name);
        optional(name, value, rules);
    }

    /// False while a value is being written out. Checks across fields belong under this.
    bool isReading() const noexcept { return m_reader != nullptr; }

    /// Refuses the value, pointing at the key `name`, or at the whole map if that is absent. Does
    /// nothing unless `isReading`.
    void reject(std::string_view name, std::string_view why) const;

    /// As `reject`, but only adds a warning to the load's report.
    void warn(std::string_view name, std::string_view why) const;

private:
    template <class>
    friend struct ConfigCodec;

    explicit ConfigFields(const ConfigReader* reader) noexcept : m_reader(reader) {}

    const ConfigNode* find(std::string_view name) const;
    void require(std::string_view name) const;
    void write(std::string_view name, ConfigNode node, bool secret);
    void warnOfUnknownKeys() const;

    const ConfigReader* m_reader;
    std::vector<std::string_view> m_names;
    std::vector<ConfigNode> m_written;
};

template <detail::ConfigStruct T>
struct ConfigCodec<T> {
    static T Decode(const ConfigReader& reader) {
        T value{};
        ConfigFields fields(&reader);
        value.describe(fields);
        fields.warnOfUnknownKeys();
        return value;
    }
    static ConfigNode Encode(T value) {
        ConfigFields fields(nullptr);
        value.describe(fields);
        return ConfigNode::Parent(ConfigNode::Kind::map, std::move(fields.m_written));
    }
};

}  // namespace sylar
