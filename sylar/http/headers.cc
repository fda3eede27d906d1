#include "sylar/http/headers.h"

#include <algorithm>
#include <stdexcept>

#include "sylar/http/text.h"

namespace sylar::http {

std::optional<std::string_view> HttpHeaders::find(std::string_view name) const noexcept {
    for (const Field candidate : *this) {
        if (EqualsIgnoreCase(candidate.name, name)) return candidate.value;
    }
    return std::nullopt;
}

std::vector<std::string_view> HttpHeaders::findAll(std::string_view name) const {
    std::vector<std::string_view> values;
    for (const Field candidate : *this) {
        if (EqualsIgnoreCase(candidate.name, name)) values.push_back(candidate.value);
    }
    return values;
}

bool HttpHeaders::hasToken(std::string_view name, std::string_view token) const noexcept {
    for (const Field candidate : *this) {
        if (EqualsIgnoreCase(candidate.name, name) && detail::ListHas(candidate.value, token)) {
            return true;
        }
    }
    return false;
}

void HttpHeaders::add(std::string_view name, std::string_view value) {
    if (!detail::IsToken(name)) {
        throw std::invalid_argument(detail::Quoted(name) + " is not a valid header name");
    }
    if (!detail::IsFieldText(value)) {
        throw std::invalid_argument("the value of header " + std::string(name) +
                                    " has a line break or another control character");
    }
    addUnchecked(name, value);
}

void HttpHeaders::set(std::string_view name, std::string_view value) {
    // Adding comes first, because the arguments may be views of the fields that they replace.
    add(name, value);
    eraseAmongFirst(size() - 1, field(m_entries.back()).name);
}

void HttpHeaders::erase(std::string_view name) { eraseAmongFirst(size(), name); }

void HttpHeaders::eraseAmongFirst(size_t count, std::string_view name) {
    const auto last = m_entries.begin() + static_cast<ptrdiff_t>(count);
    const auto kept = std::remove_if(m_entries.begin(), last, [&](const Entry& entry) {
        return EqualsIgnoreCase(field(entry).name, name);
    });
    if (kept == last) return;
    m_entries.erase(kept, last);

    // Drops the erased text, so that a message which is changed for ever does not grow for ever.
    HttpHeaders compact;
    for (const Field remaining : *this) compact.addUnchecked(remaining.name, remaining.value);
    *this = std::move(compact);
}

}  // namespace sylar::http
