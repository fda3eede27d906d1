// Stores what each client sends in a new, numbered file, without a slow disk holding up the others.
//
//   SYLAR_POLLER=io_uring upload_server 8020 /tmp/uploads
//   nc -N 127.0.0.1 8020 < photo.jpg
#include <cstring>
#include <iostream>

#include "sylar/file.h"
#include "sylar/iomanager.h"
#include "sylar/socket.h"
#include "sylar/tcp_server.h"

void Store(const sylar::Socket::ptr& client, const sylar::io::File& file) {
    sylar::ReadAhead reader(client);
    char buffer[16 << 10];
    off_t end = 0;
    ssize_t size = 0;
    while ((size = reader.recv(buffer, sizeof buffer)) > 0) {
        if (file.writeAt(buffer, size, end) != size) return;
        end += size;
    }
    if (size == 0 && file.sync()) client->sendAll("stored " + std::to_string(end) + " bytes\n");
}

class UploadServer : public sylar::TcpServer {
public:
    UploadServer(sylar::IOManager& workers, std::string folder)
        : TcpServer(&workers), m_folder(std::move(folder)) {}

private:
    void handleClient(sylar::Socket::ptr client) override {
        sylar::io::File file;
        do {
            const std::string path = m_folder + '/' + std::to_string(++m_uploads);
            file = sylar::io::File::Open(path, O_WRONLY | O_CREAT | O_EXCL);
        } while (!file && errno == EEXIST);
        if (file) return Store(client, file);
        client->sendAll(std::string("cannot store: ") + std::strerror(errno) + '\n');
    }

    const std::string m_folder;
    std::atomic<uint64_t> m_uploads{0};
};

int main(int argc, char** argv) {
    const auto address =
        argc == 3 ? sylar::Address::LookupAny("127.0.0.1:" + std::string(argv[1])) : nullptr;
    if (!address) {
        std::cerr << "usage: upload_server PORT FOLDER\n";
        return 2;
    }
    sylar::IOManager workers;
    const auto server = std::make_shared<UploadServer>(workers, argv[2]);
    if (!server->bind(address) || !server->start()) return 1;
    std::cout << "Storing uploads on " << workers.pollerName() << std::endl;
}
