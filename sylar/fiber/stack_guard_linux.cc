#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <fstream>

#include "sylar/fiber/stack_guard.h"

namespace sylar::detail {

bool InstallLightGuard(char* start, size_t size) noexcept {
    constexpr int kGuardInstall = 102;  // MADV_GUARD_INSTALL, Linux 6.13.
    static std::atomic<bool> proven{false};
    if (madvise(start, size, kGuardInstall) != 0) return false;
    // Emulators accept advice that they ignore, so have the kernel try to read the first guard.
    if (!proven) proven = syscall(SYS_chdir, start) != 0 && errno == EFAULT;
    return proven;
}

size_t MappingLimit() noexcept {
    static const size_t limit = [] {
        constexpr size_t kKernelDefault = 65530;
        size_t value = kKernelDefault;
        std::ifstream("/proc/sys/vm/max_map_count") >> value;
        return value;
    }();
    return limit;
}

void AvoidHugePages(char* start, size_t size) noexcept { madvise(start, size, MADV_NOHUGEPAGE); }

}  // namespace sylar::detail
