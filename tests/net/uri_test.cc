#include "sylar/net/uri.h"

#include <random>

#include "sylar/net/address.h"
#include "tests/support/catch.h"

namespace sylar {

TEST_CASE("a URI is split into its parts", "[uri]") {
    const std::string text = "https://me:pw@example.org:8443/a%20b/c/?q=1&r#top";
    const Uri::ptr uri = Uri::Create(text);
    REQUIRE(uri);
    CHECK(uri->getScheme() == "https");
    CHECK(uri->getUserinfo() == "me:pw");
    CHECK(uri->getHost() == "example.org");
    CHECK(uri->getPort() == 8443);
    CHECK(uri->getPath() == "/a%20b/c/");
    CHECK(uri->getQuery() == "q=1&r");
    CHECK(uri->getFragment() == "top");
    CHECK(uri->toString() == text);
}

TEST_CASE("a URI's port and path have defaults", "[uri]") {
    CHECK(Uri::Create("http://h")->getPort() == 80);
    CHECK(Uri::Create("WSS://h")->getPort() == 443);
    CHECK(Uri::Create("http://h:0")->getPort() == 0);
    CHECK(Uri::Create("ftp://h")->getPort() == 0);
    CHECK(Uri::Create("http://h?q")->getPath() == "/");
    CHECK(Uri::Create("http://h:80")->toString() == "http://h/");
    CHECK(Uri::Create("http://h:443")->getHostAndPort() == "h:443");
}

TEST_CASE("URIs of every shape are written as they were read", "[uri]") {
    const std::string text = GENERATE("http://[::1]:81/", "mailto:a@b", "file:///etc/x", "/a/b?c",
                                      "a/b", "//h/p", "http://h//a//", "/", "magnet:?xt=1");
    CHECK(Uri::Create(text)->toString() == text);
}

TEST_CASE("what is no URI gives null", "[uri]") {
    CHECK_FALSE(Uri::Create(GENERATE("", "http://a b/", "http://h/\r\n", "http://h:65536/",
                                     "http://h:x/", "http://[::1/", "http://h/%zz")));
}

TEST_CASE("a URI gives the address of its host and port", "[uri]") {
    CHECK(Uri::Create("https://127.0.0.1/")->createAddress()->toString() == "127.0.0.1:443");
    CHECK(Uri::Create("ws://[::1]:81/")->createAddress()->toString() == "[::1]:81");
    CHECK_FALSE(Uri::Create("/no/host")->createAddress());
}

TEST_CASE("percent-decoding undoes percent-encoding for any bytes", "[uri]") {
    CHECK(PercentEncode("a b/é", "/") == "a%20b/%C3%A9");
    CHECK(PercentDecode("a+%2b%zz%4") == "a++%zz%4");
    CHECK(PercentDecode("a+%2b", PlusSign::space) == "a +");
    CHECK(PercentDecode(std::string("%41\0%00%42", 10)) == std::string("A\0\0B", 4));
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
        std::string bytes(random() % 40, '\0');
        for (char& byte : bytes) byte = static_cast<char>(random());
        REQUIRE(PercentDecode(PercentEncode(bytes), PlusSign::space) == bytes);
    }
}

}  // namespace sylar
