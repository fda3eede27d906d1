// Internal. Keeps one task's rounding mode and traps from the next task on the same fiber.
#pragma once

#include <cfenv>
#include <cstdint>

namespace sylar::detail {

#if defined(__x86_64__)

/// The floating-point mode of the thread that constructs it. Setting the control registers costs
/// less than reading them to see whether they changed.
class FloatMode {
public:
    FloatMode() noexcept { asm volatile("stmxcsr %0; fnstcw %1" : "=m"(m_sse), "=m"(m_x87)); }
    void restore() const noexcept { asm volatile("ldmxcsr %0; fldcw %1" ::"m"(m_sse), "m"(m_x87)); }

private:
    uint32_t m_sse = 0;
    uint16_t m_x87 = 0;
};

#else

/// The floating-point mode of the thread that constructs it.
class FloatMode {
public:
    FloatMode() noexcept { std::fegetenv(&m_environment); }
    void restore() const noexcept { std::fesetenv(&m_environment); }

private:
    std::fenv_t m_environment{};
};

#endif

}  // namespace sylar::detail
