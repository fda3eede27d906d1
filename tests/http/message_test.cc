#include "sylar/http/conditions.h"
#include "sylar/http/http.h"
#include "tests/support/catch.h"

namespace sylar::http {

using test::Containing;

TEST_CASE("headers keep their order, repeat, and match in any case", "[http]") {
    HttpResponse response;
    response.addHeader("Vary", "Accept");
    response.addHeader("X-Count", "12");
    response.addHeader("vary", "Origin, Cookie");
    CHECK(response.getHeader("VARY") == "Accept");
    CHECK(response.getHeaders().findAll("Vary").size() == 2);
    CHECK(response.getHeaders().hasToken("Vary", "cookie"));
    CHECK(response.getHeaderAs<int>("x-count") == 12);
    CHECK(response.getHeaderAs<int>("Vary", -1) == -1);

    response.setHeader("Vary", *response.getHeaders().find("X-Count"));
    CHECK(response.toString() ==
          "HTTP/1.1 200 OK\r\nX-Count: 12\r\nVary: 12\r\nContent-Length: 0\r\n"
          "Connection: close\r\n\r\n");
    response.delHeader("x-count");
    CHECK_FALSE(response.hasHeader("X-Count"));
    CHECK(response.getHeader("X-Count", "none") == "none");
}

TEST_CASE("a header may be set from a view of another while the storage grows", "[http]") {
    HttpHeaders headers;
    const std::string value(200, 'v');
    headers.add("A", value);
    for (int i = 0; i < 20; ++i) headers.add("B", *headers.find("A"));
    CHECK(headers.findAll("B") == std::vector<std::string_view>(20, value));
}

TEST_CASE("no text can add a line to a message", "[http]") {
    const std::string evil = GENERATE(std::string("a\r\nX: 1"), std::string("a\nb"),
                                      std::string("a\rb"), std::string("a\0b", 3));
    HttpResponse response;
    CHECK_THROWS_WITH(response.setHeader("Name", evil), Containing("Name"));
    CHECK_THROWS_AS(response.setHeader(evil, "value"), std::invalid_argument);
    CHECK_THROWS_AS(response.setReason(evil), std::invalid_argument);
    CHECK_THROWS_AS(response.setRedirect(evil), std::invalid_argument);
    CHECK_THROWS_AS(response.setCookie("c", "v", 0, evil), std::invalid_argument);
    CHECK(response.toString() == HttpResponse().toString());

    HttpRequest request;
    request.setPath("/" + evil + " b");
    request.setQuery(evil);
    request.setCookie("c", evil);
    const std::string text = request.toString();
    CHECK(std::count(text.begin(), text.end(), '\n') == 4);
    CHECK(request.getCookie("c") == evil);
}

TEST_CASE("a message's own framing fields are never sent", "[http]") {
    HttpResponse response(0x11, false);
    response.setHeader("Content-Length", "99");
    response.setHeader("Transfer-Encoding", "chunked");
    response.setBody("abc");
    CHECK(response.toString() == "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc");
}

TEST_CASE("parameters come from the query and then from a form", "[http]") {
    HttpRequest request;
    request.setQuery("a=1&a=2&sp%61ce=x+y%21&flag&&=v&n=300&on=TRUE");
    request.setHeader("Content-Type", "Application/X-WWW-Form-Urlencoded; charset=UTF-8");
    request.setBody("a=3&b=%C3%A9");
    CHECK(request.getParam("a") == "1");
    CHECK(request.getParam("space") == "x y!");
    CHECK(request.getParam("b") == "é");
    CHECK(request.hasParam("flag"));
    CHECK(request.getParam("A", "none") == "none");
    CHECK(request.getParamAs<int>("n") == 300);
    CHECK(request.getParamAs<double>("n") == 300.0);
    CHECK(request.getParamAs<uint8_t>("n", 7) == 7);
    CHECK(request.getParamAs<bool>("on"));
    CHECK(request.getParams().size() == 9);

    request.setParam("a", "x&y");
    CHECK(request.getParam("a") == "x&y");
    request.delParam("a");
    CHECK_FALSE(request.hasParam("a"));
    request.setHeader("Content-Type", "application/json");
    CHECK_FALSE(request.hasParam("b"));
}

TEST_CASE("a form of tiny fields cannot take all memory", "[http]") {
    std::string form;
    for (size_t i = 0; i < kMostFormFields; ++i) form += "a&";
    CHECK(DecodeForm(form).size() == kMostFormFields);
    CHECK_THROWS_AS(DecodeForm(form + 'a'), std::length_error);
}

TEST_CASE("a multipart form gives its fields and files", "[http]") {
    HttpRequest request;
    request.setHeader("Content-Type", "multipart/form-data; boundary=\"x;y\"");
    request.setBody(
        "--x;y\r\nContent-Disposition: form-data; name=title\r\n\r\nHello\r\n"
        "--x;y\r\ncontent-disposition: form-data; filename=\"a; name=b.txt\"; name=\"file\"\r\n"
        "Content-Type: text/plain\r\n\r\none\r\n--x\r\n\r\n--x;y--\r\n");
    const auto parts = request.getFormParts().value();
    REQUIRE(parts.size() == 2);
    CHECK(parts[1].name == "file");
    CHECK(parts[1].filename == "a; name=b.txt");
    CHECK(parts[1].contentType == "text/plain");
    CHECK(parts[1].content == "one\r\n--x\r\n");
    CHECK(request.getParams() == FormFields{{"title", "Hello"}});
    CHECK(request.getParam("title") == "Hello");

    request.getBody().resize(request.getBody().size() - 6);
    CHECK_FALSE(request.getFormParts());
}

TEST_CASE("cookies are read from every Cookie field", "[http]") {
    HttpRequest request;
    request.addHeader("Cookie", "a=1;  token=x+y==; q=\"b%20c\"");
    request.addHeader("cookie", "a=2; last=9");
    CHECK(request.getCookie("a") == "1");
    CHECK(request.getCookie("token") == "x+y==");
    CHECK(request.getCookie("q") == "b c");
    CHECK(request.getCookieAs<int>("last") == 9);
    request.delCookie("a");
    request.setCookie("last", "a;b");
    CHECK(request.getHeader("Cookie") == "token=x+y==; q=\"b%20c\"; last=a%3Bb");
}

TEST_CASE("each cookie is set by a field of its own", "[http]") {
    HttpResponse response;
    response.setCookie("a", "1; Secure", 784111777, "/p", "example.org", true);
    response.setCookie("b", "2", {.maxAge = std::chrono::seconds(60)});
    CHECK(response.getHeaders().findAll("Set-Cookie") ==
          std::vector<std::string_view>{"a=1%3B%20Secure; Expires=Sun, 06 Nov 1994 08:49:37 GMT; "
                                        "Path=/p; Domain=example.org; Secure",
                                        "b=2; Max-Age=60; Path=/; SameSite=Lax; HttpOnly"});
    CHECK_THROWS_AS(response.setCookie("a=b", "1"), std::invalid_argument);
    CHECK_THROWS_AS(response.setCookie("a", "1", 0, "/; Domain=x"), std::invalid_argument);
}

TEST_CASE("dates are read in all three forms", "[http]") {
    CHECK(ParseHttpDate(GENERATE("Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT",
                                 "Sun Nov  6 08:49:37 1994")) == 784111777);
    CHECK_FALSE(ParseHttpDate("Sun, 06 Nov 1994 08:49:37 GMT and more"));
    CHECK_FALSE(ParseHttpDate(""));
}

TEST_CASE("ranges and conditions select what to send", "[http]") {
    struct Row {
        FormFields headers;
        int status;
        uint64_t offset = 0;
        uint64_t size = 0;
    };
    const std::string then = "Sun, 06 Nov 1994 08:49:37 GMT";
    const std::string before = "Sun, 06 Nov 1994 08:49:36 GMT";
    const Row rows[] = {
        {{}, 200, 0, 100},
        {{{"Range", "bytes=10-19"}}, 206, 10, 10},
        {{{"Range", "Bytes=90-"}}, 206, 90, 10},
        {{{"Range", "bytes=-30"}}, 206, 70, 30},
        {{{"Range", "bytes=-300"}}, 206, 0, 100},
        {{{"Range", "bytes=99-99999999999999999999999"}}, 206, 99, 1},
        {{{"Range", "bytes=100-"}}, 416},
        {{{"Range", "bytes=-0"}}, 416},
        {{{"Range", "bytes=5-4"}}, 200, 0, 100},
        {{{"Range", "bytes=-"}}, 200, 0, 100},
        {{{"Range", "bytes=0-1,5-6"}}, 200, 0, 100},
        {{{"Range", "lines=0-1"}}, 200, 0, 100},
        {{{"Range", "bytes=0-0"}, {"If-Range", "\"t\""}}, 206, 0, 1},
        {{{"Range", "bytes=0-0"}, {"If-Range", then}}, 206, 0, 1},
        {{{"Range", "bytes=0-0"}, {"If-Range", "W/\"t\""}}, 200, 0, 100},
        {{{"Range", "bytes=0-0"}, {"If-Range", before}}, 200, 0, 100},
        {{{"If-None-Match", "\"a,b\", W/\"t\""}}, 304},
        {{{"If-None-Match", "*"}}, 304},
        {{{"If-None-Match", "\"x\""}, {"If-Modified-Since", then}}, 200, 0, 100},
        {{{"If-Modified-Since", then}}, 304},
        {{{"If-Modified-Since", before}}, 200, 0, 100},
        {{{"If-Modified-Since", "yesterday"}}, 200, 0, 100},
        {{{"If-Match", "W/\"t\""}}, 412},
        {{{"If-Match", "\"t\""}, {"If-Unmodified-Since", before}}, 200, 0, 100},
        {{{"If-Unmodified-Since", before}}, 412},
    };
    for (const Row& row : rows) {
        HttpRequest request;
        for (const auto& [name, value] : row.headers) request.addHeader(name, value);
        INFO(request);
        CHECK(SelectContent(request, {"\"t\"", 784111777, 100}) ==
              Selection{static_cast<HttpStatus>(row.status), row.offset, row.size});
    }
}

}  // namespace sylar::http
