// HTTP servers on loopback, real and scripted. Failures throw.
#pragma once

#include "sylar/http/http_connection.h"
#include "sylar/http/http_server.h"
#include "tests/net/loopback.h"
#include "tests/support/certificates.h"

namespace sylar::test {

/// Both ends of TLS for 127.0.0.1.
struct TlsContexts {
    static const TlsContexts& Get() {
        static const TlsContexts pair;
        return pair;
    }

    Authority authority;
    Certificate leaf = authority.issue({.names = {"127.0.0.1", "named.test"}});
    TlsContext::ptr server =
        TlsContext::Server({.certFile = leaf.certFile, .keyFile = leaf.keyFile});
    TlsContext::ptr client = TlsContext::Client({.caFile = authority.certFile()});
};

enum class Security : bool { plain, tls };

/// A server whose "/" says hello and whose "/echo" returns the request's body.
struct HttpRig {
    explicit HttpRig(Security security = Security::plain, size_t workers = 1)
        : manager(workers, false), secure(security == Security::tls) {
        routes.addServlet("/", [](auto, auto response, auto) {
            response->setBody("hello");
            return 0;
        });
        routes.addServlet("/echo", [](auto request, auto response, auto) {
            response->setBody(request->getBody());
            return 0;
        });
    }
    ~HttpRig() {
        server->stop(Deadline::Immediate());
        server->join();
    }

    void listen() {
        if (secure) server->setTlsContext(TlsContexts::Get().server);
        Expect(server->bind(Loopback(), secure), "bind");
        address = server->getSocks().front()->getLocalAddress();
    }

    void start() {
        if (!address) listen();
        Expect(server->start(), "start the server");
    }

    /// Starts with `text` waiting on a plain connection, which no timeout can then find silent.
    Socket::ptr startAfterSending(std::string_view text) {
        listen();
        Socket::ptr socket = sent(text);
        start();
        return socket;
    }

    std::string url(const std::string& path = "") const {
        return (secure ? "https://" : "http://") + address->toString() + path;
    }
    http::HttpClientOptions options() const {
        return {.tls = secure ? TlsContexts::Get().client : nullptr};
    }
    Socket::ptr connect() const { return ConnectedTo(address, options().tls); }

    /// A new connection on which `text` has been sent.
    Socket::ptr sent(std::string_view text) const {
        Socket::ptr socket = connect();
        Expect(socket->sendAll(text), "send");
        return socket;
    }

    http::HttpResult::ptr get(const std::string& path) const {
        return http::HttpConnection::DoGet(url(path), kNetPatience, {}, {}, options());
    }

    void waitUntil(uint64_t TcpServerStats::*counter, uint64_t value) const {
        WaitUntil([&] { return server->getStats().*counter == value; });
    }

    IOManager manager;
    const bool secure;
    const http::HttpServer::ptr server = std::make_shared<http::HttpServer>(true, &manager);
    http::ServletDispatch& routes = *server->getServletDispatch();
    Address::ptr address;
};

/// Reads up to and including `end`, or to the end of the stream.
inline std::string ReceiveThrough(Socket& socket, std::string_view end = "\r\n\r\n") {
    std::string text;
    while (!text.ends_with(end)) {
        const std::string next = Receive(socket, 1);
        if (next.empty()) break;
        text += next;
    }
    return text;
}

/// A server that is a function of a connection and its number, counted from 0.
struct ScriptedHttp {
    using Script = std::function<void(Socket&, int)>;

    explicit ScriptedHttp(const Script& script, TlsContext::ptr tls = nullptr)
        : rig([this, script](ScriptedServer&, const Socket::ptr& client) {
              script(*client, connections++);
          }),
          url((tls ? "https://" : "http://") + rig.start(tls).address->toString()) {}

    /// Answers each connection's first request with `reply`, and closes.
    explicit ScriptedHttp(const std::string& reply)
        : ScriptedHttp([reply](Socket& client, int) {
              ReceiveThrough(client);
              client.sendAll(reply);
          }) {}

    std::atomic<int> connections{0};
    ServerRig rig;
    const std::string url;
};

/// The body of a reply, or else the error.
inline std::string BodyOf(const http::HttpResult::ptr& result) {
    return result->ok() ? result->response->getBody() : result->error;
}

}  // namespace sylar::test
