// Code as it was written for the original sylar, after the renames of docs/migrating.md.
#include "sylar/sylar.h"
#include "tests/support/catch.h"

namespace {

class KeepingAppender : public sylar::LogAppender {
public:
    void log(sylar::Logger::ptr logger, sylar::LogLevel::Level level,
             sylar::LogEvent::ptr event) override {
        text += getFormatter()->format(logger, level, event);
    }
    std::string toYamlString() override { return "type: keeping"; }

    std::string text;
};

struct Person {
    std::string name;
    bool operator==(const Person& other) const { return name == other.name; }
};

}  // namespace

template <>
class sylar::LexicalCast<std::string, Person> {
public:
    Person operator()(const std::string& text) {
        return {YAML::Load(text)["name"].as<std::string>()};
    }
};

template <>
class sylar::LexicalCast<Person, std::string> {
public:
    std::string operator()(const Person& person) { return "name: " + person.name; }
};

TEST_CASE("original code logs and is configured", "[app]") {
    sylar::Logger::ptr logger(new sylar::Logger("old"));
    std::shared_ptr<KeepingAppender> appender(new KeepingAppender);
    logger->setFormatter(sylar::LogFormatter::ptr(new sylar::LogFormatter("%p%T%c%T%m%n")));
    logger->addAppender(appender);
    logger->setLevel(sylar::LogLevel::FromString("info"));
    SYLAR_LOG_DEBUG(logger) << "hidden";
    SYLAR_LOG_LEVEL(logger, sylar::LogLevel::WARN) << 1;
    SYLAR_LOG_FMT_ERROR(logger, "%d", 2);
    CHECK(appender->text == "WARN\told\t1\nERROR\told\t2\n");
    CHECK(sylar::LoggerMgr::GetInstance()->getLogger("root") == SYLAR_LOG_ROOT());

    typedef std::map<std::string, std::vector<Person>> Teams;
    sylar::ConfigVar<Teams>::ptr teams = sylar::Config::Lookup("old.teams", Teams(), "teams");
    std::string seen;
    const uint64_t listener =
        teams->addListener([&](const Teams&, const Teams& now) { seen = now.at("a")[0].name; });
    sylar::Config::LoadFromYaml(YAML::Load("old: {teams: {a: [{name: Ann}]}}"));
    teams->delListener(listener);
    CHECK(seen == "Ann");
    CHECK(sylar::Config::Lookup<Teams>("old.teams") == teams);
}

TEST_CASE("original code drives threads, fibers and timers", "[app]") {
    std::string trace;
    sylar::RWMutex mutex;
    const auto note = [&](char step) {
        sylar::RWMutex::WriteLock lock(mutex);
        trace += step;
    };
    sylar::Thread::ptr thread(new sylar::Thread([&] { note(sylar::Thread::GetName()[0]); }, "a"));
    thread->join();
    sylar::Fiber::ptr fiber(new sylar::Fiber([&] {
        note('b');
        sylar::Fiber::YieldToHold();
        note('c');
    }));
    fiber->swapIn();
    CHECK(fiber->getState() == sylar::Fiber::HOLD);
    fiber->call();
    {
        sylar::Scheduler scheduler(2, false, "old");
        scheduler.start();
        scheduler.schedule([&] {
            sylar::WorkerGroup::ptr group = sylar::WorkerGroup::Create(2);
            group->schedule([&] { note('d'); });
            group->waitAll();
            note('e');
        });
        scheduler.stop();
    }
    {
        sylar::IOManager manager;
        manager
            .addTimer(
                3'600'000, [&] { note('x'); }, true)
            ->cancel();
        manager.addTimer(3'600'000, [&] { note('f'); })->reset(0, true);
    }
    CHECK(trace == "abcdef");
}

TEST_CASE("original code serves and fetches HTTP and WebSocket", "[app]") {
    using namespace sylar::http;
    std::string body;
    std::string echoed;
    {
        sylar::IOManager manager;
        manager.schedule([&] {
            WSServer::ptr server(new WSServer);
            server->bind(sylar::Address::LookupAnyIPAddress("127.0.0.1:0"));
            server->getServletDispatch()->addGlobServlet(
                "/page/*",
                [](HttpRequest::ptr request, HttpResponse::ptr response, HttpSession::ptr) {
                    response->setBody(request->getPath() + request->getHeader("X-Old", "?"));
                    return 0;
                });
            server->getWSServletDispatch()->addServlet(
                "/ws", [](HttpRequest::ptr, WSFrameMessage::ptr message, WSSession::ptr session) {
                    session->sendMessage(message);
                    return 0;
                });
            server->start();
            const std::string place = server->getSocks()[0]->getLocalAddress()->toString();

            std::map<std::string, std::string> headers = {{"X-Old", "!"}};
            HttpResult::ptr result =
                HttpConnection::DoGet("http://" + place + "/page/1", 30000, headers);
            if (result->result == 0) body = result->response->getBody();
            std::pair<HttpResult::ptr, WSConnection::ptr> made =
                WSConnection::Create("ws://" + place + "/ws", 30000, {});
            if (made.second) {
                made.second->sendMessage("ping", WSFrameHead::TEXT_FRAME, true);
                if (auto message = made.second->recvMessage()) echoed = message->getData();
            }
            server->stop();
        });
    }
    CHECK(body == "/page/1!");
    CHECK(echoed == "ping");
}
