#pragma once

#define SYLAR_LIKELY(x) __builtin_expect(static_cast<bool>(x), 1)
#define SYLAR_UNLIKELY(x) __builtin_expect(static_cast<bool>(x), 0)

// Marks a function that a server runs for every request. The linker puts these side by side, so
// that they take few pages: after each system call the processor has to find them again.
#define SYLAR_HOT [[gnu::hot]]

// Thread-local state that hooks and signal handlers read: no lazy set-up, no call to find it.
#define SYLAR_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) __thread

#if defined(__has_feature)
#define SYLAR_HAS_FEATURE(name) __has_feature(name)
#else
#define SYLAR_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || SYLAR_HAS_FEATURE(address_sanitizer)
#define SYLAR_ASAN 1
#else
#define SYLAR_ASAN 0
#endif

#if defined(__SANITIZE_THREAD__) || SYLAR_HAS_FEATURE(thread_sanitizer)
#define SYLAR_TSAN 1
#else
#define SYLAR_TSAN 0
#endif

// Inlines all that a function calls. Under a sanitizer that only slows the build, and makes GCC
// warn of code in system headers. With link-time optimisation it would take in most of the library.
#if SYLAR_ASAN || SYLAR_TSAN || defined(SYLAR_LTO)
#define SYLAR_FLATTEN
#else
#define SYLAR_FLATTEN [[gnu::flatten]]
#endif

namespace sylar::detail {

/// Tells the processor that this is a spin loop.
inline void CpuRelax() noexcept {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

}  // namespace sylar::detail
