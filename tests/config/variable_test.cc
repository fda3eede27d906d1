#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <thread>

#include "sylar/base/parker.h"
#include "sylar/scheduler/scheduler.h"
#include "tests/config/fixtures.h"

namespace sylar::test {
namespace {

TEST_CASE("a name has one setting of one type", "[config]") {
    const LogCapture lines;
    const auto first = Config::Lookup("var.http9_port", 1, "a port");
    CHECK(Config::Lookup("var.http9_port", 2) == first);
    CHECK(Config::Lookup<int>("var.http9_port") == first);
    CHECK(first->getValue() == 1);
    CHECK(Config::Lookup("var.http9_port", 1.0) == nullptr);
    CHECK_THAT(lines.text(), Containing("var.http9_port has the type int, not double"));
    CHECK(Config::Lookup<double>("var.http9_port") == nullptr);
    CHECK(Config::LookupBase("var.absent") == nullptr);
    for (const char* name : {"", "Var.x", "var-x"}) {
        CHECK_THROWS_AS(Config::Lookup(name, 0), std::invalid_argument);
    }
}

TEST_CASE("rules hold for values from code as from files", "[config]") {
    const LogCapture lines;
    const auto even = Config::Lookup(
        "var.even", -1, "", {.min = 0, .validate = [](int n) { return n % 2 ? "odd" : ""; }});
    CHECK(even->fromString("4"));
    CHECK_FALSE(even->fromString("four"));
    CHECK_FALSE(even->setValue(-2));
    CHECK_FALSE(even->setValue(3));
    CHECK(ErrorOf("var.even: 5") == "t.yml:1: var.even: odd");
    CHECK(even->getValue() == 4);
    CHECK_THAT(lines.text(), Containing("cannot set var.even: expected at least 0"));
    CHECK(even->setValue(-1));
    CHECK(even->isDefault());
}

TEST_CASE("NaN is within no limit", "[config]") {
    const LogCapture quiet;
    CHECK_FALSE(Config::Lookup("var.share", 0.5, "", {.min = 0})->setValue(NAN));
    CHECK_FALSE(Config::Lookup("var.load", 0.5, "", {.max = 1})->setValue(NAN));
}

TEST_CASE("a rule that throws refuses the value, from code as from files", "[config]") {
    const LogCapture lines;
    const auto throws = [](int) -> std::string { throw std::runtime_error("cannot tell"); };
    CHECK_FALSE(Config::Lookup("var.unsure", 0, "", {.validate = throws})->setValue(1));
    CHECK(lines.text() == "cannot set var.unsure: std::runtime_error: cannot tell\n");
    CHECK(ErrorOf("var.unsure: 1") == "t.yml:1: var.unsure: std::runtime_error: cannot tell");
}

TEST_CASE("a secret shows in no display and no message", "[config]") {
    const auto pin = Config::Lookup("var.pin", 1234, "", {.secret = true});
    CHECK(pin->toDisplayString() == "<secret>");
    CHECK(pin->defaultToDisplayString() == "<secret>");
    CHECK(pin->toString() == "1234");
    CHECK_THAT(ErrorOf("var.pin: 98x76"), Containing("var.pin: expected") && !Containing("98x76"));
}

TEST_CASE("a visit shows each setting in order, and may register more", "[config]") {
    Config::Lookup("var.visited", "a: b", "what it does")->fromString("# text");
    Strings names;
    std::string shown;
    Config::Visit([&](const ConfigVarBase::ptr& setting) {
        names.push_back(setting->getName());
        if (setting->getName() != "var.visited") return;
        shown = fmt::format("{}|{}|{}|{}", setting->toDisplayString(), setting->getTypeName(),
                            setting->defaultToDisplayString(), setting->getDescription());
        Config::Lookup("var.from_visit", 0);
    });
    CHECK(shown == "# text|std::string|a: b|what it does");
    CHECK(std::is_sorted(names.begin(), names.end()));
}

TEST_CASE("listeners run before the store, for real changes only", "[config]") {
    const auto value = Config::Lookup("var.heard", 1);
    Strings heard;
    const uint64_t id = value->addListener([&](int old, int now) {
        heard.push_back(fmt::format("{} {} {}", old, now, value->getValue()));
    });
    value->setValue(2);
    Load("var.heard: 2");
    Load("var.heard: 3");
    value->delListener(id);
    value->setValue(4);
    CHECK(heard == Strings{"1 2 1", "2 3 2"});
}

TEST_CASE("a listener may change settings, remove itself or throw", "[config]") {
    const LogCapture lines;
    const auto cause = Config::Lookup("var.cause", 0);
    const auto effect = Config::Lookup("var.effect", 0);
    cause->addListener([&](int, int) {
        cause->clearListener();
        throw std::runtime_error("no");
    });
    cause->addListener([&](int, int now) {
        effect->setValue(now + Config::Lookup("var.made_late", 0)->getValue());
    });
    CHECK(Load("var: {cause: 1, made_late: 10}"));
    CHECK(cause->getValue() == 1);
    CHECK(effect->getValue() == 11);
    CHECK_THAT(lines.text(), Containing("a listener of var.cause failed: std::runtime_error: no"));
}

TEST_CASE("listeners that park see the changes in order", "[config]") {
    constexpr int kFibers = 20;
    const auto value = Config::Lookup("var.parked", 0);
    int last = 0;
    int inOrder = 0;
    value->addListener([&](int old, int now) {
        SleepFor(std::chrono::milliseconds(1));
        inOrder += std::exchange(last, now) == old;
    });
    Scheduler scheduler(GENERATE(1, 2), false);
    scheduler.start();
    for (int i = 1; i <= kFibers; ++i) scheduler.schedule([&, i] { value->setValue(i); });
    scheduler.stop();
    CHECK(inOrder == kFibers);
    CHECK(value->getValue() == last);
    value->clearListener();
    value->setValue(0);
}

TEST_CASE("a reader never sees half a value", "[config]") {
    const auto value = Config::Lookup("var.whole", std::string(100, 'a'));
    std::atomic<bool> done{false};
    const std::jthread writer([&] {
        for (int i = 0; i < 5000; ++i) value->setValue(std::string(100, i % 2 ? 'a' : 'b'));
        done = true;
    });
    while (!done) {
        const std::string seen = value->getValue();
        if (seen != std::string(100, seen.at(0))) FAIL(seen);
    }
    CHECK(value->isDefault());
}

TEST_CASE("a registration and a load that overlap do not miss each other", "[config]") {
    const auto elsewhere = [](const auto& action) { std::thread(action).join(); };
    SECTION("a registration while the load decodes") {
        const auto registers = [=](int) {
            elsewhere([] { Config::Lookup("race.newcomer", 0); });
            return "";
        };
        Config::Lookup("race.slow", 0, "", {.validate = registers});
        CHECK(Load("race: {slow: 1, newcomer: 2}").warnings.empty());
        CHECK(Config::Lookup<int>("race.newcomer")->getValue() == 2);
    }
    SECTION("a load while the registration decodes") {
        Load("race.late: 1");
        const auto loads = [=](int value) {
            if (value == 1) elsewhere([] { Load("race.late: 2"); });
            return "";
        };
        CHECK(Config::Lookup("race.late", 0, "", {.validate = loads})->getValue() == 2);
    }
}

}  // namespace
}  // namespace sylar::test
