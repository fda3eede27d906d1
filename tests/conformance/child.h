// Child processes for cases.
#pragma once

#include <sys/mman.h>
#include <sys/types.h>

#include "tests/conformance/tasks.h"

namespace sylar::conformance {

/// A forked process that runs `fn`. It is joined at the end of its scope, and must have succeeded.
class Child {
public:
    explicit Child(const Fn& fn);
    ~Child() { join(); }
    void join();

private:
    pid_t m_pid;
};

/// A zeroed object that later children share.
template <class T>
T* SharedWithChildren() {
    return static_cast<T*>(
        mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

}  // namespace sylar::conformance
