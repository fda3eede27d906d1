// A seeded mix of clients and faults against our servers, all in this process and on loopback.
//
//   soak [--seconds N] [--seed N] [--rate SESSIONS_A_SECOND]
//
// It fails on a wrong byte, a hang, a connection that breaks with no cause, and descriptors, fibers
// or memory that do not return to where they were. The seed fixes what each session tries; the
// threads' timing is the machine's.
#include <fmt/format.h>
#include <sys/resource.h>

#include <charconv>
#include <thread>

#include "sylar/base/compiler.h"
#include "sylar/log.h"
#include "tests/soak/rounds.h"
#include "tests/soak/verdict.h"
#include "tests/support/memory.h"
#include "tests/support/resources.h"

namespace soak {
namespace {

using sylar::Clock;
using sylar::Deadline;

constexpr bool kSanitized = SYLAR_ASAN || SYLAR_TSAN;

// What memory may grow by. Workers keep spare tasks and HTTP buffers for as long as they live.
constexpr size_t kWorkerCaches = size_t{12} << 20;
constexpr size_t kFirstUse = size_t{2} << 20;
// glibc counts the freed blocks that it keeps for a thread, up to 235 KiB, as in use.
constexpr size_t kProcessCaches = size_t{kSanitized ? 256 : 768} << 10;
constexpr size_t kFragments = size_t{16} << 20;

struct Options {
    uint32_t seconds = 60;
    uint32_t seed = 1;
    uint32_t rate = 0;  // No limit.
};

Options ParseOptions(std::span<char*> words) {
    Options options;
    for (; !words.empty(); words = words.subspan(2)) {
        const std::string_view name = words[0];
        const std::string_view text = words.size() > 1 ? words[1] : "";
        uint32_t* value = name == "--seconds" ? &options.seconds
                          : name == "--seed"  ? &options.seed
                          : name == "--rate"  ? &options.rate
                                              : nullptr;
        Require(value && std::from_chars(text.begin(), text.end(), *value) ==
                             std::from_chars_result{text.end(), std::errc()},
                "usage: soak [--seconds N] [--seed N] [--rate SESSIONS_A_SECOND]");
    }
    return options;
}

template <class Condition>
bool Within(Deadline limit, Condition condition) {
    for (; !condition(); std::this_thread::sleep_for(10ms)) {
        if (limit.expired()) return false;
    }
    return true;
}

struct Holdings {
    size_t descriptors = 0;
    uint64_t fibers = 0;
    size_t heap = 0;
    size_t resident = 0;

    static Holdings Now() {
        sylar::FlushLogs();
        if (!kSanitized) malloc_trim(0);
        uint64_t fibers = 0;
        for (const sylar::SchedulerStats& scheduler : sylar::AllSchedulerStats()) {
            for (const sylar::WorkerStats& worker : scheduler.workers) fibers += worker.fibers;
        }
        return {sylar::test::OpenDescriptorCount(), fibers, sylar::test::HeapInUse(),
                sylar::test::MemoryInUse()};
    }

    void print(std::string_view when) const {
        fmt::print("{:<13} {} descriptors, {} fibers, {} KiB of heap, {} KiB resident\n", when,
                   descriptors, fibers, heap >> 10, resident >> 10);
    }

    Holdings requireReturn(std::string_view when, size_t heapAllowance) const {
        Holdings now;
        const bool returned = Within(20s, [&] {
            now = Now();
            // A sanitizer keeps freed memory resident.
            return now.descriptors == descriptors && now.fibers == fibers &&
                   now.heap < heap + heapAllowance &&
                   (kSanitized || now.resident < resident + heapAllowance + kFragments);
        });
        now.print(when);
        if (!returned) Hang("something has leaked");
        return now;
    }
};

// Each disturbance gets its turn, however short the time.
void RunUntil(Rounds& rounds, Deadline end, uint32_t rate) {
    const Clock::duration period = rate ? Clock::duration(1s) * Rounds::kSessions / rate : 0s;
    while (!end.expired() || rounds.count() < Rounds::kDisturbances) {
        const Clock::time_point next = Clock::now() + period;
        rounds.run();
        std::this_thread::sleep_until(next);
    }
}

// Libraries allocate on first use, and keep that.
void WarmUp() {
    Rounds rounds(0);
    RunUntil(rounds, Deadline::Immediate(), 0);
}

void Soak(const Options& options) {
    Rounds rounds(options.seed);
    fmt::print("Soaking on {} for {} s with seed {}\n", rounds.pollerName(), options.seconds,
               options.seed);
    Holdings start;
    if (!Within(kHangLimit,
                [&] { return (start = Holdings::Now()).fibers == Rounds::kRestingFibers; })) {
        Hang("the servers did not start");
    }
    start.print("Servers up:");
    RunUntil(rounds, std::chrono::seconds(options.seconds), options.rate);
    rounds.report();
    if (!Within(kHangLimit, [&] { return rounds.isQuiet(); })) {
        Hang("connections outlive their clients");
    }
    start.requireReturn("Clients gone:", kWorkerCaches);
}

}  // namespace
}  // namespace soak

int main(int argc, char** argv) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    const soak::Options options = soak::ParseOptions({argv + 1, argv + argc});
    rlimit few{};
    getrlimit(RLIMIT_NOFILE, &few);
    few.rlim_cur = soak::Rounds::kDescriptorLimit;
    soak::Require(setrlimit(RLIMIT_NOFILE, &few) == 0, "cannot lower the descriptor limit");
    const auto fresh = soak::Holdings::Now();
    soak::WarmUp();
    const auto before = fresh.requireReturn("Before:", soak::kFirstUse);
    soak::Soak(options);
    before.requireReturn("After:", soak::kProcessCaches);
    std::puts("Passed");
}
