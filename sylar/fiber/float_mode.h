// Internal. The rounding mode and traps, which one task must not leave to the next.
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

#elif defined(__aarch64__)

/// The floating-point mode of the thread that constructs it. Setting the control register stalls
/// the processor, and reading it does not.
class FloatMode {
public:
    void restore() const noexcept {
        if (Read() != m_control) asm volatile("msr fpcr, %0" ::"r"(m_control));
    }

private:
    static uint64_t Read() noexcept {
        uint64_t control = 0;
        asm volatile("mrs %0, fpcr" : "=r"(control));
        return control;
    }

    uint64_t m_control = Read();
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
