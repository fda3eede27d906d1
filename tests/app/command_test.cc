// The command line, and the configurations that are refused.
#include <sys/stat.h>

#include <filesystem>

#include "sylar/env.h"
#include "tests/app/site.h"
#include "tests/support/certificates.h"

using namespace sylar;
using namespace sylar::test;

TEST_CASE("Env reads options with and without values", "[app]") {
    std::vector<std::string> words = {"tool", "-s", "-c", "dir", "--level=a=b", "-n", "-5", "--xy"};
    std::vector<char*> argv;
    argv.reserve(words.size());
    for (std::string& word : words) argv.push_back(word.data());
    Env env;
    REQUIRE(env.init(static_cast<int>(argv.size()), argv.data()));
    CHECK(env.has("s"));
    CHECK(env.get("s", "unused").empty());
    CHECK(env.get("c") == "dir");
    CHECK(env.get("level") == "a=b");
    CHECK(env.get("n") == "-5");
    CHECK(env.get("absent", "otherwise") == "otherwise");
    for (const char* key : {"s", "c DIR", "level"}) env.addHelp(key, "");
    CHECK(env.getUndescribedOptions() == std::vector<std::string>{"-n", "--xy"});

    argv[4] = argv[3];
    CHECK_FALSE(env.init(5, argv.data()));
    CHECK(env.getStrayWords() == std::vector<std::string>{"dir"});
}

TEST_CASE("a relative path is found beside the configuration before the executable", "[app]") {
    const TempDir conf;
    Env env;
    CHECK(env.getConfigPath() == BinPath("conf"));
    env.add("c", conf.path());
    CHECK(std::filesystem::equivalent(env.findFile("sylard"), BinPath("sylard")));
    conf.write("sylard", "");
    CHECK(env.findFile("sylard") == conf.path("sylard"));
    CHECK(env.findFile("/no/such") == "/no/such");
}

TEST_CASE("help lists a module's options, and the version needs no configuration", "[app]") {
    const Outcome help = Site().run({GENERATE("-p", "--help")});
    CHECK(help.exitCode == 0);
    CHECK_THAT(help.out, Containing("-c DIR") && Containing("--colour NAME"));
    CHECK(RunProgram({BinPath("sylard"), "--version"}).out == "sylar " SYLAR_VERSION "\n");
}

TEST_CASE("a wrong command line exits with 2 and starts nothing", "[app]") {
    const auto [word, complaint] = GENERATE(table<const char*, const char*>({
        {"--chek", "unknown option --chek"},
        {"stray", "unexpected \"stray\""},
        {"-c", "-c needs a directory"},
        {"-d=yes", "unexpected \"yes\""},
    }));
    const Outcome run = RunProgram({BinPath("sylard"), "-t", "-c", SourcePath("conf"), word});
    CHECK(run.exitCode == 2);
    CHECK_THAT(run.err, Containing(complaint));
}

TEST_CASE("the shipped configuration is valid, without a warning", "[app]") {
    const Outcome run = RunProgram({BinPath("sylard"), "-t", "-c", SourcePath("conf")});
    CHECK(run.exitCode == 0);
    CHECK(run.err.empty());
}

TEST_CASE("the reference page is the output of --settings", "[app]") {
    const Outcome run = RunProgram({BinPath("sylard"), "--settings"});
    REQUIRE(run.exitCode == 0);
    INFO("Put the output of `build/bin/sylard --settings` in the block of docs/settings.md");
    CHECK_THAT(ReadFile(SourcePath("docs/settings.md")), Containing("```yaml\n" + run.out + "```"));
}

TEST_CASE("a check creates no file, and warns of a misspelt key", "[app]") {
    const Site site;
    site.write("conf/more.yml", "server.stop_timeot: 1s");
    const Outcome run = site.run({"-t"});
    CHECK(run.exitCode == 0);
    CHECK_THAT(run.err, Containing("more.yml:1") && Containing("server.stop_timeout"));
    CHECK_FALSE(std::filesystem::exists(site.path("run")));
    CHECK_FALSE(std::filesystem::exists(site.path("log")));
}

TEST_CASE("a check refuses what a start would, with the same words", "[app]") {
    const Site site;
    std::string mode = "-s";
    std::string cause;
    const auto listenOn = [&](const std::string& address) {
        site.setServers({"{id: web, address: '" + address + "'}"});
        return "web: cannot listen on " + address;
    };
    SECTION("a work path that is a file") {
        site.write("run", "");
        cause = "(see server.work_path): Not a directory";
    }
    SECTION("a pid file that is a link") {
        site.write("run/other", "");
        std::filesystem::create_symlink("other", site.path("run/sylar.pid"));
        cause = "Too many levels of symbolic links";
    }
    SECTION("a pid file that holds something else") {
        site.write("run/sylar.pid", "precious");
        cause = "is not a pid file";
    }
    SECTION("a pid file that is a pipe") {
        REQUIRE(mkfifo(site.path("pipe").c_str(), 0600) == 0);
        site.write("conf/more.yml", "server.pid_file: " + site.path("pipe"));
        cause = "is not a pid file";
    }
    SECTION("an error file that is a directory") {
        std::filesystem::create_directories(site.path("run/sylar.err"));
        mode = "-d";
        cause = "sylar.err (see server.work_path): Is a directory";
        const Outcome run = site.run({"-t"});
        CHECK(run.exitCode == 0);
        CHECK_THAT(run.err, Containing("-d would fail"));
    }
    SECTION("an address of no interface") { cause = listenOn("[fe80::1]:0"); }
    SECTION("a socket in no directory") { cause = listenOn(site.path("no/a.sock")) + ": No such"; }
    SECTION("a socket in place of a file") { cause = listenOn(site.path("conf/log.yml")); }
    for (const Outcome& run : {site.run({mode, "-t"}), site.run({mode})}) {
        CHECK(run.exitCode == 1);
        CHECK_THAT(run.err, Containing(cause));
    }
}

TEST_CASE("a check refuses listeners that are in each other's way", "[app]") {
    const auto [first, second, clashes] = GENERATE(table<const char*, const char*, bool>({
        {"'127.0.0.1:8020'", "'0.0.0.0:8020'", true},
        {"'127.0.0.1:8020'", "'lo:8020'", true},
        {"'[::]:8020'", "'127.0.0.1:8020'", true},
        {"['[::]:8020', '127.0.0.2:8020']", "'127.0.0.1:8020'", false},
        {"'127.0.0.2:8020'", "'127.0.0.1:8020'", false},
        {"./a.sock", "a.sock", true},
        {"'@sylar-test'", "'@sylar-test'", true},
    }));
    const Site site;
    site.setServers({std::string("{address: ") + first + "}"});
    site.write("conf/admin.yml", std::string("admin.address: ") + second);
    CHECK(CountOf(site.run({"-t"}).err, " beside ") == (clashes ? 1 : 0));
}

TEST_CASE("a check refuses a back end that the environment misnames", "[app]") {
    Site site;
    CHECK_THAT(site.launch({"-t"}, {"SYLAR_POLLER=epol"}).wait().err, Containing("unknown poller"));
}

TEST_CASE("a check passes beside the running service, and leaves it alone", "[app]") {
    Site site;
    const std::string local = "{id: local, address: " + site.path("a.sock") + "}";
    site.setServers({"{id: web, address: '127.0.0.1:0'}", local});
    site.start();
    site.setServers({"{id: web, address: '" + site.address()->toString() + "'}", local});
    const Outcome run = site.run({"-t"});
    CHECK(run.exitCode == 0);
    CHECK(run.err.empty());
    CHECK(site.get("/greeting") == "hello");
    CHECK(site.connect("local")->isConnected());
}

TEST_CASE("showing the settings creates no file", "[app]") {
    const Site site;
    CHECK_THAT(site.run({"--settings"}).out, Containing("main.log"));
    CHECK_FALSE(std::filesystem::exists(site.path("log")));
}

TEST_CASE("the warnings of a start reach both standard error and the log", "[app]") {
    Site site;
    site.write("conf/more.yml", "server.stop_timeot: 1s");
    const Subprocess& process = site.start({GENERATE("-s", "--supervise"), "--color"});
    for (const std::string& text : {process.err(), site.log()}) {
        CHECK(CountOf(text, "server.stop_timeot: unknown key") == 1);
        CHECK(CountOf(text, "no module describes the option --color") == 1);
    }
}

TEST_CASE("a server that gives a secret away, or leaves a key unused, gets a warning", "[app]") {
    const Site site;
    Authority authority;
    const Certificate leaf = authority.issue();
    site.write("conf/www/site.pem", ReadFile(leaf.certFile) + ReadFile(leaf.keyFile));
    const auto warningsOf = [&](const std::string& keys) {
        site.setServers({"{address: '127.0.0.1:0', " + keys + "}"});
        const Outcome run = site.run({"-t"});
        CHECK(run.exitCode == 0);
        return run.err;
    };
    CHECK(warningsOf("static: {/: www}").empty());
    CHECK_THAT(warningsOf("static: {/: ..}"), Containing("publishes " + site.path("conf")));
    CHECK_THAT(warningsOf("static: {/: www}, ssl: on, cert_file: www/site.pem"),
               Containing("publishes " + site.path("conf/www/site.pem")));
    CHECK_THAT(warningsOf("key_file: www/site.pem"), Containing("it is unused"));
    CHECK_THAT(warningsOf("type: echo, access_log: on"), Containing("it is unused"));
}

TEST_CASE("a wrong server is refused with file, line and cause", "[app]") {
    const auto [server, cause] = GENERATE(table<const char*, const char*>({
        {"address: ':1', type: htp", "\"htp\" is not a server type; there are: echo, http, prefix"},
        {"address: ':1', io_worker: oi", "\"oi\" is not a pool"},
        {"address: 8020", "found \"8020\""},
        {"address: [localhost]", "found \"localhost\""},
        {"address: '127.0.0.1:70000'", "between 0 and 65535"},
        {"address: []", "at least one address"},
        {"type: http", "\"address\" is missing"},
        {"address: ':1', timeout: -1", "timeout"},
        {"address: ':1', ssl: 1", "needs a cert_file"},
        {"address: ':1', ssl: 1, cert_file: absent.pem", "absent.pem"},
        {"address: ':1', cert_file: a.pem", "add \"ssl: true\""},
        {"address: ':1', client_ca_file: ca.pem", "needs \"ssl: true\""},
        {"address: ':1', static: {/: absent}", "absent"},
        {"address: ':1', static: {'/{a': ..}", "a parameter is a whole segment"},
        {"address: ':1', static: {/: .}", "would publish the configuration"},
        {"address: ':1', keepalive: 1, keepalive: 0", "duplicate key"},
    }));
    const Site site;
    site.setServers({"{address: '127.0.0.1:0'}", std::string("{") + server + "}"});
    const Outcome run = site.run({"-t"});
    CHECK(run.exitCode == 1);
    CHECK_THAT(run.err, Containing("server.yml:3: ") && Containing(cause));
}

TEST_CASE("a configuration that cannot run is refused", "[app]") {
    const auto [file, text, cause] = GENERATE(table<const char*, const char*, const char*>({
        {"server", "servers: [{address: ':1'}, {address: ':1'}]", "listed twice"},
        {"server", "servers: [{address: ':1', id: a}, {address: ':2', id: a}]", "\"a\" is taken"},
        {"module", "module.path: absent.so", "module.yml:1: module.path: cannot load the module"},
        {"admin", "admin.address: 9090", "admin.yml:1: admin.address"},
        {"worker", "workers: {io: {thread_num: }}", "worker.yml:1: workers.io.thread_num"},
    }));
    const Site site;
    site.write(std::string("conf/") + file + ".yml", text);
    const Outcome run = site.run({"-s"});
    CHECK(run.exitCode == 1);
    CHECK_THAT(run.err, Containing(cause));
}

TEST_CASE("a directory with no server and no module is an error", "[app]") {
    const TempDir empty;
    const Outcome run = RunProgram({BinPath("sylard"), "-c", empty.path()});
    CHECK(run.exitCode == 1);
    CHECK_THAT(run.err, Containing("nothing to run"));
}

TEST_CASE("YAML's traps are read rightly", "[app]") {
    const Site site;
    // A null is no text, and a value that an alias shares is not changed through the other name.
    site.write("conf/probe.yml", "probe:\n  greeting:\n  database: &shared {user: a}");
    site.write("conf/server.yml",
               "servers:\n- &first {address: '127.0.0.1:0', name: one}\n- {<<: *first, name: two}");
    const Outcome run = site.run({"--settings"});
    CHECK(run.exitCode == 0);
    CHECK_THAT(run.out, Containing("# default: hello\nprobe.greeting: \"\"\n"));
    CHECK_THAT(run.out, Containing("name: one") && Containing("name: two"));
}

TEST_CASE("a failed start exits with 1 and the cause, in every mode", "[app]") {
    const std::string mode = GENERATE("-s", "--supervise", "-d");
    Site site;
    std::string cause;
    const Socket::ptr holder = Socket::CreateTCPSocket();
    SECTION("a port that is taken") {
        REQUIRE((holder->bind(Address::LookupAny("127.0.0.1:0")) && holder->listen()));
        const std::string address = holder->getLocalAddress()->toString();
        site.setServers({"{address: '" + address + "'}"});
        cause = "cannot listen on " + address + ": Address already in use";
    }
    SECTION("a key that does not fit the certificate") {
        Authority authority;
        site.write("conf/cert.pem", ReadFile(authority.issue().certFile));
        site.write("conf/key.pem", ReadFile(authority.issue().keyFile));
        site.setServers(
            {"{address: '127.0.0.1:0', ssl: 1, cert_file: cert.pem, key_file: key.pem}"});
        cause = "key.pem";
    }
    SECTION("a module that refuses") {
        site.write("conf/probe.yml", "probe.fail_at: onServerUp");
        cause = "module probe<b>: onServerUp: it returned false";
    }
    const Outcome run = site.run({mode});
    CHECK(run.exitCode == 1);
    CHECK_THAT(run.err, Containing(cause));
    CHECK_FALSE(std::filesystem::exists(site.path("run/sylar.pid")));
}

TEST_CASE("the pid file is locked, and one that a crash left is no obstacle", "[app]") {
    Site site;
    site.write("run/sylar.pid", "4194304999");
    const std::string pid = std::to_string(site.start().pid());
    CHECK(site.read("run/sylar.pid") == pid + "\n");
    for (const char* mode : {"-s", "-d"}) {
        const Outcome second = site.run({mode});
        CHECK(second.exitCode == 1);
        CHECK_THAT(second.err, Containing("already running as process " + pid));
    }
    CHECK(site.read("run/sylar.pid") == pid + "\n");
    CHECK(site.stop().exitCode == 0);
    CHECK_FALSE(std::filesystem::exists(site.path("run/sylar.pid")));
}

TEST_CASE("a file that holds anything but a process id is not overwritten", "[app]") {
    const Site site;
    site.write("run/sylar.pid", "precious");
    CHECK_THAT(site.run({"-s"}).err, Containing("is not a pid file"));
    CHECK(site.read("run/sylar.pid") == "precious\n");
}
