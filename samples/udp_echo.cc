// Sends each datagram back to where it came from.
//
//   udp_echo 8021
//   nc -u 127.0.0.1 8021
#include <cstdio>
#include <iostream>
#include <vector>

#include "sylar/iomanager.h"
#include "sylar/socket.h"

void EchoDatagrams(const sylar::Socket::ptr& socket) {
    std::vector<char> buffer(65536);
    const sylar::Address::ptr sender = std::make_shared<sylar::IPv4Address>();
    for (;;) {
        const ssize_t size = socket->recvFrom(buffer.data(), buffer.size(), sender);
        if (size < 0) return std::perror("recvFrom");
        socket->sendTo(buffer.data(), size, sender);
    }
}

int main(int argc, char** argv) {
    const std::string port = argc > 1 ? argv[1] : "8021";
    const auto address = sylar::Address::LookupAny("127.0.0.1:" + port);
    if (!address) {
        std::cerr << "usage: udp_echo [PORT]\n";
        return 2;
    }
    const auto socket = sylar::Socket::CreateUDP(address);
    if (!socket->bind(address)) {
        std::perror("bind");
        return 1;
    }
    std::cout << "Echoing on " << *socket->getLocalAddress() << std::endl;
    sylar::IOManager workers;
    workers.schedule([socket] { EchoDatagrams(socket); });
}
