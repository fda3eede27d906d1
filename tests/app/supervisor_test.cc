// Restarts, upgrades and running in the background.
#include <filesystem>

#include "tests/app/site.h"

using namespace sylar;
using namespace sylar::test;
using namespace std::chrono_literals;

namespace {

pid_t ServingPid(const Site& site) { return std::stoi(site.get("/pid")); }

// An orphan may stay a zombie, where the first process reaps nothing.
bool HasEnded(pid_t pid) {
    const std::string status = ReadFile("/proc/" + std::to_string(pid) + "/status");
    return status.empty() ||
           (CountOf(status, "State:\tZ") == 1 && CountOf(status, "Threads:\t1\n"));
}

// The child logs that it is ready just before its supervisor hears so.
pid_t StartSupervised(Site& site) {
    const pid_t supervisor = site.start({"--supervise"}).pid();
    site.awaitLog("supervising process");
    return supervisor;
}

}  // namespace

TEST_CASE("a client that comes while the child is dead is served by the next", "[app]") {
    Site site;
    StartSupervised(site);
    site.write("conf/probe.yml", "probe.wait_at: onLoad");
    const pid_t first = ServingPid(site);
    kill(first, SIGKILL);
    site.awaitLog("step onLoad", 2);
    const Socket::ptr early = site.ask("/greeting");
    site.write("conf/go", "");
    CHECK_THAT(ReadToEnd(early), Containing("hello"));
    CHECK(ServingPid(site) != first);
    CHECK_THAT(site.log(), Containing("was ended by signal 9"));
    CHECK_THAT(site.get("/metrics", "admin"), Containing("sylar_restarts_total 1\n"));
    CHECK(site.stop().exitCode == 0);
}

TEST_CASE("restarts back off, and a stop ends the wait", "[app]") {
    Site site;
    StartSupervised(site);
    site.write("conf/probe.yml", "probe.exit_at: onLoad");
    kill(ServingPid(site), SIGKILL);
    site.awaitLog("exited with status 7; restarting in 100 ms");
    site.awaitLog("exited with status 7; restarting in 200 ms");
    CHECK(site.stop().exitCode == 0);
}

TEST_CASE("an upgrade drains the old child only once the new one is ready", "[app]") {
    Site site;
    site.write("conf/stop.yml", "server.stop_timeout: 1h");
    const pid_t supervisor = StartSupervised(site);
    const pid_t old = ServingPid(site);
    const Socket::ptr busy = site.ask("/wait?with=" + site.path("finish"));
    site.awaitLog("waiting for");

    site.write("conf/probe.yml", "probe.wait_at: onServerReady");
    kill(supervisor, SIGUSR2);
    site.awaitLog("step onServerReady", 2);
    CHECK(ServingPid(site) == old);
    CHECK(site.get("/readyz", "admin") == "ready\n");

    // This reload comes after the new child has read the files, and must reach it.
    site.write("conf/probe.yml", "probe.greeting: hi");
    site.reload();
    site.write("conf/go", "");
    site.awaitLog("upgraded");
    WaitUntil([&] { return ServingPid(site) != old; });
    site.awaitLog("reloaded; changed: [probe.greeting, probe.wait_at]");
    CHECK(site.get("/readyz", "admin") == "ready\n");
    CHECK_FALSE(HasEnded(old));
    site.write("finish", "");
    CHECK_THAT(ReadToEnd(busy), Containing("waited"));
    WaitUntil([&] { return HasEnded(old); });
    CHECK(site.read("run/sylar.pid") == std::to_string(supervisor) + "\n");
    CHECK(site.stop().exitCode == 0);
}

TEST_CASE("an upgrade that fails leaves the old child serving", "[app]") {
    Site site;
    site.program = site.path("current");
    std::filesystem::create_symlink(BinPath("sylard"), site.program);
    const pid_t supervisor = StartSupervised(site);
    const pid_t old = ServingPid(site);
    const auto upgradeFailsWith = [&](const std::string& cause) {
        kill(supervisor, SIGUSR2);
        site.awaitLog("process " + std::to_string(old) + " serves on: " + cause);
        CHECK(ServingPid(site) == old);
    };
    const std::string held = site.address()->toString();
    const std::string wide = "0.0.0.0" + held.substr(held.find(':'));
    site.setServers({"{id: web, address: '" + wide + "'}"});
    upgradeFailsWith("web: cannot listen on " + wide + " while the service itself holds " + held);
    site.setServers({"{id: web, address: '127.0.0.1:0'}"});
    site.write("conf/probe.yml", "probe.fail_at: onServerUp");
    upgradeFailsWith("module probe<b>: onServerUp");
    site.write("conf/probe.yml", "probe: [");
    upgradeFailsWith(site.path("conf/probe.yml"));
    std::filesystem::remove(site.program);
    upgradeFailsWith("cannot execute " + site.program);
    std::filesystem::create_symlink("/bin/true", site.program);
    upgradeFailsWith("process ");
    CHECK(site.stop().exitCode == 0);
}

TEST_CASE("a child that never gets ready is killed", "[app]") {
    const Site site;
    site.write("conf/probe.yml", "probe.wait_at: onLoad\ndaemon.start_timeout: 50ms");
    const Outcome run = site.run({"--supervise"});
    CHECK(run.exitCode == 1);
    CHECK_THAT(run.err, Containing("was not ready within daemon.start_timeout"));
}

TEST_CASE("an upgrade opens new addresses and lets go of old ones", "[app]") {
    Site site;
    const auto withSocket = [&](const std::string& name) {
        site.setServers({"{id: web, address: '127.0.0.1:0'}",
                         "{id: local, type: echo, address: " + site.path(name) + "}"});
    };
    withSocket("a.sock");
    const pid_t supervisor = StartSupervised(site);
    const Address::ptr web = site.address();
    withSocket("b.sock");
    kill(supervisor, SIGUSR2);
    WaitUntil([&] { return !std::filesystem::exists(site.path("a.sock")); });
    site.awaitLog("ready: process", 2);
    CHECK(*site.address() == *web);
    CHECK(site.connect("local")->getRemoteAddress()->toString() == site.path("b.sock"));
    CHECK(site.stop().exitCode == 0);
    CHECK_FALSE(std::filesystem::exists(site.path("b.sock")));
}

TEST_CASE("a restart is not held up for ever by a listener that the files have moved", "[app]") {
    Site site;
    site.setServers({"{id: web, address: " + site.path("a.sock") + "}"});
    StartSupervised(site);
    site.setServers({"{id: web, address: " + site.path("./a.sock") + "}"});
    kill(std::stoi(WordAfter(site.log(), "supervising process ")), SIGKILL);
    site.awaitLog("ready: process", 2);
    CHECK_THAT(ReadToEnd(site.ask("/greeting")), Containing("hello"));
    CHECK(site.stop().exitCode == 0);
}

TEST_CASE("a child does not outlive its supervisor", "[app]") {
    Site site;
    const pid_t supervisor = StartSupervised(site);
    const pid_t child = ServingPid(site);
    kill(supervisor, SIGKILL);
    WaitUntil([&] { return HasEnded(child); });
    CHECK_THAT(site.log(), Containing("\nstopped\n"));
}

TEST_CASE("-d returns once the service is ready, and leaves the terminal", "[app]") {
    Site site;
    const Outcome run = site.run({"-d"});
    REQUIRE(run.exitCode == 0);
    const pid_t supervisor = std::stoi(site.read("run/sylar.pid"));
    CHECK_THAT(run.out, Containing("serving web on http://" + site.address()->toString()));
    CHECK(getsid(supervisor) == supervisor);
    CHECK(site.shell("echo trouble >&2") == "exit 0");
    CHECK(site.read("run/sylar.err") == "trouble\n");

    kill(supervisor, SIGTERM);
    WaitUntil([&] { return HasEnded(supervisor); });
    CHECK(Refuses(site.address()));
    CHECK_FALSE(std::filesystem::exists(site.path("run/sylar.pid")));
}

TEST_CASE("under -d the log goes to the error file while it has no file of its own", "[app]") {
    const Site site;
    const std::string toFile = site.read("conf/log.yml");
    site.write("conf/log.yml", "");
    CHECK_THAT(site.run({"-d"}).out, Containing("its log is in " + site.path("run/sylar.err")));
    const pid_t supervisor = std::stoi(site.read("run/sylar.pid"));
    const auto errors = [&] { return site.read("run/sylar.err"); };
    WaitUntil([&] {
        return CountOf(errors(), "supervising process") + CountOf(errors(), "ready: ") == 2;
    });

    std::string toBoth = toFile;
    site.write("conf/log.yml", toBoth.insert(toBoth.find("{type"), "{type: StdoutLogAppender}, "));
    kill(supervisor, SIGHUP);
    site.awaitLog("reloaded");
    kill(supervisor, SIGTERM);
    WaitUntil([&] { return HasEnded(supervisor); });
    CHECK_THAT(errors(), !Containing("reloaded"));
}

TEST_CASE("a daemon starts from a program whose standard streams are closed", "[app]") {
    const TempDir directory;
    const Outcome run = RunForkingProgram({"sh", "-c", R"(exec "$0" "$1" <&- >&- 2>&-)",
                                           BinPath("daemon_scenario"), directory.path("log")});
    WaitUntil([&] { return CountOf(directory.read("log"), "run 0: ") == 1; });
    const pid_t supervisor = std::stoi(WordAfter(directory.read("log"), ": supervisor "));
    kill(supervisor, SIGTERM);
    WaitUntil([&] { return HasEnded(supervisor); });
    CHECK(run.exitCode == 0);
}

TEST_CASE("the service manager hears of readiness, reloads and the stop", "[app]") {
    Site site;
    const Socket::ptr manager = Socket::CreateUnixUDPSocket();
    REQUIRE(manager->bind(std::make_shared<UnixAddress>(site.path("notify"))));
    const auto hear = [&] {
        char text[4096];
        return std::string(text, std::max<ssize_t>(manager->recv(text, sizeof text, 30s), 0));
    };
    Subprocess& process =
        site.launch({GENERATE("-s", "--supervise")}, {"NOTIFY_SOCKET=" + site.path("notify")});
    CHECK_THAT(hear(), Containing("READY=1\nSTATUS=serving web on http://127.0.0.1:"));
    site.write("conf/probe.yml", "probe: [");
    process.signal(SIGHUP);
    CHECK_THAT(hear(), Containing("RELOADING=1\nMONOTONIC_USEC="));
    CHECK_THAT(hear(), Containing("READY=1\n") && Containing("the reload failed"));
    CHECK(site.stop().exitCode == 0);
    CHECK(hear() == "STOPPING=1\n");
}

TEST_CASE("a program logs, daemonises, serves and is restarted", "[app]") {
    const TempDir directory;
    const auto log = [&] { return directory.read("log"); };
    REQUIRE(RunForkingProgram({BinPath("daemon_scenario"), directory.path("log")}).exitCode == 0);
    WaitUntil([&] { return CountOf(log(), "run 0: ") == 1; });
    const pid_t supervisor = std::stoi(WordAfter(log(), ": supervisor "));
    const auto kills = [](const pid_t* pid) { kill(*pid, SIGTERM); };
    std::unique_ptr<const pid_t, decltype(kills)> running(&supervisor, kills);

    kill(std::stoi(WordAfter(log(), " child ")), SIGKILL);
    WaitUntil([&] { return CountOf(log(), "run 1: ") == 1; });
    const Socket::ptr client = Dial(WordAfter(log(), " at "));
    REQUIRE(client);
    CHECK_THAT(ReadToEnd(client), Containing("restarts: 1"));
    CHECK(CountOf(log(), "before the fork") == 1);

    running.reset();
    WaitUntil([&] { return HasEnded(supervisor); });
    CHECK(Refuses(client->getRemoteAddress()));
}
