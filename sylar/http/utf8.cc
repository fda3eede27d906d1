// A state machine without branches. Each byte value has a word that holds six bits for each state,
// and a state is the place of its six bits, which name the next state. So a step is one shift.
#include "sylar/http/utf8.h"

#include <array>
#include <cstdint>
#include <cstring>

namespace sylar::http::detail {
namespace {

enum Utf8State : uint8_t {
    utf8_invalid = 0,  // Where every step that is not listed leads.
    utf8_whole = 6,
    utf8_needs_1 = 12,
    utf8_needs_2 = 18,
    utf8_needs_3 = 24,
    // After these, a narrower range rules out overlong forms, surrogates and all past U+10FFFF.
    utf8_after_e0 = 30,
    utf8_after_ed = 36,
    utf8_after_f0 = 42,
    utf8_after_f4 = 48,
};
constexpr uint64_t kUtf8StateBits = 63;

// RFC 3629, section 4.
constexpr auto kUtf8Steps = [] {
    std::array<uint64_t, 256> steps{};
    const auto allow = [&](Utf8State from, size_t lowest, size_t highest, Utf8State to) {
        for (size_t byte = lowest; byte <= highest; ++byte) steps[byte] |= uint64_t{to} << from;
    };
    allow(utf8_whole, 0x00, 0x7f, utf8_whole);
    allow(utf8_whole, 0xc2, 0xdf, utf8_needs_1);
    allow(utf8_whole, 0xe0, 0xe0, utf8_after_e0);
    allow(utf8_whole, 0xe1, 0xec, utf8_needs_2);
    allow(utf8_whole, 0xed, 0xed, utf8_after_ed);
    allow(utf8_whole, 0xee, 0xef, utf8_needs_2);
    allow(utf8_whole, 0xf0, 0xf0, utf8_after_f0);
    allow(utf8_whole, 0xf1, 0xf3, utf8_needs_3);
    allow(utf8_whole, 0xf4, 0xf4, utf8_after_f4);
    allow(utf8_after_e0, 0xa0, 0xbf, utf8_needs_1);
    allow(utf8_after_ed, 0x80, 0x9f, utf8_needs_1);
    allow(utf8_after_f0, 0x90, 0xbf, utf8_needs_2);
    allow(utf8_after_f4, 0x80, 0x8f, utf8_needs_2);
    allow(utf8_needs_3, 0x80, 0xbf, utf8_needs_2);
    allow(utf8_needs_2, 0x80, 0xbf, utf8_needs_1);
    allow(utf8_needs_1, 0x80, 0xbf, utf8_whole);
    return steps;
}();

constexpr size_t kUtf8Block = 32;

bool IsAsciiBlock(const char* block) noexcept {
    uint64_t words[kUtf8Block / sizeof(uint64_t)];
    std::memcpy(words, block, sizeof words);
    return ((words[0] | words[1] | words[2] | words[3]) & 0x8080'8080'8080'8080) == 0;
}

uint64_t StateAfter(uint64_t state, std::string_view text) noexcept {
#pragma GCC unroll 8
    for (const unsigned char byte : text) state = kUtf8Steps[byte] >> (state & kUtf8StateBits);
    return state & kUtf8StateBits;
}

}  // namespace

bool IsUtf8(std::string_view text) noexcept {
    uint64_t state = utf8_whole;
    for (; text.size() >= kUtf8Block; text.remove_prefix(kUtf8Block)) {
        if (state == utf8_whole && IsAsciiBlock(text.data())) continue;
        state = StateAfter(state, {text.data(), kUtf8Block});
    }
    return StateAfter(state, text) == utf8_whole;
}

}  // namespace sylar::http::detail
