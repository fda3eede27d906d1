// The HTTP client. With a URL alone it copies the body to standard output, in constant memory.
// With paths after it, it asks that server for them all at once, over four connections.
//
//   http_fetch http://127.0.0.1:8080/files/big.iso > big.iso
//   http_fetch http://127.0.0.1:8080 /greet/Ada /greet/Alan /missing
#include <iostream>
#include <span>

#include "sylar/http/http_connection.h"
#include "sylar/iomanager.h"
#include "sylar/sync.h"

using namespace sylar::http;
using namespace std::chrono_literals;

void Download(const std::string& url) {
    const sylar::Uri::ptr uri = sylar::Uri::Create(url);
    const auto [result, connection] = HttpConnection::Create(uri, 1h);
    if (!connection) throw std::runtime_error(result->error);
    const auto request = std::make_shared<HttpRequest>();
    request->setPath(uri->getPath());
    request->setQuery(uri->getQuery());
    connection->sendRequest(request);

    const HttpResponse::ptr head = connection->recvResponseHead();
    if (head && head->getStatus() != HttpStatus::OK) throw std::runtime_error(head->toString());
    std::string piece(64 * 1024, '\0');
    for (ssize_t size; (size = connection->readBody(piece.data(), piece.size())) > 0;) {
        std::cout.write(piece.data(), size);
    }
    if (connection->getFailure()) throw std::runtime_error(connection->getFailure()->error);
    if (!std::cout.flush()) throw std::runtime_error("the output cannot be written");
}

void AskForAll(const std::string& url, std::span<char*> paths) {
    sylar::IOManager workers(1, false);
    HttpConnectionPool pool(url, "", 4);
    sylar::TaskGroup group(workers);
    for (const char* path : paths) {
        group.spawn([&pool, path] {
            const HttpResult::ptr result = pool.doGet(path, 5s);
            if (!result->ok()) throw std::runtime_error(result->error);
            std::cout << path << ' ' << ToCode(result->response->getStatus()) << ' '
                      << result->response->getBody().size() << " bytes\n";
        });
    }
    group.wait();
}

int main(int argc, char** argv) try {
    if (argc < 2) throw std::invalid_argument("usage: http_fetch URL [PATH...]");
    if (argc == 2) {
        Download(argv[1]);
    } else {
        AskForAll(argv[1], {argv + 2, argv + argc});
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
