// Internal. Keeps one task's rounding mode and traps from the next task on the same fiber.
#pragma once

#include <cfenv>
#include <cstdint>

namespace sylar::detail {

/// The floating-point mode of the thread that constructs it.
class FloatMode {
public:
    FloatMode() noexcept { std::fegetenv(&m_environment); }

    void restore() const noexcept {
        if (Control() != m_control) std::fesetenv(&m_environment);
    }

private:
    static uint64_t Control() noexcept {
#if defined(__x86_64__)
        constexpr unsigned kStatusFlags = 0x3f;
        return __builtin_ia32_stmxcsr() & ~kStatusFlags;
#else
        return std::fegetround();
#endif
    }

    uint64_t m_control = Control();
    std::fenv_t m_environment{};
};

}  // namespace sylar::detail
