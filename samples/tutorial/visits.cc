#include <hiredis/hiredis.h>

#include "sylar/sylar.h"

class Visits : public sylar::Module {
public:
    Visits() : Module("visits", "1.0") {}

    bool onServerReady() override {
        auto web = sylar::Application::GetInstance()->getServerById<sylar::http::HttpServer>("web");
        if (!web) return false;
        web->getServletDispatch()->addServlet("/{page}", [this](auto request, auto response, auto) {
            response->setBody(fmt::format("visit {}\n", count(request->getParam("page"))));
            return 0;
        });
        return true;
    }

private:
    long long count(const std::string& page) const {
        const sylar::DeadlineScope limit(std::chrono::seconds(2));
        const std::unique_ptr<redisContext, decltype(&redisFree)> redis(
            redisConnect("127.0.0.1", m_port->getValue()), redisFree);
        if (!redis) throw std::bad_alloc();
        if (redis->err) throw std::runtime_error(redis->errstr);
        const std::unique_ptr<void, decltype(&freeReplyObject)> reply(
            redisCommand(redis.get(), "INCR visits:%b", page.data(), page.size()), freeReplyObject);
        if (!reply) throw std::runtime_error(redis->errstr);
        const auto& answer = *static_cast<redisReply*>(reply.get());
        if (answer.type == REDIS_REPLY_ERROR) throw std::runtime_error(answer.str);
        return answer.integer;
    }

    const sylar::ConfigVar<int>::ptr m_port = sylar::Config::Lookup("redis.port", 6379, "Redis");
};

SYLAR_MODULE(Visits)
