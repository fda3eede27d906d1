// One blocking function, which knows nothing of fibers, run on threads and then on fibers.
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "sylar/iomanager.h"

namespace {

constexpr int kClients = 100;

std::mutex g_mutex;
std::set<pid_t> g_threadsUsed;
int g_answers = 0;

/// End 0 asks and waits for the answer; end 1 takes 100 ms to give it.
void Converse(int fd, int end) {
    char byte = '?';
    if (end == 0) {
        const bool answered = write(fd, &byte, 1) == 1 && read(fd, &byte, 1) == 1;
        const std::lock_guard lock(g_mutex);
        g_answers += answered;
        g_threadsUsed.insert(gettid());
    } else if (read(fd, &byte, 1) == 1) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        if (write(fd, "!", 1) != 1) std::perror("write");
    }
    close(fd);
}

template <class Start>
void StartConversations(Start start) {
    for (int client = 0; client < kClients; ++client) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return std::perror("socketpair");
        for (const int end : {0, 1}) start([fd = ends[end], end] { Converse(fd, end); });
    }
}

void RunOnThreads() {
    std::vector<std::jthread> threads;
    StartConversations([&](auto body) { threads.emplace_back(body); });
}

void RunOnFibers() {
    sylar::IOManager manager(1, false);
    StartConversations([&](auto body) { manager.schedule(body); });
}

void Report(const char* name, void (*run)()) {
    g_answers = 0;
    g_threadsUsed.clear();
    const auto start = std::chrono::steady_clock::now();
    run();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    std::printf("%s: %d answers on %zu thread(s) in %.2f s\n", name, g_answers,
                g_threadsUsed.size(), took.count());
}

}  // namespace

int main() {
    Report("threads", RunOnThreads);
    Report("fibers", RunOnFibers);
}
