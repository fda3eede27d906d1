// Stopping, reloading and dumping a running sylard.
#include <filesystem>

#include "tests/app/site.h"
#include "tests/support/certificates.h"

using namespace sylar;
using namespace sylar::test;
using namespace std::chrono_literals;

TEST_CASE("a stop finishes replies under way, and closes idle connections", "[app]") {
    Site site;
    site.write("conf/stop.yml", "server.stop_timeout: 1h");
    Subprocess& process = site.start();
    const Socket::ptr idle = site.connect();
    const Socket::ptr busy = site.ask("/wait?with=" + site.path("go"));
    site.awaitLog("waiting for");

    process.signal(SIGTERM);
    WaitUntil([&] { return Refuses(site.address()); });
    process.signal(SIGTERM);
    CHECK(site.fetch("/readyz", "admin")->getStatus() == http::HttpStatus::SERVICE_UNAVAILABLE);
    CHECK(site.get("/healthz", "admin") == "ok\n");
    CHECK(ReadToEnd(idle).empty());
    site.write("go", "");
    CHECK_THAT(ReadToEnd(busy), Containing("waited"));
    CHECK(process.wait().exitCode == 0);
}

TEST_CASE("stalled clients and endless handlers are cut at the deadline", "[app]") {
    Site site;
    site.write("conf/stop.yml", "server.stop_timeout: 50ms");
    Subprocess& process = site.start();
    const Socket::ptr halfSent = site.connect();
    halfSent->sendAll("GET / HTTP/1.1\r\nHo");
    const Socket::ptr notReading = site.ask("/big");
    const Socket::ptr endless = site.ask("/wait?with=" + site.path("never"));
    site.awaitLog("waiting for");

    process.signal(SIGINT);
    CHECK(process.wait(15s).exitCode == 0);
    CHECK_THAT(site.log(), Containing("step onUnload") && Containing("\nstopped\n"));
}

TEST_CASE("a worker that hangs stops neither the admin pages, a dump nor the exit", "[app]") {
    Site site;
    site.write("conf/stop.yml", "server.stop_timeout: 0");
    Subprocess& process = site.start();
    const Socket::ptr hanging = site.ask("/hang");
    site.awaitLog("holding the worker");
    CHECK(site.get("/healthz", "admin") == "ok\n");
    process.signal(SIGQUIT);
    site.awaitLog("fibers: ");
    CHECK(site.stop().exitCode == 0);
    CHECK_THAT(site.log(), Containing("exiting with work left"));
    CHECK_FALSE(std::filesystem::exists(site.path("run/sylar.pid")));
}

TEST_CASE("during the drain delay it serves but is not ready, until a second SIGINT", "[app]") {
    Site site;
    site.write("conf/stop.yml", "server.drain_delay: 1h");
    Subprocess& process = site.start();
    process.signal(SIGINT);
    WaitUntil([&] { return site.get("/readyz", "admin") == "draining\n"; });
    CHECK(site.get("/greeting") == "hello");
    process.signal(SIGINT);
    CHECK(process.wait().exitCode == 128 + SIGINT);
}

TEST_CASE("a stop that comes during the start takes effect after it", "[app]") {
    Site site;
    site.write("conf/probe.yml", "probe.wait_at: onLoad");
    Subprocess& process = site.launch();
    site.awaitLog("step onLoad");
    process.signal(SIGHUP);
    process.signal(SIGTERM);
    site.write("conf/go", "");
    CHECK(process.wait().exitCode == 0);
    CHECK_THAT(site.log(), Containing("step onUnload"));
}

TEST_CASE("a module can stop the service, supervisor and all", "[app]") {
    Site site;
    Subprocess& process = site.start({GENERATE("-s", "--supervise")});
    CHECK(site.get("/stop") == "stopping");
    CHECK(process.wait().exitCode == 0);
}

TEST_CASE("SIGUSR2 without a supervisor is explained, and ends nothing", "[app]") {
    Site site;
    site.start().signal(SIGUSR2);
    site.awaitLog("SIGUSR2 is for a supervisor");
    CHECK(site.stop().exitCode == 0);
}

TEST_CASE("a reload applies all of the files or nothing", "[app]") {
    Site site;
    site.start({GENERATE("-s", "--supervise")});
    site.write("conf/probe.yml", "probe.greeting: hi");
    site.reload();
    CHECK(site.get("/greeting") == "hi");

    site.write("conf/probe.yml", "probe.greeting: lost");
    site.setServers({"{id: web, address: '127.0.0.1:0', io_worker: absent}"});
    site.reload();
    CHECK(site.get("/greeting") == "hi");
    site.awaitLog("the reload changed nothing: " + site.path("conf/server.yml:2"));
    CHECK_THAT(site.get("/", "admin"), Containing("The last reload failed"));
    CHECK(site.stop().exitCode == 0);
}

TEST_CASE("keys that need a restart are named until they are as they were", "[app]") {
    Site site;
    site.start();
    site.write("conf/worker.yml", "workers: {io: {}}");
    site.setServers({"{id: web, address: '127.0.0.1:0', io_worker: io}"});
    site.reload();
    site.reload();
    site.awaitLog("workers has changed, and needs a restart", 2);
    site.awaitLog("servers has changed, and needs a restart", 2);
    CHECK(site.get("/pool") == "main");

    site.write("conf/worker.yml", "");
    site.setServers({"{id: web, address: '127.0.0.1:0'}"});
    site.reload();
    CHECK_THAT(site.get("/", "admin"), !Containing("needs a restart"));
}

TEST_CASE("a reload changes log levels and reopens log files", "[app]") {
    Site site;
    site.start();
    site.get("/debug?with=unseen");
    std::string logs = site.read("conf/log.yml");
    site.write("conf/log.yml", logs.replace(logs.find("info"), 4, "debug"));
    site.reload();
    const std::string web = "http://" + site.address()->toString();
    site.awaitLog("reloaded");
    std::filesystem::rename(site.path("log/main.log"), site.path("log/old.log"));
    kill(std::stoi(site.read("run/sylar.pid")), SIGHUP);
    site.awaitLog("reloaded");
    http::HttpConnection::DoGet(web + "/debug?with=visible", 30'000);
    CHECK_THAT(site.log(), Containing("visible"));
    CHECK_THAT(site.read("log/old.log"), !Containing("unseen") && !Containing("visible"));
}

TEST_CASE("a reload replaces a certificate, unless the new one is bad", "[app]") {
    Site site;
    Authority first;
    Authority second;
    const auto install = [&](Authority& authority, const std::string& file) {
        const Certificate leaf = authority.issue();
        site.write("conf/" + file, ReadFile(leaf.certFile) + ReadFile(leaf.keyFile));
        site.setServers({"{id: web, address: '127.0.0.1:0', ssl: 1, cert_file: " + file + "}"});
    };
    const auto isSignedBy = [&](const Authority& authority) {
        const auto tls = TlsContext::Client({.caFile = authority.certFile()});
        return Dial(site.address()->toString(), {.timeout = 30s, .tls = tls}) != nullptr;
    };
    install(first, "a.pem");
    site.start();
    CHECK(isSignedBy(first));

    install(second, "a.pem");
    site.reload();
    CHECK(isSignedBy(second));
    CHECK_FALSE(isSignedBy(first));

    site.write("conf/a.pem", "half a certificate");
    site.reload();
    CHECK(isSignedBy(second));

    install(first, "b.pem");
    site.reload();
    CHECK(isSignedBy(first));
    CHECK_THAT(site.get("/", "admin"), !Containing("needs a restart"));
}
