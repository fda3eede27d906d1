#include "sylar/net/uri.h"

#include <uriparser/Uri.h>

#include <algorithm>
#include <ostream>

#include "sylar/base/text.h"
#include "sylar/net/address.h"
#include "sylar/net/decimal.h"

namespace sylar {
namespace {

std::string_view UriPart(const UriTextRangeA& range) { return {range.first, range.afterLast}; }

std::string UriPath(const UriUriA& uri) {
    const bool rooted = uri.absolutePath || (uri.hostText.first && uri.pathHead);
    std::string path = rooted ? "/" : "";
    for (const UriPathSegmentA* segment = uri.pathHead; segment; segment = segment->next) {
        path += UriPart(segment->text);
        if (segment->next) path += '/';
    }
    return path;
}

bool IsUriUnreserved(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' ||
           c == '.' || c == '_' || c == '~';
}

}  // namespace

Uri::ptr Uri::Create(std::string_view text) {
    UriUriA parsed;
    if (text.empty() ||
        uriParseSingleUriExA(&parsed, text.data(), text.data() + text.size(), nullptr) != 0) {
        return nullptr;
    }
    const std::unique_ptr<UriUriA, void (*)(UriUriA*)> owner(&parsed, uriFreeUriMembersA);

    auto uri = std::make_shared<Uri>();
    const std::string_view port = UriPart(parsed.portText);
    uri->m_port = detail::ParseDecimal<uint16_t>(port);
    if (!port.empty() && !uri->m_port) return nullptr;
    uri->setScheme(UriPart(parsed.scheme));
    uri->m_userinfo = UriPart(parsed.userInfo);
    uri->m_host = UriPart(parsed.hostText);
    uri->m_emptyAuthority = parsed.hostText.first && uri->m_host.empty();
    uri->m_path = UriPath(parsed);
    uri->m_query = UriPart(parsed.query);
    uri->m_fragment = UriPart(parsed.fragment);
    return uri;
}

const std::string& Uri::getPath() const noexcept {
    static const std::string kRoot = "/";
    return m_path.empty() && !m_host.empty() ? kRoot : m_path;
}

std::string Uri::getHostAndPort() const {
    std::string text = m_host.find(':') == std::string::npos ? m_host : '[' + m_host + ']';
    if (getPort() != defaultPort()) text += ':' + std::to_string(getPort());
    return text;
}

void Uri::setScheme(std::string_view scheme) { m_scheme = ToLower(scheme); }

std::string Uri::toString() const {
    std::string text;
    if (!m_scheme.empty()) text += m_scheme + ':';
    if (!m_host.empty() || m_emptyAuthority) {
        text += "//";
        if (!m_userinfo.empty()) text += m_userinfo + '@';
        text += getHostAndPort();
        if (!m_path.empty() && m_path.front() != '/') text += '/';
    }
    text += getPath();
    if (!m_query.empty()) text += '?' + m_query;
    if (!m_fragment.empty()) text += '#' + m_fragment;
    return text;
}

Address::ptr Uri::createAddress() const {
    const IPAddress::ptr address = Address::LookupAnyIPAddress(getHostAndPort());
    if (address) address->setPort(getPort());
    return address;
}

uint16_t Uri::defaultPort() const noexcept {
    if (m_scheme == "http" || m_scheme == "ws") return 80;
    return m_scheme == "https" || m_scheme == "wss" ? 443 : 0;
}

std::ostream& operator<<(std::ostream& out, const Uri& uri) { return out << uri.toString(); }

std::string PercentEncode(std::string_view text, std::string_view keep) {
    constexpr std::string_view kDigits = "0123456789ABCDEF";
    std::string encoded;
    encoded.reserve(text.size());
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (IsUriUnreserved(c) || keep.find(c) != std::string_view::npos) {
            encoded += c;
        } else {
            encoded += {'%', kDigits[byte / 16], kDigits[byte % 16]};
        }
    }
    return encoded;
}

std::string PercentDecode(std::string_view text, PlusSign plus) {
    // uriparser stops at a NUL, so each run between NULs is decoded by itself.
    std::string decoded;
    decoded.reserve(text.size());
    for (;;) {
        const size_t run = std::min(text.find('\0'), text.size());
        const size_t start = decoded.size();
        decoded += text.substr(0, run);
        const char* end =
            uriUnescapeInPlaceExA(&decoded[start], plus == PlusSign::space, URI_BR_DONT_TOUCH);
        decoded.resize(end - decoded.data());
        if (run == text.size()) return decoded;
        decoded += '\0';
        text.remove_prefix(run + 1);
    }
}

}  // namespace sylar
