// A module for sylard, with a setting, a route and a metric.
#include "sylar/application.h"
#include "sylar/config.h"
#include "sylar/http/http_server.h"
#include "sylar/metrics.h"
#include "sylar/module.h"

class Greeter : public sylar::Module {
public:
    Greeter() : Module("greeter", "1.0") {}

    bool onServerReady() override {
        auto web = sylar::Application::GetInstance()->getServerById<sylar::http::HttpServer>("web");
        if (!web) throw std::runtime_error("it needs an HTTP server with the id \"web\"");
        web->getServletDispatch()->addServlet(
            "/greet/{name}", [this](auto request, auto response, auto) {
                m_greetings.add();
                response->setHeader("Content-Type", "text/plain; charset=utf-8");
                response->setBody(m_word->getValue() + ", " + request->getParam("name") + "\n");
                return 0;
            });
        return true;
    }

private:
    const sylar::ConfigVar<std::string>::ptr m_word =
        sylar::Config::Lookup("greeter.word", "Hello", "what a greeting starts with");
    sylar::Counter& m_greetings =
        sylar::MetricsMgr::GetInstance()->counter("greetings_total", "Greetings given.");
};

SYLAR_MODULE(Greeter)
