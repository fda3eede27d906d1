// Unmodified client libraries on the fibers of one worker, against real servers on loopback. In
// each test a server answers none of the clients until all of them are waiting at once.
#include <arpa/inet.h>
#include <curl/curl.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <hiredis/hiredis.h>
#include <libpq-fe.h>
#include <openssl/ssl.h>
#include <pwd.h>

#include <cstring>
#include <mutex>

#include "sylar/sync.h"
#include "tests/support/catch.h"
#include "tests/support/certificates.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"
#include "tests/support/test_runtime.h"

using namespace sylar;
using namespace sylar::test;
using namespace std::chrono_literals;

namespace {

constexpr int kClients = 50;

template <auto release>
struct Releaser {
    void operator()(auto* object) const { release(object); }
};

template <class T, auto release>
using Owned = std::unique_ptr<T, Releaser<release>>;

/// A socket bound to a free port of loopback.
struct Port {
    Port() {
        socklen_t size = sizeof address;
        REQUIRE(
            (bind(fd.get(), generic(), size) == 0 && getsockname(fd.get(), generic(), &size) == 0));
    }
    sockaddr* generic() { return reinterpret_cast<sockaddr*>(&address); }
    int number() const { return ntohs(address.sin_port); }

    UniqueFd fd{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
};

/// Runs `client` on many fibers and `release` on one more, all on one worker. Returns how many
/// clients succeeded.
int CountSuccesses(const std::function<bool()>& client, const std::function<void()>& release) {
    int successes = 0;
    IOManager manager(1, false);
    const auto bounded = [&](const std::function<void()>& body) {
        manager.schedule([body] {
            const DeadlineScope scope(60s);
            body();
        });
    };
    for (int i = 0; i < kClients; ++i) bounded([&] { successes += client() ? 1 : 0; });
    bounded(release);
    manager.stop();
    return successes;
}

/// PostgreSQL with an empty database. It refuses to run as root.
class Postgres {
public:
    Postgres() {
        Outcome found = RunProgram({"sh", "-c", "ls -d /usr/lib/postgresql/*/bin | tail -n 1"});
        const std::string bin = found.out.substr(0, found.out.find('\n'));
        if (geteuid() == 0)
            REQUIRE(chown(m_directory.path().c_str(), getpwnam("nobody")->pw_uid, -1) == 0);
        const std::string data = m_directory.path("data");
        found = RunProgram(Unprivileged({bin + "/initdb", "-D", data, "-U", "test", "-A", "trust",
                                         "--no-sync", "--no-locale"}));
        INFO(found.err);
        REQUIRE(found.exitCode == 0);
        m_server.emplace(
            Command{Unprivileged({bin + "/postgres", "-D", data, "-h", "127.0.0.1", "-p",
                                  std::to_string(m_port), "-k", "", "-F", "-N", "70"})});
        REQUIRE(m_server->waitForOutput("ready to accept connections"));
    }

    ~Postgres() {
        m_server->signal(SIGINT);  // So that it releases its shared memory.
        m_server->wait();
    }

    Owned<PGconn, PQfinish> connect() const {
        const std::string settings = fmt::format(
            "hostaddr=127.0.0.1 port={} user=test dbname=postgres gssencmode=disable", m_port);
        return Owned<PGconn, PQfinish>(PQconnectdb(settings.c_str()));
    }

private:
    static std::vector<std::string> Unprivileged(std::vector<std::string> command) {
        if (geteuid() == 0) {
            command.insert(command.begin(), {"setpriv", "--reuid=nobody", "--regid=nogroup",
                                             "--clear-groups", "--pdeathsig=KILL"});
        }
        return command;
    }

    const TempDir m_directory;
    const int m_port = Port().number();
    std::optional<Subprocess> m_server;
};

/// nginx, which passes every request on to `answerAllAtOnce`.
class Nginx {
public:
    Nginx() {
        REQUIRE(listen(m_upstream.fd.get(), 2 * kClients) == 0);
        const Certificate leaf = authority.issue();
        std::string settings =
            "daemon off; master_process off; pid pid; error_log stderr notice;\n"
            "events {}\nhttp { access_log off;\n";
        for (const char* kind : {"client_body", "proxy", "fastcgi", "uwsgi", "scgi"}) {
            settings += fmt::format("{}_temp_path .;\n", kind);
        }
        settings += fmt::format(
            "server {{ listen 127.0.0.1:{}; listen 127.0.0.1:{} ssl; ssl_certificate {};\n"
            "ssl_certificate_key {}; location / {{ proxy_pass http://127.0.0.1:{}; }} }} }}\n",
            plain.number(), secure.number(), leaf.certFile, leaf.keyFile, m_upstream.number());
        plain.fd.reset();
        secure.fd.reset();
        m_server.emplace(Command{{"/usr/sbin/nginx", "-e", "stderr", "-p", m_directory.path(), "-c",
                                  m_directory.write("nginx.conf", settings)}});
        REQUIRE(m_server->waitForOutput("getrlimit"));  // It says so once it is listening.
    }

    void answerAllAtOnce() const {
        std::vector<UniqueFd> requests;
        for (char head[4096]; requests.size() < kClients;) {
            const int fd =
                requests.emplace_back(accept(m_upstream.fd.get(), nullptr, nullptr)).get();
            if (read(fd, head, sizeof head) <= 0) return;
        }
        constexpr std::string_view kReply = "HTTP/1.0 200 OK\r\nContent-Length: 8\r\n\r\ntogether";
        for (const UniqueFd& fd : requests)
            std::ignore = write(fd.get(), kReply.data(), kReply.size());
    }

    Authority authority;
    Port plain;
    Port secure;

private:
    const TempDir m_directory;
    Port m_upstream;
    std::optional<Subprocess> m_server;
};

}  // namespace

TEST_CASE("hiredis clients wait together in Redis", "[libraries]") {
    const TempDir directory;
    const int port = Port().number();
    Subprocess server(Command{{"redis-server", "--bind", "127.0.0.1", "--port",
                               std::to_string(port), "--save", "", "--dir", directory.path()}});
    REQUIRE(server.waitForOutput("Ready to accept connections"));
    const auto ask = [&](const std::string& command) {
        const Owned<redisContext, redisFree> redis(
            redisConnectWithTimeout("127.0.0.1", port, {30, 0}));
        redisSetTimeout(redis.get(), {0, 0});
        return Owned<redisReply, freeReplyObject>(
            static_cast<redisReply*>(redisCommand(redis.get(), command.c_str())));
    };
    const auto client = [&] {
        const auto reply = ask("BLPOP jobs 0");
        return reply && reply->elements == 2 && reply->element[1]->str == std::string("job");
    };
    const auto release = [&] {
        const std::string all = fmt::format("blocked_clients:{}\r", kClients);
        for (auto info = ask("INFO clients"); info && !strstr(info->str, all.c_str());
             usleep(2000)) {
            info = ask("INFO clients");
        }
        for (int i = 0; i < kClients; ++i) ask("RPUSH jobs job");
    };
    CHECK(CountSuccesses(client, release) == kClients);
}

TEST_CASE("libpq clients sleep together in PostgreSQL", "[libraries]") {
    const Postgres server;
    using Rows = Owned<PGresult, PQclear>;
    const auto client = [&] {
        const Rows rows(PQexec(server.connect().get(), "SELECT pg_sleep(50)"));
        const char* state = PQresultErrorField(rows.get(), PG_DIAG_SQLSTATE);
        return state && state == std::string("57014");  // The query was cancelled.
    };
    const auto release = [&] {
        const auto connection = server.connect();
        const std::string sleepers = " FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
        const auto select = [&](const std::string& what) {
            return PQntuples(
                Rows(PQexec(connection.get(), ("SELECT " + what + sleepers).c_str())).get());
        };
        while (select("pid") < kClients) {
            if (usleep(5000) != 0) return;
        }
        select("pg_cancel_backend(pid)");
    };
    CHECK(CountSuccesses(client, release) == kClients);
}

TEST_CASE("libcurl transfers wait together, over HTTP and HTTPS", "[libraries]") {
    const bool secure = GENERATE(false, true);
    const Nginx server;
    const std::string url = fmt::format("{}://127.0.0.1:{}/", secure ? "https" : "http",
                                        (secure ? server.secure : server.plain).number());
    const auto client = [&] {
        const Owned<CURL, curl_easy_cleanup> curl(curl_easy_init());
        std::string body;
        curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
        curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
        curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
        curl_easy_setopt(curl.get(), CURLOPT_CAINFO, server.authority.certFile().c_str());
        curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &body);
        const curl_write_callback append = [](char* data, size_t, size_t size, void* to) {
            static_cast<std::string*>(to)->append(data, size);
            return size;
        };
        curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, append);
        return curl_easy_perform(curl.get()) == CURLE_OK && body == "together";
    };
    CHECK(CountSuccesses(client, [&] { server.answerAllAtOnce(); }) == kClients);
}

TEST_CASE("OpenSSL clients on blocking sockets wait together", "[libraries]") {
    const Nginx server;
    const Owned<SSL_CTX, SSL_CTX_free> context(SSL_CTX_new(TLS_client_method()));
    REQUIRE(
        SSL_CTX_load_verify_locations(context.get(), server.authority.certFile().c_str(), nullptr));
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
    const std::string peer = fmt::format("127.0.0.1:{}", server.secure.number());
    const auto client = [&] {
        const Owned<BIO, BIO_free_all> stream(BIO_new_ssl_connect(context.get()));
        BIO_set_conn_hostname(stream.get(), peer.c_str());
        if (BIO_do_connect(stream.get()) != 1 ||
            BIO_puts(stream.get(), "GET / HTTP/1.0\r\n\r\n") <= 0)
            return false;
        std::string reply;
        for (char block[512]; !reply.ends_with("together");) {
            const int got = BIO_read(stream.get(), block, sizeof block);
            if (got <= 0) return false;
            reply.append(block, got);
        }
        return true;
    };
    CHECK(CountSuccesses(client, [&] { server.answerAllAtOnce(); }) == kClients);
}

TEST_CASE("the hooks work with jemalloc preloaded", "[libraries]") {
    // With one arena and no caches, every allocation takes a lock that all the threads want.
    const Outcome outcome =
        Subprocess(Command{{"/proc/self/exe", "[jemalloc]"},
                           {"LD_PRELOAD=libjemalloc.so.2",
                            "MALLOC_CONF=narenas:1,tcache:false,background_thread:true"}})
            .wait();
    INFO(outcome.out << outcome.err);
    CHECK(outcome.exitCode == 0);
    CHECK_THAT(outcome.out, Containing("All tests passed"));
}

TEST_CASE("no fiber switch happens inside the allocator", "[.][jemalloc]") {
    REQUIRE(dlsym(RTLD_DEFAULT, "mallctl"));
    static thread_local volatile bool allocating = false;
    std::atomic<int> intrusions{0};
    std::mutex mutex;
    int turns = 0;
    const auto work = [&] {
        for (int round = 1; round <= 2000; ++round) {
            std::unique_lock lock(mutex, std::defer_lock);
            if (round % 100 == 0) lock.lock(), ++turns, usleep(1);
            intrusions += allocating;
            allocating = true;
            for (int i = 0; i < 10; ++i) std::ignore = std::make_unique<char[]>(round);
            allocating = false;
            Fiber::YieldToReady();
        }
    };
    {
        IOManager manager(3, false);
        for (int i = 0; i < 12; ++i) manager.schedule(work);
        const std::jthread plain(work);
        // A fork takes every lock of the allocator at once.
        CHECK(RunForked([] { _exit(std::string(1000, 'x').empty()); }).exitCode == 0);
    }
    CHECK(intrusions == 0);
    CHECK(turns == 13 * 20);
}

TEST_CASE("the sample gets the same answers on threads and on fibers", "[libraries]") {
    const Outcome run = RunProgram({BinPath("blocking_on_fibers")});
    CHECK_THAT(run.out, Containing("threads: 100 answers on 100 thread(s)"));
    CHECK_THAT(run.out, Containing("fibers: 100 answers on 1 thread(s)"));
}
