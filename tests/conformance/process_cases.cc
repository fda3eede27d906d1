// Child processes, threads and signal handlers.
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

/// A child that exits with 3 once a task has written to it.
template <class Wait>
static void WaitForChildWith(Wait wait) {
    Pair p = UnixPair();
    const pid_t child = fork();
    if (char byte = 0; child == 0) _exit(read(p.b, &byte, 1) == 1 ? 3 : 1);
    Task writer = PutAfter(15, p.a, "x");
    int status = 0;
    wait(child, &status);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 3);
}

CASE(process_every_wait_call_lets_others_run) {
    rusage usage{};
    WaitForChildWith([](pid_t child, int* status) { CHECK(waitpid(child, status, 0) == child); });
    WaitForChildWith([](pid_t child, int* status) { CHECK(wait(status) == child); });
    WaitForChildWith([&](pid_t child, int* status) { CHECK(wait3(status, 0, &usage) == child); });
    WaitForChildWith(
        [&](pid_t child, int* status) { CHECK(wait4(0, status, 0, &usage) == child); });
    WaitForChildWith([](pid_t child, int* status) {
        siginfo_t info{};
        CHECK(waitid(P_PID, child, &info, WEXITED) == 0 && info.si_pid == child);
        *status = W_EXITCODE(info.si_status, 0);
    });
    CHECK_FAILS(waitpid(-1, nullptr, 0), ECHILD);
}

CASE(process_wait_reports_a_stop) {
    const pid_t child = fork();
    while (child == 0) pause();
    Task stopper = After(20, [&] { kill(child, SIGSTOP); });
    int status = 0;
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    CHECK(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child && WIFSIGNALED(status));
}

CASE(process_system_and_pclose_let_others_run) {
    Pair p = PipePair();
    CHECK(dup2(p.a, STDIN_FILENO) == STDIN_FILENO);
    Task first = PutAfter(20, p.b, "4\n");
    CHECK(system("read status; exit $status") == W_EXITCODE(4, 0));
    FILE* stream = popen("echo ready; read status; exit $status", "r");
    CHECK(stream && Get(fileno(stream)) == "ready\n");
    Task second = PutAfter(20, p.b, "5\n");
    CHECK(pclose(stream) == W_EXITCODE(5, 0));
}

CASE(process_vfork_child_closes_what_the_parent_waits_on) {
    Pair p = TcpPair();
    Task reader([&] { CHECK(Get(p.a) == "still here"); });
    usleep(10'000);
    const pid_t child = vfork();
    if (child == 0) _exit(usleep(1000) != 0 || dup2(p.b, p.a) != p.a || close(p.a) != 0);
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK(Put(p.b, "still here"));
}

CASE(process_child_changes_the_mode_of_a_shared_socket) {
    Pair p = TcpPair();
    WaitOnce(p);
    Child([&] { CHECK(!IsNonblocking(p.a) && fcntl(p.a, F_SETFL, O_NONBLOCK) == 0); }).join();
    char byte = 0;
    CHECK_FAILS(read(p.a, &byte, 1), EAGAIN);
}

CASE(process_spawned_child_finds_its_input_blocking) {
    Pair p = UnixPair();
    WaitOnce(p);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, p.a, STDIN_FILENO);
    const char* arguments[] = {"sh", "-c", "read status; exit $status", nullptr};
    pid_t child = 0;
    CHECK(!posix_spawnp(&child, "sh", &actions, nullptr, const_cast<char**>(arguments), environ));
    posix_spawn_file_actions_destroy(&actions);
    Task writer = PutAfter(30, p.b, "6\n");
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && status == W_EXITCODE(6, 0));
}

CASE(process_thread_join_lets_others_run) {
    Latch release;
    std::thread plain([&] { release.wait(); });
    Task releaser = After(30, [&] { release.countDown(); });
    plain.join();
}

CASE(process_timed_join_gives_up_and_then_succeeds) {
    static Latch release;
    pthread_t thread{};
    const auto body = [](void* value) { return release.wait(), value; };
    CHECK(pthread_create(&thread, nullptr, body, &release) == 0);
    CHECK_WAITS(15, timespec end = FromNow(CLOCK_REALTIME, 15);
                CHECK(pthread_timedjoin_np(thread, nullptr, &end) == ETIMEDOUT));
    CHECK_WAITS(15, timespec end = FromNow(CLOCK_MONOTONIC, 15);
                CHECK(pthread_clockjoin_np(thread, nullptr, CLOCK_MONOTONIC, &end) == ETIMEDOUT));
    Task releaser = After(10, [] { release.countDown(); });
    void* value = nullptr;
    CHECK(pthread_join(thread, &value) == 0 && value == &release);
}

CASE(process_signal_handler_writes_to_a_pipe_and_posts) {
    static Pair p = PipePair();
    static sem_t posted;
    sem_init(&posted, 0, 0);
    const auto handler = +[](int) { CHECK(Put(p.b, "signal") && sem_post(&posted) == 0); };
    CHECK(signal(SIGUSR1, handler) == SIG_DFL);
    Task raiser = After(20, [] { raise(SIGUSR1); });
    Together({[] { CHECK(Get(p.a) == "signal"); }, [] { CHECK(sem_wait(&posted) == 0); }});
    struct sigaction action {};
    CHECK(sigaction(SIGUSR1, nullptr, &action) == 0 && action.sa_handler == handler);
    CHECK(signal(SIGUSR1, SIG_IGN) == handler);
}

CASE(process_jump_out_of_a_signal_handler) {
    if (kDetectsRaces) return;  // ThreadSanitizer does not see the fortified siglongjmp.
    static sigjmp_buf target;
    struct sigaction action {};
    action.sa_sigaction = [](int, siginfo_t* info, void*) { siglongjmp(target, info->si_signo); };
    action.sa_flags = SA_SIGINFO;
    CHECK(sigaction(SIGUSR2, &action, nullptr) == 0);
    if (sigsetjmp(target, 1) == 0) CHECK(raise(SIGUSR2) != 0);
    WaitOnce(TcpPair());
}

}  // namespace sylar::conformance
