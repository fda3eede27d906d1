// daemon_scenario LOG_FILE: logs, then daemonises with `start_daemon`, then serves the ProcessInfo.
#include "sylar/daemon.h"
#include "sylar/log.h"
#include "sylar/tcp_server.h"

using namespace sylar;

namespace {

class InfoServer : public TcpServer {
    void handleClient(Socket::ptr client) override {
        client->sendAll(ProcessInfoMgr::GetInstance()->toString());
    }
};

int Serve(int, char**) {
    IOManager workers;
    const auto server = std::make_shared<InfoServer>();
    if (!server->bind(Address::LookupAny("127.0.0.1:0")) || !server->start()) return 1;
    const ProcessInfo& info = *ProcessInfoMgr::GetInstance();
    SYLAR_LOG_PRINT_INFO(RootLogger(), "run {}: supervisor {} child {} at {}", info.restart_count,
                         info.parent_id, info.main_id,
                         server->getSocks()[0]->getLocalAddress()->toString());
    workers.stop();
    return 0;
}

}  // namespace

int main(int argc, char** argv) {
    RootLogger()->addAppender(std::make_shared<FileLogAppender>(argv[1]));
    SYLAR_LOG_INFO(RootLogger()) << "before the fork";
    return start_daemon(argc, argv, Serve, true);
}
