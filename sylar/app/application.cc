#include "sylar/app/application.h"

#include <csignal>

#include "sylar/app/launch.h"
#include "sylar/app/signals.h"
#include "sylar/base/text.h"

namespace sylar {
namespace {

std::atomic<Application*> g_application{nullptr};

}  // namespace

Application::Application() : m_launch(std::make_unique<Launch>()) { g_application = this; }

// The servers go first, because their routes refer to the modules.
Application::~Application() {
    g_application = nullptr;
    m_launch.reset();
    ModuleMgr::GetInstance()->clear();
}

Application* Application::GetInstance() noexcept { return g_application; }

bool Application::init(int argc, char** argv) { return m_launch->prepare(argc, argv); }

int Application::run() { return m_launch->run(); }

bool Application::getServer(const std::string& type, std::vector<TcpServer::ptr>& servers) const {
    const size_t before = servers.size();
    if (const auto all = m_launch->servers()) {
        for (const detail::HostedServer& hosted : *all) {
            if (EqualsIgnoreCase(hosted.config.type, type)) servers.push_back(hosted.server);
        }
    }
    return servers.size() > before;
}

TcpServer::ptr Application::findServer(const std::string& id) const {
    if (const auto all = m_launch->servers()) {
        for (const detail::HostedServer& hosted : *all) {
            if (hosted.config.id == id) return hosted.server;
        }
    }
    return nullptr;
}

void Application::stop() noexcept { detail::PostSignal(SIGTERM); }

void Application::reload() noexcept { detail::PostSignal(SIGHUP); }

}  // namespace sylar
