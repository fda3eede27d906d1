// Internal. A compiled pattern. There is one for each distinct pattern text and it is never freed,
// so a logging thread may use a bare pointer to it while another thread changes the formatter.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sylar/log/event.h"
#include "sylar/log/scratch.h"

namespace sylar::detail {

class LogLayout {
public:
    /// Throws `std::invalid_argument`, naming the mistake, for a bad pattern.
    static const LogLayout& Of(std::string_view pattern);
    static const LogLayout& Default();

    const std::string& pattern() const noexcept { return m_pattern; }

    /// Whether it shows the time more finely than in seconds.
    bool needsExactTime() const noexcept { return m_needsExactTime; }

    /// Appends the line for `record`.
    void format(LogText& out, const LogRecord& record) const;

private:
    static constexpr char kZoneField = 'z';  // The offset as +01:00, which strftime cannot write.
    static constexpr size_t kLongestDate = 100;  // Of those that are cached.

    // Literal text, and the field that follows it.
    struct Item {
        std::string literal;
        char start[8] = {};  // Of `literal`, which is seldom longer, and then takes a single move.
        char field = 0;      // A pattern letter, a digit (so many decimals of the second), or none.
        std::string dateFormat;
    };

    explicit LogLayout(std::string_view pattern);
    void parse(std::string_view pattern);
    void addDate(std::string_view format);
    void addField(char field, std::string_view dateFormat = {});

    // In layout_writer.cc.
    static std::string_view DateText(const std::string& format, time_t second);
    void escapeAndWrite(LogText& out, LogRecord record) const;
    void write(LogText& out, const LogRecord& record) const;

    std::string m_pattern;
    bool m_json;
    bool m_needsExactTime = false;
    std::vector<Item> m_items{1};

    // What bounds the length of a line: how many fields hold each text, and the most for all else.
    size_t m_messageFields = 0;
    size_t m_nameFields = 0;
    size_t m_mostOtherBytes = 0;
};

}  // namespace sylar::detail
