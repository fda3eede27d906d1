#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sylar/http/headers.h"
#include "sylar/http/text.h"

namespace sylar::http {

/// What requests and responses have in common. A message is plain data, for one thread at a
/// time: nothing here parks.
///
/// Whoever sends a message writes its Content-Length, Transfer-Encoding and Connection fields, so
/// that they always agree with what follows them.
class HttpMessage {
public:
    /// 0x11 for HTTP/1.1, 0x10 for HTTP/1.0.
    uint8_t getVersion() const noexcept { return m_version; }
    void setVersion(uint8_t version) noexcept { m_version = version; }

    /// Whether the connection ends with this exchange.
    bool isClose() const noexcept { return m_close; }
    void setClose(bool close) noexcept { m_close = close; }

    const std::string& getBody() const noexcept { return m_body; }
    std::string& getBody() noexcept { return m_body; }
    void setBody(std::string&& body) noexcept { m_body = std::move(body); }
    void setBody(std::string_view body) { m_body = body; }
    void setBody(const char* body) { m_body = body; }

    const HttpHeaders& getHeaders() const noexcept { return m_headers; }
    HttpHeaders& getHeaders() noexcept { return m_headers; }

    /// The first field of this name. `getHeaders` has them all, and copies nothing.
    std::string getHeader(std::string_view name, std::string_view otherwise = {}) const {
        return std::string(m_headers.find(name).value_or(otherwise));
    }

    bool hasHeader(std::string_view name, std::string* value = nullptr) const {
        return Found(m_headers.find(name), value);
    }

    /// T is a number, bool or string. Gives `otherwise` if the field is missing or is no T.
    template <class T>
    T getHeaderAs(std::string_view name, const T& otherwise = T()) const {
        return Converted<T>(m_headers.find(name)).value_or(otherwise);
    }

    /// These throw `std::invalid_argument` as `HttpHeaders` does.
    void setHeader(std::string_view name, std::string_view value) { m_headers.set(name, value); }
    void addHeader(std::string_view name, std::string_view value) { m_headers.add(name, value); }
    void delHeader(std::string_view name) { m_headers.erase(name); }

protected:
    HttpMessage(uint8_t version, bool close) noexcept : m_version(version), m_close(close) {}

    template <class Text>
    static bool Found(const std::optional<Text>& text, std::string* value) {
        if (text && value) *value = *text;
        return text.has_value();
    }

    template <class T, class Text>
    static std::optional<T> Converted(const std::optional<Text>& text) {
        return text ? detail::ParseAs<T>(*text) : std::nullopt;
    }

    /// Empties the message, keeping a modest amount of memory for the next.
    void recycle() noexcept {
        m_headers.clear();
        m_body.clear();
        if (SYLAR_UNLIKELY(m_body.capacity() > detail::kKeptCapacity)) std::string().swap(m_body);
        m_version = 0x11;
    }

private:
    HttpHeaders m_headers;
    std::string m_body;
    uint8_t m_version;
    bool m_close;
};

}  // namespace sylar::http
