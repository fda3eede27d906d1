#include <fnmatch.h>
#include <sys/stat.h>

#include <atomic>
#include <filesystem>
#include <random>
#include <thread>

#include "sylar/http/file_servlet.h"
#include "tests/http/memory_transport.h"
#include "tests/support/catch.h"
#include "tests/support/resources.h"
#include "tests/support/temp_dir.h"

namespace sylar::http {
namespace {

using test::Containing;

/// Answers with its name and the parameters.
FunctionServlet::callback Named(const std::string& name) {
    return [name](const auto& request, const auto& response, const auto&) {
        response->setBody(name + EncodeForm(request->getParams()));
        return 0;
    };
}

HttpResponse::ptr Route(Servlet& servlet, const std::string& path,
                        HttpMethod method = HttpMethod::GET) {
    const auto request = std::make_shared<HttpRequest>();
    request->setMethod(method);
    request->setPath(path);
    auto response = std::make_shared<HttpResponse>();
    servlet.handle(request, response, nullptr);
    return response;
}

struct Site : test::MemoryServer {
    Site() {
        disk.write("secret.txt", "secret");
        disk.write("www/index.html", "home");
        disk.write("www/a b.CSS", "0123456789");
        disk.write("www/.env", "secret");
        disk.write("www/.well-known/x", "known");
        disk.write("www/sub/empty", "");
        FileServlet::Mount(routes, "/s/", disk.path("www"));
    }

    std::string get(const std::string& target, const std::string& fields = "") {
        return ask("GET " + target + " HTTP/1.1\r\nHost: h\r\n" + fields + "\r\n");
    }

    test::TempDir disk;
};

}  // namespace

TEST_CASE("exact paths beat patterns, which beat globs", "[http][routing]") {
    ServletDispatch routes;
    routes.addGlobServlet("/u/*.png", Named("png"));
    routes.addGlobServlet("/u*", Named("glob"));
    routes.addServlet("/u/{id}", Named("one:"));
    routes.addServlet("/u/{user}/posts/{post}", Named("post:"));
    routes.addServlet("/u/me/{tab}/edit", Named("edit:"));
    routes.addServlet("/f/{path...}", Named("rest:"));
    routes.addServlet("/f/{name}/info", Named("info:"));
    routes.addServlet("/u/me", Named("exact"));
    const std::pair<std::string, std::string> rows[] = {
        {"/u/me", "exact"},
        {"/u/7", "one:id=7"},
        {"/u/7/posts/8", "post:user=7&post=8"},
        {"/u/me/posts/edit", "edit:tab=posts"},
        {"/u/me/posts/8", "post:user=me&post=8"},
        {"/u/a/b.png", "png"},
        {"/u/", "glob"},
        {"/f/a/info", "info:name=a"},
        {"/f/a/b", "rest:path=a%2Fb"},
        {"/f/", "rest:path="},
        {"/f", "404 Not Found\n"},
        {"/_/status", "404 Not Found\n"},
    };
    for (const auto& [path, body] : rows) CHECK(Route(routes, path)->getBody() == body);

    routes.delServlet("/u/me");
    routes.addServlet("/u/{name}", Named("replaced:"));
    CHECK(Route(routes, "/u/me")->getBody() == "replaced:name=me");
    routes.delServlet("/u/{name}");
    routes.delGlobServlet("/u*");
    routes.setDefault(std::make_shared<FunctionServlet>(Named("default")));
    CHECK(Route(routes, "/u/me")->getBody() == "default");
}

TEST_CASE("a path that is routed for other methods gives 405 and lists them", "[http][routing]") {
    ServletDispatch routes;
    routes.addServlet(HttpMethod::GET, "/a/b", Named("get"));
    routes.addServlet(HttpMethod::PUT, "/a/{x}", Named("put:"));
    CHECK(Route(routes, "/a/b", HttpMethod::HEAD)->getBody() == "get");
    CHECK(Route(routes, "/a/b", HttpMethod::PUT)->getBody() == "put:x=b");
    const HttpResponse::ptr refused = Route(routes, "/a/b", HttpMethod::POST);
    CHECK(refused->getStatus() == HttpStatus::METHOD_NOT_ALLOWED);
    CHECK(refused->getHeader("Allow") == "GET, HEAD, PUT, OPTIONS");
    CHECK(Route(routes, "/a/b", HttpMethod::OPTIONS)->getStatus() == HttpStatus::NO_CONTENT);
}

TEST_CASE("a malformed route is refused by name", "[http][routing]") {
    const std::string path =
        GENERATE("a", "", "/{", "/{}", "/a{b}", "/{a}/{a}", "/{a...}/b", "/...}");
    CHECK_THROWS_WITH(ServletDispatch().addServlet(path, Named("")), Containing('"' + path + '"'));
}

TEST_CASE("middleware wraps servlets in order, and may answer instead", "[http][routing]") {
    const auto wrap = [](const std::string& mark) {
        return [mark](const auto&, const auto& response, const auto&, const Next& next) {
            next();
            response->setBody(mark + '(' + response->getBody() + ')');
            return 0;
        };
    };
    const auto admin = std::make_shared<ServletDispatch>();
    admin->addServlet("/admin/{who}", Named(""));
    admin->use([](const auto& request, const auto& response, const auto&, const Next& next) {
        if (request->getParam("who") == "root") return next();
        response->setBody("no");
        return 0;
    });
    ServletDispatch routes;
    routes.addGlobServlet("/admin/*", admin);
    routes.use(wrap("a"));
    routes.use(wrap("b"));
    CHECK(Route(routes, "/admin/root")->getBody() == "a(b(who=root))");
    CHECK(Route(routes, "/admin/eve")->getBody() == "a(b(no))");
    CHECK(Route(routes, "/none")->getBody() == "a(b(404 Not Found\n))");
}

TEST_CASE("routes change while other threads use them, and a removed servlet is freed",
          "[http][routing]") {
    ServletDispatch routes;
    routes.addServlet("/fixed", Named("fixed"));
    std::atomic<bool> done = false;
    std::atomic<int> wrong = 0;
    std::thread reader([&] {
        while (!done) {
            Route(routes, "/moving");
            wrong += Route(routes, "/fixed")->getBody() != "fixed";
        }
    });
    std::weak_ptr<Servlet> last;
    for (int i = 0; i < 2000; ++i) {
        const auto servlet = std::make_shared<FunctionServlet>(Named(std::to_string(i)));
        routes.addServlet("/moving", servlet);
        wrong += Route(routes, "/moving")->getBody() != std::to_string(i);
        last = servlet;
    }
    done = true;
    reader.join();
    routes.delServlet("/moving");
    CHECK(wrong == 0);
    CHECK(last.expired());
}

TEST_CASE("the earliest glob that matches wins, as globs come and go", "[http][routing]") {
    std::mt19937 random(1);
    const auto word = [&](std::string_view letters) {
        std::string text = "/";
        for (size_t size = random() % 5; size > 0; --size)
            text += letters[random() % letters.size()];
        return text;
    };
    ServletDispatch routes;
    std::vector<std::string> globs;
    for (int step = 0; step < 2000; ++step) {
        const std::string glob = word("aab*?");
        std::erase(globs, glob);
        if (random() % 4 == 0) {
            routes.addGlobServlet(globs.emplace_back(glob), Named(glob));
        } else {
            routes.delGlobServlet(glob);
        }
        const std::string path = word("ab");
        const auto first = std::ranges::find_if(globs, [&](const std::string& candidate) {
            return fnmatch(candidate.c_str(), path.c_str(), 0) == 0;
        });
        REQUIRE(Route(routes, path)->getBody() ==
                (first == globs.end() ? "404 Not Found\n" : *first));
    }
}

TEST_CASE("routes that come and go leave no memory behind, and spare their neighbours",
          "[http][routing]") {
    ServletDispatch routes;
    routes.addServlet("/rooms/{room}/list", Named("list:"));
    const size_t before = test::HeapInUse();
    for (int i = 0; i < 5000; ++i) {
        const std::string room = "/rooms/" + std::to_string(i);
        routes.addServlet(room + "/{user}", Named(""));
        routes.addGlobServlet(room + "*", Named(""));
        Route(routes, room + "/ada");
        routes.delServlet(room + "/{user}");
        routes.delServlet(room + "/never/{added}");
        routes.delGlobServlet(room + "*");
    }
    CHECK(test::HeapInUse() < before + 100'000);
    routes.delServlet("/rooms/{room}");
    CHECK(Route(routes, "/rooms/7/list")->getBody() == "list:room=7");
}

TEST_CASE("a servlet may remove its own route", "[http][routing]") {
    ServletDispatch routes;
    const std::string reply(100, 'x');
    routes.addServlet("/once", [&routes, reply](auto, auto response, auto) {
        routes.delServlet("/once");
        response->setBody(reply);
        return 0;
    });
    CHECK(Route(routes, "/once")->getBody() == reply);
    CHECK(Route(routes, "/once")->getStatus() == HttpStatus::NOT_FOUND);
}

TEST_CASE("a file from the future is not said to be modified then", "[http][files]") {
    Site site;
    const auto later = std::filesystem::file_time_type::clock::now() + std::chrono::hours(48);
    std::filesystem::last_write_time(site.disk.path("www/index.html"), later);
    FileServlet files(site.disk.path("www"));
    const auto modified = ParseHttpDate(Route(files, "/")->getHeader("Last-Modified"));
    CHECK(modified.value() < std::time(nullptr) + 3600);
}

TEST_CASE("a link through its parent is served while other files are renamed", "[http][files]") {
    Site site;
    std::filesystem::create_symlink("../index.html", site.disk.path("www/sub/inside"));
    const std::string names[] = {site.disk.write("one", ""), site.disk.path("other")};
    const std::jthread renamer([&](const std::stop_token& stop) {
        for (int i = 0; !stop.stop_requested(); i ^= 1)
            rename(names[i].c_str(), names[i ^ 1].c_str());
    });
    int served = 0;
    for (int i = 0; i < 2000; ++i) served += site.get("/s/sub/inside").ends_with("home");
    CHECK(served == 2000);
}

TEST_CASE("files are served with their type, and directories by their index", "[http][files]") {
    Site site;
    const std::string reply = site.get("/s/a%20b.CSS");
    CHECK_THAT(reply, Containing("Content-Type: text/css"));
    CHECK(reply.ends_with("Content-Length: 10\r\n\r\n0123456789"));
    CHECK(site.get("/s/").ends_with("home"));
    CHECK(site.get("/s/.well-known/x").ends_with("known"));
    CHECK(site.get("/s/sub/empty").ends_with("Content-Length: 0\r\n\r\n"));
    CHECK_THAT(site.get("/s"), Containing("Location: /s/\r\n"));
    CHECK_THAT(site.get("//s/sub?q=1"), Containing("Location: /s/sub/?q=1\r\n"));
    CHECK(site.get("/s/sub/").starts_with("HTTP/1.1 404"));
    CHECK(site.ask("HEAD /s/ HTTP/1.1\r\nHost: h\r\n\r\n").ends_with("Content-Length: 4\r\n\r\n"));
    CHECK(site.ask("DELETE /s/ HTTP/1.1\r\nHost: h\r\n\r\n").starts_with("HTTP/1.1 405"));
}

TEST_CASE("a file's validators and ranges work until it changes", "[http][files]") {
    Site site;
    const std::string reply = site.get("/s/");
    const size_t start = reply.find("ETag: ") + 6;
    const std::string known =
        "If-None-Match: " + reply.substr(start, reply.find('\n', start) + 1 - start);
    CHECK(site.get("/s/", known).starts_with("HTTP/1.1 304"));
    const std::string part = site.get("/s/", "Range: bytes=1-2\r\n");
    CHECK_THAT(part, Containing("Content-Range: bytes 1-2/4\r\n"));
    CHECK(part.ends_with("\r\n\r\nom"));
    CHECK_THAT(site.get("/s/", "Range: bytes=4-\r\n"), Containing("Content-Range: bytes */4\r\n"));

    std::filesystem::remove_all(site.disk.path("www"));
    site.disk.write("www/index.html", "new home");
    CHECK(site.get("/s/", known).ends_with("new home"));
}

TEST_CASE("a large file goes by sendfile", "[http][files]") {
    Site site;
    std::string content;
    for (int i = 0; content.size() < 200'000; ++i) content += std::to_string(i);
    site.disk.write("www/big", content);
    test::MemoryTransport transport("GET /s/big HTTP/1.1\r\nHost: h\r\nRange: bytes=7-\r\n\r\n",
                                    [] { return 50'000; });
    site.serve(transport);
    CHECK(transport.fileSends == 4);
    CHECK(transport.output.ends_with("\r\n\r\n" + content.substr(7)));
}

TEST_CASE("nothing outside the root, hidden or special is served", "[http][files]") {
    Site site;
    namespace fs = std::filesystem;
    fs::create_symlink("../secret.txt", site.disk.path("www/up"));
    fs::create_symlink(site.disk.path("secret.txt"), site.disk.path("www/absolute"));
    fs::create_directory_symlink("..", site.disk.path("www/parent"));
    fs::create_symlink("../index.html", site.disk.path("www/sub/inside"));
    REQUIRE(mkfifo(site.disk.path("www/fifo").c_str(), 0600) == 0);
    for (const std::string target :
         {"/s/../secret.txt", "/s/%2e%2e/secret.txt", "/s/..%2fsecret.txt", "/s/up", "/s/absolute",
          "/s/parent/secret.txt", "/s/.env", "/s/%2eenv", "/s/fifo", "/s/index.html/", "/sx"}) {
        INFO(target);
        CHECK(site.get(target).starts_with("HTTP/1.1 404"));
    }
    CHECK(site.get("/s/sub/inside").ends_with("home"));

    // The servlet does not rely on the server having resolved the path.
    FileServlet files(site.disk.path("www"));
    CHECK(Route(files, "/../secret.txt")->getStatus() == HttpStatus::NOT_FOUND);
}

TEST_CASE("a root may be a link, and must be a directory", "[http][files]") {
    const Site site;
    std::filesystem::create_directory_symlink(site.disk.path("www"), site.disk.path("current"));
    FileServlet files(site.disk.path("current"));
    CHECK(Route(files, "/")->getFileBody()->size == 4);
    CHECK_THROWS_WITH(FileServlet(site.disk.path("none")), Containing("none"));
    CHECK_THROWS_WITH(FileServlet(site.disk.path("secret.txt")), Containing("Not a directory"));
}

}  // namespace sylar::http
