#include "sylar/http/glob_table.h"

#include <fnmatch.h>

namespace sylar::http::detail {
namespace {

std::string LiteralStartOf(const std::string& glob) {
    return glob.substr(0, glob.find_first_of("*?[\\"));
}

}  // namespace

Servlet::ptr GlobTable::add(const std::string& glob, Servlet::ptr servlet) {
    Servlet::ptr replaced = erase(glob);
    const std::string start = LiteralStartOf(glob);
    const Rank rank = m_nextRank++;
    ++m_startSizes[start.size()];
    m_byStart[start].emplace(rank, Glob{glob, std::move(servlet)});
    m_ranks.emplace(glob, rank);
    return replaced;
}

Servlet::ptr GlobTable::erase(const std::string& glob) {
    const auto rank = m_ranks.extract(glob);
    if (!rank) return nullptr;
    const std::string start = LiteralStartOf(glob);
    auto& globs = m_byStart.at(start);
    Servlet::ptr removed = std::move(globs.extract(rank.mapped()).mapped().servlet);
    if (globs.empty()) m_byStart.erase(start);
    if (--m_startSizes.at(start.size()) == 0) m_startSizes.erase(start.size());
    return removed;
}

const Servlet::ptr* GlobTable::find(const std::string& path) const {
    const Servlet::ptr* found = nullptr;
    Rank earliest = m_nextRank;
    for (const auto& [size, count] : m_startSizes) {
        if (size > path.size()) break;
        const auto globs = m_byStart.find(std::string_view(path).substr(0, size));
        if (globs == m_byStart.end()) continue;
        for (const auto& [rank, glob] : globs->second) {
            if (rank > earliest) break;
            if (std::string_view(glob.pattern).substr(size) == "*" ||
                fnmatch(glob.pattern.c_str(), path.c_str(), 0) == 0) {
                found = &glob.servlet;
                earliest = rank;
            }
        }
    }
    return found;
}

}  // namespace sylar::http::detail
