#pragma once

#include <cstddef>
#include <fstream>
#include <string>
#include <string_view>

namespace sylar::test {

/// A size from /proc/self/status, such as "VmRSS:", in bytes.
inline size_t ProcessStatusBytes(std::string_view field) {
    std::ifstream status("/proc/self/status");
    size_t kibibytes = 0;
    for (std::string word; status >> word;) {
        if (word == field) status >> kibibytes;
    }
    return kibibytes << 10;
}

/// What this process takes from the machine: resident pages and the tables that map them.
inline size_t MemoryInUse() { return ProcessStatusBytes("VmRSS:") + ProcessStatusBytes("VmPTE:"); }

}  // namespace sylar::test
