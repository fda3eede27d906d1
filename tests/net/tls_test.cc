#include <fcntl.h>
#include <openssl/ssl.h>

#include "tests/net/loopback.h"
#include "tests/support/catch.h"
#include "tests/support/certificates.h"

using namespace sylar;
using namespace sylar::test;

namespace {

TlsContext::ptr ServerContext(const Certificate& certificate, TlsServerOptions options = {}) {
    options.certFile = certificate.certFile;
    options.keyFile = certificate.keyFile;
    return TlsContext::Server(options);
}

TlsContext::ptr Trusting(const Authority& authority, TlsClientOptions options = {}) {
    options.caFile = authority.certFile();
    return TlsContext::Client(options);
}

SSLSocket& AsTls(const Socket::ptr& socket) { return dynamic_cast<SSLSocket&>(*socket); }

// OpenSSL by itself, on a socket that is made to block.
using BareTls = std::unique_ptr<SSL, void (*)(SSL*)>;
BareTls BareTlsOn(const Socket& socket, const TlsContext& context) {
    fcntl(socket.getSocket(), F_SETFL, 0);
    BareTls ssl(SSL_new(context.native()), SSL_free);
    SSL_set_fd(ssl.get(), socket.getSocket());
    return ssl;
}

// Both ends of a connection, made with SSLSocket's own calls.
struct TlsPair {
    TlsPair() {
        const Certificate leaf = authority.issue();
        const SSLSocket::ptr listener = SSLSocket::CreateTCPSocket();
        Expect(listener->loadCertificates(leaf.certFile, leaf.keyFile) &&
                   listener->bind(Loopback()) && listener->listen(),
               "listen");
        auto accepted = OnFiber(manager, [&] {
            Socket::ptr socket = listener->accept(kNetPatience);
            Expect(socket && AsTls(socket).handshake(kNetPatience), "accept");
            return socket;
        });
        client = SSLSocket::CreateTCP(Loopback(), Trusting(authority));
        Expect(client->connect(listener->getLocalAddress()), "connect");
        server = accepted.get();
        for (const Socket::ptr& socket : {client, server}) {
            socket->setRecvTimeout(kNetPatience);
            socket->setOption(SOL_SOCKET, SO_SNDBUF, 32768);
        }
    }

    Authority authority;
    Socket::ptr client;
    Socket::ptr server;
    IOManager manager{2, false};
};

}  // namespace

TEST_CASE("a client verifies the chain and the name, and sends SNI and ALPN", "[tls]") {
    Authority authority;
    ServerRig rig([](ScriptedServer&, const Socket::ptr& client) {
        client->sendAll(AsTls(client).getServerName() + " " + AsTls(client).getAlpn());
    });
    rig.start(ServerContext(authority.issue({.viaIntermediate = true}), {.alpn = {"b", "a"}}));
    const auto [host, seen] = GENERATE(
        table<std::string, std::string>({{"localhost", "localhost b"}, {"127.0.0.1", " b"}}));

    const Socket::ptr client =
        Dial(host + ":" + PortOf(rig.address), {.tls = Trusting(authority, {.alpn = {"a", "b"}})});
    REQUIRE(client);
    CHECK(Receive(*client) == seen);
    CHECK(AsTls(client).endedCleanly());
    CHECK(AsTls(client).getAlpn() == "b");
    CHECK(AsTls(client).getTlsVersion() == "TLSv1.3");
    CHECK(AsTls(client).getPeerSubject() == "CN=localhost");

    NetError error;
    CHECK_FALSE(Dial({rig.address}, {.tls = Trusting(authority, {.alpn = {"c"}})}, &error));
    CHECK_THAT(error.message, Containing("no application protocol"));
}

TEST_CASE("a bad certificate is refused with the reason", "[tls]") {
    Authority authority;
    Authority stranger;
    const auto refusal = [&](const Certificate& certificate, const std::string& host) {
        ServerRig rig;
        rig.start(ServerContext(certificate));
        const std::string server = host + ":" + PortOf(rig.address);
        NetError error;
        CHECK(ErrnoAfter(Dial(server, {.tls = Trusting(authority)}, &error)) == EPROTO);
        CHECK(error.step == NetError::Step::tls);
        rig.waitUntil(&TcpServerStats::refusals, 1);
        CHECK(Echoes(*rig.connect(TlsContext::Client({.verifyPeer = false}))));
        return error.message;
    };
    const Certificate other = authority.issue({.names = {"other.test"}});
    CHECK_THAT(refusal(authority.issue({.expired = true}), "localhost"), Containing("has expired"));
    CHECK_THAT(refusal(authority.issue({.selfSigned = true}), "localhost"),
               Containing("self-signed"));
    CHECK_THAT(refusal(stranger.issue(), "localhost"), Containing("unable to get local issuer"));
    CHECK_THAT(refusal(other, "localhost"), Containing("hostname mismatch"));
    CHECK_THAT(refusal(other, "127.0.0.1"), Containing("IP address mismatch"));
}

TEST_CASE("a socket with no settings at all verifies its peer", "[tls]") {
    Authority authority;
    ServerRig rig;
    rig.start(ServerContext(authority.issue()));
    const SSLSocket::ptr client = SSLSocket::CreateTCP(rig.address);
    CHECK(ErrnoAfter(client->connect(rig.address, kNetPatience)) == EPROTO);
    CHECK_THAT(client->getTlsError(), Containing("certificate verify failed"));
    CHECK(ErrnoAfter(client->sendAll("secret")) == ENOTCONN);

    client->setContext(Trusting(authority));
    REQUIRE(client->connect(rig.address, kNetPatience));
    CHECK(Echoes(*client));
}

TEST_CASE("a server can require client certificates", "[tls]") {
    Authority authority;
    Authority stranger;
    const bool optional = GENERATE(false, true);
    ServerRig rig([](ScriptedServer&, const Socket::ptr& client) {
        client->sendAll("hello " + AsTls(client).getPeerSubject());
    });
    rig.start(ServerContext(
        authority.issue(), {.clientCaFile = authority.certFile(), .clientCertOptional = optional}));
    // A new certificate of its own does not make the server forget that.
    const Certificate renewed = authority.issue();
    REQUIRE(rig.server->loadCertificates(renewed.certFile, renewed.keyFile));

    const auto greeting = [&](const Certificate& own) {
        const Socket::ptr client =
            rig.connect(Trusting(authority, {.certFile = own.certFile, .keyFile = own.keyFile}));
        const std::string received = Receive(*client);
        return received + AsTls(client).getTlsError();
    };
    CHECK(greeting(authority.issue({.names = {"alice"}})) == "hello CN=alice");
    CHECK_THAT(greeting(stranger.issue()), Containing("unknown ca"));
    CHECK_THAT(greeting({}), Containing(optional ? "hello" : "certificate required"));
}

TEST_CASE("a listener's new certificate leaves its check of clients in force", "[tls]") {
    Authority authority;
    const SSLSocket::ptr listener = SSLSocket::CreateTCP(
        Loopback(), ServerContext(authority.issue(), {.clientCaFile = authority.certFile()}));
    const Certificate renewed = authority.issue();
    REQUIRE((listener->loadCertificates(renewed.certFile, renewed.keyFile) &&
             listener->bind(Loopback()) && listener->listen()));
    IOManager manager(1, false);
    auto admitted = OnFiber(manager, [&] { return AsTls(listener->accept()).handshake(); });
    const Socket::ptr client = SSLSocket::CreateTCP(Loopback(), Trusting(authority));
    client->connect(listener->getLocalAddress());
    CHECK_FALSE(admitted.get());
}

TEST_CASE("a session is resumed only while its client's certificate is valid", "[tls]") {
    Authority authority;
    const bool expires = GENERATE(false, true);
    const Certificate own = authority.issue({.expired = expires});
    const TlsContext::ptr trust =
        Trusting(authority, {.certFile = own.certFile, .keyFile = own.keyFile});
    const TlsContext::ptr context =
        ServerContext(authority.issue(), {.clientCaFile = authority.certFile()});
    ServerRig rig([](ScriptedServer&, const Socket::ptr& client) { client->sendAll("x"); });
    rig.start(context);

    std::unique_ptr<SSL_SESSION, void (*)(SSL_SESSION*)> session(nullptr, SSL_SESSION_free);
    const auto visit = [&]() -> std::string {
        const Socket::ptr socket = rig.connect();
        const BareTls ssl = BareTlsOn(*socket, *trust);
        SSL_set_session(ssl.get(), session.get());
        char byte = 0;
        if (SSL_connect(ssl.get()) != 1 || SSL_read(ssl.get(), &byte, 1) != 1) return "refused";
        session.reset(SSL_get1_session(ssl.get()));
        SSL_set_shutdown(ssl.get(), SSL_SENT_SHUTDOWN);
        return SSL_session_reused(ssl.get()) ? "resumed" : "new";
    };
    // The first visit stands for one made before the expiry.
    X509_VERIFY_PARAM* rules = SSL_CTX_get0_param(context->native());
    X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_NO_CHECK_TIME);
    REQUIRE(visit() == "new");
    X509_VERIFY_PARAM_clear_flags(rules, X509_V_FLAG_NO_CHECK_TIME);
    CHECK(visit() == (expires ? "refused" : "resumed"));
}

TEST_CASE("a TLS client that only writes and then closes loses nothing", "[tls]") {
    TlsPair pair;
    pair.client->setOption(SOL_SOCKET, SO_SNDBUF, 1 << 20);
    const std::string chunk(1000, 'x');
    size_t sent = 0;
    for (ssize_t count = 0; count >= 0;
         count = pair.client->send(chunk.data(), chunk.size(), MSG_DONTWAIT)) {
        sent += count;
    }
    pair.client->close();
    CHECK(Receive(*pair.server).size() >= sent);
}

TEST_CASE("a session ticket that comes late costs a closing client no data", "[tls]") {
    Authority authority;
    const Socket::ptr listener = Listening();
    listener->setOption(SOL_SOCKET, SO_RCVBUF, 16384);
    const std::string data = RandomBytes(100'000);
    IOManager manager(1, false);
    auto written = OnFiber(manager, [&] {
        Socket::ptr socket = ConnectedTo(listener->getLocalAddress(), Trusting(authority));
        socket->setOption(SOL_SOCKET, SO_SNDBUF, 1 << 20);
        Expect(socket->sendAll(data), "send");
        return socket;
    });
    const TlsContext::ptr context = ServerContext(authority.issue());
    const Socket::ptr server = listener->accept();
    const BareTls ssl = BareTlsOn(*server, *context);
    SSL_set_num_tickets(ssl.get(), 0);
    REQUIRE(SSL_accept(ssl.get()) == 1);

    manager.schedule([client = written.get()] { client->close(); });
    Settle(manager);
    REQUIRE((SSL_new_session_ticket(ssl.get()) == 1 && SSL_do_handshake(ssl.get()) == 1));
    std::string received;
    char buffer[4096];
    for (int count = 0; (count = SSL_read(ssl.get(), buffer, sizeof buffer)) > 0;) {
        received.append(buffer, count);
    }
    CHECK((received == data));
}

TEST_CASE("a TLS close waits only for a client that has written and never read", "[tls]") {
    TlsPair pair;
    Socket::ptr closing = pair.client;
    SECTION("not for one that has not written") {}
    SECTION("not for one that has given up on a reply") {
        char byte;
        pair.client->sendAll("question");
        pair.client->recv(&byte, 1, 0ms);
    }
    SECTION("not for one that has given up on a write") {
        while (pair.client->sendAll(std::string(65536, 'x'), 0ms)) {
        }
    }
    SECTION("not for a server") {
        closing = pair.server;
        pair.server->sendAll("news");
    }
    IOManager manager(1, false);
    manager.schedule([&] { closing->close(); });
    Settle(manager);
    CHECK_FALSE(closing->isValid());
}

TEST_CASE("a TLS close waits for a silent server only so long", "[tls]") {
    const TlsPair pair;
    pair.client->sendAll("news");
    pair.client->close();
    CHECK(Receive(*pair.server) == "news");
    CHECK(AsTls(pair.server).endedCleanly());
}

TEST_CASE("certificates are replaced while connections stay open", "[tls]") {
    Authority authority;
    ServerRig rig;
    rig.start(ServerContext(authority.issue({.names = {"old", "127.0.0.1"}})));
    const TlsContext::ptr trust = Trusting(authority);
    const Socket::ptr early = rig.connect(trust);

    const Certificate next = authority.issue({.names = {"new", "127.0.0.1"}});
    CHECK_FALSE(rig.server->loadCertificates(next.certFile, authority.issue().keyFile));
    CHECK_THAT(rig.server->getError().message, Containing("does not match"));
    CHECK(AsTls(rig.connect(trust)).getPeerSubject() == "CN=old");

    REQUIRE(rig.server->loadCertificates(next.certFile, next.keyFile));
    CHECK(AsTls(rig.connect(trust)).getPeerSubject() == "CN=new");
    CHECK(Echoes(*early));
}

TEST_CASE("certificate files are read as people save them, or refused by name", "[tls]") {
    Authority authority;
    const Certificate leaf = authority.issue();
    const TempDir directory;
    std::string windows = "\xef\xbb\xbf";
    for (const char c : ReadFile(leaf.certFile) + ReadFile(leaf.keyFile)) {
        windows += c == '\n' ? "\r\n" : std::string(1, c);
    }
    const auto expiry = ServerContext({directory.write("both.pem", windows), ""})->expiresAt();
    CHECK(expiry - std::chrono::system_clock::now() > 23h);
    CHECK(expiry - std::chrono::system_clock::now() <= 24h);

    const std::string empty = directory.write("empty.pem", "");
    const std::string missing = directory.path("missing.pem");
    CHECK_THROWS_WITH(ServerContext({missing, ""}), Containing("missing.pem: No such file"));
    CHECK_THROWS_WITH(ServerContext({empty, leaf.keyFile}), Containing("certificate in " + empty));
    CHECK_THROWS_WITH(ServerContext({leaf.certFile, empty}), Containing("key in " + empty));
    CHECK_THROWS_WITH(ServerContext({}), Containing("no certificate file"));
    CHECK_THROWS_WITH(ServerContext(leaf, {.clientCaFile = empty}), Containing(empty));
    CHECK_THROWS_WITH(TlsContext::Client({.caFile = missing}), Containing("No such file"));
    CHECK_THROWS_WITH(TlsContext::Client({.alpn = {""}}), Containing("ALPN"));
}

TEST_CASE("a client that stalls in the handshake holds up nobody, and times out", "[tls]") {
    Authority authority;
    const bool patient = GENERATE(true, false);
    ServerRig rig(ScriptedServer::Echo, {.handshakeTimeout = patient ? 1h : 30ms});
    rig.start(ServerContext(authority.issue()));
    const Socket::ptr stalled = rig.connect();
    stalled->sendAll("\x16\x03");
    if (patient) {
        CHECK(Echoes(*rig.connect(Trusting(authority))));
    } else {
        CHECK(Receive(*stalled).empty());
        CHECK(rig.stats().timeouts == 1);
        CHECK(rig.stats().refusals == 1);
    }
}

TEST_CASE("one fiber reads while another writes, on both ends", "[tls]") {
    TlsPair pair;
    const std::string data = RandomBytes(2 << 20);
    const std::vector<int> threads = pair.manager.threadIds();
    std::vector<std::future<bool>> results;
    for (const Socket::ptr& end : {pair.client, pair.server}) {
        const auto write = [&data, end] { return end->sendAll(data) && end->shutdownWrite(); };
        const auto read = [&data, end] { return Receive(*end) == data; };
        results.push_back(OnFiber(pair.manager, write, threads[0]));
        results.push_back(OnFiber(pair.manager, read, threads[1]));
    }
    for (std::future<bool>& result : results) CHECK(result.get());
    CHECK(AsTls(pair.client).endedCleanly());
    CHECK(ErrnoAfter(pair.client->sendAll("late")) == EPIPE);
}

TEST_CASE("a TLS write that was cut off goes on from its count", "[tls]") {
    TlsPair pair;
    const std::string data = RandomBytes(1 << 20);
    std::minstd_rand random(3);
    std::string received;
    int cutOff = 0;
    for (size_t sent = 0; sent < data.size();) {
        std::vector<iovec> parts;
        size_t end = sent;
        while (parts.size() < 5) {
            const size_t size =
                std::min<size_t>(random() % 4 * (random() % 20000), data.size() - end);
            parts.push_back({const_cast<char*>(data.data()) + end, size});
            end += size;
        }
        sent += std::max<ssize_t>(pair.client->send(parts.data(), parts.size(), 0, 0ms), 0);
        if (sent == end) continue;
        ++cutOff;
        char buffer[30000];
        const ssize_t count = pair.server->recv(buffer, sizeof buffer, 1ms);
        received.append(buffer, std::max<ssize_t>(count, 0));
    }
    CHECK(cutOff > 0);
    CHECK((received + Receive(*pair.server, data.size() - received.size()) == data));
}

TEST_CASE("TLS reads honour timeouts and flags, and report input that they hold", "[tls]") {
    TlsPair pair;
    char buffer[8];
    CHECK(ErrnoAfter(pair.client->recv(buffer, 8, 5ms)) == ETIMEDOUT);
    CHECK(ErrnoAfter(pair.client->recv(buffer, 8, MSG_DONTWAIT)) == EAGAIN);
    CHECK_FALSE(pair.client->hasBufferedInput());
    pair.server->sendAll("abc");
    pair.server->sendAll("def");
    CHECK(pair.client->recv(buffer, 1, MSG_PEEK) == 1);
    CHECK(pair.client->hasBufferedInput());
    CHECK(pair.client->recv(buffer, 6, MSG_WAITALL) == 6);
    CHECK(std::string_view(buffer, 6) == "abcdef");
    CHECK_FALSE(pair.client->hasBufferedInput());
}

TEST_CASE("a TLS stream that is cut short or damaged does not pass for a whole one", "[tls]") {
    TlsPair pair;
    pair.server->sendAll("start");
    CHECK(Receive(*pair.client, 5) == "start");
    char byte;
    SECTION("cut short") {
        pair.server->shutdown(SHUT_WR);
        CHECK(pair.client->recv(&byte, 1) == 0);
    }
    SECTION("damaged") {
        const std::string record = std::string("\x17\x03\x03\x00\x20", 5) + RandomBytes(32);
        pair.server->Socket::send(record.data(), record.size());
        CHECK(ErrnoAfter(pair.client->recv(&byte, 1)) == EPROTO);
        CHECK_THAT(AsTls(pair.client).getTlsError(), Containing("bad record mac"));
        CHECK(ErrnoAfter(pair.client->sendAll("more")) == EPROTO);
    }
    CHECK_FALSE(AsTls(pair.client).endedCleanly());
}

TEST_CASE("the datagram calls of a TLS socket pass nothing in the clear", "[tls]") {
    const TlsPair pair;
    REQUIRE(pair.client->sendTo("secret", 6, pair.client->getRemoteAddress()) == 6);
    char text[6];
    const Address::ptr from = Loopback();
    REQUIRE(pair.server->recvFrom(text, sizeof text, from, MSG_WAITALL) == 6);
    CHECK(std::string(text, sizeof text) == "secret");
    REQUIRE(pair.client->sendTo("second", 6, nullptr) == 6);
    CHECK(Receive(*pair.server, 6) == "second");
    CHECK(*from == *pair.client->getLocalAddress());
}

TEST_CASE("a TLS write that is cut off reports the progress that it has made", "[tls]") {
    const TlsPair pair;
    pair.client->setOption(SOL_SOCKET, SO_SNDBUF, 4096);
    const std::string data = RandomBytes(4 << 20);
    // It encrypts 64 KiB at a time. The kernel may happen to stop at such an end, but not always.
    constexpr size_t kBatch = 64 * 1024;
    size_t sent = 0;
    for (size_t read = 0; sent % kBatch == 0 && sent < data.size();) {
        read += Receive(*pair.server, sent - read).size();
        sent += std::max<ssize_t>(pair.client->send(&data[sent], data.size() - sent, 0ms), 0);
    }
    CHECK(sent % kBatch != 0);
}

TEST_CASE("a file is sent over TLS", "[tls]") {
    TlsPair pair;
    const TempDir directory;
    const std::string data = RandomBytes(200000);
    const UniqueFd file(open(directory.write("file", data).c_str(), O_RDONLY));
    auto sent = OnFiber(pair.manager, [&] { return pair.server->sendFile(file.get(), 7, 300000); });
    CHECK((Receive(*pair.client, data.size() - 7) == data.substr(7)));
    CHECK(sent.get() == std::ssize(data) - 7);
}

TEST_CASE("a suspended connection is resumed for input that TLS holds", "[tls]") {
    Authority authority;
    ServerRig rig(ScriptedServer::EchoAndSuspend);
    rig.start(ServerContext(authority.issue()));
    // One record, which takes the handler several reads.
    CHECK(Echoes(*rig.connect(Trusting(authority)), RandomBytes(10000)));
}
