// Internal. The working memory of one log statement. Each thread keeps a few for reuse, so a
// statement allocates nothing and takes little stack. A statement owns its scratch until it ends,
// even if it parks, changes threads or contains other statements.
#pragma once

#include <fmt/format.h>

#include <charconv>
#include <cstring>
#include <memory>
#include <streambuf>

#include "sylar/log/stream.h"

namespace sylar::detail {

using LogText = fmt::memory_buffer;

class LogScratch final : private std::streambuf, public LogStream {
public:
    struct Recycle {
        void operator()(LogScratch* scratch) const noexcept;
    };
    using Lease = std::unique_ptr<LogScratch, Recycle>;

    /// An empty scratch whose stream has its default settings. Keeps errno.
    static Lease Take();

    /// Whether no manipulator has changed how values are written.
    bool isPlain() const noexcept {
        return flags() == (dec | skipws) && width() == 0 && precision() == kPrecision && !m_imbued;
    }

    LogText message;
    LogText line;

private:
    static constexpr int kPrecision = 6;

    LogScratch();

    std::streambuf::int_type overflow(std::streambuf::int_type character) override;
    std::streamsize xsputn(const char* text, std::streamsize size) override;
    void imbue(const std::locale&) override { m_imbued = true; }

    bool m_imbued = false;
};

inline std::string_view View(const LogText& text) noexcept { return {text.data(), text.size()}; }

/// Makes room for `size` more bytes and returns where they would start.
[[gnu::always_inline]] inline char* Room(LogText& text, size_t size) {
    text.reserve(text.size() + size);
    return text.data() + text.size();
}

/// Takes in what has been written to the `Room`, up to `end`.
[[gnu::always_inline]] inline void EndAt(LogText& text, const char* end) {
    text.resize(end - text.data());
}

/// Copies `Size` to `2 * Size` bytes as two pieces that may overlap.
template <size_t Size>
inline void CopyBothEnds(char* to, const char* from, size_t size) noexcept {
    std::memcpy(to, from, Size);
    std::memcpy(to + size - Size, from + size - Size, Size);
}

/// Returns the end of the copy. A line is some twenty short pieces, and calling memcpy for each
/// would cost more than all else.
[[gnu::always_inline]] inline char* Put(char* to, std::string_view more) noexcept {
    const size_t size = more.size();
    if (size > 32) {
        std::memcpy(to, more.data(), size);
    } else if (size >= 16) {
        CopyBothEnds<16>(to, more.data(), size);
    } else if (size >= 8) {
        CopyBothEnds<8>(to, more.data(), size);
    } else if (size >= 4) {
        CopyBothEnds<4>(to, more.data(), size);
    } else if (size >= 2) {
        CopyBothEnds<2>(to, more.data(), size);
    } else if (size == 1) {
        *to = more[0];
    }
    return to + size;
}

/// The most that `std::to_chars` writes for a 64-bit integer, or for a double with a few digits.
inline constexpr size_t kLongestNumber = 24;

template <class Number, class... Style>
inline char* PutNumber(char* to, Number number, Style... style) noexcept {
    return std::to_chars(to, to + kLongestNumber, number, style...).ptr;
}

[[gnu::always_inline]] inline void Append(LogText& text, std::string_view more) {
    EndAt(text, Put(Room(text, more.size()), more));
}

template <class Number, class... Style>
inline void AppendNumber(LogText& text, Number number, Style... style) {
    EndAt(text, PutNumber(Room(text, kLongestNumber), number, style...));
}

}  // namespace sylar::detail
