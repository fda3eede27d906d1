#include "sylar/base/service_thread.h"

#include <pthread.h>

#include <csignal>
#include <initializer_list>

namespace sylar::detail {

int StartServiceThread(void* (*body)(void*), void* argument) noexcept {
    // The thread inherits the mask. Faults stay open, or they would bypass their handlers.
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) {
        sigdelset(&blocked, fault);
    }
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_t thread{};
    const int error = pthread_create(&thread, nullptr, body, argument);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    if (error == 0) pthread_detach(thread);
    return error;
}

}  // namespace sylar::detail
