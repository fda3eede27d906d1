// Terminals, whose calls wait in ways that `poll` does not describe.
#include <pty.h>
#include <termios.h>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

/// `a` is the master.
static Pair RawTerminal(cc_t leastBytes = 1, cc_t tenthsOfSecond = 0) {
    termios mode{};
    cfmakeraw(&mode);
    mode.c_cc[VMIN] = leastBytes;
    mode.c_cc[VTIME] = tenthsOfSecond;
    Pair terminal{};
    CHECK(openpty(&terminal.a, &terminal.b, nullptr, &mode, nullptr) == 0);
    return terminal;
}

CASE(terminal_large_write_waits_for_the_reader) {
    const Pair p = RawTerminal();
    const std::string data = Pattern(kMiB / 4);
    for (const Pair way : {p, Pair{p.b, p.a}}) {
        Task reader = After(20, [&] {
            std::string got;
            while (got.size() < data.size()) got += Get(way.a);
            CHECK(got == data);
        });
        CHECK(Put(way.b, data));
    }
}

CASE(terminal_read_without_a_minimum_ends_empty) {
    const Pair hasty = RawTerminal(0, 0), patient = RawTerminal(0, 1);
    CHECK(Get(hasty.b).empty());
    CHECK_WAITS(100 - kTickMs, CHECK(Get(patient.b).empty()));
    WaitOnce(hasty);  // The master shows the other end's mode, but has its own.
}

CASE(terminal_read_with_a_minimum_gathers_bytes) {
    for (const cc_t tenthsOfSecond : {0, 250}) {
        const Pair p = RawTerminal(4, tenthsOfSecond);
        CHECK(Put(p.a, "ab"));
        Task writer = PutAfter(20, p.a, "cd");
        CHECK(Get(p.b) == "abcd");
        char bytes[2];
        CHECK(Put(p.a, "ef") && read(p.b, bytes, sizeof bytes) == 2);
    }
}

}  // namespace sylar::conformance
