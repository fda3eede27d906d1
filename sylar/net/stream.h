#pragma once

#include <cstddef>
#include <memory>

#include "sylar/net/bytearray.h"
#include "sylar/net/timeout.h"

namespace sylar {

/// A stream of bytes in both directions, whose calls may park. Who may call them at the same time
/// is for the subclass to say.
///
/// Each call returns a count of bytes, 0 if the stream has ended (or `size` is 0), or -1 with the
/// cause in errno. A ByteArray is written to, or read from, at its cursor, which moves.
class Stream {
public:
    using ptr = std::shared_ptr<Stream>;

    virtual ~Stream() = default;

    /// Reads at least one byte and at most `size`.
    virtual int read(void* buffer, size_t size) = 0;
    virtual int read(ByteArray::ptr bytes, size_t size);
    int read(void* buffer, size_t size, Timeout timeout) {
        return timeout.given() ? readBy(buffer, size, timeout.deadline()) : read(buffer, size);
    }

    /// Writes at least one byte and at most `size`.
    virtual int write(const void* data, size_t size) = 0;
    virtual int write(ByteArray::ptr bytes, size_t size);
    int write(const void* data, size_t size, Timeout timeout) {
        return timeout.given() ? writeBy(data, size, timeout.deadline()) : write(data, size);
    }

    /// Transfers exactly `size` bytes, and returns `size`; or returns 0 or -1, after which an
    /// unknown part has been transferred. More than INT_MAX fails with EMSGSIZE, and more
    /// than a ByteArray holds with EINVAL.
    int readFixSize(void* buffer, size_t size, Timeout timeout = {});
    int readFixSize(const ByteArray::ptr& bytes, size_t size, Timeout timeout = {});
    int writeFixSize(const void* data, size_t size, Timeout timeout = {});
    int writeFixSize(const ByteArray::ptr& bytes, size_t size, Timeout timeout = {});

    virtual void close() = 0;

protected:
    /// `read` and `write` with a deadline. By default it bounds every wait inside those.
    virtual int readBy(void* buffer, size_t size, Deadline deadline);
    virtual int writeBy(const void* data, size_t size, Deadline deadline);
};

}  // namespace sylar
