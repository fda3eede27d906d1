// An echo server that speaks TLS, and reads its certificate again on SIGHUP. PEM_FILE holds the
// certificate and its key. With CLIENT_CA_FILE, clients must show a certificate too.
//
//   tls_echo 8443 PEM_FILE [CLIENT_CA_FILE]
//   openssl s_client -connect 127.0.0.1:8443
#include <csignal>
#include <iostream>

#include "sylar/iomanager.h"
#include "sylar/socket.h"
#include "sylar/streams/buffered_stream.h"
#include "sylar/tcp_server.h"

class TlsEcho : public sylar::TcpServer {
public:
    using TcpServer::TcpServer;

private:
    void handleClient(sylar::Socket::ptr client) override {
        const std::string subject = dynamic_cast<sylar::SSLSocket&>(*client).getPeerSubject();
        sylar::BufferedStream stream(client);
        stream.queue("Hello, " + (subject.empty() ? "stranger" : subject) + "\n");
        while (const auto line = stream.readLine(4096)) {
            if (*line == "bye" || !stream.queue(std::string(*line) + "\n")) break;
        }
        stream.flush();
    }
};

int main(int argc, char** argv) try {
    const auto address =
        argc > 2 ? sylar::Address::LookupAny(std::string("127.0.0.1:") + argv[1]) : nullptr;
    if (!address) {
        std::cerr << "usage: tls_echo PORT PEM_FILE [CLIENT_CA_FILE]\n";
        return 2;
    }
    // Blocked before any other thread starts, so that only sigwait sees it.
    sigset_t hangUp;
    sigemptyset(&hangUp);
    sigaddset(&hangUp, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &hangUp, nullptr);

    sylar::IOManager workers(1, false);
    const auto server = std::make_shared<TlsEcho>(&workers);
    server->setTlsContext(sylar::TlsContext::Server(
        {.certFile = argv[2], .clientCaFile = argc > 3 ? argv[3] : "", .alpn = {"echo"}}));
    if (!server->bind(address, true) || !server->start()) return 1;
    std::cout << "Echoing on " << *server->getSocks()[0]->getLocalAddress() << std::endl;

    for (int received = 0; sigwait(&hangUp, &received) == 0;) {
        // A failure is logged, and the old certificate stays.
        if (server->loadCertificates(argv[2], "")) std::cout << "Reloaded" << std::endl;
    }
} catch (const sylar::TlsError& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
