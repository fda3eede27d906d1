#include "sylar/http/parser.h"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/version.hpp>
#include <limits>
#include <optional>

#include "sylar/http/message_access.h"
#include "sylar/http/target.h"

namespace sylar::http::detail {

namespace bhttp = boost::beast::http;
using BeastError = boost::beast::error_code;
using BeastText = boost::beast::string_view;

inline std::string_view FromBeast(BeastText text) { return {text.data(), text.size()}; }

/// What the checks need to know of a head, beyond the fields themselves.
struct HeadFacts {
    std::string_view method;
    std::string_view target;
    std::string_view reason;
    int status = 0;
    int version = 0;
    int hosts = 0;
    int lengths = 0;
    int encodings = 0;
    bool badHost = false;
    bool close = false;
    bool keepAlive = false;
    bool expects = false;
};

template <bool kIsRequest>
class BeastParser final : public bhttp::basic_parser<kIsRequest> {
public:
    explicit BeastParser(HttpMessage& message) : m_message(message) {
        // The reader enforces the limits, before Beast sees the bytes.
        this->header_limit(std::numeric_limits<uint32_t>::max());
        this->body_limit(std::numeric_limits<uint64_t>::max());
        this->eager(true);
    }

    BeastError feed(std::string_view text) {
        BeastError error;
        this->put(boost::asio::const_buffer(text.data(), text.size()), error);
        return error;
    }

    HeadFacts facts;
    uint64_t chunkSize = 0;

private:
    void on_request_impl(bhttp::verb, BeastText method, BeastText target, int version,
                         BeastError&) override {
        facts.method = FromBeast(method);
        facts.target = FromBeast(target);
        facts.version = version;
    }

    void on_response_impl(int status, BeastText reason, int version, BeastError&) override {
        facts.status = status;
        facts.reason = FromBeast(reason);
        facts.version = version;
    }

    void on_field_impl(bhttp::field field, BeastText name, BeastText text, BeastError&) override {
        if (this->is_header_done()) return;  // A trailer.
        const std::string_view value = FromBeast(text);
        MessageAccess::AddField(m_message, FromBeast(name), value);
        if (field == bhttp::field::host) {
            ++facts.hosts;
            facts.badHost |= !IsHostText(value);
        } else if (field == bhttp::field::connection) {
            facts.close |= ListHas(value, "close");
            facts.keepAlive |= ListHas(value, "keep-alive");
        } else if (field == bhttp::field::content_length) {
            facts.lengths += value.find(',') == std::string_view::npos ? 1 : 2;
        } else if (field == bhttp::field::transfer_encoding) {
            ++facts.encodings;
        } else if (field == bhttp::field::expect) {
            facts.expects = true;
        }
    }

#if BOOST_VERSION >= 109000
    void on_trailer_field_impl(bhttp::field, BeastText, BeastText, BeastError&) override {}
#endif

    void on_chunk_header_impl(uint64_t size, BeastText, BeastError&) override { chunkSize = size; }

    size_t on_chunk_body_impl(uint64_t, BeastText data, BeastError&) override {
        return data.size();
    }

    size_t on_body_impl(BeastText data, BeastError&) override { return data.size(); }
    void on_header_impl(BeastError&) override {}
    void on_body_init_impl(const boost::optional<uint64_t>&, BeastError&) override {}
    void on_finish_impl(BeastError&) override {}

    HttpMessage& m_message;  // Used only while the head is parsed.
};

namespace {

[[gnu::cold, gnu::noinline]] Fault FaultOfBeast(const BeastError& error, std::string_view head) {
    if (error == bhttp::error::bad_version) {
        const std::string_view line = head.substr(0, head.find('\r'));
        const std::string_view version = line.substr(line.rfind(' ') + 1);
        if (version.size() == 8 && version.starts_with("HTTP/") && version[6] == '.' &&
            version != "HTTP/1.1" && version != "HTTP/1.0") {
            return {HttpStatus::HTTP_VERSION_NOT_SUPPORTED, "only HTTP/1.1 and 1.0 are spoken"};
        }
    }
    if (error == bhttp::error::bad_content_length || error == bhttp::error::bad_transfer_encoding) {
        return Malformed("Content-Length or Transfer-Encoding is malformed or ambiguous");
    }
    if (error == bhttp::error::bad_field || error == bhttp::error::bad_value) {
        return Malformed("a header field is malformed");
    }
    return Malformed("the first line is malformed");
}

[[gnu::noinline]] Fault CheckEncoding(const HeadFacts& facts, const HttpHeaders& headers) {
    if (facts.version == 10) return Malformed("HTTP/1.0 has no Transfer-Encoding");
    if (facts.lengths > 0) return Malformed("Content-Length comes with Transfer-Encoding");
    const std::string_view codings = headers.findAll("Transfer-Encoding").back();
    const std::string_view last = TrimBlanks(codings.substr(codings.rfind(',') + 1));
    if (!EqualsIgnoreCase(last, "chunked")) {
        return Malformed("Transfer-Encoding does not end in chunked");
    }
    if (facts.encodings == 1 && last.size() == codings.size()) return {};
    if (ListHas(codings.substr(0, codings.size() - last.size()), "chunked")) {
        return Malformed("the body is chunked twice");
    }
    return {HttpStatus::NOT_IMPLEMENTED, "the only transfer coding is chunked"};
}

/// The part of parsing a head that is the same in both directions.
template <bool kIsRequest>
Fault ParseAnyHead(BeastParser<kIsRequest>& parser, std::string_view head, HttpMessage& message,
                   Framing& framing) {
    if (const BeastError error = parser.feed(head)) return FaultOfBeast(error, head);
    const HeadFacts& facts = parser.facts;
    if (facts.encodings > 0) {
        if (const Fault fault = CheckEncoding(facts, message.getHeaders())) return fault;
    }

    if (parser.is_done()) {
        framing = {};
    } else if (parser.chunked()) {
        framing = {Framing::Kind::chunked};
    } else if (const auto length = parser.content_length()) {
        framing = {Framing::Kind::length, *length};
    } else {
        framing = {Framing::Kind::until_close};
    }
    message.setVersion(facts.version == 10 ? 0x10 : 0x11);
    message.setClose(facts.close || (facts.version == 10 && !facts.keepAlive) ||
                     framing.kind == Framing::Kind::until_close);
    return {};
}

}  // namespace

struct Parser::Beast {
    /// Feeds the body to whichever parser read the head. Gives the size of the current chunk.
    BeastError feed(std::string_view text, uint64_t& chunkSize) {
        const auto feedTo = [&](auto& parser) {
            const BeastError error = parser.feed(text);
            chunkSize = parser.chunkSize;
            return error;
        };
        return request ? feedTo(*request) : feedTo(*response);
    }

    std::optional<BeastParser<true>> request;
    std::optional<BeastParser<false>> response;
};

Parser::Parser() : m_beast(std::make_unique<Beast>()) {}

Parser::~Parser() = default;

SYLAR_HOT SYLAR_FLATTEN Fault Parser::parseHead(std::string_view head, HttpRequest& request) {
    auto& parser = m_beast->request.emplace(request);
    const Fault fault = ParseAnyHead(parser, head, request, m_framing);
    const HeadFacts& facts = parser.facts;
    request.setMethod(StringToHttpMethod(facts.method));
    if (fault) return fault;

    if (facts.lengths > 1) return Malformed("Content-Length is repeated");
    if (facts.hosts == 0 && facts.version != 10) return Malformed("Host is missing");
    if (facts.hosts > 1 || facts.badHost) return Malformed("Host is repeated or malformed");
    if (request.getMethod() == HttpMethod::INVALID_METHOD ||
        request.getMethod() == HttpMethod::CONNECT) {
        return {HttpStatus::NOT_IMPLEMENTED, "the method is not supported"};
    }
    if (const char* reason = ApplyTarget(request, facts.target)) return Malformed(reason);

    m_expectsContinue = facts.expects && facts.version != 10;
    if (m_expectsContinue && !request.getHeaders().hasToken("Expect", "100-continue")) {
        return {HttpStatus::EXPECTATION_FAILED, "the only expectation is 100-continue"};
    }
    return {};
}

Fault Parser::parseHead(std::string_view head, HttpResponse& response, HttpMethod answered) {
    m_beast->request.reset();
    auto& parser = m_beast->response.emplace(response);
    parser.skip(answered == HttpMethod::HEAD);
    if (const Fault fault = ParseAnyHead(parser, head, response, m_framing)) return fault;
    if (parser.facts.status < 100) return Malformed("the status is below 100");
    response.setStatus(static_cast<HttpStatus>(parser.facts.status));
    response.setReason(parser.facts.reason);
    return {};
}

Fault Parser::parseChunkFraming(std::string_view text, uint64_t& size) {
    return m_beast->feed(text, size) ? Malformed("a chunk or trailer is malformed") : Fault();
}

void Parser::passChunkData(std::string_view data) {
    uint64_t size = 0;
    m_beast->feed(data, size);
}

}  // namespace sylar::http::detail
