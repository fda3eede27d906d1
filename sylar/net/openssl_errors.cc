#include "sylar/net/openssl_errors.h"

#include <openssl/err.h>

#include <system_error>

namespace sylar::detail {

std::string TakeOpenSslError() {
    const unsigned long first = ERR_peek_error();
    ERR_clear_error();
    if (first == 0) return "";
    if (ERR_SYSTEM_ERROR(first)) return std::generic_category().message(ERR_GET_REASON(first));
    const char* reason = ERR_reason_error_string(first);
    return reason ? reason : "OpenSSL error " + std::to_string(first);
}

}  // namespace sylar::detail
