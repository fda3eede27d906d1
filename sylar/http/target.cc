#include "sylar/http/target.h"

#include <cctype>

#include "sylar/http/message_access.h"
#include "sylar/net/uri.h"

namespace sylar::http::detail {
namespace {

/// True for nearly all paths: nothing to decode, and no segment that is empty or starts with a dot.
bool IsPlainPath(std::string_view path) {
    char previous = 0;
    for (const char c : path) {
        if (c == '%' || (previous == '/' && (c == '.' || c == '/'))) return false;
        previous = c;
    }
    return true;
}

bool HasWholeEscapes(std::string_view path) {
    for (size_t at = path.find('%'); at != std::string_view::npos; at = path.find('%', at + 1)) {
        if (path.size() - at < 3 || !std::isxdigit(static_cast<unsigned char>(path[at + 1])) ||
            !std::isxdigit(static_cast<unsigned char>(path[at + 2]))) {
            return false;
        }
    }
    return true;
}

/// Resolves "." and "..", which stops at the root, and joins doubled slashes.
std::string ResolveSegments(std::string_view path) {
    std::string resolved;
    bool directory = path.ends_with('/');
    while (!path.empty()) {
        const std::string_view segment = TakeUntil(path, '/');
        if (segment == ".." && !resolved.empty()) resolved.resize(resolved.rfind('/'));
        if (segment == "." || segment == "..") {
            directory |= path.empty();
        } else if (!segment.empty()) {
            resolved.append("/").append(segment);
        }
    }
    if (directory) resolved += '/';
    return resolved;
}

[[gnu::noinline]] const char* ApplyEncodedPath(HttpRequest& request, std::string_view path) {
    if (!HasWholeEscapes(path)) return "the path has a malformed percent escape";
    const std::string decoded = PercentDecode(path);
    if (decoded.find('\0') != std::string::npos) return "the path has a NUL";
    MessageAccess::SetPaths(request, ResolveSegments(decoded), path);
    return nullptr;
}

const char* ApplyPathAndQuery(HttpRequest& request, std::string_view target) {
    std::string_view path = TakeUntil(target, '?');
    if (!target.empty()) request.setQuery(target);
    if (path.empty()) path = "/";
    if (IsPlainPath(path)) {
        request.setPath(path);
        return nullptr;
    }
    return ApplyEncodedPath(request, path);
}

[[gnu::noinline]] const char* ApplyAbsoluteTarget(HttpRequest& request, std::string_view target) {
    if (!StartsWithIgnoreCase(target, "http://") && !StartsWithIgnoreCase(target, "https://")) {
        return "the target is neither a path nor an HTTP URI";
    }
    target.remove_prefix(target.find("//") + 2);
    const std::string_view host = target.substr(0, target.find_first_of("/?"));
    if (host.empty() || !IsHostText(host)) return "the target's host is malformed";
    request.setHeader("Host", host);
    return ApplyPathAndQuery(request, target.substr(host.size()));
}

}  // namespace

const char* ApplyTarget(HttpRequest& request, std::string_view target) {
    if (target.find('#') != std::string_view::npos) return "the target has a fragment";
    if (target.starts_with('/')) return ApplyPathAndQuery(request, target);
    if (target == "*" && request.getMethod() == HttpMethod::OPTIONS) {
        request.setPath(target);
        return nullptr;
    }
    return ApplyAbsoluteTarget(request, target);
}

}  // namespace sylar::http::detail
