// A service that keeps notes in Redis. Its handlers call hiredis, an ordinary blocking client, and
// its one thread serves other requests while they wait.
//
//   redis-server --bind 127.0.0.1 --port 6390 --save '' &
//   http_notes 8081 6390
//   curl -X PUT -d 'Buy milk' http://127.0.0.1:8081/notes/monday
//   curl http://127.0.0.1:8081/notes/monday
#include <hiredis/hiredis.h>

#include <csignal>
#include <iostream>

#include "sylar/http/access_log.h"
#include "sylar/http/http_server.h"
#include "sylar/iomanager.h"
#include "sylar/sync.h"

using namespace sylar::http;
using namespace std::chrono_literals;

struct DatabaseError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// A fixed number of connections, each made when it is first needed and again after a failure.
class Database {
public:
    using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

    explicit Database(int port) : m_port(port) {
        for (size_t i = 0; i < m_free.capacity(); ++i) m_free.push(Connection(nullptr, redisFree));
    }

    // The format is that of redisCommand: "%b" takes a pointer and a size.
    template <class... Arguments>
    Reply ask(const char* format, Arguments... arguments) {
        auto taken = m_free.pop();
        if (!taken) throw DatabaseError("no connection became free");
        Connection connection = std::move(*taken);
        if (!connection || connection->err) connection.reset(redisConnect("127.0.0.1", m_port));
        Reply reply(nullptr, freeReplyObject);
        if (connection && !connection->err) {
            reply.reset(
                static_cast<redisReply*>(redisCommand(connection.get(), format, arguments...)));
        }
        const std::string failure = connection ? connection->errstr : "out of memory";
        m_free.push(std::move(connection));
        if (!reply) throw DatabaseError(failure);
        if (reply->type == REDIS_REPLY_ERROR) throw DatabaseError(reply->str);
        return reply;
    }

private:
    using Connection = std::unique_ptr<redisContext, decltype(&redisFree)>;

    const int m_port;
    sylar::Channel<Connection> m_free{16};
};

void AddRoutes(ServletDispatch& routes, Database& database) {
    routes.use([](const auto&, const auto& response, const auto&, const Next& next) {
        const sylar::DeadlineScope scope(2s);  // Bounds every wait, those inside hiredis too.
        try {
            return next();
        } catch (const DatabaseError& error) {
            SYLAR_LOG_WARN(SYLAR_LOG_ROOT()) << "Redis: " << error.what();
            response->setError(HttpStatus::SERVICE_UNAVAILABLE);
            return 0;
        }
    });
    routes.addServlet(HttpMethod::GET, "/notes/{name}", [&](auto request, auto response, auto) {
        const auto note = database.ask("GET note:%s", request->getParam("name").c_str());
        if (note->type == REDIS_REPLY_STRING) {
            response->setBody(std::string_view(note->str, note->len));
        } else {
            response->setError(HttpStatus::NOT_FOUND);
        }
        return 0;
    });
    routes.addServlet(HttpMethod::PUT, "/notes/{name}", [&](auto request, auto response, auto) {
        const std::string& text = request->getBody();
        database.ask("SET note:%s %b", request->getParam("name").c_str(), text.data(), text.size());
        response->setStatus(HttpStatus::NO_CONTENT);
        return 0;
    });
}

int main(int argc, char** argv) {
    const auto address =
        argc == 3 ? sylar::Address::LookupAny(std::string("127.0.0.1:") + argv[1]) : nullptr;
    if (!address) {
        std::cerr << "usage: http_notes PORT REDIS_PORT\n";
        return 2;
    }
    std::signal(SIGPIPE, SIG_IGN);  // hiredis writes with write(2).
    Database database(std::atoi(argv[2]));

    sylar::IOManager workers;
    const auto server = std::make_shared<HttpServer>(true, &workers);
    AddRoutes(*server->getServletDispatch(), database);
    server->addObserver(AccessLog());
    if (!server->bind(address) || !server->start()) return 1;
    std::cout << "Serving http://" << *server->getSocks()[0]->getLocalAddress() << std::endl;
}
