#include "sylar/app/signals.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "sylar/app/os_error.h"
#include "sylar/base/errno_guard.h"
#include "sylar/base/identity.h"
#include "sylar/base/system_calls.h"

namespace sylar::detail {
namespace {

std::atomic<int> g_signalReader{-1};
std::atomic<int> g_signalWriter{-1};
std::atomic<pid_t> g_signalOwner{0};

void QueueSignal(int number) {
    if (getpid() == g_signalOwner) return PostSignal(number);
    // This is a fork, whose signals must not end up with its parent.
    std::signal(number, SIG_DFL);
    std::raise(number);
}

void HandleSignal(int number, void (*handler)(int)) {
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART | SA_ONSTACK | SA_NOCLDSTOP;
    sigaction(number, &action, nullptr);
    sigaddset(&action.sa_mask, number);
    pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, nullptr);
}

}  // namespace

int CatchSignals(std::initializer_list<int> numbers) {
    if (g_signalOwner != getpid()) {
        int ends[2];
        if (OpenPipe(ends, O_NONBLOCK) != 0) ThrowErrno("make a pipe");
        g_signalReader = ends[0];
        g_signalWriter = ends[1];
        g_signalOwner = getpid();
    }
    for (const int number : numbers) HandleSignal(number, QueueSignal);
    HandleSignal(SIGPIPE, [](int) {});
    return g_signalReader;
}

std::vector<int> TakeSignals() {
    std::vector<int> numbers;
    for (unsigned char number = 0; read(g_signalReader, &number, 1) == 1;) {
        numbers.push_back(number);
    }
    return numbers;
}

void PostSignal(int number) noexcept {
    const ErrnoGuard keepErrno;
    const ThreadBlockingScope unhooked;
    const auto byte = static_cast<unsigned char>(number);
    [[maybe_unused]] const ssize_t failsOnlyWithThousandsQueued = write(g_signalWriter, &byte, 1);
}

void ForgetSignals() noexcept {
    for (int number = 1; number < NSIG; ++number) {
        struct sigaction action {};
        sigaction(number, nullptr, &action);
        if (action.sa_handler == QueueSignal) std::signal(number, SIG_DFL);
    }
    close(g_signalReader.exchange(-1));
    close(g_signalWriter.exchange(-1));
}

}  // namespace sylar::detail
