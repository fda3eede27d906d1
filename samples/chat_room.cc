// A chat room: each line goes to everybody else. A member who reads slowly slows the speaker down,
// and one who takes nothing for a second is dropped, so memory stays bounded.
//
//   chat_room 8023
//   nc 127.0.0.1 8023
#include <algorithm>
#include <iostream>
#include <vector>

#include "sylar/send_queue.h"
#include "sylar/streams/buffered_stream.h"
#include "sylar/tcp_server.h"

using namespace std::chrono_literals;

class ChatRoom : public sylar::TcpServer {
public:
    using TcpServer::TcpServer;

private:
    static constexpr size_t kLongestLine = 4096;

    void handleClient(sylar::Socket::ptr client) override {
        const std::string name = "guest" + std::to_string(++m_guests);
        const auto outbox = std::make_shared<sylar::SendQueue>(
            client, sylar::SendQueueOptions{.highWaterMark = 256 * 1024});
        outbox->push("You are " + name + "\n");
        m_members.push_back(outbox);

        sylar::BufferedStream input(client);
        while (const auto line = input.readLine(kLongestLine)) {
            broadcast(name + ": " + Printable(*line) + "\n", outbox);
        }
        if (errno == EMSGSIZE) outbox->push("That line is too long\n", 1s);
        std::erase(m_members, outbox);
        outbox->close(1s);
    }

    void broadcast(std::string text, const sylar::SendQueue::ptr& speaker) {
        const auto message = std::make_shared<const std::string>(std::move(text));
        // A copy, because members may come and go while a push is parked.
        for (const sylar::SendQueue::ptr& member : std::vector(m_members)) {
            if (member == speaker) continue;
            if (member->push(message, 1s) == sylar::WaitError::timed_out) member->close(0s);
        }
    }

    // Control characters would let one member drive another's terminal.
    static std::string Printable(std::string_view line) {
        std::string text(line);
        std::ranges::replace_if(
            text, [](unsigned char c) { return std::iscntrl(c); }, ' ');
        return text;
    }

    // There is one worker, so these need no lock.
    std::vector<sylar::SendQueue::ptr> m_members;
    int m_guests = 0;
};

int main(int argc, char** argv) {
    const std::string port = argc > 1 ? argv[1] : "8023";
    const auto address = sylar::Address::LookupAny("127.0.0.1:" + port);
    if (!address) {
        std::cerr << "usage: chat_room [PORT]\n";
        return 2;
    }
    sylar::IOManager workers;
    const auto server = std::make_shared<ChatRoom>(&workers);
    server->setOptions({.maxConnections = 1000, .idleTimeout = 1h});
    if (!server->bind(address) || !server->start()) return 1;
    std::cout << "Chatting on " << *server->getSocks()[0]->getLocalAddress() << std::endl;
}
