#include "sylar/http/request.h"

#include <ostream>

#include "sylar/http/wire.h"
#include "sylar/net/uri.h"

namespace sylar::http {
namespace {

std::optional<std::string> FirstCalled(const FormFields& fields, std::string_view wanted) {
    for (const auto& [name, value] : fields) {
        if (name == wanted) return value;
    }
    return std::nullopt;
}

void AppendFields(FormFields& fields, FormFields more) {
    fields.insert(fields.end(), std::move_iterator(more.begin()), std::move_iterator(more.end()));
}

/// Calls `visit(name, value)` for each cookie, as it was sent.
template <class Visit>
void ForEachCookie(const HttpHeaders& headers, const Visit& visit) {
    for (auto [field, list] : headers) {
        if (!EqualsIgnoreCase(field, "Cookie")) continue;
        while (!list.empty()) {
            std::string_view cookie = detail::TakeUntil(list, ';');
            const std::string_view name = detail::TrimBlanks(detail::TakeUntil(cookie, '='));
            if (!name.empty()) visit(name, detail::TrimBlanks(cookie));
        }
    }
}

std::string DecodeCookieValue(std::string_view value) {
    const bool quoted = value.size() >= 2 && value.front() == '"' && value.back() == '"';
    return PercentDecode(quoted ? value.substr(1, value.size() - 2) : value);
}

}  // namespace

std::string HttpRequest::getTarget() const {
    constexpr std::string_view kUriPunctuation = "!$&'()*+,;=:@/?%[]";
    std::string target = m_path.empty() ? "/" : PercentEncode(getRawPath(), kUriPunctuation);
    if (!m_query.empty()) target += '?' + PercentEncode(m_query, kUriPunctuation);
    return target;
}

std::optional<std::string> HttpRequest::findParam(std::string_view name) const {
    if (auto value = FirstCalled(m_routeParams, name)) return value;
    if (auto value = detail::FindInForm(m_query, name)) return value;
    if (getBody().empty()) return std::nullopt;
    return hasUrlEncodedBody() ? detail::FindInForm(getBody(), name)
                               : FirstCalled(multipartFields(), name);
}

FormFields HttpRequest::getParams() const {
    FormFields params = m_routeParams;
    AppendFields(params, DecodeForm(m_query));
    AppendFields(params, hasUrlEncodedBody() ? DecodeForm(getBody()) : multipartFields());
    return params;
}

void HttpRequest::setParam(std::string_view name, std::string_view value) {
    const FormFields param{{std::string(name), std::string(value)}};
    delParam(param.front().first);
    if (!m_query.empty()) m_query += '&';
    m_query += EncodeForm(param);
}

void HttpRequest::delParam(std::string_view name) {
    std::erase_if(m_routeParams, [&](const auto& param) { return param.first == name; });
    m_query = detail::EraseFromForm(m_query, name);
    if (hasUrlEncodedBody()) setBody(detail::EraseFromForm(getBody(), name));
}

std::optional<std::vector<FormPart>> HttpRequest::getFormParts() const {
    return DecodeMultipart(getHeaders().find("Content-Type").value_or(""), getBody());
}

bool HttpRequest::hasUrlEncodedBody() const noexcept {
    return detail::HasMediaType(getHeaders().find("Content-Type").value_or(""),
                                "application/x-www-form-urlencoded");
}

FormFields HttpRequest::multipartFields() const {
    FormFields fields;
    for (FormPart& part : getFormParts().value_or(std::vector<FormPart>())) {
        if (!part.filename) fields.emplace_back(std::move(part.name), part.content);
    }
    return fields;
}

FormFields HttpRequest::getCookies() const {
    FormFields cookies;
    ForEachCookie(getHeaders(), [&](std::string_view name, std::string_view value) {
        cookies.emplace_back(name, DecodeCookieValue(value));
    });
    return cookies;
}

std::optional<std::string> HttpRequest::findCookie(std::string_view name) const {
    std::optional<std::string> found;
    ForEachCookie(getHeaders(), [&](std::string_view candidate, std::string_view value) {
        if (!found && candidate == name) found = DecodeCookieValue(value);
    });
    return found;
}

void HttpRequest::setCookie(std::string_view name, std::string_view value) {
    const std::string cookie = detail::EncodeCookie(name, value);
    delCookie(name);
    const std::string others = getHeader("Cookie");
    setHeader("Cookie", others.empty() ? cookie : others + "; " + cookie);
}

void HttpRequest::delCookie(std::string_view name) {
    std::string kept;
    ForEachCookie(getHeaders(), [&](std::string_view candidate, std::string_view value) {
        if (candidate == name) return;
        kept.append(kept.empty() ? "" : "; ").append(candidate).append("=").append(value);
    });
    delHeader("Cookie");
    if (!kept.empty()) addHeader("Cookie", kept);
}

std::string HttpRequest::toString() const {
    detail::ByteQueue head;
    detail::WriteHead(head, *this, detail::FramingOf(*this), {});
    return std::string(head.view()) + getBody();
}

std::ostream& HttpRequest::dump(std::ostream& out) const { return out << toString(); }

}  // namespace sylar::http
