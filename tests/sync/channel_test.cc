#include <deque>
#include <random>
#include <ranges>

#include "tests/sync/workers.h"

using namespace std::chrono_literals;
using namespace sylar;
using namespace sylar::test;

static_assert(std::ranges::input_range<Channel<std::unique_ptr<int>>>);

TEST_CASE("a channel's try forms behave as a bounded deque does", "[channel]") {
    const size_t capacity = GENERATE(0, 1, 3, 8, 100);
    std::mt19937 random(capacity);
    Channel<std::string> channel(capacity);
    std::deque<std::string> model;
    for (int step = 0; step < 2000; ++step) {
        if (random() % 10 < (step / 500 % 2 ? 3 : 7)) {
            const std::string item = std::to_string(step) + std::string(20, '.');
            REQUIRE(bool(channel.tryPush(item)) == (model.size() < capacity));
            if (model.size() < capacity) model.push_back(item);
        } else if (model.empty()) {
            REQUIRE(channel.tryPop() == WaitError::timed_out);
        } else {
            REQUIRE(channel.tryPop().value() == model.front());
            model.pop_front();
        }
        REQUIRE(channel.size() == model.size());
    }
}

TEST_CASE("a channel delivers each item once and in its producer's order", "[channel]") {
    constexpr int kProducers = 4, kItems = 5000 / kSlowdown;
    Workers workers(GENERATE(1, 4));
    Channel<std::pair<int, int>> channel(GENERATE(0, 1, 64));
    std::atomic<int> producing = kProducers, received = 0, disordered = 0;
    workers.runMany(2 * kProducers, [&](int index) {
        if (index % 2 == 1) {
            for (int item = 1; item <= kItems; ++item) {
                while (!channel.push({index / 2, item}, 20us)) {
                }
            }
            if (--producing == 0) channel.close();
            return;
        }
        int latest[kProducers] = {};
        for (const auto& [producer, item] : channel) {
            disordered += item <= std::exchange(latest[producer], item);
            ++received;
        }
    });
    CHECK(received == kProducers * kItems);
    CHECK(disordered == 0);
}

TEST_CASE("parked pushers go in behind the buffer, in order", "[channel]") {
    Workers workers;
    const int capacity = GENERATE(0, 2);
    Channel<int> channel(capacity);
    for (int item = 0; item < capacity; ++item) channel.push(item);
    auto first = workers.park([&] { return channel.push(capacity); });
    auto second = workers.park([&] { return channel.push(capacity + 1); });
    for (int item = 0; item < capacity + 2; ++item) CHECK(channel.tryPop().value() == item);
    CHECK(first.join());
    CHECK(second.join());
}

TEST_CASE("a closed channel is drained and then fails", "[channel]") {
    Channel<int> channel(2);
    channel.push(1);
    channel.close();
    channel.close();
    CHECK(channel.closed());
    CHECK(channel.push(2) == WaitError::closed);
    CHECK(channel.pop().value() == 1);
    CHECK(channel.pop() == WaitError::closed);
}

TEST_CASE("a failed push leaves a move-only item with its caller", "[channel]") {
    Workers workers;
    Channel<std::unique_ptr<int>> channel;
    auto item = std::make_unique<int>(7);
    const WaitError error = GENERATE(WaitError::closed, WaitError::cancelled, WaitError::timed_out);
    const auto push = [&] {
        return channel.push(std::move(item), error == WaitError::timed_out ? 1ms : 1h);
    };
    auto pusher = error == WaitError::timed_out ? spawn(workers, push) : workers.park(push);
    if (error == WaitError::closed) channel.close();
    if (error == WaitError::cancelled) pusher.cancel();
    CHECK(pusher.join() == error);
    CHECK(item != nullptr);
}

TEST_CASE("destroying a channel fails its waiters and destroys its items", "[channel]") {
    Workers workers;
    const auto item = std::make_shared<int>();
    auto channel = std::make_unique<Channel<std::shared_ptr<int>>>(1);
    channel->push(item);
    auto pusher = workers.park([&, &target = *channel] { return target.push(item); });
    channel.reset();
    CHECK(pusher.join() == WaitError::closed);
    CHECK(item.use_count() == 1);
}

TEST_CASE("a huge capacity costs nothing until it is used", "[channel]") {
    Channel<int> channel(SIZE_MAX);
    for (int item = 1; item <= 1000; ++item) channel.push(item);
    channel.close();
    int total = 0;
    for (const int item : channel) total += item;
    CHECK(total == 500'500);
}

TEST_CASE("a range-for ends when its task is cancelled", "[channel]") {
    Workers workers;
    Channel<int> channel;
    auto consumer = workers.park([&] {
        for (const int item : channel) return item == 0 ? Result<>() : WaitError::closed;
        return CheckInterrupted();
    });
    consumer.cancel();
    CHECK(consumer.join() == WaitError::cancelled);
}

TEST_CASE("select picks evenly among the cases that are ready", "[select]") {
    constexpr int kTurns = 3000;
    Channel<int> first(kTurns), idle, second(kTurns);
    const auto ignore = [](auto&&) {};
    for (int turn = 0; turn < kTurns; ++turn) {
        Select(OnPush(first, turn, ignore), OnPop(idle, ignore), OnPush(second, turn, ignore));
    }
    CHECK(first.size() + second.size() == kTurns);
    CHECK(first.size() > kTurns * 0.4);
    CHECK(second.size() > kTurns * 0.4);
}

TEST_CASE("a select that fails calls no handler and moves nothing", "[select]") {
    Channel<std::unique_ptr<int>> channel;
    auto item = std::make_unique<int>(7);
    int calls = 0;
    const auto count = [&](auto&&) { ++calls; };
    const auto select = [&](Deadline deadline, bool enabled) {
        return Select(deadline, OnPop(channel, count).when(enabled),
                      OnPush(channel, std::move(item), count).when(enabled));
    };
    CHECK(select(1ms, true) == WaitError::timed_out);
    CHECK(select(Deadline::Immediate(), true) == WaitError::timed_out);
    CHECK(select(1h, false) == WaitError::closed);
    CHECK(calls == 0);
    CHECK(item != nullptr);
}

TEST_CASE("a close wakes a select and tells the case's handler", "[select]") {
    Workers workers;
    Channel<int> open, closing;
    Result<> seen;
    auto selector = workers.park([&] {
        return Select(OnPop(open, [](Result<int>) {}),
                      OnPush(closing, 1, [&](Result<> result) { seen = result; }));
    });
    closing.close();
    CHECK(selector.join().value() == 1);
    CHECK(seen == WaitError::closed);
    CHECK(open.tryPush(1) == WaitError::timed_out);
}

TEST_CASE("cases made at run time can be selected on again and again", "[select]") {
    constexpr size_t kChannels = 20;
    Workers workers;
    Channel<size_t> channels[kChannels];
    size_t got = 0;
    const auto keep = [&](Result<size_t> item) { got = item.value(); };
    std::deque<PopCase<size_t, decltype(keep)>> storage;
    std::vector<SelectCase*> cases;
    for (auto& channel : channels) cases.push_back(&storage.emplace_back(channel, keep));

    auto producer = spawn(workers, [&] {
        for (size_t index = 0; index < kChannels; ++index) channels[index].push(index);
    });
    for (size_t index = 0; index < kChannels; ++index) {
        CHECK(Select(1h, cases).value() == index);
        CHECK(got == index);
    }
    producer.join();
}

TEST_CASE("selects that face each other in opposite orders lose nothing", "[select]") {
    constexpr int kItems = 5000 / kSlowdown;
    Workers workers(GENERATE(1, 4));
    const size_t capacity = GENERATE(0, 1);
    Channel<int> channels[2] = {Channel<int>(capacity), Channel<int>(capacity)};
    std::atomic<int> total = 0;
    workers.runMany(8, [&](int index) {
        Channel<int>&one = channels[index % 2], &other = channels[1 - index % 2];
        const auto add = [&](Result<int> item) { total += item.value(); };
        const auto sent = [](Result<> result) { result.value(); };
        for (int item = 1; item <= kItems;) {
            item +=
                bool(index < 4 ? Select(30us, OnPop(one, add), OnPop(other, add))
                               : Select(30us, OnPush(one, item, sent), OnPush(other, item, sent)));
        }
    });
    CHECK(total == 4 * kItems * (kItems + 1) / 2);
}
