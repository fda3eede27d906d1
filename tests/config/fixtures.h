// Settings are never unregistered, so each test has keys of its own.
#pragma once

#include <string>
#include <vector>

#include "sylar/config/config.h"
#include "tests/support/catch.h"
#include "tests/support/log_capture.h"

namespace sylar::test {

using Strings = std::vector<std::string>;

/// Loads `yaml` as the file "t.yml", keeping the log quiet.
inline ConfigReport Load(const std::string& yaml) {
    const LogCapture quiet;
    return Config::LoadFromString(yaml, "t.yml");
}

/// The first error of loading `yaml`, or "".
inline std::string ErrorOf(const std::string& yaml) {
    const ConfigReport report = Load(yaml);
    return report ? "" : report.errors.front();
}

template <class T>
T Read(const std::string& yaml) {
    return LexicalCast<std::string, T>()(yaml);
}

template <class T>
std::string Written(const T& value) {
    return LexicalCast<T, std::string>()(value);
}

}  // namespace sylar::test
