#pragma once

#include <chrono>
#include <ctime>
#include <iosfwd>
#include <memory>

#include "sylar/base/unique_fd.h"
#include "sylar/http/message.h"
#include "sylar/http/status.h"

namespace sylar::http {

enum class SameSite : uint8_t { unset, strict, lax, none };

/// The attributes of a Set-Cookie field. The defaults suit a session cookie.
struct CookieOptions {
    /// How long the browser keeps it; zero deletes it. Unset, it lasts until the browser closes.
    std::optional<std::chrono::seconds> maxAge = std::nullopt;
    std::time_t expires = 0;
    std::string_view path = "/";
    std::string_view domain = {};
    bool secure = false;
    bool httpOnly = true;
    SameSite sameSite = SameSite::lax;
};

/// A run of bytes in an open file.
struct FileBody {
    UniqueFd file;
    uint64_t offset = 0;
    uint64_t size = 0;
};

class HttpResponse : public HttpMessage {
public:
    using ptr = std::shared_ptr<HttpResponse>;

    explicit HttpResponse(uint8_t version = 0x11, bool close = true) noexcept
        : HttpMessage(version, close) {}

    HttpStatus getStatus() const noexcept { return m_status; }
    void setStatus(HttpStatus status) noexcept { m_status = status; }

    /// Empty stands for the usual phrase. Throws `std::invalid_argument` for a control character.
    const std::string& getReason() const noexcept { return m_reason; }
    void setReason(std::string_view reason);

    /// Sets the status, and a line of plain text that names it, with `explanation` if there is one.
    void setError(HttpStatus status, std::string_view explanation = {});

    /// Throws `std::invalid_argument` if `location` has a control character.
    void setRedirect(std::string_view location, HttpStatus status = HttpStatus::FOUND);

    /// Adds a Set-Cookie field. Any value is safe: it is percent-encoded where it must be. Throws
    /// `std::invalid_argument` for a name that is not a token, or a ";" in the path or domain.
    void setCookie(std::string_view name, std::string_view value, const CookieOptions& options);
    void setCookie(std::string_view name, std::string_view value, std::time_t expires = 0,
                   std::string_view path = {}, std::string_view domain = {}, bool secure = false);

    /// A body that the server sends from a file, by `sendfile`. It is used while `getBody` is
    /// empty.
    void setFileBody(FileBody body) { m_file = std::make_shared<FileBody>(std::move(body)); }
    const FileBody* getFileBody() const noexcept {
        return getBody().empty() ? m_file.get() : nullptr;
    }

    /// The response as it would be sent, without the fields that a server adds.
    std::string toString() const;
    std::ostream& dump(std::ostream& out) const;

private:
    friend struct MessageAccess;

    HttpStatus m_status = HttpStatus::OK;
    std::string m_reason;
    std::shared_ptr<const FileBody> m_file;
};

inline std::ostream& operator<<(std::ostream& out, const HttpResponse& response) {
    return response.dump(out);
}

}  // namespace sylar::http
