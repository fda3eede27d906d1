#include "sylar/http/http_limits.h"

#include "sylar/config/config.h"

namespace sylar::http {
namespace {

using SizeSetting = ConfigVar<unsigned long>::ptr;
using TimeSetting = ConfigVar<std::chrono::milliseconds>::ptr;

TimeSetting LookupTime(const char* key, std::chrono::milliseconds value, const char* description) {
    return Config::Lookup(key, value, description, {.min = std::chrono::milliseconds(1)});
}

class MessageSettings {
public:
    explicit MessageSettings(const std::string& prefix)
        : m_line(LookupHeadSize(prefix + "max_line_size", MessageLimits().maxLineSize,
                                "the most bytes in the first line")),
          m_header(LookupHeadSize(prefix + "max_header_size", MessageLimits().maxHeaderSize,
                                  "the most bytes in the first line and the fields together")),
          m_buffer(LookupHeadSize(prefix + "buffer_size", MessageLimits().bufferSize,
                                  "the bytes that the first read asks for")),
          m_body(
              Config::Lookup<unsigned long>(prefix + "max_body_size", MessageLimits().maxBodySize,
                                            "the most bytes in a body that is kept in memory")) {}

    MessageLimits get() const noexcept {
        return {m_line->getValue(), m_header->getValue(), m_body->getValue(), m_buffer->getValue()};
    }

private:
    static SizeSetting LookupHeadSize(const std::string& key, unsigned long value,
                                      const char* description) {
        return Config::Lookup(key, value, description, {.min = 64, .max = 64UL << 20});
    }

    SizeSetting m_line;
    SizeSetting m_header;
    SizeSetting m_buffer;
    SizeSetting m_body;
};

struct HttpSettings {
    PaceLimits pace() const noexcept { return {stallTimeout->getValue(), minRate->getValue()}; }

    MessageSettings request{"http.request."};
    MessageSettings response{"http.response."};
    TimeSetting headerTimeout =
        LookupTime("http.request.header_timeout", ServerLimits().headerTimeout,
                   "the time in which the whole head of a request must arrive");
    TimeSetting stallTimeout = LookupTime("http.transfer.stall_timeout", PaceLimits().stallTimeout,
                                          "how far a peer may fall behind the minimum rate");
    SizeSetting minRate =
        Config::Lookup<unsigned long>("http.transfer.min_rate", PaceLimits().minRate,
                                      "the bytes a second that a peer must send or take of a body");
    SizeSetting maxMessageSize =
        Config::Lookup<unsigned long>("websocket.message.max_size", WSLimits().maxMessageSize,
                                      "the most bytes in a received WebSocket message");
};

// Never destroyed, because servers may still run while the process exits.
const HttpSettings& TheHttpSettings() {
    static const auto* const settings = new HttpSettings;
    return *settings;
}

// The keys are known before any file is loaded.
[[maybe_unused]] const HttpSettings& g_httpSettings = TheHttpSettings();

}  // namespace

ServerLimits ConfiguredServerLimits() noexcept {
    const HttpSettings& settings = TheHttpSettings();
    return {settings.request.get(), settings.headerTimeout->getValue(), settings.pace()};
}

MessageLimits ConfiguredResponseLimits() noexcept { return TheHttpSettings().response.get(); }

WSLimits ConfiguredWSLimits() noexcept {
    return {TheHttpSettings().maxMessageSize->getValue(), TheHttpSettings().pace()};
}

}  // namespace sylar::http
