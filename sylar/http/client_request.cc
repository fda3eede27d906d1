#include "sylar/http/client_request.h"

#include <openssl/evp.h>

#include <cerrno>
#include <stdexcept>

#include "sylar/http/target.h"

namespace sylar::http::detail {

HttpResult::ptr CheckUri(const Uri* uri) {
    const auto invalid = [](std::string why) {
        return HttpResult::Make(HttpResult::Error::INVALID_URL, std::move(why));
    };
    if (!uri) return invalid("the URL is malformed, or has characters that need percent-encoding");
    if (uri->getScheme() != "http" && uri->getScheme() != "https") {
        return invalid("the URL's scheme is " + Quoted(uri->getScheme()) + ", not http or https");
    }
    if (uri->getHost().empty() || !IsHostText(uri->getHost())) {
        return invalid("the URL has no valid host");
    }
    return nullptr;
}

HttpResult::ptr AddHeaders(HttpRequest& request, const HeaderMap& headers, const Uri& uri) {
    try {
        for (const auto& [name, value] : headers) request.addHeader(name, value);
    } catch (const std::invalid_argument& error) {
        return HttpResult::Make(HttpResult::Error::INVALID_REQUEST, error.what());
    }
    if (!uri.getUserinfo().empty() && !request.hasHeader("Authorization")) {
        std::string credentials = PercentDecode(uri.getUserinfo());
        if (credentials.find(':') == std::string::npos) credentials += ':';
        request.addHeader("Authorization", "Basic " + Base64(credentials));
    }
    return nullptr;
}

HttpResult::ptr FailureOf(int error, HttpResult::Error otherwise, const std::string& what) {
    if (error == ETIMEDOUT) return HttpResult::Make(HttpResult::Error::TIMEOUT, what);
    return HttpResult::Make(error == ECANCELED ? HttpResult::Error::CANCELLED : otherwise, what);
}

std::string Base64(std::string_view bytes) {
    std::string text((bytes.size() + 2) / 3 * 4, '\0');
    EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                    reinterpret_cast<const unsigned char*>(bytes.data()),
                    static_cast<int>(bytes.size()));
    return text;
}

}  // namespace sylar::http::detail
