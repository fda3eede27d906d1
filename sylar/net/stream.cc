#include "sylar/net/stream.h"

#include <algorithm>
#include <cerrno>
#include <climits>

#include "sylar/sync/cancellation.h"

namespace sylar {
namespace {

// A ByteArray grows with what arrives, never with a size that the peer has only announced.
constexpr size_t kByteArrayReadStep = 64 * 1024;

// Calls step(bytes done so far) until `size` are done.
template <class Step>
int RepeatUntilDone(size_t size, Step step) {
    if (size > INT_MAX) {
        errno = EMSGSIZE;
        return -1;
    }
    for (size_t done = 0; done < size;) {
        const int count = step(done);
        if (count <= 0) return count;
        done += count;
    }
    return static_cast<int>(size);
}

int ReadIntoArray(Stream& stream, ByteArray& bytes, size_t size, Timeout timeout) {
    size = std::min(size, kByteArrayReadStep);
    const int count = stream.read(bytes.prepareWrite(size), size, timeout);
    if (count > 0) bytes.setPosition(bytes.getPosition() + count);
    return count;
}

int WriteFromArray(Stream& stream, ByteArray& bytes, size_t size, Timeout timeout) {
    const std::string_view data = bytes.view().substr(0, size);
    const int count = stream.write(data.data(), data.size(), timeout);
    if (count > 0) bytes.setPosition(bytes.getPosition() + count);
    return count;
}

}  // namespace

int Stream::read(ByteArray::ptr bytes, size_t size) {
    return ReadIntoArray(*this, *bytes, size, {});
}

int Stream::write(ByteArray::ptr bytes, size_t size) {
    return WriteFromArray(*this, *bytes, size, {});
}

int Stream::readFixSize(void* buffer, size_t size, Timeout timeout) {
    return RepeatUntilDone(size, [&](size_t done) {
        return read(static_cast<char*>(buffer) + done, size - done, timeout);
    });
}

int Stream::readFixSize(const ByteArray::ptr& bytes, size_t size, Timeout timeout) {
    return RepeatUntilDone(
        size, [&](size_t done) { return ReadIntoArray(*this, *bytes, size - done, timeout); });
}

int Stream::writeFixSize(const void* data, size_t size, Timeout timeout) {
    return RepeatUntilDone(size, [&](size_t done) {
        return write(static_cast<const char*>(data) + done, size - done, timeout);
    });
}

int Stream::writeFixSize(const ByteArray::ptr& bytes, size_t size, Timeout timeout) {
    if (size > bytes->getReadSize()) {
        errno = EINVAL;
        return -1;
    }
    return RepeatUntilDone(
        size, [&](size_t done) { return WriteFromArray(*this, *bytes, size - done, timeout); });
}

int Stream::readBy(void* buffer, size_t size, Deadline deadline) {
    const DeadlineScope scope(deadline);
    return read(buffer, size);
}

int Stream::writeBy(const void* data, size_t size, Deadline deadline) {
    const DeadlineScope scope(deadline);
    return write(data, size);
}

}  // namespace sylar
