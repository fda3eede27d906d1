#pragma once

#include <iosfwd>
#include <memory>

#include "sylar/http/form.h"
#include "sylar/http/message.h"
#include "sylar/http/method.h"

namespace sylar::http {

class HttpRequest : public HttpMessage {
public:
    using ptr = std::shared_ptr<HttpRequest>;

    explicit HttpRequest(uint8_t version = 0x11, bool close = true) : HttpMessage(version, close) {}

    HttpMethod getMethod() const noexcept { return m_method; }
    void setMethod(HttpMethod method) noexcept { m_method = method; }

    /// The path that routes see. In a received request it is percent-decoded, and has no "." or
    /// ".." segment and no doubled slash, so there is one spelling to check for.
    const std::string& getPath() const noexcept { return m_path; }

    /// The path as it was received. Use this one to pass a request on.
    const std::string& getRawPath() const noexcept {
        return m_rawPath.empty() ? m_path : m_rawPath;
    }

    /// The path is sent as it is, except that bytes which no URI can hold are percent-encoded.
    void setPath(std::string_view path) {
        m_path = path;
        m_rawPath.clear();
    }

    /// What follows "?", still percent-encoded.
    const std::string& getQuery() const noexcept { return m_query; }
    void setQuery(std::string_view query) { m_query = query; }

    /// The path and query as they stand in the request line.
    std::string getTarget() const;

    /// The first parameter of this name, decoded: from the route's pattern, or else the query, or
    /// else a form body (URL-encoded or multipart). Each call scans them; to look at very many
    /// parameters, use `getParams`, which throws as `DecodeForm` does.
    std::optional<std::string> findParam(std::string_view name) const;
    FormFields getParams() const;

    std::string getParam(std::string_view name, std::string_view otherwise = {}) const {
        return findParam(name).value_or(std::string(otherwise));
    }

    bool hasParam(std::string_view name, std::string* value = nullptr) const {
        return Found(findParam(name), value);
    }

    /// T is a number, bool or string. Gives `otherwise` if the parameter is missing or is no T.
    template <class T>
    T getParamAs(std::string_view name, const T& otherwise = T()) const {
        return Converted<T>(findParam(name)).value_or(otherwise);
    }

    /// Replaces the parameter with one in the query.
    void setParam(std::string_view name, std::string_view value);

    /// Removes the parameter from the route's, from the query and from a URL-encoded body.
    void delParam(std::string_view name);

    /// The parts of a multipart/form-data body, as `DecodeMultipart` gives them.
    std::optional<std::vector<FormPart>> getFormParts() const;

    /// The cookies of all Cookie fields, percent-decoded.
    FormFields getCookies() const;
    std::optional<std::string> findCookie(std::string_view name) const;

    std::string getCookie(std::string_view name, std::string_view otherwise = {}) const {
        return findCookie(name).value_or(std::string(otherwise));
    }

    bool hasCookie(std::string_view name, std::string* value = nullptr) const {
        return Found(findCookie(name), value);
    }

    template <class T>
    T getCookieAs(std::string_view name, const T& otherwise = T()) const {
        return Converted<T>(findCookie(name)).value_or(otherwise);
    }

    /// Throws `std::invalid_argument` if `name` is not a token. Any value is safe.
    void setCookie(std::string_view name, std::string_view value);
    void delCookie(std::string_view name);

    /// The request as a client would send it.
    std::string toString() const;
    std::ostream& dump(std::ostream& out) const;

private:
    friend struct MessageAccess;

    bool hasUrlEncodedBody() const noexcept;

    /// The parts of a multipart body that are not files.
    FormFields multipartFields() const;

    HttpMethod m_method = HttpMethod::GET;
    std::string m_path = "/";
    std::string m_rawPath;  // Empty where it equals m_path.
    std::string m_query;
    FormFields m_routeParams;
};

inline std::ostream& operator<<(std::ostream& out, const HttpRequest& request) {
    return request.dump(out);
}

}  // namespace sylar::http
