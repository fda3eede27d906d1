// Internal. Finds the function that a hook stands in front of: libc's, or another interposer's.
//
// Each is looked up while the library is loaded, so that no signal handler or forked child has to,
// or at its first use if another library's initialiser gets there earlier.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "sylar/base/compiler.h"

static_assert(sizeof(long) == 8, "the hooks need a 64-bit system; sylar::core does not");

/// The next definition of the function `name`, with the type of its declaration.
#define SYLAR_LIBC(name) reinterpret_cast<decltype(&::name)>(::sylar::detail::Libc<#name>::Get())

namespace sylar::detail {

/// Ends the process, saying why, if there is no such function.
void* FindNextDefinition(const char* name) noexcept;

template <size_t size>
struct SymbolName {
    constexpr SymbolName(const char (&literal)[size]) { std::copy_n(literal, size, text); }
    char text[size]{};
};

template <SymbolName name>
class [[gnu::visibility("hidden")]] Libc {
public:
    [[gnu::always_inline]] static void* Get() noexcept {
        static_cast<void>(&kFoundEarly);
        void* known = s_address.load(std::memory_order_relaxed);
        return SYLAR_LIKELY(known) ? known : Find();
    }

private:
    [[gnu::noinline, gnu::cold]] static void* Find() noexcept {
        void* found = FindNextDefinition(name.text);
        s_address.store(found, std::memory_order_relaxed);
        return found;
    }

    static inline std::atomic<void*> s_address{nullptr};
    static inline void* const kFoundEarly = Find();
};

}  // namespace sylar::detail
