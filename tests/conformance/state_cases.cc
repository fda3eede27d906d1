// State that belongs to a task.
#include <cfenv>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(state_errno_and_rounding_mode_survive_sleeps) {
    Parallel(3, [](int i) {
        const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
        CHECK(fesetround(modes[i]) == 0);
        for (int round = 0; round < 5; ++round) {
            errno = EDOM + i;
            usleep(3000);
            CHECK(errno == EDOM + i);
            CHECK(fegetround() == modes[i]);
        }
    });
}

CASE(state_rethrow_after_waiting_in_catch) {
    Latch allCatching(3);
    Parallel(3, [&](int i) {
        try {
            try {
                throw i;
            } catch (...) {
                allCatching.countDown();
                allCatching.wait();
                usleep(10'000 * (i + 1));
                throw;
            }
        } catch (int thrown) {
            CHECK(thrown == i);
        }
    });
}

}  // namespace sylar::conformance
