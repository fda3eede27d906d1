// Enough of the Redis protocol for its own tools: PING, ECHO, SET, GET, DEL and DBSIZE.
//
//   mini_redis 6380
//   redis-cli -p 6380 set greeting hello
//   redis-benchmark -p 6380 -t set,get -P 16
#include <charconv>
#include <iostream>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sylar/base/text.h"
#include "sylar/streams/buffered_stream.h"
#include "sylar/tcp_server.h"

using Command = std::vector<std::string>;

constexpr size_t kMostArguments = 1024;
constexpr size_t kLargestCommand = 16 * 1024 * 1024;

// Reads a line such as "*3" or "$5".
std::optional<size_t> ReadCount(sylar::BufferedStream& stream, char marker, size_t limit) {
    const auto line = stream.readLine(20);
    if (!line || !line->starts_with(marker)) return std::nullopt;
    size_t count = 0;
    const char* end = line->data() + line->size();
    const auto parsed = std::from_chars(line->data() + 1, end, count);
    if (parsed.ec != std::errc() || parsed.ptr != end || count > limit) return std::nullopt;
    return count;
}

bool ReadCommand(sylar::BufferedStream& stream, Command& command) {
    const auto count = ReadCount(stream, '*', kMostArguments);
    if (!count || *count == 0) return false;
    command.resize(*count);
    size_t room = kLargestCommand;
    for (std::string& argument : command) {
        const auto size = ReadCount(stream, '$', room);
        const auto text = size ? stream.readExactly(*size + 2) : std::nullopt;
        if (!text || !text->ends_with("\r\n")) return false;
        argument = text->substr(0, *size);
        room -= *size;
    }
    return true;
}

std::string Bulk(const std::string& text) {
    return '$' + std::to_string(text.size()) + "\r\n" + text + "\r\n";
}

std::string Integer(size_t number) { return ':' + std::to_string(number) + "\r\n"; }

class MiniRedis : public sylar::TcpServer {
public:
    using TcpServer::TcpServer;

private:
    void handleClient(sylar::Socket::ptr client) override {
        sylar::BufferedStream stream(client);
        if (!stream.peek()) return;
        Command command;
        do {
            if (!ReadCommand(stream, command)) {
                stream.queue("-ERR Protocol error\r\n");
                return stream.close();
            }
            if (!stream.queue(execute(command))) return;
        } while (!stream.buffered().empty());
        // One write answers all the pipelined commands. Until the next, the client has no fiber.
        if (stream.flush()) resumeWhenReadable(client);
    }

    std::string execute(Command& command) {
        const auto is = [&](std::string_view name, size_t size) {
            return command.size() == size && sylar::EqualsIgnoreCase(command[0], name);
        };
        if (is("GET", 2)) {
            const auto found = m_values.find(command[1]);
            return found == m_values.end() ? "$-1\r\n" : Bulk(found->second);
        }
        if (is("SET", 3)) {
            m_values[command[1]] = std::move(command[2]);
            return "+OK\r\n";
        }
        if (is("DEL", 2)) return Integer(m_values.erase(command[1]));
        if (is("DBSIZE", 1)) return Integer(m_values.size());
        if (is("PING", 1)) return "+PONG\r\n";
        if (is("ECHO", 2)) return Bulk(command[1]);
        // redis-benchmark asks for two settings before it starts.
        if (is("CONFIG", 3)) return "*2\r\n" + Bulk(command[2]) + Bulk("");
        return "-ERR unknown command, or wrong number of arguments\r\n";
    }

    std::unordered_map<std::string, std::string> m_values;  // There is one worker, and so no lock.
};

int main(int argc, char** argv) {
    const std::string port = argc > 1 ? argv[1] : "6380";
    const auto address = sylar::Address::LookupAny("127.0.0.1:" + port);
    if (!address) {
        std::cerr << "usage: mini_redis [PORT]\n";
        return 2;
    }
    sylar::IOManager workers;
    const auto server = std::make_shared<MiniRedis>(&workers);
    if (!server->bind(address) || !server->start()) return 1;
    std::cout << "Serving on " << *server->getSocks()[0]->getLocalAddress() << std::endl;
}
