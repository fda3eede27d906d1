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
    // Literal text, and the field that follows it.
    struct Item {
        std::string literal;
        char field = 0;  // A pattern letter, a digit (so many decimals of the second), or none.
        std::string dateFormat;
    };

    explicit LogLayout(std::string_view pattern);
    void parse(std::string_view pattern);
    void addDate(std::string_view format);
    void addField(char field, std::string_view dateFormat = {});

    std::string m_pattern;
    bool m_json;
    bool m_needsExactTime = false;
    std::vector<Item> m_items{1};
    const LogLayout* m_next = nullptr;
};

}  // namespace sylar::detail
