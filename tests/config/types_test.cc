#include <list>
#include <map>
#include <random>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "sylar/config.h"
#include "tests/config/fixtures.h"

namespace sylar::test {
namespace {

struct Person {
    std::string name;
    int age = 0;
    bool operator==(const Person&) const = default;
};

}  // namespace
}  // namespace sylar::test

template <>
class sylar::LexicalCast<std::string, sylar::test::Person> {
public:
    test::Person operator()(const std::string& text) const {
        const YAML::Node node = YAML::Load(text);
        return {node["name"].as<std::string>(), node["age"].as<int>()};
    }
};

template <>
class sylar::LexicalCast<sylar::test::Person, std::string> {
public:
    std::string operator()(const test::Person& person) const {
        YAML::Node node;
        node["name"] = person.name;
        node["age"] = person.age;
        return YAML::Dump(node);
    }
};

namespace sylar::test {
namespace {

using namespace std::chrono_literals;

enum class Protocol { http, ws };
ConfigChoices<Protocol> ConfigNames(Protocol) {
    return {{"http", Protocol::http}, {"ws", Protocol::ws}};
}

struct Server {
    Strings address;
    Protocol type = Protocol::http;
    int timeout = 120;
    bool ssl = false;
    std::string key;

    void describe(ConfigFields& fields) {
        fields.required("address", address);
        fields.optional("type", type);
        fields.optional("timeout", timeout, {.min = 1});
        fields.optional("ssl", ssl);
        fields.optional("key", key, {.secret = true});
        if (ssl && key.empty()) fields.reject("ssl", "it needs a key");
    }
    bool operator==(const Server&) const = default;
};

const auto g_servers = Config::Lookup("types.servers", std::vector<Server>());

TEST_CASE("whole numbers are read as people write them", "[config]") {
    for (const char* text : {"4096", "'4096'", "\" 4096 \"", "+4096", "4_096", "0x1000", "0o10000",
                             "4096.0", "4.096e3", "4KiB", "4 kib"}) {
        CHECK(Read<int>(text) == 4096);
    }
    CHECK(Read<size_t>("1.5MiB") == 1536 * 1024);
    CHECK(Read<int64_t>("-9223372036854775808") == INT64_MIN);
    CHECK(Read<uint64_t>("18446744073709551615") == UINT64_MAX);
}

TEST_CASE("a number that is ambiguous or does not fit is refused", "[config]") {
    for (const char* text : {"1,000", "2.000", "1.5", "4KB", "12abc", "--1", "+-1", "0x", "true",
                             "", "~", "[1]", "2147483648", "1e30", "nan"}) {
        CHECK_THROWS_WITH(Read<int>(text), Containing("expected a whole number"));
    }
    CHECK_THROWS_WITH(Read<int>("0644"), Containing("leading 0"));
    CHECK_THROWS_WITH(Read<unsigned>("-1"), Containing("from 0 to 4294967295"));
    CHECK_THROWS_AS(Read<uint64_t>("18446744073709551616"), ConfigError);
    CHECK_THROWS_AS(Read<float>("1e39"), ConfigError);
    CHECK_THROWS_AS(Read<double>("0,5"), ConfigError);
}

TEST_CASE("8-bit integers are numbers, not characters", "[config]") {
    CHECK(Read<uint8_t>("7") == 7);
    CHECK(Read<int8_t>("-128") == -128);
    CHECK(Written(uint8_t{65}) == "65");
    CHECK_THROWS_WITH(Read<uint8_t>("256"), Containing("from 0 to 255"));
    CHECK_THROWS_AS(Read<uint8_t>("A"), ConfigError);
}

TEST_CASE("booleans take YAML's words and 0 or 1", "[config]") {
    for (const char* text : {"true", "TRUE", "tRue", "Yes", "on", "1", "'true'"}) {
        CHECK(Read<bool>(text));
    }
    for (const char* text : {"false", "No", "OFF", "0"}) CHECK_FALSE(Read<bool>(text));
    CHECK_THROWS_WITH(Read<bool>("2"), Containing("expected true or false"));
}

TEST_CASE("a time has a unit, or counts in the setting's own", "[config]") {
    using std::chrono::milliseconds;
    CHECK(Read<milliseconds>("250") == 250ms);
    CHECK(Read<milliseconds>("1.1s") == 1100ms);
    CHECK(Read<milliseconds>("2 MIN") == 2min);
    CHECK(Read<std::chrono::seconds>("1d") == 24h);
    CHECK(Read<milliseconds>(Written(milliseconds::max())) == milliseconds::max());
    CHECK(Written(90s) == "90s");
    CHECK_THROWS_WITH(Read<milliseconds>("1500us"), Containing("a multiple of 1ms"));
    CHECK_THROWS_WITH(Read<milliseconds>("1e30h"), Containing("out of range"));
    CHECK_THROWS_WITH(Read<milliseconds>("5 weeks"), Containing("a time such as"));
}

TEST_CASE("a missing value is empty, never the text null", "[config]") {
    CHECK(Read<Strings>("[~, null, 'null', '']") == Strings{"", "", "null", ""});
    CHECK(Read<Strings>("").empty());
    CHECK_FALSE(Read<std::optional<int>>("~"));
}

TEST_CASE("the standard containers are read, nested too", "[config]") {
    CHECK(Read<std::list<int>>("[2, 1]") == std::list{2, 1});
    CHECK(Read<std::set<int>>("[2, 1, 2]") == std::set{1, 2});
    CHECK(Read<std::unordered_set<int>>("[2, 1]") == std::unordered_set{1, 2});
    CHECK(Read<std::vector<bool>>("[on, off]") == std::vector{true, false});
    using Nested = std::unordered_map<std::string, std::vector<int>>;
    CHECK(Read<Nested>("{A.b: [1], a.b: []}") == Nested{{"A.b", {1}}, {"a.b", {}}});
    CHECK_THROWS_WITH(Read<Strings>("a, b"), Containing("expected a list"));
}

TEST_CASE("whatever is written is read back the same", "[config]") {
    const Strings pieces = {"null", "~", " ",  ": ", "#", "\n", "'", "\"", "- ",       "[",
                            "{",    "a", "\t", "\\", "%", "*",  "!", "1",  "\xc3\xa9", "<<"};
    std::mt19937_64 random(Catch::rngSeed());
    const auto text = [&] {
        std::string joined;
        for (size_t n = random() % 4; n > 0; --n) joined += pieces[random() % pieces.size()];
        return joined;
    };
    for (int round = 0; round < 500; ++round) {
        const std::map<std::string, Strings> texts{{"k" + text(), {text(), text()}}};
        CAPTURE(Written(texts));
        REQUIRE(Read<std::map<std::string, Strings>>(Written(texts)) == texts);
        const auto whole = static_cast<int64_t>(random()) >> random() % 64;
        REQUIRE(Read<int64_t>(Written(whole)) == whole);
        const double real = static_cast<double>(whole) / static_cast<double>(random() | 1);
        REQUIRE(Read<double>(Written(real)) == real);
    }
}

TEST_CASE("a type with LexicalCast works alone and in containers", "[config]") {
    using People = std::map<std::string, std::vector<Person>>;
    const auto people = Config::Lookup("types.people", People());
    REQUIRE(Load("types.people:\n  staff:\n    - {name: a, age: 30}"));
    CHECK(people->getValue() == People{{"staff", {{"a", 30}}}});
    CHECK(Read<People>(people->toString()) == people->getValue());
    CHECK_THAT(ErrorOf("types.people:\n  staff:\n    - {name: a, age: old}"),
               Containing("t.yml:3: types.people.staff[0]: "));
}

TEST_CASE("a struct is read field by field", "[config]") {
    const ConfigReport report = Load(
        "types:\n"
        "  servers:\n"
        "    - Address: [a, b]\n"
        "      type: WS\n"
        "      timeuot: 5\n"
        "      key: hunter2\n");
    CHECK(g_servers->getValue() ==
          std::vector{Server{{"a", "b"}, Protocol::ws, 120, false, "hunter2"}});
    CHECK(report.warnings == Strings{"t.yml:5: types.servers[0].timeuot: unknown key; the nearest "
                                     "known one is timeout"});
    CHECK(Read<std::vector<Server>>(g_servers->toString()) == g_servers->getValue());
    CHECK_THAT(g_servers->toDisplayString(), Containing("key: <secret>") && !Containing("hunter2"));
}

TEST_CASE("a mistake in a struct names its file, line and field", "[config]") {
    const std::string start = "types.servers:\n- address: [a]\n- address: [b]\n";
    CHECK(ErrorOf(start + "  timeout: 0") ==
          "t.yml:4: types.servers[1].timeout: expected at least 1, but found \"0\"");
    CHECK(ErrorOf(start + "  type: ftp") ==
          "t.yml:4: types.servers[1].type: expected one of http, ws, but found \"ftp\"");
    CHECK(ErrorOf(start + "  ssl: on") == "t.yml:4: types.servers[1].ssl: it needs a key");
    CHECK(ErrorOf(start + "- ssl: 0") ==
          "t.yml:4: types.servers[2]: the key \"address\" is missing");
    CHECK(ErrorOf(start + "- address:") == "t.yml:4: types.servers[2].address: it needs a value");
    CHECK(ErrorOf(start + "  ADDRESS: [c]") ==
          "t.yml:4: types.servers[1].ADDRESS: duplicate key; the first is at t.yml:3");
}

TEST_CASE("aliases and merge keys share settings", "[config]") {
    REQUIRE(
        Load("types.servers:\n- &first {address: [a], timeout: 5}\n"
             "- {address: [b], <<: *first}\n- *first"));
    const auto servers = g_servers->getSnapshot();
    REQUIRE(servers->size() == 3);
    CHECK(servers->at(1).address == Strings{"b"});
    CHECK(servers->at(1).timeout == 5);
    CHECK(servers->at(2) == servers->at(0));
}

}  // namespace
}  // namespace sylar::test
