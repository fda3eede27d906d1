#include "sylar/http/route_table.h"

#include <stdexcept>

namespace sylar::http::detail {
namespace {

// No segment of a path can be this.
constexpr std::string_view kAnySegment = "/";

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

struct RouteTable::Pattern {
    explicit Pattern(std::string_view path) {
        if (!path.starts_with('/') && path != "*") RefuseRoute(path, "a path starts with a slash");
        if (path.find_first_of("{}") == std::string_view::npos) return;
        for (std::string_view rest = path; !rest.empty();) {
            if (takesRest) RefuseRoute(path, "{name...} must come last");
            const std::string_view segment = TakeSegment(rest);
            if (segment.find_first_of("{}") == std::string_view::npos) {
                steps.push_back(segment);
                continue;
            }
            takesRest = segment.ends_with("...}");
            const std::string name(segment.substr(1, segment.size() - (takesRest ? 5 : 2)));
            if (!segment.starts_with('{') || !segment.ends_with('}') || !IsToken(name)) {
                RefuseRoute(path, "a parameter is a whole segment, {name} or {name...}");
            }
            if (std::ranges::count(paramNames, name) > 0) {
                RefuseRoute(path, "two parameters have the same name");
            }
            paramNames.push_back(name);
            if (!takesRest) steps.push_back(kAnySegment);
        }
    }

    bool isExact() const noexcept { return paramNames.empty(); }

    std::vector<std::string_view> steps;  // From the root to its node.
    std::vector<std::string> paramNames;
    bool takesRest = false;
};

struct RouteTable::Search {
    /// Ends the search if one of `routes` takes the method.
    bool tryRoutes(const Routes& routes) {
        const Route* route = Choose(routes, *this);
        if (!route) return false;
        match.servlet = &route->servlet;
        if (!route->paramNames.empty()) addParams(*route);
        return true;
    }

    [[gnu::noinline]] void addParams(const Route& route) {
        for (const std::string& name : route.paramNames) params.emplace_back(name, std::string());
    }

    HttpMethod method;
    FormFields& params;
    Match match{};
};

RouteTable::Removed RouteTable::add(std::optional<HttpMethod> method, std::string_view path,
                                    Servlet::ptr servlet) {
    const Pattern pattern(path);
    Node* node = &m_patterns;
    for (const std::string_view step : pattern.steps) {
        auto child = node->children.find(step);
        if (child == node->children.end()) {
            child = node->children.emplace(step, std::make_unique<Node>()).first;
        }
        node = child->second.get();
    }
    Routes& routes = pattern.isExact()   ? m_exact[std::string(path)]
                     : pattern.takesRest ? node->takingRest
                                         : node->ending;
    Route added{method, std::move(servlet), pattern.paramNames};
    for (Route& route : routes) {
        if (route.method == method) return {std::exchange(route, std::move(added)).servlet};
    }
    routes.push_back(std::move(added));
    return {};
}

RouteTable::Removed RouteTable::erase(std::string_view path) {
    const Pattern pattern(path);
    Routes routes;
    if (!pattern.isExact()) {
        routes = Take(m_patterns, pattern.steps, pattern.takesRest);
    } else if (const auto exact = m_exact.extract(std::string(path))) {
        routes = std::move(exact.mapped());
    }
    Removed removed;
    for (Route& route : routes) removed.push_back(std::move(route.servlet));
    return removed;
}

// The nodes that led only to those routes go with them.
RouteTable::Routes RouteTable::Take(Node& node, std::span<const std::string_view> steps,
                                    bool takesRest) {
    if (steps.empty()) return std::exchange(takesRest ? node.takingRest : node.ending, {});
    const auto link = node.children.find(steps.front());
    if (link == node.children.end()) return {};
    Node& child = *link->second;
    Routes taken = Take(child, steps.subspan(1), takesRest);
    if (child.children.empty() && child.ending.empty() && child.takingRest.empty()) {
        node.children.erase(link);
    }
    return taken;
}

RouteTable::Match RouteTable::find(HttpMethod method, const std::string& path,
                                   FormFields& params) const {
    Search search{method, params};
    const auto exact = m_exact.find(path);
    if (exact != m_exact.end() && search.tryRoutes(exact->second)) return search.match;
    if (!path.starts_with('/') || !Descend(m_patterns, path, params.size(), search)) {
        search.match.servlet = m_globs.find(path);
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
bool RouteTable::Descend(const Node& node, std::string_view rest, size_t param, Search& search) {
    if (rest.empty()) return search.tryRoutes(node.ending);
    std::string_view value = rest.substr(1);
    const std::string_view segment = TakeSegment(rest);
    const auto matchesVia = [&](std::string_view step, size_t nextParam) {
        const auto child = node.children.find(step);
        return child != node.children.end() && Descend(*child->second, rest, nextParam, search);
    };
    if (matchesVia(segment, param)) return true;
    if (!segment.empty() && matchesVia(kAnySegment, param + 1)) {
        value = segment;
    } else if (!search.tryRoutes(node.takingRest)) {
        return false;
    }
    search.params[param].second = value;
    return true;
}

}  // namespace sylar::http::detail
