#include "sylar/http/file_servlet.h"

#include <fmt/compile.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <stdexcept>
#include <system_error>

#include "sylar/base/system_calls.h"
#include "sylar/http/conditions.h"
#include "sylar/http/media_types.h"
#include "sylar/http/open_beneath.h"
#include "sylar/net/uri.h"

namespace sylar::http {
namespace {

/// Also true for "." and "..", and for a NUL, which would end the name early.
bool NamesHiddenFile(std::string_view path) {
    if (path.find('\0') != std::string_view::npos) return true;
    while (!path.empty()) {
        const std::string_view segment = detail::TakeUntil(path, '/');
        if (segment.starts_with('.') && segment != ".well-known") return true;
    }
    return false;
}

HttpStatus StatusOfOpenError(int error) {
    switch (error) {
        case ENOENT:
        case ENOTDIR:
        case ENAMETOOLONG:
        case ELOOP:
        case EXDEV:
        case ENXIO:
            return HttpStatus::NOT_FOUND;
        case EACCES:
            return HttpStatus::FORBIDDEN;
        default:
            throw std::system_error(error, std::generic_category(), "open a static file");
    }
}

void RedirectToDirectory(const HttpRequest& request, HttpResponse& response) {
    HttpRequest directory;
    directory.setPath(PercentEncode(request.getPath(), "/") + '/');
    directory.setQuery(request.getQuery());
    response.setRedirect(directory.getTarget(), HttpStatus::MOVED_PERMANENTLY);
}

}  // namespace

FileServlet::FileServlet(const std::string& root, std::string prefix, FileServletOptions options)
    : Servlet("FileServlet"), m_prefix(std::move(prefix)), m_options(std::move(options)) {
    if (!m_prefix.starts_with('/')) {
        throw std::invalid_argument("the prefix " + detail::Quoted(m_prefix) +
                                    " lacks a first slash");
    }
    if (!detail::IsFieldText(m_options.cacheControl)) {
        throw std::invalid_argument("cacheControl cannot hold a control character");
    }
    while (m_prefix.ends_with('/')) m_prefix.pop_back();
    if (root.empty()) throw std::invalid_argument("the directory to serve has no name");
    m_root = std::filesystem::absolute(root);
    if (!detail::OpenBeneath(m_root, "/")) {
        const int error = errno;
        throw std::system_error(error, std::generic_category(), "serve files from " + m_root);
    }
}

void FileServlet::Mount(ServletDispatch& dispatch, const std::string& prefix,
                        const std::string& root, FileServletOptions options) {
    const auto servlet = std::make_shared<FileServlet>(root, prefix, std::move(options));
    if (servlet->m_prefix.empty()) {
        dispatch.setDefault(servlet);
    } else {
        dispatch.addServlet(servlet->m_prefix, servlet);
        dispatch.addServlet(servlet->m_prefix + "/{file...}", servlet);
    }
}

int32_t FileServlet::handle(HttpRequest::ptr request, HttpResponse::ptr response,
                            HttpSession::ptr) {
    const std::string& path = request->getPath();
    if (path.starts_with(m_prefix) && (path == m_prefix || path[m_prefix.size()] == '/')) {
        serve(path.substr(m_prefix.size()), *request, *response);
    } else {
        response->setError(HttpStatus::NOT_FOUND);
    }
    return 0;
}

void FileServlet::serve(std::string path, const HttpRequest& request,
                        HttpResponse& response) const {
    const bool wantsIndex = path.ends_with('/');
    if (wantsIndex) path += m_options.index;
    if (NamesHiddenFile(path)) return response.setError(HttpStatus::NOT_FOUND);

    UniqueFd file = detail::OpenBeneath(m_root, path);
    struct stat info {};
    if (!file || fstat(file.get(), &info) != 0) return response.setError(StatusOfOpenError(errno));
    const bool isDirectory = S_ISDIR(info.st_mode) && !wantsIndex;
    if (!isDirectory && !S_ISREG(info.st_mode)) return response.setError(HttpStatus::NOT_FOUND);
    if (request.getMethod() != HttpMethod::GET && request.getMethod() != HttpMethod::HEAD) {
        response.setHeader("Allow", "GET, HEAD");
        return response.setError(HttpStatus::METHOD_NOT_ALLOWED);
    }
    if (isDirectory) return RedirectToDirectory(request, response);

    const auto size = static_cast<uint64_t>(info.st_size);
    const timespec changed = sylar::detail::ModificationTime(info);
    // A cache that was given a time in the future would take every change before it for none.
    const std::time_t modified = std::min(
        changed.tv_sec, std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()));
    const std::string etag =
        fmt::format(FMT_COMPILE("\"{:x}.{:x}-{:x}\""), changed.tv_sec, changed.tv_nsec, size);
    const Selection selection = SelectContent(request, {etag, modified, size});
    if (selection.status == HttpStatus::RANGE_NOT_SATISFIABLE) {
        response.setHeader("Content-Range", "bytes */" + std::to_string(size));
    }
    if (selection.status >= HttpStatus::BAD_REQUEST) return response.setError(selection.status);

    response.setStatus(selection.status);
    response.setHeader("ETag", etag);
    if (!m_options.cacheControl.empty())
        response.setHeader("Cache-Control", m_options.cacheControl);
    if (selection.status == HttpStatus::NOT_MODIFIED) return;
    response.setHeader("Last-Modified", FormatHttpDate(modified));
    response.setHeader("Content-Type", MediaTypeOf(path));
    response.setHeader("X-Content-Type-Options", "nosniff");
    response.setHeader("Accept-Ranges", "bytes");
    if (selection.status == HttpStatus::PARTIAL_CONTENT) {
        response.setHeader("Content-Range",
                           fmt::format("bytes {}-{}/{}", selection.offset,
                                       selection.offset + selection.size - 1, size));
    }
    response.setFileBody({std::move(file), selection.offset, selection.size});
}

}  // namespace sylar::http
