// A case is plain blocking code that passes on kernel threads, and must pass unchanged when its
// tasks are fibers. Each KIND_cases.cc holds cases whose names start with that kind.
//
//     conformance_fibers               every case, each in a process of its own
//     conformance_fibers poll_         those whose names start so
//     conformance_fibers fd_above_1024 that case, in this process: for a debugger
//
// conformance_threads is the reference, and conformance_hooked_threads the same with the hooks
// linked. WORKERS (1) sets the fibers' threads, and CASE_SECONDS (30) how long a case may take.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <ctime>

#include "sylar/base/compiler.h"
#include "tests/conformance/child.h"
#include "tests/conformance/descriptors.h"
#include "tests/conformance/tasks.h"

/// The body is the first task. `setup` runs before the runtime starts.
#define CASE_WITH_SETUP(name, setup)                                   \
    static void name();                                                \
    static const bool name##_added = AddCase(#name, (setup), &(name)); \
    static void name()
#define CASE(name) CASE_WITH_SETUP(name, nullptr)

/// Any task or thread may check. A failure ends the process.
#define CHECK(condition) ((condition) ? void() : Fail(__FILE__, __LINE__, #condition))

/// `call` returns -1 and sets errno to `code`.
#define CHECK_FAILS(call, code)               \
    ((call) == -1 && errno == (code) ? void() \
                                     : Fail(__FILE__, __LINE__, #call " fails with " #code))

/// The statement takes at least `ms`, and other tasks run meanwhile. It may be run more than once.
#define CHECK_WAITS(ms, ...) CheckWaits(__FILE__, __LINE__, (ms), [&] { __VA_ARGS__; })

namespace sylar::conformance {

using Clock = std::chrono::steady_clock;

/// The kernel counts socket timeouts in ticks, so they may be this much short.
constexpr int kTickMs = 10;

/// How far a wait may overrun on a busy machine.
constexpr int kLateMs = 2000;

/// A sanitizer ends the process over a mistake that a case makes on purpose, and replaces some
/// calls.
constexpr bool kIsSanitized = SYLAR_ASAN || SYLAR_TSAN;
constexpr bool kDetectsRaces = SYLAR_TSAN;

double ElapsedMs(Clock::time_point since);
timespec FromNow(clockid_t clock, int ms);

/// A setup that keeps name lookups away from DNS.
void UseHostsFileOnly();

bool AddCase(const char* name, void (*setup)(), void (*body)());
[[noreturn]] void Fail(const char* file, int line, const char* what);
void CheckWaits(const char* file, int line, double ms, const Fn& wait);

}  // namespace sylar::conformance
