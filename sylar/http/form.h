// Queries, form bodies and cookies. Any thread may call these, and none parks.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sylar::http {

/// Decoded names and values, in the order in which they were sent. Names may repeat.
using FormFields = std::vector<std::pair<std::string, std::string>>;

/// Writes fields as a query, or as a body of type application/x-www-form-urlencoded.
std::string EncodeForm(const FormFields& fields);

/// A field takes some thirty times the memory of its shortest spelling.
inline constexpr size_t kMostFormFields = 100'000;

/// Reads a query or such a body. Every text is a form: a name without "=" has an empty value.
/// Throws `std::length_error` if there are more than `kMostFormFields` fields.
FormFields DecodeForm(std::string_view text);

/// One part of a multipart/form-data body.
struct FormPart {
    std::string name;
    /// Set for an uploaded file. The client chose it, so it is not safe as a path.
    std::optional<std::string> filename;
    std::string_view contentType;
    std::string_view content;
};

/// Splits `body`, of which the parts hold views. `contentType` is the value of its Content-Type.
/// Gives nothing if that is not multipart/form-data, or if the body is malformed or cut short.
std::optional<std::vector<FormPart>> DecodeMultipart(std::string_view contentType,
                                                     std::string_view body);

namespace detail {

/// The first value called `name` in a form. Nothing else is decoded.
std::optional<std::string> FindInForm(std::string_view text, std::string_view name);

/// The form without the fields called `name`.
std::string EraseFromForm(std::string_view text, std::string_view name);

/// Whether a Content-Type names `mediaType`, whatever its parameters.
bool HasMediaType(std::string_view contentType, std::string_view mediaType) noexcept;

/// "name=value" for a Cookie or Set-Cookie field, with the bytes that a cookie cannot hold
/// percent-encoded. Throws `std::invalid_argument` if `name` is not a token.
std::string EncodeCookie(std::string_view name, std::string_view value);

}  // namespace detail
}  // namespace sylar::http
