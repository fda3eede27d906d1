// Internal. Takes an Application from its command line to the process that serves.
#pragma once

#include <atomic>
#include <optional>

#include "sylar/app/application.h"
#include "sylar/app/command_line.h"
#include "sylar/app/configuration.h"
#include "sylar/app/service.h"
#include "sylar/app/supervisor.h"

namespace sylar {

class Application::Launch {
public:
    /// `Application::init` and `run`.
    bool prepare(int argc, char** argv);
    int run();

    /// Any thread may call it. Null while there are none.
    std::shared_ptr<const std::vector<detail::HostedServer>> servers() const;

private:
    template <class Step>
    void attempt(Step step);
    void complain(const std::string& cause) const;
    void warn(const std::vector<std::string>& warnings);

    ConfigReport take(const detail::Configuration& configuration) const;
    void readModuleOptions();
    int serve();
    int supervise(const detail::StartedCallback& onStarted);
    int detach();

    int m_argc = 0;
    char** m_argv = nullptr;
    std::string m_program = "sylar";
    std::string m_directory;
    std::vector<std::string> m_warnings;
    detail::Command m_command = detail::Command::foreground;
    detail::Inheritance m_inheritance;
    int m_supervisor = -1;
    std::optional<int> m_exitStatus = 1;  // Empty while there is something to run.
    std::optional<detail::Service> m_service;
    std::atomic<const detail::Service*> m_running{nullptr};
};

}  // namespace sylar
