#include "sylar/http/form.h"

#include <cstring>
#include <stdexcept>

#include "sylar/http/text.h"
#include "sylar/net/uri.h"

namespace sylar::http {
namespace {

using detail::TakeUntil;
using detail::TrimBlanks;

bool FormNameIs(std::string_view encoded, std::string_view name) {
    constexpr size_t kLongestEscape = 3;
    if (encoded.size() < name.size() || encoded.size() > name.size() * kLongestEscape) return false;
    const bool plain =
        std::none_of(encoded.begin(), encoded.end(), [](char c) { return c == '%' || c == '+'; });
    return plain ? encoded == name : PercentDecode(encoded, PlusSign::space) == name;
}

/// Finds a parameter in a value such as `form-data; name="a;b"; size=3`. Browsers write a quote as
/// %22 and a backslash as itself, so a backslash escapes nothing.
std::optional<std::string_view> FieldParameter(std::string_view field, std::string_view wanted) {
    TakeUntil(field, ';');
    while (!field.empty()) {
        const std::string_view name = TrimBlanks(TakeUntil(field, '='));
        const bool quoted = field.starts_with('"');
        if (quoted) field.remove_prefix(1);
        const std::string_view value =
            quoted ? TakeUntil(field, '"') : TrimBlanks(TakeUntil(field, ';'));
        if (EqualsIgnoreCase(name, wanted)) return value;
        if (quoted) TakeUntil(field, ';');
    }
    return std::nullopt;
}

std::optional<FormPart> DecodeFormPart(std::string_view text) {
    FormPart part;
    std::optional<std::string_view> name;
    for (;;) {
        std::string_view line = TakeUntil(text, '\n');
        if (!line.ends_with('\r')) return std::nullopt;
        line.remove_suffix(1);
        if (line.empty()) break;
        const std::string_view field = TakeUntil(line, ':');
        if (EqualsIgnoreCase(field, "Content-Type")) {
            part.contentType = TrimBlanks(line);
        } else if (EqualsIgnoreCase(field, "Content-Disposition")) {
            name = FieldParameter(line, "name");
            part.filename = FieldParameter(line, "filename");
        }
    }
    if (!name) return std::nullopt;
    part.name = *name;
    part.content = text;
    return part;
}

/// As `text.find(wanted)`, in linear time whatever the two hold.
size_t FindDelimiter(std::string_view text, std::string_view wanted) {
    if (text.empty()) return std::string_view::npos;
    const void* found = memmem(text.data(), text.size(), wanted.data(), wanted.size());
    return found ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

}  // namespace

std::string EncodeForm(const FormFields& fields) {
    std::string text;
    for (const auto& [name, value] : fields) {
        if (!text.empty()) text += '&';
        text += PercentEncode(name) + '=' + PercentEncode(value);
    }
    return text;
}

FormFields DecodeForm(std::string_view text) {
    FormFields fields;
    while (!text.empty()) {
        std::string_view field = TakeUntil(text, '&');
        if (field.empty()) continue;
        if (fields.size() == kMostFormFields) throw std::length_error("a form has too many fields");
        const std::string_view name = TakeUntil(field, '=');
        fields.emplace_back(PercentDecode(name, PlusSign::space),
                            PercentDecode(field, PlusSign::space));
    }
    return fields;
}

std::optional<std::vector<FormPart>> DecodeMultipart(std::string_view contentType,
                                                     std::string_view body) {
    constexpr size_t kLongestBoundary = 70;  // RFC 2046, 5.1.1.
    if (!detail::HasMediaType(contentType, "multipart/form-data")) return std::nullopt;
    const std::string_view boundary = FieldParameter(contentType, "boundary").value_or("");
    if (boundary.empty() || boundary.size() > kLongestBoundary) return std::nullopt;
    const std::string delimiter = "\r\n--" + std::string(boundary);

    // The first delimiter has no line break before it, unless there is a preamble.
    const size_t first = FindDelimiter(body, std::string_view(delimiter).substr(2));
    if (first == std::string_view::npos) return std::nullopt;
    body.remove_prefix(first + delimiter.size() - 2);

    std::vector<FormPart> parts;
    while (!body.starts_with("--")) {
        if (TrimBlanks(TakeUntil(body, '\n')) != "\r") return std::nullopt;
        const size_t end = FindDelimiter(body, delimiter);
        if (end == std::string_view::npos) return std::nullopt;
        std::optional<FormPart> part = DecodeFormPart(body.substr(0, end));
        if (!part) return std::nullopt;
        parts.push_back(std::move(*part));
        body.remove_prefix(end + delimiter.size());
    }
    return parts;
}

namespace detail {

std::optional<std::string> FindInForm(std::string_view text, std::string_view name) {
    while (!text.empty()) {
        std::string_view field = TakeUntil(text, '&');
        if (!field.empty() && FormNameIs(TakeUntil(field, '='), name)) {
            return PercentDecode(field, PlusSign::space);
        }
    }
    return std::nullopt;
}

std::string EraseFromForm(std::string_view text, std::string_view name) {
    std::string kept;
    while (!text.empty()) {
        const std::string_view field = TakeUntil(text, '&');
        if (field.empty() || FormNameIs(field.substr(0, field.find('=')), name)) continue;
        if (!kept.empty()) kept += '&';
        kept += field;
    }
    return kept;
}

bool HasMediaType(std::string_view contentType, std::string_view mediaType) noexcept {
    return EqualsIgnoreCase(TrimBlanks(TakeUntil(contentType, ';')), mediaType);
}

std::string EncodeCookie(std::string_view name, std::string_view value) {
    if (!IsToken(name)) throw std::invalid_argument(Quoted(name) + " is not a valid cookie name");
    return std::string(name) + '=' + PercentEncode(value, "!#$&'()*+/:<=>?@[]^`{|}");
}

}  // namespace detail
}  // namespace sylar::http
