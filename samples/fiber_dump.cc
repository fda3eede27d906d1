// Parks some fibers and prints what they wait for.
#include <iostream>

#include "sylar/inspection.h"
#include "sylar/iomanager.h"

using namespace std::chrono_literals;

int main() {
    sylar::IOManager manager(1, false, "main");
    for (int i = 0; i < 3; ++i) {
        manager.schedule([] { sylar::SleepFor(1s); }, {.name = "sleeper"});
    }
    std::cout << sylar::DumpFibers();
}
