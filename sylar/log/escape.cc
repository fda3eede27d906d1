#include "sylar/log/escape.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace sylar::detail {
namespace {

using ByteBlock [[gnu::vector_size(16)]] = uint8_t;

constexpr uint8_t kDelete = 0x7f;
constexpr uint8_t kLeadOfHighControls = 0xc2;  // U+0080 to U+009F, which terminals obey too.

// These take a byte, or a block of them at once.
constexpr auto kSpecialInLog = [](auto bytes) {
    return (bytes < ' ') | (bytes == kDelete) | (bytes == kLeadOfHighControls);
};
constexpr auto kSpecialInJson = [](auto bytes) {
    return (bytes < ' ') | (bytes > kDelete) | (bytes == '"') | (bytes == '\\');
};

// How many bytes come before the first special one.
template <class Special>
size_t PlainPrefix(std::string_view text, Special special) noexcept {
    constexpr size_t kBlock = sizeof(ByteBlock);
    const auto isPlainAt = [&](size_t offset) {
        ByteBlock block{};
        std::memcpy(&block, text.data() + offset, kBlock);
        const auto halves = std::bit_cast<std::array<uint64_t, 2>>(special(block));
        return (halves[0] | halves[1]) == 0;
    };
    size_t size = 0;
    while (size + kBlock <= text.size() && isPlainAt(size)) size += kBlock;
    if (size > 0 && size + kBlock > text.size() && isPlainAt(text.size() - kBlock)) {
        return text.size();
    }
    while (size < text.size() && !special(static_cast<uint8_t>(text[size]))) ++size;
    return size;
}

template <class Special>
void MovePlainPrefix(LogText& out, std::string_view& text, Special special) {
    const size_t size = PlainPrefix(text, special);
    Append(out, text.substr(0, size));
    text.remove_prefix(size);
}

void AppendHexByte(LogText& out, char byte) {
    fmt::format_to(fmt::appender(out), "\\x{:02x}", static_cast<uint8_t>(byte));
}

}  // namespace

bool IsPlainLogText(std::string_view text) noexcept {
    return PlainPrefix(text, kSpecialInLog) == text.size();
}

bool IsPlainJsonText(std::string_view text) noexcept {
    return PlainPrefix(text, kSpecialInJson) == text.size();
}

size_t Utf8Length(std::string_view text) {
    const auto lead = static_cast<uint8_t>(text[0]);
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
    uint32_t code = lead & (0x7f >> length);
    for (const char next : text.substr(1, length - 1)) {
        if ((next & 0xc0) != 0x80) return 0;
        code = code << 6 | (next & 0x3f);
    }
    constexpr uint32_t kSmallest[] = {0x80, 0x800, 0x10000};
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < kSmallest[length - 2] || code > 0x10ffff || surrogate ? 0 : length;
}

void AppendLogText(LogText& out, std::string_view text) {
    for (;; text.remove_prefix(1)) {
        MovePlainPrefix(out, text, kSpecialInLog);
        if (text.empty()) return;
        const bool lead = static_cast<uint8_t>(text[0]) == kLeadOfHighControls;
        if (text[0] == '\n' && text.size() > 1) {
            Append(out, "\n\t");
        } else if (lead && text.size() > 1 && (text[1] & 0xe0) == 0x80) {
            AppendHexByte(out, text[0]);
            AppendHexByte(out, text[1]);
            text.remove_prefix(1);
        } else if (lead || text[0] == '\n' || text[0] == '\t' || text.starts_with("\r\n")) {
            out.push_back(text[0]);
        } else {
            AppendHexByte(out, text[0]);
        }
    }
}

void AppendJsonText(LogText& out, std::string_view text) {
    constexpr std::string_view kSpecial = "\"\\\n\r\t";
    constexpr std::string_view kLetters = "\"\\nrt";
    for (;;) {
        MovePlainPrefix(out, text, kSpecialInJson);
        if (text.empty()) return;
        size_t used = 1;
        if (const size_t known = kSpecial.find(text[0]); known != std::string_view::npos) {
            out.push_back('\\');
            out.push_back(kLetters[known]);
        } else if (static_cast<uint8_t>(text[0]) < ' ') {
            fmt::format_to(fmt::appender(out), "\\u{:04x}", static_cast<int>(text[0]));
        } else if (const size_t length = Utf8Length(text)) {
            used = length;
            Append(out, text.substr(0, length));
        } else {
            Append(out, "\\ufffd");
        }
        text.remove_prefix(used);
    }
}

std::string QuoteText(std::string_view text) {
    LogText out;
    AppendJsonText(out, text);
    return fmt::format("\"{}\"", View(out));
}

}  // namespace sylar::detail
