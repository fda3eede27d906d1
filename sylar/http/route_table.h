// Internal. The routes of a ServletDispatch. Finding, adding or removing one takes time for the
// length of its path, not for the number of routes, except among globs that start alike.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sylar/http/glob_table.h"

namespace sylar::http::detail {

class RouteTable {
public:
    struct Match {
        /// Null if no route takes the request.
        const Servlet::ptr* servlet = nullptr;
        /// Bit i is set if a route would take HttpMethod i instead.
        uint64_t otherMethods = 0;
    };

    /// Servlets that a change has taken out. The caller decides where they are destroyed.
    using Removed = std::vector<Servlet::ptr>;

    Removed add(std::optional<HttpMethod> method, std::string_view path, Servlet::ptr servlet);
    Removed erase(std::string_view path);

    GlobTable& globs() noexcept { return m_globs; }

    /// Appends what a pattern matched to `params`.
    Match find(HttpMethod method, const std::string& path, FormFields& params) const;

private:
    struct Route {
        std::optional<HttpMethod> method;
        Servlet::ptr servlet;
        std::vector<std::string> paramNames;
    };
    using Routes = std::vector<Route>;

    /// A place between two segments of patterns.
    struct Node {
        /// A parameter that is one segment leads to the child called `kAnySegment`.
        TextMap<std::unique_ptr<Node>> children;
        Routes ending;
        Routes takingRest;
    };

    struct Pattern;
    struct Search;

    static Routes Take(Node& node, std::span<const std::string_view> steps, bool takesRest);
    static const Route* Choose(const Routes& routes, Search& search);
    [[gnu::noinline]] static bool Descend(const Node& node, std::string_view rest, size_t param,
                                          Search& search);

    TextMap<Routes> m_exact;
    Node m_patterns;
    GlobTable m_globs;
};

}  // namespace sylar::http::detail
