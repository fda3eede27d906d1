// Internal. The routes of a ServletDispatch, as a plain value. Finding a route takes time for the
// length of the path, not for the number of routes, except among globs.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "sylar/http/servlet.h"

namespace sylar::http::detail {

class RouteTable {
public:
    struct Match {
        /// Null if no route takes the request.
        Servlet* servlet = nullptr;
        /// Bit i is set if a route would take HttpMethod i instead.
        uint64_t otherMethods = 0;
    };

    /// Servlets that a change has taken out. The caller decides where they are destroyed.
    using Removed = std::vector<Servlet::ptr>;

    Removed add(std::optional<HttpMethod> method, std::string_view path, Servlet::ptr servlet);
    Removed addGlob(const std::string& glob, Servlet::ptr servlet);
    Removed erase(std::string_view path);
    Removed eraseGlob(const std::string& glob);

    /// Appends what a pattern matched to `params`.
    Match find(HttpMethod method, const std::string& path, FormFields& params) const;

private:
    struct Route {
        std::optional<HttpMethod> method;
        Servlet::ptr servlet;
        std::vector<std::string> paramNames;
    };
    using Routes = std::vector<Route>;

    struct TextHash : std::hash<std::string_view> {
        using is_transparent = void;
    };
    template <class T>
    using ByText = std::unordered_map<std::string, T, TextHash, std::equal_to<>>;

    /// A place between two segments of patterns. Links are indexes of m_nodes, and 0 is none.
    struct Node {
        ByText<size_t> literals;
        size_t anySegment = 0;
        Routes ending;
        Routes takingRest;
    };

    struct Glob {
        std::string pattern;
        size_t literalSize;  // Of the part before the first special character.
        Servlet::ptr servlet;
    };

    struct Search;

    /// The routes of a path or pattern, made if need be.
    Routes& routesOf(std::string_view path, std::vector<std::string>& paramNames);
    static const Route* Choose(const Routes& routes, Search& search);
    bool descend(const Node& node, std::string_view rest, size_t param, Search& search) const;

    ByText<Routes> m_exact;
    std::vector<Node> m_nodes{1};
    std::vector<Glob> m_globs;
};

}  // namespace sylar::http::detail
