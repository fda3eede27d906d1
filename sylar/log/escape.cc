#include "sylar/log/escape.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace sylar::detail {
namespace {

using ByteBlock [[gnu::vector_size(16)]] = uint8_t;
using HalfWords [[gnu::vector_size(16)]] = uint32_t;
using Words [[gnu::vector_size(16)]] = uint64_t;

constexpr size_t kBlock = sizeof(ByteBlock);
constexpr uint8_t kDelete = 0x7f;
constexpr uint8_t kLeadOfHighControls = 0xc2;  // U+0080 to U+009F, which terminals obey too.

// These take a byte, or a block of them at once.
constexpr auto kSpecialInLog = [](auto bytes) {
    return (bytes < ' ') | (bytes == kDelete) | (bytes == kLeadOfHighControls);
};
constexpr auto kSpecialInJson = [](auto bytes) {
    return (bytes < ' ') | (bytes > kDelete) | (bytes == '"') | (bytes == '\\');
};

// Two pieces that may overlap, and hold all of a text of one to two times their size.
template <class Half>
std::array<Half, 2> BothEnds(std::string_view text) noexcept {
    std::array<Half, 2> ends{};
    std::memcpy(&ends[0], text.data(), sizeof(Half));
    std::memcpy(&ends[1], text.data() + text.size() - sizeof(Half), sizeof(Half));
    return ends;
}

ByteBlock BlockAt(std::string_view text, size_t offset) noexcept {
    ByteBlock block{};
    std::memcpy(&block, text.data() + offset, kBlock);
    return block;
}

// A block that holds each byte of a shorter text, which is not empty, and no other byte.
[[gnu::always_inline]] inline ByteBlock BlockOfShort(std::string_view text) noexcept {
    if (text.size() >= 8) {
        const auto [first, last] = BothEnds<uint64_t>(text);
        return std::bit_cast<ByteBlock>(Words{first, last});
    }
    if (text.size() >= 4) {
        const auto [first, last] = BothEnds<uint32_t>(text);
        return std::bit_cast<ByteBlock>(HalfWords{first, last, first, last});
    }
    const auto all = std::bit_cast<uint32_t>(
        std::array{text.front(), text[text.size() / 2], text.back(), text.back()});
    return std::bit_cast<ByteBlock>(HalfWords{all, all, all, all});
}

// Not zero where `text` has a special byte. Every line comes by here, so it takes no byte alone.
template <class Special>
[[gnu::always_inline]] inline Words SpecialsIn(std::string_view text, Special special) noexcept {
    if (text.empty()) return Words{};
    if (text.size() < kBlock) return std::bit_cast<Words>(special(BlockOfShort(text)));
    const size_t last = text.size() - kBlock;
    Words found{};
    for (size_t at = 0; at < last; at += kBlock) {
        found |= std::bit_cast<Words>(special(BlockAt(text, at)));
    }
    return found | std::bit_cast<Words>(special(BlockAt(text, last)));
}

bool IsZero(Words words) noexcept { return (words[0] | words[1]) == 0; }

template <class Special>
bool IsPlainRecord(const LogRecord& record, Special special) noexcept {
    // The message comes last: it has just been stored in pieces, and a wide load waits for those.
    return IsZero(SpecialsIn(record.logger, special) | SpecialsIn(record.threadName, special) |
                  SpecialsIn(record.file, special)) &&
           IsZero(SpecialsIn(record.message, special));
}

// Moves the bytes that come before the first special one.
template <class Special>
void MovePlainPrefix(LogText& out, std::string_view& text, Special special) {
    size_t size = 0;
    while (size + kBlock <= text.size() && IsZero(SpecialsIn({&text[size], kBlock}, special))) {
        size += kBlock;
    }
    while (size < text.size() && !special(static_cast<uint8_t>(text[size]))) ++size;
    Append(out, text.substr(0, size));
    text.remove_prefix(size);
}

void AppendHexByte(LogText& out, char byte) {
    fmt::format_to(fmt::appender(out), "\\x{:02x}", static_cast<uint8_t>(byte));
}

}  // namespace

bool IsPlainAsLogText(const LogRecord& record) noexcept {
    return IsPlainRecord(record, kSpecialInLog);
}

bool IsPlainAsJson(const LogRecord& record) noexcept {
    return IsPlainRecord(record, kSpecialInJson);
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

void AppendLogText(LogText& out, std::string_view text, LogBlanks blanks) {
    const bool keeps = blanks == LogBlanks::keep;
    for (;; text.remove_prefix(1)) {
        MovePlainPrefix(out, text, kSpecialInLog);
        if (text.empty()) return;
        const bool lead = static_cast<uint8_t>(text[0]) == kLeadOfHighControls;
        const bool blank = text[0] == '\n' || text[0] == '\t' || text.starts_with("\r\n");
        if (keeps && text[0] == '\n' && text.size() > 1) {
            Append(out, "\n\t");
        } else if (lead && text.size() > 1 && (text[1] & 0xe0) == 0x80) {
            AppendHexByte(out, text[0]);
            AppendHexByte(out, text[1]);
            text.remove_prefix(1);
        } else if (lead || (keeps && blank)) {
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
