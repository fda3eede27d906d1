// Selects over two channels with a timeout: lines are gathered into batches, which go out when
// they are full, on request, or at the latest after 50 ms.
#include <cstdio>
#include <string>
#include <vector>

#include "sylar/iomanager.h"
#include "sylar/sync.h"

using namespace std::chrono_literals;

namespace {

void Write(const std::vector<std::string>& batch) {
    for (const std::string& line : batch) std::printf("[%s]", line.c_str());
    if (!batch.empty()) std::printf("\n");
}

void WriteInBatches(sylar::Channel<std::string>& lines, sylar::Channel<bool>& flushes) {
    for (bool open = true; open && sylar::CheckInterrupted();) {
        std::vector<std::string> batch;
        const sylar::Deadline due = 50ms;
        bool flush = false;
        while (open && !flush && batch.size() < 3) {
            const auto chosen =
                sylar::Select(due,
                              sylar::OnPop(lines,
                                           [&](sylar::Result<std::string> line) {
                                               open = bool(line);
                                               if (line) batch.push_back(*std::move(line));
                                           }),
                              sylar::OnPop(flushes, [&](sylar::Result<bool>) { flush = true; }));
            if (!chosen) break;
        }
        Write(batch);
    }
}

}  // namespace

int main() {
    sylar::Channel<std::string> lines;
    sylar::Channel<bool> flushes;
    sylar::IOManager workers(1, false);
    workers.schedule([&] { WriteInBatches(lines, flushes); });

    // The main thread is no fiber, and uses the same channels.
    for (const char* line : {"one", "two", "three", "four"}) lines.push(line);
    flushes.push(true);
    lines.push("five");
    sylar::SleepFor(200ms);
    lines.push("six");
    lines.close();
}
