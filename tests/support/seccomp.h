// Makes this kernel look like an older or a stricter one, for the rest of the process's life.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <system_error>
#include <vector>

namespace sylar::test {

struct SystemCallArgument {
    uint32_t index;  ///< From 0.
    uint32_t value;
};

/// Fails the system call `number` with `error`, in this thread and those that it starts. With
/// `argument`, only the calls that pass it.
inline void ForbidSystemCall(uint32_t number, uint32_t error,
                             std::optional<SystemCallArgument> argument = std::nullopt) {
    const uint8_t toAllow = argument ? 3 : 1;
    std::vector<sock_filter> filter = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, toAllow)};
    if (argument) {
        const uint32_t offset = offsetof(seccomp_data, args) + argument->index * sizeof(uint64_t);
        filter.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset));
        filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, argument->value, 0, 1));
    }
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error));
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
    const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
        throw std::system_error(errno, std::generic_category(), "installing a seccomp filter");
    }
}

/// One without guards that need no mapping, which came with Linux 6.13.
inline void PretendToBeAnOlderKernel() {
    constexpr uint32_t kGuardInstall = 102;
    ForbidSystemCall(SYS_madvise, EINVAL, {{2, kGuardInstall}});
}

}  // namespace sylar::test
