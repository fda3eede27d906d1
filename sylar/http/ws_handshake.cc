#include "sylar/http/ws_handshake.h"

#include <openssl/sha.h>
#include <sys/random.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "sylar/http/client_request.h"

namespace sylar::http::detail {

std::string NewWebSocketKey() {
    char nonce[16];
    if (getentropy(nonce, sizeof nonce) != 0) {
        throw std::system_error(errno, std::generic_category(), "getentropy");
    }
    return Base64({nonce, sizeof nonce});
}

bool IsWebSocketKey(std::string_view key) noexcept {
    static constexpr AlphanumericsAnd kBase64Digits("+/");
    return key.size() == 24 && key.ends_with("==") && kBase64Digits.hasAll(key.substr(0, 22));
}

std::string WebSocketAccept(std::string_view key) {
    const std::string text = std::string(key) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    unsigned char digest[SHA_DIGEST_LENGTH];
    SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest);
    return Base64({reinterpret_cast<const char*>(digest), sizeof digest});
}

}  // namespace sylar::http::detail
