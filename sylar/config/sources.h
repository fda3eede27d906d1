// Internal. What a set of files says, by dotted key. Maps are listed as well as the keys inside
// them, because either may turn out to be a setting.
#pragma once

#include <boost/range/iterator_range_core.hpp>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sylar/config/node.h"

namespace sylar::detail {

/// Keys are in lower case. A key has several nodes if it is given in several places.
using ConfigKeys = std::map<std::string, std::vector<ConfigNode>, std::less<>>;

/// The entries of a sorted `map` whose keys go on from `name` with a dot.
template <class Map>
auto KeysBelow(const Map& map, const std::string& name) {
    return boost::make_iterator_range(map.lower_bound(name + '.'),
                                      map.lower_bound(name + char{'.' + 1}));
}

struct ConfigSources {
    /// These note what they cannot read in `errors`, and go on.
    void addText(const std::string& yaml, const std::string& file);
    void addFile(const std::string& path);
    void addDirectory(const std::string& path);

    /// Throws `ConfigError`.
    void addDocument(const ConfigNode& root);

    ConfigKeys keys;
    std::vector<std::string> errors;
};

/// The one value of a key: maps from several places are joined at every depth, and anything else
/// that is given twice throws `ConfigError`.
ConfigNode JoinConfigNodes(const std::string& key, const std::vector<ConfigNode>& nodes);

/// The name under which a directory is loaded: absolute, and the same for every spelling.
std::string ResolveConfDir(const std::string& path);

}  // namespace sylar::detail
