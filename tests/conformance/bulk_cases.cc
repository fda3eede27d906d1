// Transfers larger than any kernel buffer.
#include <sys/sendfile.h>
#include <sys/uio.h>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(bulk_write_returns_full_count) {
    Pair p = TcpPair();
    std::string data = Pattern(16 * kMiB);
    Task reader = After(20, [&] { CHECK(Drain(p.b) == data); });
    CHECK(write(p.a, data.data(), data.size()) == ssize_t(data.size()));
    close(p.a);
}

CASE(bulk_writev_returns_full_count_and_keeps_iovecs) {
    Pair p = TcpPair();
    std::string data = Pattern(12 * kMiB);
    size_t cut = 7 * kMiB + 13;
    iovec iov[] = {
        {&data[0], 1}, {&data[1], cut - 1}, {nullptr, 0}, {&data[cut], data.size() - cut}};
    Task reader = After(20, [&] { CHECK(Drain(p.b) == data); });
    CHECK(writev(p.a, iov, 4) == ssize_t(data.size()));
    CHECK(iov[1].iov_base == &data[1] && iov[1].iov_len == cut - 1);
    close(p.a);
}

CASE(bulk_sendfile_returns_full_count) {
    Pair p = TcpPair();
    std::string data = Pattern(10 * kMiB);
    int file = TempFile(data);
    Task reader = After(20, [&] { CHECK(Drain(p.b) == std::string_view(data).substr(100)); });
    off_t offset = 100;
    CHECK(sendfile(p.a, file, &offset, data.size() - 100) == ssize_t(data.size() - 100));
    CHECK(offset == off_t(data.size()));
    close(p.a);
}

}  // namespace sylar::conformance
