// Internal. One load of settings, from reading its sources to applying them.
#pragma once

#include <string>

#include "sylar/config/config.h"
#include "sylar/config/sources.h"

namespace sylar::detail {

struct ConfigLoad {
    enum class Mode : uint8_t {
        check,    ///< Changes nothing.
        refresh,  ///< Leaves a key alone if the directory's last load said the same of it.
        force,
    };

    /// Reads the files, as `Config::LoadFromConfDir` does. It blocks the thread.
    static ConfigLoad OfDirectory(const std::string& path);

    /// Logs nothing of the report. It calls validators and listeners, and so may park.
    ConfigReport run(Mode mode) const;

    /// What `run` would decode: a setting's nodes include the dotted keys that reach into it.
    ConfigKeys nestedKeys() const;

    ConfigSources sources{};
    std::string directory{};  // Empty unless the sources are a whole directory.
};

}  // namespace sylar::detail
