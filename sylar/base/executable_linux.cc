#include <unistd.h>

#include <algorithm>
#include <climits>

#include "sylar/base/executable.h"

namespace sylar {

std::string GetExecutablePath() {
    std::string path(PATH_MAX, '\0');
    path.resize(std::max<ssize_t>(readlink("/proc/self/exe", path.data(), path.size()), 0));
    return path;
}

}  // namespace sylar
