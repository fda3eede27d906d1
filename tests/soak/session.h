// One client's connection, from its connect to its end.
//
// A wrong byte ends the run. A connection that breaks throws `Broken`, and whoever planned the
// session knows whether it was allowed to.
#pragma once

#include <functional>
#include <stdexcept>

#include "sylar/socket.h"
#include "tests/soak/payload.h"
#include "tests/soak/site.h"

namespace soak {

enum class Protocol { echo, libc_echo, http, websocket };
constexpr const char* kProtocolNames[] = {"echo", "libc echo", "HTTP", "WebSocket"};

enum class Manner {
    polite,
    half_close,  ///< Ends its output, and still expects every reply.
    stall,       ///< Stops reading or writing for a while, and then goes on.
    reset,       ///< Resets the connection somewhere in the middle.
    cancelled,   ///< Is polite until it is cancelled.
    hurried,     ///< Is polite inside a deadline scope that may run out.
};
constexpr const char* kMannerNames[] = {"polite", "half-close", "stall",
                                        "reset",  "cancelled",  "hurried"};

struct Broken : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Session {
    const Site& site;
    Protocol protocol;
    Manner manner;
    sylar::TlsContext::ptr tls;  ///< Null without TLS.
    Dice dice;
    std::string name;
    size_t bytesChecked = 0;

    /// On a fiber. Throws `Broken`.
    void run();

    const sylar::Address::ptr& address() const {
        const bool web = protocol == Protocol::http || protocol == Protocol::websocket;
        return site.address(web ? Site::web : Site::echo, tls != nullptr);
    }
    std::string url() const { return (tls ? "https://" : "http://") + address()->toString(); }

    /// Runs both at once, perhaps on different workers. If one throws, the other is cancelled.
    void inBothDirections(const std::function<void(Dice&)>& write,
                          const std::function<void()>& read);

    void check(std::string_view received, std::string_view expected);

    /// Does what the manner says in the middle of an exchange. A reset throws `Broken`.
    void misbehave(sylar::Socket& socket);
    void stall();
};

/// Throws `Broken`, with errno, unless `succeeded`.
void Expect(bool succeeded, const char* step);

void RunEcho(Session& session);
void RunLibcEcho(Session& session);
void RunHttp(Session& session);
void RunWebSocket(Session& session);

}  // namespace soak
