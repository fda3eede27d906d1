#include "sylar/hook/lock_tally.h"

#include <random>
#include <set>

#include "tests/support/catch.h"

namespace sylar::test {

TEST_CASE("a tally of locks agrees with a multiset", "[locks]") {
    static std::multiset<uintptr_t> drained;
    std::mt19937 random(1);
    detail::LockTally tally{};
    for (const unsigned keys : {3, 200, 5000, 100, 1}) {
        std::multiset<uintptr_t> model;
        size_t disagreements = 0;
        for (int step = 0; step < 20'000; ++step) {
            const uintptr_t key = 1 + random() % keys * 40;
            const auto found = model.find(key);
            disagreements += tally.contains(key) != (found != model.end());
            if (random() % 2) {
                tally.add(key);
                model.insert(key);
            } else {
                disagreements += tally.remove(key) != (found != model.end());
                if (found != model.end()) model.erase(found);
            }
            disagreements += tally.empty() != model.empty();
        }
        CHECK(disagreements == 0);
        drained.clear();
        tally.drain([](uintptr_t key, size_t count) {
            while (count-- > 0) drained.insert(key);
        });
        CHECK((drained == model && tally.empty()));
    }
}

}  // namespace sylar::test
