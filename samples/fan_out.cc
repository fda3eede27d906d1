// Asks several back ends at once, and goes on with the answers that arrive within a deadline.
#include <cstdio>
#include <optional>
#include <vector>

#include "sylar/iomanager.h"
#include "sylar/sync.h"

using namespace std::chrono_literals;

namespace {

struct Shop {
    const char* name;
    std::chrono::milliseconds latency;
    int price;
};

// Stands for a client library. It knows of no deadline: it only waits, and may fail.
std::optional<int> AskPrice(const Shop& shop) {
    if (!sylar::SleepFor(shop.latency)) return std::nullopt;
    return shop.price;
}

std::vector<std::optional<int>> AskAll(const std::vector<Shop>& shops) {
    std::vector<std::optional<int>> prices(shops.size());
    sylar::DeadlineScope deadline(500ms);
    sylar::TaskGroup group(8);
    for (size_t i = 0; i < shops.size(); ++i) {
        group.spawn([&, i] { prices[i] = AskPrice(shops[i]); }, {.name = shops[i].name});
    }
    group.wait();
    return prices;
}

}  // namespace

int main() {
    sylar::IOManager workers;
    workers.schedule([] {
        const std::vector<Shop> shops{{"near", 5ms, 120}, {"far", 20ms, 95}, {"stuck", 1h, 1}};
        const auto prices = AskAll(shops);
        for (size_t i = 0; i < shops.size(); ++i) {
            if (prices[i]) {
                std::printf("%s: %d\n", shops[i].name, *prices[i]);
            } else {
                std::printf("%s: no answer in time\n", shops[i].name);
            }
        }
    });
}
