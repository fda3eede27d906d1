// The tests that change their process for good. Each prints what it saw.
#include <sys/resource.h>
#include <sys/select.h>

#include <csignal>
#include <iostream>

#include "sylar/file.h"
#include "sylar/io/user_memory.h"
#include "tests/io/transfers.h"
#include "tests/support/log_capture.h"
#include "tests/support/seccomp.h"
#include "tests/support/socket_pair.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {
namespace {

void ReadWithCallForbidden(uint32_t call, uint32_t error) {
    ForbidSystemCall(call, error);
    const LogCapture log("system");
    TestRuntime runtime(3);
    const SocketPair pair = SocketPair::Tcp();
    auto reader = runtime.spawn([&] { return ReadOnce(pair.left.get()); });
    runtime.waitUntilParked(reader);
    Put(pair.right, "x");
    std::cout << runtime.manager().pollerName() << " read " << reader.join() << '\n' << log.text();
}

void ReadHighDescriptors() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    const LogCapture log("system");
    const SocketPair pair = SocketPair::Unix();
    const io::UniqueFd last(fcntl(pair.left.get(), F_DUPFD, FD_SETSIZE - 1));
    const io::UniqueFd past(fcntl(pair.left.get(), F_DUPFD, FD_SETSIZE));
    {
        TestRuntime runtime;
        const auto isRefused = [&] { return ReadOnce(past.get()) == Failure(EMFILE); };
        std::cout << runtime.run(isRefused) << runtime.run(isRefused);
        auto reader = runtime.spawn([&] { return ReadOnce(last.get()); });
        runtime.waitUntilParked(reader);
        Put(pair.right, "x");
        std::cout << (reader.join() == "x") << '\n';
    }
    std::cout << log.text();
}

void ReadUnderLowLimit() {
    TestRuntime runtime;
    std::vector<SocketPair> pairs(8);
    std::vector<TestFiber<std::string>> readers;
    for (SocketPair& pair : pairs) {
        pair = SocketPair::Unix();
        readers.push_back(runtime.spawn([&] { return ReadOnce(pair.left.get()); }));
        runtime.waitUntilParked(readers.back());
    }
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const rlimit lowered{2, limit.rlim_max};
    setrlimit(RLIMIT_NOFILE, &lowered);
    for (const SocketPair& pair : pairs) Put(pair.right, "x");
    for (auto& reader : readers) std::cout << reader.join();
    setrlimit(RLIMIT_NOFILE, &limit);
}

void RestartWithoutRing() {
    const TempDir folder;
    const io::File file = io::File::Open(folder.path("f"), O_WRONLY | O_CREAT);
    TestRuntime runtime;
    for (int life = 0; life < 3; ++life) {
        std::cout << runtime.run([&] { return file.writeAt("x", 1, 0); });
        runtime.manager().stop();
        ForbidSystemCall(SYS_io_uring_setup, EMFILE);
        runtime.manager().start();
    }
}

void WritePartsFromHeap() {
    const SocketPair pair = SocketPair::Unix();
    char byte = 0;
    const auto part = std::make_unique<iovec>(iovec{&byte, 1});
    std::cout << io::WriteV(pair.left.get(), part.get(), 1);
    // To the question whether memory can be read, the answer is now no.
    ForbidSystemCall(SYS_rt_sigprocmask, EFAULT, {{0, ~0U}});
    std::cout << detail::IsReadable(part.get());
}

void WritePastSizeLimit() {
    const TempDir folder;
    const rlimit small{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &small);
    std::signal(SIGXFSZ, SIG_IGN);
    const io::File file = io::File::Open(folder.path("f"), O_WRONLY | O_CREAT);
    const std::string bytes(1500, 'x');
    std::cout << TestRuntime().run([&] { return file.writeAt(bytes.data(), bytes.size(), 0); });
}

}  // namespace
}  // namespace sylar::test

int main(int argc, char** argv) {
    using namespace sylar::test;
    const std::string_view name = argc > 1 ? argv[1] : "";
    if (name == "forbid" && argc == 4)
        ReadWithCallForbidden(std::stoul(argv[2]), std::stoul(argv[3]));
    if (name == "high_descriptor") ReadHighDescriptors();
    if (name == "low_limit") ReadUnderLowLimit();
    if (name == "restart") RestartWithoutRing();
    if (name == "heap_parts") WritePartsFromHeap();
    if (name == "small_file") WritePastSizeLimit();
}
