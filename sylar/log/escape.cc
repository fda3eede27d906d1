#include "sylar/log/escape.h"

#include <cstdint>
#include <cstring>

namespace sylar::detail {
namespace {

constexpr uint64_t kEveryByte = 0x0101010101010101;
constexpr uint64_t kHighBits = kEveryByte * 0x80;

// These test the eight bytes of a word at once.
constexpr uint64_t AnyBelow(uint64_t word, uint8_t limit) {
    return (word - kEveryByte * limit) & ~word & kHighBits;
}
constexpr uint64_t AnyEqual(uint64_t word, uint8_t byte) {
    return AnyBelow(word ^ (kEveryByte * byte), 1);
}

// Moves the bytes before the first special one from `text` to `out`.
template <class AnySpecial>
void MoveOrdinaryPrefix(LogText& out, std::string_view& text, AnySpecial anySpecial) {
    const auto wordAt = [&](size_t offset) {
        uint64_t word = 0;
        std::memcpy(&word, text.data() + offset, sizeof word);
        return word;
    };
    size_t size = 0;
    while (size + 8 <= text.size() && !anySpecial(wordAt(size))) size += 8;
    if (size > 0 && size + 8 > text.size() && !anySpecial(wordAt(text.size() - 8))) {
        size = text.size();
    }
    while (size < text.size() && !anySpecial(kEveryByte * static_cast<uint8_t>(text[size]))) ++size;
    Append(out, text.substr(0, size));
    text.remove_prefix(size);
}

}  // namespace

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
        MoveOrdinaryPrefix(out, text, [](uint64_t word) { return AnyBelow(word, ' '); });
        if (text.empty()) return;
        if (text[0] == '\n' && text.size() > 1) {
            Append(out, "\n\t");
        } else if (text[0] == '\n' || text[0] == '\t' || text.starts_with("\r\n")) {
            out.push_back(text[0]);
        } else {
            fmt::format_to(fmt::appender(out), "\\x{:02x}", static_cast<int>(text[0]));
        }
    }
}

void AppendJsonText(LogText& out, std::string_view text) {
    constexpr std::string_view kSpecial = "\"\\\n\r\t";
    constexpr std::string_view kLetters = "\"\\nrt";
    for (;;) {
        MoveOrdinaryPrefix(out, text, [](uint64_t word) {
            return AnyBelow(word, ' ') | AnyEqual(word, '"') | AnyEqual(word, '\\') |
                   (word & kHighBits);
        });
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
