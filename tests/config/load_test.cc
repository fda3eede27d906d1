#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <random>

#include "sylar/base/executable.h"
#include "sylar/config.h"
#include "tests/config/fixtures.h"
#include "tests/support/temp_dir.h"

namespace sylar::test {
namespace {

using Counts = std::map<std::string, int>;
using Pools = std::map<std::string, Counts>;

const auto g_port = Config::Lookup("load.port", 80, "", {.min = 1, .max = 65535});
const auto g_name = Config::Lookup("load.name", "none");
const auto g_threads = Config::Lookup("load.threads", 1, "", {.needsRestart = true});
const auto g_counts = Config::Lookup("load.counts", Counts());

struct LoadDefaults {
    LoadDefaults() { Load("load: {port: 80, name: none, threads: 1, counts: {}}"); }

    LogCapture lines;
    TempDir dir;
};

std::string Repeated(const std::string& text, size_t count) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
}

TEST_CASE_METHOD(LoadDefaults, "a file reads the same however it was saved", "[config]") {
    std::string wide = "\xff\xfe";
    for (const char c : std::string("load:\r\n  port: 81\r\n  name: x\r\n")) wide += {c, '\0'};
    const std::string yaml = GENERATE_COPY(
        std::string(wide), "\xef\xbb\xbfload:\r\n  port: 81\r\n  name: x\r\n",
        "# old Mac\rload:\r  port: 81\r  name: x", "LOAD:\n  Port: '81'\n  NAME: x  ",
        "load.port: 81\nload: {name: x}", "---\nload.port: 81\n---\nload.name: x\n...",
        "{\n\t\"load\": {\"port\": 81, \"name\": \"x\"}\n}");
    const ConfigReport report = Config::LoadFromFile(dir.write("a.yml", yaml));
    CHECK(lines.text().empty());
    CHECK(report.changed == Strings{"load.name", "load.port"});
    CHECK(g_port->getValue() == 81);
    CHECK(g_name->getValue() == "x");
}

TEST_CASE("wide text has the same line ends and the same errors", "[config]") {
    const size_t width = GENERATE(2, 4);
    const bool bigEndian = GENERATE(false, true);
    const bool marked = GENERATE(false, true);
    const auto parse = [&](std::u16string text) {
        std::string bytes;
        for (const char16_t c : marked ? u'\ufeff' + text : text) {
            std::string unit{static_cast<char>(c), static_cast<char>(c >> 8)};
            unit.resize(width);
            if (bigEndian) std::ranges::reverse(unit);
            bytes += unit;
        }
        return ConfigNode::Parse(bytes).toString();
    };
    CHECK(parse(u"a: \u0d15\u0100\u0d15\rb: 2\r\nc: 3") == "a: \u0d15\u0100\u0d15\nb: 2\nc: 3");
    CHECK_THROWS_WITH(parse(u"a: \"x\r\nb: 2\r\n"), Containing("a quote is not closed"));
}

TEST_CASE("a double tag before a value, and an anchor on nothing, are read", "[config]") {
    CHECK(ConfigNode::Parse("a: !!str\nb: !!odd 1\nc: &none").toString() == "a: \"\"\nb: 1\nc: ~");
}

TEST_CASE("text with a lone CR reads back as it was written", "[config]") {
    using Texts = std::map<std::string, std::string>;
    const Texts texts = {{"a\r", "\r"}, {"b", "c\rd"}};
    CHECK(LexicalCast<std::string, Texts>()(LexicalCast<Texts, std::string>()(texts)) == texts);
}

TEST_CASE("empty files and sections change nothing", "[config]") {
    const ConfigReport report = Load(GENERATE("", "# nothing\n", "---\n", "load:\n  # port: 1\n"));
    CHECK((report && report.changed.empty() && report.warnings.empty()));
}

TEST_CASE_METHOD(LoadDefaults, "a mistake is named and leaves every setting alone", "[config]") {
    const auto [rest, message] = GENERATE(table<std::string, std::string>({
        {"  port: http", "t.yml:3: load.port: expected a whole number"},
        {"  port: 70000", "t.yml:3: load.port: expected at most 65535, but found \"70000\""},
        {"  port:\n\n  threads: 2",
         "t.yml:3: load.port: expected a whole number, but found no value"},
        {"  name: y", "t.yml:3: load.name: duplicate key; the first is on line 2"},
        {"  NAME: y", "t.yml:3: load.name: duplicate key; the first is at t.yml:2"},
        {"load.name: y", "t.yml:3: load.name: duplicate key; the first is at t.yml:2"},
        {"  counts: {a: 1, a: 2}", "t.yml:3: load.counts.a: duplicate key"},
        {"  port: [1\n  threads: 2", "t.yml:4: load.port[1]: syntax error"},
        {"  port: \"1\n  threads: 2\n", "load.port: syntax error: a quote is not closed"},
        {"  counts:\n\ta: 1", "t.yml:4: load: syntax error: indent with spaces"},
        {"  counts:\n    a:1", "t.yml:3: load.counts: expected a map, with a plain space"},
        {"  port: %d", "t.yml:3: load.port: syntax error: put a value that starts with a sign"},
        {"  port: [::1]:80", "syntax error: put an address with square brackets in quotes"},
        {"  port: 4K", "t.yml:3: load.port: expected a whole number, or a size in KiB"},
        {"  port: !env PORT", "t.yml:3: load.port: tags are not supported"},
        {"  port: !!Secret1", "t.yml:3: load.port: tags are not supported"},
        {"  port: {{ port }}", "t.yml:3: load.port: a key must be text"},
        {"  port: &a [*a]", "t.yml:3: load.port[0]: an alias refers to a value that contains it"},
        {"---\n,", "t.yml:4: syntax error"},
        {"---\n- a", "t.yml:4: expected a map"},
    }));
    CHECK_THAT(ErrorOf("load:\n  name: x\n" + rest), Containing(message));
    CHECK(g_name->getValue() == "none");
}

TEST_CASE_METHOD(LoadDefaults, "a damaged file is applied whole or not at all", "[config]") {
    const std::string signs = std::string("[]{},:-?&*!|>'\"%#<\\ \t\r\na1\xff") + '\0';
    std::mt19937 random(Catch::rngSeed());
    for (int round = 0; round < 2000; ++round) {
        std::string yaml = "load:\n  name: &n 'x'\n  counts: {a: 1, <<: {*n : 2}}\n  port: 81\n";
        for (size_t n = random() % 4; n > 0; --n) {
            yaml.replace(random() % yaml.size(), random() % 2, 1, signs[random() % signs.size()]);
        }
        CAPTURE(yaml);
        g_name->setValue("none");
        const ConfigReport report = Load(yaml);
        REQUIRE((report || (g_name->isDefault() && report.errors[0].starts_with("t.yml:"))));
    }
}

TEST_CASE("every wrong setting is reported at once", "[config]") {
    CHECK(Load("load: {port: 0, threads: many}").errors.size() == 2);
}

TEST_CASE("size, nesting and alias expansion are limited", "[config]") {
    CHECK_THAT(ErrorOf(Repeated("# padding\n", 110'000)), Containing("larger than 1 MiB"));
    CHECK_THAT(ErrorOf("a: " + Repeated("[", 10'000)), Containing("more than 64 levels"));
    CHECK_THAT(ErrorOf(Repeated("k", 600) + ": 1"), Containing("at most 512 characters"));
    std::string laughs = "a0: &a0 [ha]\n";
    std::string ladder = laughs;
    for (int i = 1; i < 100; ++i) {
        laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", i, i - 1);
        ladder += fmt::format("a{0}: &a{0} [*a{1}]\n", i, i - 1);
    }
    CHECK_THAT(ErrorOf(laughs), Containing("with aliases expanded"));
    CHECK_THAT(ErrorOf(ladder), Containing("more than 64 levels"));
    CHECK_THAT(ErrorOf("a: &a " + Repeated("x", 100'000) + "\nb: [" + Repeated("*a,", 200) + "]"),
               Containing("with aliases expanded"));
    const LogCapture quiet;
    CHECK_FALSE(Config::LoadFromYaml(YAML::Load("a: &a [*a]")));
}

TEST_CASE("deep nesting is refused before the rest of the text is scanned", "[config]") {
    const std::string level = GENERATE("[", "{", "[\n", "{a: ", "[']', ");
    CHECK_THAT(ErrorOf(Repeated(level, 100'000) + "\n@"), Containing("more than 64 levels"));
}

TEST_CASE("many brackets are read if they are text, or nest no deeper than the limit", "[config]") {
    const std::string text = Repeated("[", 10'000);
    CHECK(ConfigNode::Parse("['" + text + "'] # " + text).children()[0].text == text);
    const std::string deepest = Repeated("[", 63) + Repeated("[],", 10'000) + Repeated("]", 63);
    CHECK_NOTHROW(ConfigNode::Parse(deepest));
}

TEST_CASE("an unknown key gets a warning with the nearest known one", "[config]") {
    CHECK(Load("load:\n  prot: 1").warnings ==
          Strings{"t.yml:2: load.prot: unknown key; the nearest known one is load.port"});
    std::string many;
    for (int i = 0; i < 500; ++i) many += fmt::format("stray{}: 1\n", i);
    CHECK(Load(many).warnings.size() == 101);
}

TEST_CASE_METHOD(LoadDefaults, "dots reach into a value as nested maps do", "[config]") {
    const auto pools = Config::Lookup("dots.pools", Pools());
    dir.write("a.yml", GENERATE("dots.pools.Io.a: 1\ndots.pools.Io.b: 2",
                                "dots: {pools.Io: {a: 1}, pools.Io.b: 2}",
                                "dots.pools: {Io: {a: 1}}\nDOTS.pools.Io.b: 2"));
    REQUIRE(Config::LoadFromConfDir(dir.path()));
    CHECK(lines.text().empty());
    CHECK(pools->getValue() == Pools{{"Io", {{"a", 1}, {"b", 2}}}});
    dir.write("a.yml", "");
    CHECK(Config::LoadFromConfDir(dir.path()).changed == Strings{"dots.pools"});
}

TEST_CASE_METHOD(LoadDefaults, "dots stay in a map's own keys, and in a longer setting's name",
                 "[config]") {
    const auto longer = Config::Lookup("load.counts.longer", 0);
    CHECK(Load("load.counts: {a.b: 1}\nload.counts.longer: 2").warnings.empty());
    CHECK(g_counts->getValue() == Counts{{"a.b", 1}});
    CHECK(longer->getValue() == 2);
}

TEST_CASE_METHOD(LoadDefaults, "a dotted key that does not fit the value is ignored, with why",
                 "[config]") {
    const auto [key, why] = GENERATE(table<std::string, std::string>({
        {"load.counts.a: 2", "t.yml:2: load.counts.a: duplicate key; the first is at t.yml:1"},
        {"load.counts.b: x", "t.yml:2: load.counts.b: expected a whole number"},
        {"load.name.b: x", "t.yml:2: load.name: expected text, but found a map"},
    }));
    const ConfigReport report = Load("load.counts: {a: 1}\n" + key);
    CHECK(report.changed == Strings{"load.counts"});
    CHECK(g_counts->getValue() == Counts{{"a", 1}});
    REQUIRE(report.warnings.size() == 1);
    CHECK_THAT(report.warnings[0], Containing(why) && Containing("is ignored"));
}

TEST_CASE("a dotted key that names an item of a list is told that it cannot", "[config]") {
    const auto list = Config::Lookup("indexed.list", std::vector<Counts>());
    const ConfigReport report = Load("indexed.list: [{a: 1}]\nindexed.list.0.a: 2");
    CHECK(list->getValue() == std::vector<Counts>{{{"a", 1}}});
    REQUIRE(report.warnings.size() == 1);
    CHECK_THAT(report.warnings[0], Containing("cannot reach into the list at t.yml:1"));
}

TEST_CASE_METHOD(LoadDefaults, "dots reach into a setting that is registered later", "[config]") {
    dir.write("a.yml", "later.counts.a: 1");
    REQUIRE(Config::LoadFromConfDir(dir.path()));
    CHECK(Config::Lookup("later.counts", Counts())->getValue() == Counts{{"a", 1}});
    dir.write("a.yml", "");
    CHECK(Config::LoadFromConfDir(dir.path()).changed == Strings{"later.counts"});
}

TEST_CASE("a setting that is registered later takes the loaded value", "[config]") {
    REQUIRE(Load("late:\n  number: 9\n  counts: {Ab: 1}\n  wrong: x"));
    REQUIRE_FALSE(Load("late.number: 10\nload.port: 0"));
    const LogCapture lines;
    CHECK(Config::Lookup("late.number", 0)->getValue() == 9);
    CHECK(Config::Lookup("late.counts", Counts())->getValue() == Counts{{"Ab", 1}});
    CHECK(Config::Lookup("late.wrong", 5)->getValue() == 5);
    CHECK_THAT(lines.text(), Containing("t.yml:4: late.wrong: expected a whole number"));
}

TEST_CASE_METHOD(LoadDefaults, "loading a yaml-cpp node leaves it as it was", "[config]") {
    const YAML::Node root = YAML::Load("load:\n  port: 82\n  counts: {a: 1}");
    const std::string before = YAML::Dump(root);
    CHECK(Config::LoadFromYaml(root));
    CHECK(g_port->getValue() == 82);
    CHECK(YAML::Dump(root) == before);
    CHECK_FALSE(Config::LoadFromYaml(YAML::Load("load: {port: 1, port: 2}")));
}

TEST_CASE_METHOD(LoadDefaults, "a directory gives its YAML files at any depth", "[config]") {
    dir.write("a.yml", "load: {port: 83, counts: {a: 1}}");
    dir.write("sub/B.YAML", "load: {name: deep, counts: {b: 2}}");
    for (const char* ignored : {"a.yml.bak", ".#a.yml", "..data/a.yml"}) dir.write(ignored, "[");
    const auto beside = std::filesystem::path(GetExecutablePath()).parent_path();
    CHECK(Config::LoadFromConfDir(std::filesystem::relative(dir.path(), beside)));
    CHECK(g_port->getValue() == 83);
    CHECK(g_name->getValue() == "deep");
    CHECK(g_counts->getValue() == Counts{{"a", 1}, {"b", 2}});
}

TEST_CASE_METHOD(LoadDefaults, "one bad file stops a directory's load", "[config]") {
    dir.write("a.yml", "load: {port: 84, counts: {a: 1}}");
    std::string message;
    SECTION("a key in two files") {
        dir.write("b.yml", "\nload.port: 85");
        message = "b.yml:2: load.port: duplicate key; the first is at " + dir.path("a.yml:1");
    }
    SECTION("a map's entry in two files") {
        dir.write("b.yml", "load.counts: {a: 2}");
        message = "b.yml:1: load.counts.a: duplicate key";
    }
    SECTION("a dangling link") {
        std::filesystem::create_symlink("gone", dir.path("b.yml"));
        message = "b.yml: cannot read the file: No such file";
    }
    SECTION("a pipe") {
        mkfifo(dir.path("b.yml").c_str(), 0600);
        message = "b.yml: cannot read the file";
    }
    SECTION("a link to itself") {
        std::filesystem::create_symlink(".", dir.path("loop"));
        message = "cannot read the directory: Too many levels";
    }
    CHECK_FALSE(Config::LoadFromConfDir(dir.path()));
    CHECK_THAT(lines.text(), Containing(message));
    CHECK(g_port->getValue() == 80);
}

TEST_CASE_METHOD(LoadDefaults, "a missing directory is an error", "[config]") {
    CHECK_FALSE(Config::LoadFromConfDir(dir.path("none")));
    CHECK_THAT(lines.text(), Containing("none: cannot read the directory: No such file"));
}

TEST_CASE_METHOD(LoadDefaults, "a reload applies what has changed in the files", "[config]") {
    dir.write("a.yml", "load: {port: 86, name: x}\nreload.gone: 1");
    REQUIRE(Config::LoadFromConfDir(dir.path()));
    g_port->setValue(87);
    dir.write("a.yml", "load: {port: 86, threads: 4}");

    const ConfigReport check = Config::CheckConfDir(dir.path());
    CHECK(g_name->getValue() == "x");
    CHECK(g_threads->getValue() == 1);

    const ConfigReport reload = Config::LoadFromConfDir(dir.path() + "/./");
    CHECK(reload.changed == Strings{"load.name", "load.threads"});
    CHECK(reload.needRestart == Strings{"load.threads"});
    CHECK(check.changed == reload.changed);
    CHECK(g_name->getValue() == "none");
    CHECK(Config::Lookup("reload.gone", 0)->getValue() == 0);

    CHECK(g_port->getValue() == 87);
    CHECK(Config::LoadFromConfDir(dir.path(), true).changed == Strings{"load.port"});
    CHECK(g_port->getValue() == 86);
}

TEST_CASE_METHOD(LoadDefaults, "a check leaves no trace", "[config]") {
    dir.write("a.yml",
              "checked.later: 1\nlogs: [{name: checked, appenders: [{type: "
              "FileLogAppender, file: " +
                  dir.path("new/log") + "}]}]");
    const ConfigReport report = Config::CheckConfDir(dir.path());
    CHECK((report && report.warnings.size() == 1));
    CHECK(lines.text().empty());
    CHECK(Config::Lookup("checked.later", 0)->getValue() == 0);
    CHECK_FALSE(std::filesystem::exists(dir.path("new")));
}

}  // namespace
}  // namespace sylar::test
