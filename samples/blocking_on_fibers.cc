// One blocking function, which knows nothing of fibers, run on threads and then on fibers.
#include <err.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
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

struct End {
    int fd;
    bool asks;
};

/// One end asks and waits for the answer; the other takes 100 ms to give it.
void Converse(End end) {
    const int fd = end.fd;
    char byte = '?';
    if (end.asks) {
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

std::vector<End> OpenConversations() {
    std::vector<End> ends;
    for (int client = 0; client < kClients; ++client) {
        int pair[2];
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0) err(EXIT_FAILURE, "socketpair");
        ends.insert(ends.end(), {{pair[0], true}, {pair[1], false}});
    }
    return ends;
}

void RunOnThreads() {
    std::vector<std::jthread> threads;
    for (const End end : OpenConversations()) threads.emplace_back(Converse, end);
}

void RunOnFibers() {
    sylar::IOManager manager(1, false);
    for (const End end : OpenConversations()) manager.schedule([end] { Converse(end); });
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
