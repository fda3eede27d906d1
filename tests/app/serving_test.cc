// Servers, modules and the admin pages of a running sylard.
#include <filesystem>

#include "tests/app/site.h"

using namespace sylar;
using namespace sylar::test;
using namespace std::chrono_literals;

TEST_CASE("a module's steps come in order", "[app]") {
    Site site;
    site.start({"--colour", "teal"});
    CHECK(site.get("/colour") == "teal");
    CHECK(site.stop().exitCode == 0);
    CHECK_THAT(site.log(), Containing("step onBeforeArgsParse\nstep onAfterArgsParse\n"
                                      "step onLoad on a fiber\nstep onServerReady on a fiber\n"
                                      "step onServerUp on a fiber\n") &&
                               Containing("SIGTERM\nstep onUnload on a fiber\nstopped\n"));
}

TEST_CASE("a module can be linked in, and finds the servers of a type", "[app]") {
    Site site;
    site.program = BinPath("linked_service");
    site.write("conf/module.yml", "");
    site.setServers({"{address: '127.0.0.1:0', name: one}", "{address: '127.0.0.1:0', type: echo}",
                     "{address: '127.0.0.1:0', name: two}"});
    const Outcome run = site.run({GENERATE("-s", "--supervise")});
    CHECK(run.exitCode == 0);
    CHECK(run.out == "one;two;");
}

TEST_CASE("after a failed start only a module that has loaded is unloaded", "[app]") {
    const std::string step =
        GENERATE("onBeforeArgsParse", "onAfterArgsParse", "onLoad", "onServerReady");
    const Site site;
    site.write("conf/probe.yml", "probe.throw_at: " + step);
    const Outcome run = site.run({});
    CHECK(run.exitCode == 1);
    CHECK_THAT(run.err, Containing("module probe<b>: " + step + ": the probe throws"));
    CHECK(CountOf(site.log(), "step onUnload") == (step == "onServerReady" ? 1 : 0));
}

TEST_CASE("modules load from a directory, but not two of one name", "[app]") {
    const Site site;
    site.write("conf/module.yml", "module.path: plugins");
    site.write("conf/plugins/below/notes.txt", "");
    std::filesystem::create_symlink(BinPath("probe_module.so"),
                                    site.path("conf/plugins/below/a.so"));
    std::filesystem::create_directory(site.path("conf/plugins/..data"));
    std::filesystem::create_symlink(BinPath("probe_module.so"),
                                    site.path("conf/plugins/..data/a.so"));
    CHECK_THAT(site.run({"-p"}).out, Containing("--colour"));
    std::filesystem::create_symlink(BinPath("probe_module.so"), site.path("conf/plugins/z.so"));
    CHECK_THAT(site.run({"-t"}).err, Containing("z.so: there is a module named"));
}

TEST_CASE("the keys of the original server.yml and worker.yml work", "[app]") {
    Site site;
    site.write("conf/worker.yml",
               "workers:\n  accept: {thread_num: 1}\n  io: {thread_num: 2}\n"
               "  work: {thread_num: 1, worker_num: 2}");
    site.setServers(
        {"{id: web, address: ['lo:0', '" + site.path("web.sock") +
             "'], keepalive: 0, "
             "timeout: 30000, name: shop/1.1, type: http, ssl: 0, accept_worker: accept, "
             "io_worker: io, process_worker: work}",
         "{address: ['127.0.0.1:0'], type: ws, timeout: 20}"});
    site.start();
    const Socket::ptr client = site.connect();
    client->sendAll("GET /pool HTTP/1.1\r\nHost: x\r\n\r\n");
    CHECK_THAT(ReadToEnd(client), Containing("Server: shop/1.1") && Containing("\r\n\r\nwork"));
    client->close();
    CHECK(ReadToEnd(site.connect("ws1")).empty());
    CHECK(std::filesystem::is_socket(site.path("web.sock")));
    CHECK(site.stop().exitCode == 0);
    CHECK_FALSE(std::filesystem::exists(site.path("web.sock")));
}

TEST_CASE("a server can name a pool that dotted keys give", "[app]") {
    Site site;
    site.write("conf/worker.yml", "workers.io.thread_num: 3");
    site.setServers({"{id: web, address: '127.0.0.1:0', io_worker: io}"});
    site.start();
    CHECK(site.get("/pool") == "io");
    CHECK(CountOf(site.get("/metrics", "admin"), "sylar_fibers{pool=\"io\"") == 3);
}

TEST_CASE("echo, a registered type, static files and the PROXY protocol need only YAML", "[app]") {
    Site site;
    site.write("conf/www/index.html", "front");
    site.write("conf/a/b/x.txt", "outer");
    site.write("conf/b/x.txt", "inner");
    site.write("conf/worker.yml", "workers: {io: {}}");
    site.setServers({"{id: web, address: '127.0.0.1:0', static: {/: www, /a: a, /a/b: b}}",
                     "{id: echo, address: '127.0.0.1:0', type: ECHO}",
                     "{id: own, address: '127.0.0.1:0', type: prefix, args: {prefix: 'on '}, "
                     "process_worker: io}",
                     "{id: behind, address: '127.0.0.1:0', proxy_protocol: on, access_log: on}"});
    site.start();
    CHECK(site.get("/") == "front\n");
    CHECK(site.get("/a/b/x.txt") == "inner\n");
    CHECK(site.get("/greeting") == "hello");
    CHECK(ReadToEnd(site.connect("own")) == "on io");

    const Socket::ptr echo = site.connect("echo");
    echo->sendAll("there and back");
    echo->shutdownWrite();
    CHECK(ReadToEnd(echo) == "there and back");

    const Socket::ptr proxy = site.connect("behind");
    proxy->sendAll("PROXY TCP4 192.0.2.7 192.0.2.1 4711 80\r\nGET /x HTTP/1.0\r\n\r\n");
    CHECK_THAT(ReadToEnd(proxy), Containing(" 404 "));
    site.awaitLog("192.0.2.7:4711 \"GET /x");
    CHECK(site.stop().exitCode == 0);
}

TEST_CASE("there are no admin pages unless they are given an address", "[app]") {
    Site site;
    site.write("conf/admin.yml", "");
    site.start();
    CHECK(CountOf(site.log(), "serving ") == 1);
    for (const char* page : {"/metrics", "/config", "/_/config", "/_/status"}) {
        CHECK(site.fetch(page)->getStatus() == http::HttpStatus::NOT_FOUND);
    }
}

TEST_CASE("the admin pages show the service and hide its secrets", "[app]") {
    Site site;
    site.write("conf/probe.yml",
               "probe: {marked: hush1, database: {user: ann, Password: hush2, a: 'db://u:hush4@h', "
               "b: 'host=h password=hush5', c: 'db://u@h:1', d: 'u:hush6@tcp(h)/db', "
               "e: 'Uid=u;Pwd=hush7', f: 'https://h/?api_key=hush8', secret_access_key: hush9, "
               "pass: hush10}}");
    site.setServers({"{id: web, address: '127.0.0.1:0', args: {dsn: hush3}}"});
    site.start();
    site.get("/count?with=a%22b");
    const Socket::ptr parked = site.ask("/wait?with=" + site.path("go"));
    site.awaitLog("waiting for");

    CHECK(site.get("/healthz", "admin") == "ok\n");
    CHECK(site.get("/readyz", "admin") == "ready\n");
    CHECK_THAT(site.get("/config", "admin"),
               Containing("user: ann") && Containing("db://u@h:1") && !Containing("hush"));
    CHECK_THAT(site.get("/fibers", "admin"), Containing("waiting for sleep"));
    CHECK_THAT(site.get("/", "admin"), Containing("href=\"metrics\"") &&
                                           Containing("probe&#60;b") &&
                                           Containing(site.address()->toString()));
    std::string metrics;
    WaitUntil([&] {
        metrics = site.get("/metrics", "admin");
        return CountOf(metrics, "sylar_connections{server=\"web\"} 1\n") == 1;
    });
    CHECK_THAT(metrics, Containing("probe_total{label=\"a\\\"b\"} 1\n") &&
                            Containing("duration_seconds_count{server=\"web\"} 1\n") &&
                            Containing("requests_total{server=\"web\",status=\"2xx\"} 1\n") &&
                            Containing("sylar_fibers{pool=\"main\",worker=\"0\"}"));
}

TEST_CASE("a program started from a fiber inherits no listener and no blocked signal", "[app]") {
    Site site;
    site.start({GENERATE("-s", "--supervise")});
    CHECK(site.shell("kill -TERM $$") == "signal 15");
    CHECK(site.shell("kill -PIPE $$") == "signal 13");
    CHECK(site.shell("ls -l /proc/$$/fd >" + site.path("fds")) == "exit 0");
    CHECK_THAT(site.read("fds"), !Containing("socket:") && !Containing("sylar.pid"));
    CHECK(site.shell("test -z $SYLAR_SUPERVISOR") == "exit 0");
}
