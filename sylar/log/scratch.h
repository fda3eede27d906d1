// Internal. The working memory of one log statement. Each thread keeps a few for reuse, so a
// statement allocates nothing and takes little stack. A statement owns its scratch until it ends,
// even if it parks, changes threads or contains other statements.
#pragma once

#include <fmt/format.h>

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

/// Makes `text` longer by `size` bytes and returns where they start.
inline char* Extend(LogText& text, size_t size) {
    const size_t start = text.size();
    text.resize(start + size);
    return text.data() + start;
}

inline void Append(LogText& text, std::string_view more) {
    more.copy(Extend(text, more.size()), more.size());
}

}  // namespace sylar::detail
