// Internal. The server's side of HTTP/1.x: reads requests, calls the handler, writes replies.
//
// It serves one burst of requests and returns when no byte is left over in either direction, so an
// idle connection needs none of this state and one object serves many connections in turn. Replies
// gather in the writer, and go out together before any wait, for input or inside a handler.
#pragma once

#include <optional>

#include "sylar/http/early_flush.h"
#include "sylar/http/exchange.h"
#include "sylar/http/reader.h"
#include "sylar/http/record.h"
#include "sylar/http/servlet.h"
#include "sylar/http/writer.h"

namespace sylar::http::detail {

/// What a connection needs from its server.
class Service {
public:
    virtual bool draining() const = 0;

    /// Told of each reply if `ServeOptions::observed`.
    virtual void observe(const HttpRecord& record) = 0;

    /// Told of what a handler did wrong, such as throwing.
    virtual void handlerFailed(const HttpRequest& request, std::string_view what) = 0;

protected:
    ~Service() = default;
};

struct ServeOptions {
    Service& service;
    Servlet& servlet;
    ServerLimits limits{};
    std::string_view serverName{};
    bool keepAlive = true;
    bool observed = false;
};

class ServerConnection final : private Reader::Source {
public:
    enum class Outcome : uint8_t {
        silent,     ///< Nothing has arrived.
        idle,       ///< Everything has been answered, and more requests may come.
        closed,     ///< The connection is finished.
        timed_out,  ///< The same, because the client was too slow.
        upgraded,   ///< Call `takeUpgrade`.
    };

    ServerConnection();
    [[gnu::noinline]] ~ServerConnection();

    Outcome serve(Transport& transport, const ServeOptions& options);

    /// The new protocol, and the bytes of it that have been received.
    std::pair<HttpSession::Protocol, std::string> takeUpgrade();

    // For HttpSession, while a handler runs.
    ssize_t readBody(char* data, size_t size);
    bool write(std::string_view data);
    void upgrade(HttpSession::Protocol protocol);
    bool draining() const { return m_options->service.draining(); }
    HttpResponse* unsentResponse() noexcept {
        return m_state.headSent ? nullptr : &m_exchange->response;
    }

private:
    /// What is known of the request that is being served.
    struct RequestState {
        bool clientCloses = false;
        bool isHead = false;
        bool streamedRequest = false;
        bool owesContinue = false;
        bool headSent = false;
        bool sendsBody = true;
        bool closes = false;
        bool endsByClosing = false;  // Nothing else tells the client where the body ends.
        bool handlerFailed = false;
        size_t bodyOffset = 0;  // Of `readBody` in a body that is in memory.
        uint64_t bodySent = 0;
    };

    ssize_t receive(char* data, size_t size) override;

    Outcome serveBurst();
    Outcome send(Outcome ifSent, More more = More::no);
    [[gnu::noinline]] Outcome close();
    void serveRequest();
    [[gnu::noinline]] bool admitBody();
    void sendContinue();
    void callHandler();
    [[gnu::cold, gnu::noinline]] void handlerFailed(std::string_view what);
    [[gnu::cold, gnu::noinline]] void replaceReply(HttpStatus status, std::string_view explanation);
    void writeHead(Framing framing, bool complete);
    void writeWholeReply();
    void beginStream();
    [[gnu::noinline]] void endStream();
    void nextExchange();
    [[gnu::cold, gnu::noinline]] void refuseStatus(int code);

    Transport* m_transport = nullptr;
    const ServeOptions* m_options = nullptr;
    Exchange::Owner m_exchange;
    RequestState m_state;
    Reader m_reader{*this};
    Writer m_writer;
    EarlyFlush m_earlyFlush;
    std::optional<Pace> m_readPace;  // Unset until a head has to be waited for.
    HttpSession::Protocol m_protocol;
    ReplyDefaults m_defaults;
};

}  // namespace sylar::http::detail
