#include "sylar/http/conditions.h"

#include <limits>

#include "sylar/http/date.h"

namespace sylar::http {
namespace {

enum class TagComparison : bool { strong, weak };

/// Whether the fields called `name` list `etag`. Nothing if there is no such field.
std::optional<bool> ListsTag(const HttpHeaders& headers, std::string_view name,
                             std::string_view etag, TagComparison comparison) {
    std::optional<bool> listed;
    for (std::string_view list : headers.findAll(name)) {
        if (list == "*") return true;
        listed = false;
        // A tag may hold commas, so the list is split at quotes.
        for (size_t open = 0; (open = list.find('"')) != std::string_view::npos;) {
            const size_t close = list.find('"', open + 1);
            if (close == std::string_view::npos) break;
            const bool comparable =
                comparison == TagComparison::weak || !list.substr(0, open).ends_with("W/");
            if (comparable && list.substr(open, close + 1 - open) == etag) return true;
            list.remove_prefix(close + 1);
        }
    }
    return listed;
}

std::optional<std::time_t> DateField(const HttpHeaders& headers, std::string_view name) {
    const auto text = headers.find(name);
    return text ? ParseHttpDate(*text) : std::nullopt;
}

/// Digits, which saturate: a position too large to count is still past the end.
std::optional<uint64_t> RangePosition(std::string_view text) {
    if (text.empty() || text.find_first_not_of("0123456789") != std::string_view::npos) {
        return std::nullopt;
    }
    return detail::ParseAs<uint64_t>(text).value_or(std::numeric_limits<uint64_t>::max());
}

Selection SelectRange(std::string_view range, uint64_t size) {
    const Selection whole{HttpStatus::OK, 0, size};
    const Selection none{HttpStatus::RANGE_NOT_SATISFIABLE};
    if (!EqualsIgnoreCase(detail::TakeUntil(range, '='), "bytes") ||
        range.find('-') == std::string_view::npos) {
        return whole;
    }
    const std::string_view firstText = detail::TrimBlanks(detail::TakeUntil(range, '-'));
    const std::optional<uint64_t> first = RangePosition(firstText);
    const std::optional<uint64_t> last = RangePosition(range);
    if (firstText.empty() && last) {
        if (*last == 0) return none;
        const uint64_t count = std::min(*last, size);
        return count ? Selection{HttpStatus::PARTIAL_CONTENT, size - count, count} : whole;
    }
    if (!first || (!last && !range.empty()) || (last && *last < *first)) return whole;
    if (*first >= size) return none;
    return {HttpStatus::PARTIAL_CONTENT, *first,
            std::min(last.value_or(size), size - 1) - *first + 1};
}

}  // namespace

Selection SelectContent(const HttpRequest& request, const Representation& representation) {
    const HttpHeaders& headers = request.getHeaders();
    const auto [etag, modified, size] = representation;

    const auto match = ListsTag(headers, "If-Match", etag, TagComparison::strong);
    if (match ? !*match : modified > DateField(headers, "If-Unmodified-Since").value_or(modified)) {
        return {HttpStatus::PRECONDITION_FAILED};
    }
    const auto known = ListsTag(headers, "If-None-Match", etag, TagComparison::weak);
    if (known ? *known : DateField(headers, "If-Modified-Since") >= modified) {
        return {HttpStatus::NOT_MODIFIED};
    }
    const auto range = headers.find("Range");
    const auto ifRange = headers.find("If-Range");
    const bool current = !ifRange || *ifRange == etag || ParseHttpDate(*ifRange) == modified;
    if (range && current && request.getMethod() == HttpMethod::GET)
        return SelectRange(*range, size);
    return {HttpStatus::OK, 0, size};
}

}  // namespace sylar::http
