#include "sylar/file.h"

#include "tests/net/loopback.h"
#include "tests/support/catch.h"
#include "tests/support/paths.h"
#include "tests/support/poller_scope.h"
#include "tests/support/subprocess.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {
namespace {

/// The three places in which a file's work is done: a ring, the offload pool and the caller.
struct FileCaller {
    explicit FileCaller(const std::string& place)
        : onThread(place == "thread"), scope(onThread ? "poll" : place) {}

    template <class Body>
    auto run(Body body) {
        return onThread ? body() : runtime.run(body);
    }

    const bool onThread;
    PollerScope scope;
    TestRuntime runtime;
    TempDir folder;
};

std::string ReadPart(const io::File& file, size_t size, off_t offset) {
    std::string bytes(size, '\0');
    const ssize_t got = file.readAt(bytes.data(), size, offset);
    Expect(got >= 0, "readAt");
    return bytes.substr(0, got);
}

TEST_CASE("a file reads back what was written, cached or not", "[file]") {
    FileCaller caller(GENERATE("io_uring", "epoll", "thread"));
    const std::string bytes = RandomBytes(300'000);
    const io::File file =
        caller.run([&] { return io::File::Open(caller.folder.path("f"), O_RDWR | O_CREAT); });
    REQUIRE(file);
    CHECK(fcntl(file.descriptor(), F_GETFD) == FD_CLOEXEC);
    CHECK(caller.run([&] { return file.writeAt(bytes.data(), bytes.size(), 10); }) == 300'000);
    CHECK(caller.run([&] { return file.syncData() && file.sync(); }));
    CHECK((caller.folder.read("f") == std::string(10, '\0') + bytes));

    for (const off_t evictedFrom : {400'000, 100'000, 0}) {
        posix_fadvise(file.descriptor(), evictedFrom, 0, POSIX_FADV_DONTNEED);
        CHECK((caller.run([&] { return ReadPart(file, 400'000, 10); }) == bytes));
    }
    CHECK(caller.run([&] { return ReadPart(file, 5, 300'010) + ReadPart(file, 0, 0); }).empty());
    CHECK(lseek(file.descriptor(), 0, SEEK_CUR) == 0);
}

TEST_CASE("a file's calls fail as libc's do", "[file]") {
    FileCaller caller(GENERATE("io_uring", "epoll", "thread"));
    const std::string path = caller.folder.write("f", "text");
    const std::vector<int> errors = caller.run([&] {
        char byte = 0;
        const auto errnoOfOpen = [](const std::string& name) {
            return io::File::Open(name) ? 0 : errno;
        };
        return std::vector{errnoOfOpen(path + ".missing"),
                           errnoOfOpen(path + '\0' + "hidden"),
                           ErrnoAfter(io::File::Open(path).writeAt("x", 1, 0)),
                           ErrnoAfter(io::File::Open(path, O_WRONLY).readAt(&byte, 1, 0)),
                           ErrnoAfter(io::File::Open(path).readAt(&byte, 1, -1)),
                           ErrnoAfter(io::File::Open(caller.folder.path()).readAt(&byte, 1, 0)),
                           ErrnoAfter(io::File::Open("/dev/full", O_WRONLY).writeAt("x", 1, 0)),
                           ErrnoAfter(io::File().sync())};
    });
    CHECK(errors == std::vector{ENOENT, EINVAL, EBADF, EBADF, EINVAL, EISDIR, ENOSPC, EBADF});
}

TEST_CASE("a pipe has no offsets on any back end", "[file]") {
    FileCaller caller(GENERATE("io_uring", "epoll", "thread"));
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    const io::File reader{io::UniqueFd(ends[0])};
    const io::File writer{io::UniqueFd(ends[1])};
    char byte = 0;
    CHECK(caller.run([&] { return ErrnoAfter(writer.writeAt("x", 1, 0)); }) == ESPIPE);
    CHECK(caller.run([&] { return ErrnoAfter(reader.readAt(&byte, 1, 0)); }) == ESPIPE);
}

TEST_CASE("a write that fails part-way returns its count", "[file]") {
    const PollerScope scope(GENERATE("io_uring", "epoll"));
    CHECK(RunProgram({BinPath("io_scenario"), "small_file"}).out == "1000");
}

TEST_CASE("fibers write one file side by side, and cancellation cuts no write short", "[file]") {
    FileCaller caller(GENERATE("io_uring", "epoll"));
    constexpr size_t kWriters = 400;
    constexpr size_t kPiece = 500;
    const std::string bytes = RandomBytes(kWriters * kPiece);
    const io::File file = io::File::Open(caller.folder.path("f"), O_WRONLY | O_CREAT);
    std::vector<TestFiber<ssize_t>> writers;
    for (size_t at = 0; at < bytes.size(); at += kPiece) {
        writers.push_back(
            caller.runtime.spawn([&, at] { return file.writeAt(&bytes[at], kPiece, at); }));
        writers.back().cancel();
    }
    for (auto& writer : writers) REQUIRE(writer.join() == kPiece);
    CHECK((caller.folder.read("f") == bytes));
}

}  // namespace
}  // namespace sylar::test
