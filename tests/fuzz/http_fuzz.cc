// Feeds the input to the server as requests and to the reader as responses, whole and in pieces.
// The outcome must not depend on the pieces, and what the server writes must be well-formed.
#include "tests/fuzz/fuzzing.h"
#include "tests/http/mirror_routes.h"

namespace {

using namespace sylar;
using namespace sylar::http;
using test::Require;

constexpr MessageLimits kLimits{.maxLineSize = 200, .maxHeaderSize = 600, .maxBodySize = 400};

struct Source final : http::detail::Reader::Source {
    explicit Source(test::MemoryTransport& from) : transport(from) {}
    ssize_t receive(char* data, size_t size) override {
        return transport.receive(data, size, Deadline::Never());
    }
    test::MemoryTransport& transport;
};

/// The responses in `input`, written out again. `fault` gets what stopped the reading.
std::string ReadResponses(std::string_view input, const MessageLimits& limits,
                          test::MemoryTransport::Cut cut, http::detail::Fault& fault) {
    test::MemoryTransport transport(input, std::move(cut));
    Source source(transport);
    http::detail::Reader reader(source);
    reader.reset(limits);
    std::string text;
    for (HttpResponse response;
         reader.readHead(response, HttpMethod::GET) && reader.limitBody(limits.maxBodySize) &&
         reader.readWholeBody(response.getBody());
         response = HttpResponse()) {
        text += response.toString();
    }
    fault = reader.fault();
    return text + fault.reason;
}

void CheckDecoders(std::string_view input) {
    Require(PercentDecode(PercentEncode(input)) == input);
    const FormFields fields = DecodeForm(input);
    Require(DecodeForm(EncodeForm(fields)) == fields);
    DecodeMultipart("multipart/form-data; boundary=b", input);
    if (const Uri::ptr uri = Uri::Create(input)) uri->toString();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static test::MemoryServer server;
    if (server.limits.request.maxBodySize != kLimits.maxBodySize) {
        server.limits.request = kLimits;
        test::AddMirrorRoutes(server.routes, kLimits.maxBodySize);
        server.routes.use([](const auto& request, const auto&, const auto&, const Next& next) {
            const std::string path = request->getPath() + '/';
            Require(path.find("/../") == std::string::npos && path.find('\0') == std::string::npos);
            return next();
        });
    }
    server.statuses.clear();
    server.failures.clear();

    const std::string_view input(reinterpret_cast<const char*>(data), size);
    const auto cut = test::SmallPieces(size);
    const std::string replies = server.ask(input);
    Require(replies == server.ask(input, cut));

    http::detail::Fault fault;
    Require(ReadResponses(input, kLimits, nullptr, fault) ==
            ReadResponses(input, kLimits, cut, fault));
    if (input.find("HEAD") == std::string_view::npos) {
        ReadResponses(replies, {}, nullptr, fault);
        Require(fault.error == ECONNRESET);  // Nothing but the end of the replies.
    }
    CheckDecoders(input);
    return 0;
}
