#include <sys/types.h>

#include <climits>
#include <cstdlib>

#include "sylar/base/executable.h"

#ifdef __APPLE__
#include <mach-o/dyld.h>
#else
#include <sys/sysctl.h>
#endif

namespace sylar {

std::string GetExecutablePath() {
    char given[PATH_MAX];
#ifdef __APPLE__
    uint32_t size = sizeof given;
    const bool known = _NSGetExecutablePath(given, &size) == 0;
#else
    const int question[] = {CTL_KERN, KERN_PROC, KERN_PROC_PATHNAME, -1};
    size_t size = sizeof given;
    const bool known = sysctl(question, std::size(question), given, &size, nullptr, 0) == 0;
#endif
    char resolved[PATH_MAX];
    return known && realpath(given, resolved) ? resolved : "";
}

}  // namespace sylar
