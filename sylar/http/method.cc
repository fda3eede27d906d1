#include "sylar/http/method.h"

#include <iterator>

namespace sylar::http {
namespace {

// In the order of HttpMethod.
constexpr std::string_view kMethodNames[] = {
    "DELETE",     "GET",      "HEAD",       "POST",     "PUT",    "CONNECT",   "OPTIONS",
    "TRACE",      "COPY",     "LOCK",       "MKCOL",    "MOVE",   "PROPFIND",  "PROPPATCH",
    "SEARCH",     "UNLOCK",   "BIND",       "REBIND",   "UNBIND", "ACL",       "REPORT",
    "MKACTIVITY", "CHECKOUT", "MERGE",      "M-SEARCH", "NOTIFY", "SUBSCRIBE", "UNSUBSCRIBE",
    "PATCH",      "PURGE",    "MKCALENDAR", "LINK",     "UNLINK", "SOURCE"};
static_assert(std::size(kMethodNames) == static_cast<size_t>(HttpMethod::INVALID_METHOD));

}  // namespace

HttpMethod StringToHttpMethod(std::string_view name) noexcept {
    if (name == "GET") return HttpMethod::GET;
    size_t index = 0;
    while (index < std::size(kMethodNames) && kMethodNames[index] != name) ++index;
    return static_cast<HttpMethod>(index);
}

const char* HttpMethodToString(HttpMethod method) noexcept {
    const auto index = static_cast<size_t>(method);
    return index < std::size(kMethodNames) ? kMethodNames[index].data() : "<unknown>";
}

}  // namespace sylar::http
