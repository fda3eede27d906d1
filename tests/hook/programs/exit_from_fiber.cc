// Sleeps before main, and in an exit handler while another fiber is ready to run.
#include <err.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "sylar/iomanager.h"

namespace {

[[maybe_unused]] const int kEarly = usleep(100) + std::puts("before main");

}  // namespace

int main() {
    std::atexit([] { usleep(1000), std::puts("exit handler"); });
    sylar::IOManager manager(1, false);
    manager.schedule([&] {
        manager.schedule([] { std::puts("another fiber"); });
        errx(7, "leaving");
    });
}
