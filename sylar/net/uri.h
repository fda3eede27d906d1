#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace sylar {

class Address;

/// A URI by RFC 3986. Its parts stay percent-encoded, as they were written. It is a plain
/// value, and only `createAddress` parks.
class Uri {
public:
    using ptr = std::shared_ptr<Uri>;

    /// Parses a URI or a relative reference. Null if `text` is neither, or its port is over 65535.
    static ptr Create(std::string_view text);

    /// In lower case.
    const std::string& getScheme() const noexcept { return m_scheme; }
    const std::string& getUserinfo() const noexcept { return m_userinfo; }
    /// An IPv6 address comes without its brackets.
    const std::string& getHost() const noexcept { return m_host; }
    /// The port as written, or else that of http, https, ws or wss, or else 0.
    uint16_t getPort() const noexcept { return m_port.value_or(defaultPort()); }
    /// "/" for a URI that has a host and no path.
    const std::string& getPath() const noexcept;
    const std::string& getQuery() const noexcept { return m_query; }
    const std::string& getFragment() const noexcept { return m_fragment; }

    /// The host, with the port unless it is the scheme's own: the form of a Host header.
    std::string getHostAndPort() const;

    void setScheme(std::string_view scheme);
    void setUserinfo(std::string userinfo) { m_userinfo = std::move(userinfo); }
    void setHost(std::string host) { m_host = std::move(host); }
    /// 0 stands for the scheme's own.
    void setPort(uint16_t port) noexcept { m_port = port ? std::optional(port) : std::nullopt; }
    void setPath(std::string path) { m_path = std::move(path); }
    void setQuery(std::string query) { m_query = std::move(query); }
    void setFragment(std::string fragment) { m_fragment = std::move(fragment); }

    std::string toString() const;

    /// Looks up the host, parking meanwhile, and gives its first IPv4 address (or the IPv6 address
    /// that it spells) with the port. Null, with errno set, if there is none.
    std::shared_ptr<Address> createAddress() const;

private:
    uint16_t defaultPort() const noexcept;

    std::string m_scheme;
    std::string m_userinfo;
    std::string m_host;
    std::string m_path;
    std::string m_query;
    std::string m_fragment;
    std::optional<uint16_t> m_port;
    bool m_emptyAuthority = false;  // As in "file:///etc".
};

std::ostream& operator<<(std::ostream& out, const Uri& uri);

/// Writes each byte as %XX, except letters, digits, "-._~" and those in `keep`.
std::string PercentEncode(std::string_view text, std::string_view keep = {});

/// What "+" stands for: a space in queries and forms, itself everywhere else.
enum class PlusSign : bool { literal, space };

/// Decodes each %XX. A "%" without two hexadecimal digits stays as it is.
std::string PercentDecode(std::string_view text, PlusSign plus = PlusSign::literal);

}  // namespace sylar
