#include "sylar/net/net_error.h"

#include <cerrno>
#include <ostream>
#include <system_error>

namespace sylar {

NetError NetError::Of(Step step, int code, std::string_view action, std::string_view reason) {
    std::string message(action);
    message += ": ";
    message += reason.empty() ? std::generic_category().message(code) : std::string(reason);
    return {step, code, std::move(message)};
}

std::ostream& operator<<(std::ostream& out, const NetError& error) { return out << error.message; }

void detail::ReportError(NetError error, NetError* destination) {
    const int code = error.code;
    if (destination) *destination = std::move(error);
    errno = code;
}

}  // namespace sylar
