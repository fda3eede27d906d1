// Name lookups, through libc's resolver to modules/nss_stub.cc.
#include <netdb.h>
#include <nss.h>

#include <filesystem>

#include "sylar/sync.h"
#include "tests/support/catch.h"
#include "tests/support/paths.h"
#include "tests/support/socket_pair.h"
#include "tests/support/subprocess.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {
namespace {

using namespace std::chrono_literals;

/// The last byte of the host's address, or minus the errno or the resolver's own status.
int Resolve(const std::string& host) {
    addrinfo hints{};
    hints.ai_family = AF_INET;
    addrinfo* list = nullptr;
    if (const int status = getaddrinfo(host.c_str(), nullptr, &hints, &list)) {
        return status == EAI_SYSTEM ? -errno : status;
    }
    const int last = ntohl(reinterpret_cast<sockaddr_in*>(list->ai_addr)->sin_addr.s_addr) & 0xff;
    freeaddrinfo(list);
    return last;
}

void UseStubNameService() { REQUIRE(__nss_configure_lookup("hosts", "stub") == 0); }

}  // namespace

// libc finds a name service only on the library path that the program was started with.
TEST_CASE("name lookups pass their tests against the stub", "[lookups]") {
    const TempDir directory;
    std::filesystem::create_symlink(BinPath("nss_stub.so"), directory.path("libnss_stub.so.2"));
    const Outcome outcome = Subprocess(Command{{"/proc/self/exe", "[stubbed]"},
                                               {"LD_LIBRARY_PATH=" + directory.path()}})
                                .wait();
    INFO(outcome.out << outcome.err);
    CHECK(outcome.exitCode == 0);
    CHECK_THAT(outcome.out, Containing("2 test cases"));
}

TEST_CASE("a slow lookup lets others run, and ends at a deadline or a cancel", "[.][stubbed]") {
    UseStubNameService();
    const SocketPair gate = SocketPair::Pipe();
    setenv("NSS_STUB_GATE", std::to_string(gate.left.get()).c_str(), 1);
    TestRuntime runtime;
    auto patient = runtime.spawn([] { return Resolve("slow"); });
    auto cancelled = runtime.spawn([] { return gethostbyname("slow") ? 0 : errno; });
    WaitUntil([] { return GetOffloadLoad().running == 2; });

    CHECK(runtime.run([] { return Resolve("host-7"); }) == 7);
    CHECK(runtime.run([] { return Resolve("unknown"); }) == EAI_NONAME);
    const auto hurried = [] {
        const DeadlineScope scope(20ms);
        return Resolve("slow");
    };
    CHECK(runtime.run(hurried) == -ETIMEDOUT);
    cancelled.cancel();
    CHECK(cancelled.join() == ECANCELED);

    CHECK_FALSE(patient.done());
    REQUIRE(write(gate.right.get(), "123", 3) == 3);
    CHECK(patient.join() == 0);
    WaitUntil([] { return GetOffloadLoad().running == 0; });
}

TEST_CASE("100 fibers that resolve at once each get their own answer", "[.][stubbed]") {
    UseStubNameService();
    std::atomic<int> right{0};
    {
        IOManager manager(1, false);
        for (int number = 100; number < 200; ++number) {
            manager.schedule([&right, number] {
                const std::string name = "host-" + std::to_string(number);
                const hostent* entry = gethostbyname(name.c_str());
                right += Resolve(name) == number && entry && entry->h_name == name &&
                         entry->h_aliases[number - 1] == name && !entry->h_aliases[number];
            });
        }
    }
    CHECK(right == 100);
}

}  // namespace sylar::test
