// Internal. Checks heads and chunk framing with Boost.Beast, and refuses what Beast would let
// through. It is only ever given whole pieces (a head, a chunk's line, the trailers), so its answer
// cannot depend on how the bytes arrived.
#pragma once

#include <memory>
#include <string_view>

#include "sylar/http/request.h"
#include "sylar/http/response.h"
#include "sylar/http/wire.h"

namespace sylar::http::detail {

/// Why a message could not be read. False if there was no fault.
struct Fault {
    /// What a server would answer.
    HttpStatus status = HttpStatus::OK;
    /// A literal that names the cause.
    const char* reason = nullptr;
    /// The errno if the connection failed or ended early, and otherwise 0.
    int error = 0;

    explicit operator bool() const noexcept { return reason != nullptr; }
};

constexpr Fault Malformed(const char* reason) noexcept { return {HttpStatus::BAD_REQUEST, reason}; }

class Parser {
public:
    Parser();
    ~Parser();

    /// Starts a message. `head` ends with its empty line, and the message must be empty.
    [[gnu::noinline]] Fault parseHead(std::string_view head, HttpRequest& request);
    Fault parseHead(std::string_view head, HttpResponse& response, HttpMethod answered);

    /// How the body of the message ends. A length is never zero.
    Framing framing() const noexcept { return m_framing; }

    /// Whether the request has "Expect: 100-continue".
    bool expectsContinue() const noexcept { return m_expectsContinue; }

    /// Takes all between one chunk's data and the next's, or after the last data all that is left
    /// of the message. Sets the size of the chunk that follows. Trailers are checked and dropped.
    Fault parseChunkFraming(std::string_view text, uint64_t& size);

    /// Takes note of a chunk's data.
    void passChunkData(std::string_view data);

private:
    struct Beast;

    std::unique_ptr<Beast> m_beast;
    Framing m_framing;
    bool m_expectsContinue = false;
};

}  // namespace sylar::http::detail
