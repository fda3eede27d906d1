#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sylar/http/buffer.h"

namespace sylar::http {

/// The header fields of a message, in order. Names match in any letter case and may repeat.
///
/// A field can never break the message around it: `add` and `set` throw `std::invalid_argument` for
/// a name that is not a token, and for a value with CR, LF or any other control character but tab.
/// The views that this class returns last until it is next changed. It is for one thread at a time,
/// and nothing here parks. A search by name reads all the fields.
class HttpHeaders {
    struct Entry {
        uint32_t offset;
        uint32_t nameSize;
        uint32_t valueSize;
    };

public:
    struct Field {
        std::string_view name;
        std::string_view value;
    };

    class Iterator {
    public:
        Field operator*() const noexcept { return m_headers->field(*m_entry); }
        Iterator& operator++() noexcept {
            ++m_entry;
            return *this;
        }
        bool operator==(const Iterator&) const = default;

    private:
        friend class HttpHeaders;
        Iterator(const HttpHeaders* headers, const Entry* entry) noexcept
            : m_headers(headers), m_entry(entry) {}

        const HttpHeaders* m_headers;
        const Entry* m_entry;
    };

    Iterator begin() const noexcept { return {this, m_entries.data()}; }
    Iterator end() const noexcept { return {this, m_entries.data() + m_entries.size()}; }
    size_t size() const noexcept { return m_entries.size(); }
    bool empty() const noexcept { return m_entries.empty(); }

    /// The value of the first field with this name.
    std::optional<std::string_view> find(std::string_view name) const noexcept;
    std::vector<std::string_view> findAll(std::string_view name) const;

    /// Whether a field with this name lists `token`, as "Connection: keep-alive, Upgrade" does.
    bool hasToken(std::string_view name, std::string_view token) const noexcept;

    /// Adds a field after any others of its name.
    void add(std::string_view name, std::string_view value);

    /// Replaces all fields of this name.
    void set(std::string_view name, std::string_view value);

    void erase(std::string_view name);

    void clear() noexcept {
        m_text.recycle(detail::kKeptCapacity);
        m_entries.clear();
    }

private:
    friend struct MessageAccess;

    Field field(const Entry& entry) const noexcept {
        const char* name = m_text.view().data() + entry.offset;
        return {{name, entry.nameSize}, {name + entry.nameSize, entry.valueSize}};
    }

    void addUnchecked(std::string_view name, std::string_view value) {
        const auto offset = static_cast<uint32_t>(m_text.size());
        m_text.append(name, value);
        m_entries.push_back(
            {offset, static_cast<uint32_t>(name.size()), static_cast<uint32_t>(value.size())});
    }

    /// Erases the fields called `name` among the first `count`.
    void eraseAmongFirst(size_t count, std::string_view name);

    detail::ByteQueue m_text;  // Each name, followed by its value.
    std::vector<Entry> m_entries;
};

}  // namespace sylar::http
