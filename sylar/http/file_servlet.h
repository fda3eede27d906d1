#pragma once

#include <string>

#include "sylar/http/servlet.h"

namespace sylar::http {

struct FileServletOptions {
    /// The file that stands for a directory. Directories are never listed.
    std::string index = "index.html";
    /// The Cache-Control field. By default a browser asks each time whether its copy is current.
    std::string cacheControl = "no-cache";
};

/// Serves the regular files beneath a directory to GET and HEAD, with ranges and conditional
/// requests. Names that start with a dot (but for ".well-known") and symbolic links that are
/// absolute or leave the directory give 404. A read from a slow disk blocks the worker.
class FileServlet : public Servlet {
public:
    using ptr = std::shared_ptr<FileServlet>;

    /// Serves `prefix` + "/x" from `root` + "/x". A relative `root` is taken from the working
    /// directory of this moment. Throws `std::system_error` unless it is a readable directory, and
    /// `std::invalid_argument` for a malformed prefix or option.
    explicit FileServlet(const std::string& root, std::string prefix = "/",
                         FileServletOptions options = {});

    /// Makes one and routes `prefix` and all beneath it there. For "/" it becomes the default
    /// servlet, so that every other route comes first.
    static void Mount(ServletDispatch& dispatch, const std::string& prefix, const std::string& root,
                      FileServletOptions options = {});

    /// Any fibers and threads may call it at once. A shortage of descriptors or memory throws.
    int32_t handle(HttpRequest::ptr request, HttpResponse::ptr response,
                   HttpSession::ptr session) override;

private:
    /// `path` is relative to the root, and empty or starts with a slash.
    void serve(std::string path, const HttpRequest& request, HttpResponse& response) const;

    std::string m_root;
    std::string m_prefix;  // Without a slash at its end.
    FileServletOptions m_options;
};

}  // namespace sylar::http
