// Internal. Globs, filed under the text before their first special character, so that a path is
// tried only against those whose start it has.
#pragma once

#include <map>

#include "sylar/http/servlet.h"
#include "sylar/http/text_map.h"

namespace sylar::http::detail {

class GlobTable {
public:
    /// These return the servlet that the glob had, or null. Adding puts it last.
    Servlet::ptr add(const std::string& glob, Servlet::ptr servlet);
    Servlet::ptr erase(const std::string& glob);

    /// The servlet of the earliest glob that matches, or null.
    [[gnu::noinline]] const Servlet::ptr* find(const std::string& path) const;

private:
    using Rank = uint64_t;

    struct Glob {
        std::string pattern;
        Servlet::ptr servlet;
    };

    TextMap<std::map<Rank, Glob>> m_byStart;
    std::map<size_t, size_t> m_startSizes;  // How many globs have a start of each size.
    TextMap<Rank> m_ranks;
    Rank m_nextRank = 0;
};

}  // namespace sylar::http::detail
