// How values become YAML and back. These work as they are: bool, numbers, strings, durations,
// std::optional, and the standard sequences, sets and string-keyed maps of any of them. A type of
// your own takes one of:
//
//   a member   void describe(sylar::ConfigFields&)      for a struct; see fields.h
//   a function ConfigNames(Enum) beside the enum        that returns {name, value} pairs
//   sylar::LexicalCast, specialised both ways           to work on YAML text
//   sylar::ConfigCodec, specialised                     to work on nodes
#pragma once

#include <chrono>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "sylar/config/reader.h"

namespace sylar {

/// Has `static T Decode(const ConfigReader&)` and `static ConfigNode Encode(const T&)`.
template <class T>
struct ConfigCodec;

/// Converts a value to YAML text, or YAML text to a value. Throws `ConfigError`. Any thread may
/// call it, and it never parks.
template <class From, class To>
class LexicalCast {
public:
    using NotSpecialised = void;

    To operator()(const From& from) const {
        if constexpr (std::is_same_v<From, To>) {
            return from;
        } else if constexpr (std::is_same_v<To, std::string>) {
            return ConfigCodec<From>::Encode(from).toString();
        } else {
            return ConfigCodec<To>::Decode(ConfigReader(ConfigNode::Parse(from), {}, nullptr));
        }
    }
};

class ConfigFields;

namespace detail {

template <class T>
inline constexpr bool kIsDuration = false;
template <class Rep, class Period>
inline constexpr bool kIsDuration<std::chrono::duration<Rep, Period>> = true;

template <class T>
concept CastByUser = !requires {
    typename LexicalCast<std::string, T>::NotSpecialised;
};

template <class T>
concept ConfigStruct = !CastByUser<T> && requires(T value, ConfigFields& fields) {
    value.describe(fields);
};

template <class T>
concept ConfigEnum = !CastByUser<T> && requires(T value) {
    ConfigNames(value);
};

template <class T>
concept ConfigContainer = !CastByUser<T> && !std::is_same_v<T, std::string> &&
                          requires(T all, typename T::value_type one) {
    all.insert(all.end(), one);
};

/// The node for what a user's `LexicalCast` wrote.
ConfigNode ParseCastText(const std::string& text);

}  // namespace detail

template <detail::CastByUser T>
struct ConfigCodec<T> {
    static T Decode(const ConfigReader& reader) {
        try {
            return LexicalCast<std::string, T>()(reader.node().toString());
        } catch (const std::exception& error) {
            reader.fail(reader.isSecret() ? "the value cannot be read" : error.what());
        }
    }
    static ConfigNode Encode(const T& value) {
        return detail::ParseCastText(LexicalCast<T, std::string>()(value));
    }
};

template <>
struct ConfigCodec<std::string> {
    static std::string Decode(const ConfigReader& reader) { return reader.text(); }
    static ConfigNode Encode(const std::string& text) { return ConfigNode::Scalar(text); }
};

template <class T>
requires std::is_arithmetic_v<T>
struct ConfigCodec<T> {
    static T Decode(const ConfigReader& reader) {
        using Limits = std::numeric_limits<T>;
        if constexpr (std::is_same_v<T, bool>) {
            return reader.boolean();
        } else if constexpr (std::is_floating_point_v<T>) {
            return static_cast<T>(reader.real(Limits::max()));
        } else if constexpr (std::is_signed_v<T>) {
            return static_cast<T>(reader.integer(Limits::min(), Limits::max()));
        } else {
            return static_cast<T>(reader.unsignedInteger(Limits::max()));
        }
    }
    static ConfigNode Encode(T value) {
        if constexpr (std::is_same_v<T, bool>) {
            return ConfigNode::Scalar(value ? "true" : "false");
        } else if constexpr (std::is_floating_point_v<T>) {
            return ConfigNode::Scalar(detail::FormatConfigReal(value, std::is_same_v<T, float>));
        } else {
            return ConfigNode::Scalar(std::to_string(value));
        }
    }
};

template <class Rep, class Period>
struct ConfigCodec<std::chrono::duration<Rep, Period>> {
    using Duration = std::chrono::duration<Rep, Period>;
    static constexpr double kTick = static_cast<double>(Period::num) / Period::den;

    static Duration Decode(const ConfigReader& reader) {
        const double ticks = reader.ticks(kTick, std::is_integral_v<Rep>);
        const auto longest = static_cast<double>(Duration::max().count());
        if (ticks < static_cast<double>(Duration::min().count()) || ticks > longest) {
            reader.fail("the time is out of range");
        }
        return ticks == longest ? Duration::max() : Duration(static_cast<Rep>(ticks));
    }
    static ConfigNode Encode(Duration span) {
        return ConfigNode::Scalar(
            detail::FormatConfigTicks(static_cast<double>(span.count()), kTick));
    }
};

template <class T>
struct ConfigCodec<std::optional<T>> {
    static std::optional<T> Decode(const ConfigReader& reader) {
        if (reader.isNull()) return std::nullopt;
        return ConfigCodec<T>::Decode(reader);
    }
    static ConfigNode Encode(const std::optional<T>& value) {
        return value ? ConfigCodec<T>::Encode(*value) : ConfigNode();
    }
};

template <detail::ConfigEnum T>
struct ConfigCodec<T> {
    static T Decode(const ConfigReader& reader) {
        const auto choices = ConfigNames(T{});
        std::vector<std::string_view> names;
        names.reserve(std::size(choices));
        for (const auto& [name, value] : choices) names.emplace_back(name);
        return choices[reader.choice(names)].second;
    }
    static ConfigNode Encode(T wanted) {
        for (const auto& [name, value] : ConfigNames(wanted)) {
            if (value == wanted) return ConfigNode::Scalar(std::string(name));
        }
        return {};
    }
};

template <detail::ConfigContainer T>
struct ConfigCodec<T> {
    static constexpr bool kIsMap = requires { typename T::mapped_type; };

    static T Decode(const ConfigReader& reader) {
        T all;
        for (const ConfigNode& child : kIsMap ? reader.entries() : reader.items()) {
            if constexpr (kIsMap) {
                all.emplace(child.key,
                            ConfigCodec<typename T::mapped_type>::Decode({reader, child}));
            } else {
                all.insert(all.end(), ConfigCodec<typename T::value_type>::Decode({reader, child}));
            }
        }
        return all;
    }
    static ConfigNode Encode(const T& all) {
        std::vector<ConfigNode> children;
        children.reserve(all.size());
        for (const auto& one : all) {
            if constexpr (kIsMap) {
                children.push_back(ConfigCodec<typename T::mapped_type>::Encode(one.second));
                children.back().key = one.first;
            } else {
                children.push_back(ConfigCodec<typename T::value_type>::Encode(one));
            }
        }
        return ConfigNode::Parent(kIsMap ? ConfigNode::Kind::map : ConfigNode::Kind::list,
                                  std::move(children));
    }
};

/// What `ConfigNames` returns for an enum.
template <class Enum>
using ConfigChoices = std::vector<std::pair<std::string_view, Enum>>;

}  // namespace sylar
