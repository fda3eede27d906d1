#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>

#include "sylar/config/codec.h"

namespace sylar {

/// What a setting, or a field of one, must satisfy: `{.min = 1, .max = 65535}`. Defaults are
/// exempt, so that one may stand for "not set".
template <class T>
struct ConfigRules {
    static constexpr bool kHasRange = std::is_arithmetic_v<T> || detail::kIsDuration<T>;
    using Bound = std::conditional_t<kHasRange, std::optional<T>, std::monostate>;

    /// Inclusive limits, for numbers and durations.
    Bound min{};
    Bound max{};

    /// Returns what is wrong with a value, or "". A dry run calls it too: it must change nothing.
    std::function<std::string(const T&)> validate{};

    /// Keeps the value out of messages and of `toDisplayString`.
    bool secret = false;

    /// Says that the program reads the setting only as it starts. A load still stores a new value,
    /// and lists the key in `ConfigReport::needRestart`.
    bool needsRestart = false;

    /// Throws `ConfigError`, through `reader`, unless `value` passes.
    void check(const T& value, const ConfigReader& reader) const {
        if constexpr (kHasRange) {
            // Negated, so that NaN passes neither.
            if (min && !(value >= *min)) {
                reader.expected("at least " + ConfigCodec<T>::Encode(*min).text);
            }
            if (max && !(value <= *max)) {
                reader.expected("at most " + ConfigCodec<T>::Encode(*max).text);
            }
        }
        if (!validate) return;
        if (const std::string why = validate(value); !why.empty()) reader.fail(why);
    }
};

}  // namespace sylar
