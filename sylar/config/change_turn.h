// Internal. Changes of settings take turns, so that listeners see them in the order of their
// stores. The turn belongs to a fiber or a plain thread, and is no thread lock: its holder may
// park, and may take it again.
#pragma once

namespace sylar::detail {

class ConfigChangeTurn {
public:
    ConfigChangeTurn() noexcept;
    ConfigChangeTurn(const ConfigChangeTurn&) = delete;
    ConfigChangeTurn& operator=(const ConfigChangeTurn&) = delete;
    ~ConfigChangeTurn();

private:
    bool m_nested = false;
};

}  // namespace sylar::detail
