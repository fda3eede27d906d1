#include "sylar/http/route_table.h"

#include <fnmatch.h>

#include <stdexcept>

namespace sylar::http::detail {
namespace {

/// Takes "/segment" from the front of a path, and returns the segment.
std::string_view TakeSegment(std::string_view& path) {
    const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
    path.remove_prefix(segment.size() + 1);
    return segment;
}

[[noreturn]] void RefuseRoute(std::string_view path, const char* reason) {
    throw std::invalid_argument("route " + Quoted(path) + ": " + reason);
}

}  // namespace

struct RouteTable::Search {
    /// Ends the search if one of `routes` takes the method.
    bool tryRoutes(const Routes& routes) {
        const Route* route = Choose(routes, *this);
        if (!route) return false;
        match.servlet = route->servlet.get();
        for (const std::string& name : route->paramNames) params.emplace_back(name, std::string());
        return true;
    }

    HttpMethod method;
    FormFields& params;
    Match match{};
};

RouteTable::Routes& RouteTable::routesOf(std::string_view path,
                                         std::vector<std::string>& paramNames) {
    if (!path.starts_with('/') && path != "*") RefuseRoute(path, "a path starts with a slash");
    if (path.find_first_of("{}") == std::string_view::npos) return m_exact[std::string(path)];

    size_t at = 0;
    for (std::string_view rest = path; !rest.empty();) {
        std::string_view segment = TakeSegment(rest);
        const bool literal = segment.find_first_of("{}") == std::string_view::npos;
        if (!literal) {
            const bool takesRest = segment.ends_with("...}");
            const std::string name(segment.substr(1, segment.size() - (takesRest ? 5 : 2)));
            if (!segment.starts_with('{') || !segment.ends_with('}') || !IsToken(name)) {
                RefuseRoute(path, "a parameter is a whole segment, {name} or {name...}");
            }
            if (std::count(paramNames.begin(), paramNames.end(), name)) {
                RefuseRoute(path, "two parameters have the same name");
            }
            paramNames.push_back(name);
            if (takesRest && !rest.empty()) RefuseRoute(path, "{name...} must come last");
            if (takesRest) return m_nodes[at].takingRest;
        }
        size_t& link =
            literal ? m_nodes[at].literals[std::string(segment)] : m_nodes[at].anySegment;
        if (link == 0) link = m_nodes.size();
        at = link;
        if (at == m_nodes.size()) m_nodes.emplace_back();
    }
    return m_nodes[at].ending;
}

RouteTable::Removed RouteTable::add(std::optional<HttpMethod> method, std::string_view path,
                                    Servlet::ptr servlet) {
    Route added{method, std::move(servlet), {}};
    Routes& routes = routesOf(path, added.paramNames);
    for (Route& route : routes) {
        if (route.method == method) return {std::exchange(route, std::move(added)).servlet};
    }
    routes.push_back(std::move(added));
    return {};
}

RouteTable::Removed RouteTable::erase(std::string_view path) {
    std::vector<std::string> paramNames;
    Removed removed;
    for (Route& route : std::exchange(routesOf(path, paramNames), {})) {
        removed.push_back(std::move(route.servlet));
    }
    m_exact.erase(std::string(path));
    return removed;
}

RouteTable::Removed RouteTable::addGlob(const std::string& glob, Servlet::ptr servlet) {
    Removed removed = eraseGlob(glob);
    m_globs.push_back(
        {glob, std::min(glob.find_first_of("*?[\\"), glob.size()), std::move(servlet)});
    return removed;
}

RouteTable::Removed RouteTable::eraseGlob(const std::string& glob) {
    const auto found = std::find_if(m_globs.begin(), m_globs.end(),
                                    [&](const Glob& entry) { return entry.pattern == glob; });
    if (found == m_globs.end()) return {};
    Removed removed{std::move(found->servlet)};
    m_globs.erase(found);
    return removed;
}

RouteTable::Match RouteTable::find(HttpMethod method, const std::string& path,
                                   FormFields& params) const {
    Search search{method, params};
    const auto exact = m_exact.find(path);
    if (exact != m_exact.end() && search.tryRoutes(exact->second)) return search.match;
    if (path.starts_with('/') && descend(m_nodes[0], path, params.size(), search)) {
        return search.match;
    }
    for (const Glob& glob : m_globs) {
        const std::string_view pattern = glob.pattern;
        if (path.starts_with(pattern.substr(0, glob.literalSize)) &&
            (pattern.substr(glob.literalSize) == "*" ||
             fnmatch(glob.pattern.c_str(), path.c_str(), 0) == 0)) {
            return {glob.servlet.get()};
        }
    }
    return search.match;
}

const RouteTable::Route* RouteTable::Choose(const Routes& routes, Search& search) {
    const Route* get = nullptr;
    const Route* any = nullptr;
    for (const Route& route : routes) {
        if (route.method == search.method) return &route;
        if (route.method == HttpMethod::GET) get = &route;
        if (route.method) {
            search.match.otherMethods |= uint64_t{1} << static_cast<int>(*route.method);
        } else {
            any = &route;
        }
    }
    return get && search.method == HttpMethod::HEAD ? get : any;
}

// Each node is visited at most once, and the values are filled in on the way back from a match.
bool RouteTable::descend(const Node& node, std::string_view rest, size_t param,
                         Search& search) const {
    if (rest.empty()) return search.tryRoutes(node.ending);
    std::string_view value = rest.substr(1);
    const std::string_view segment = TakeSegment(rest);
    const auto literal = node.literals.find(segment);
    if (literal != node.literals.end() && descend(m_nodes[literal->second], rest, param, search)) {
        return true;
    }
    if (node.anySegment && !segment.empty() &&
        descend(m_nodes[node.anySegment], rest, param + 1, search)) {
        value = segment;
    } else if (!search.tryRoutes(node.takingRest)) {
        return false;
    }
    search.params[param].second = value;
    return true;
}

}  // namespace sylar::http::detail
