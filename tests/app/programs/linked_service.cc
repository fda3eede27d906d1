// A program with its module linked in, which says what servers it has and then stops.
#include <cstdio>

#include "sylar/application.h"
#include "sylar/module.h"

class Linked : public sylar::Module {
public:
    Linked() : Module("linked", "1.0") {}

    bool onServerUp() override {
        sylar::Application& application = *sylar::Application::GetInstance();
        std::vector<sylar::TcpServer::ptr> servers;
        if (!application.getServer("http", servers) || application.getServer("ws", servers)) {
            return false;
        }
        for (const auto& server : servers) std::printf("%s;", server->getName().c_str());
        application.stop();
        return true;
    }
};

int main(int argc, char** argv) {
    sylar::ModuleMgr::GetInstance()->add(std::make_shared<Linked>());
    sylar::Application application;
    application.init(argc, argv);
    return application.run();
}
