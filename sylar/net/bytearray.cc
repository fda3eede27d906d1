#include "sylar/net/bytearray.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

#include "sylar/base/compiler.h"
#include "sylar/base/errno_guard.h"

namespace sylar {
namespace {

constexpr size_t kLongestVarint = 10;
constexpr size_t kFileChunk = 64 * 1024;

[[noreturn]] void ThrowTruncated(uint64_t wanted, size_t position, size_t size) {
    throw std::out_of_range(fmt::format(
        "ByteArray: {} bytes wanted at position {}, but it ends at {}", wanted, position, size));
}

// Converts between the host's order and the chosen one, which is the same either way.
template <class T>
T InByteOrder(T value, bool littleEndian) {
    if (littleEndian == (std::endian::native == std::endian::little)) return value;
    return static_cast<T>(__builtin_bswap64(value) >> (64 - 8 * sizeof value));
}

template <class Unsigned>
std::make_signed_t<Unsigned> FromZigzag(Unsigned coded) {
    return static_cast<std::make_signed_t<Unsigned>>((coded >> 1) ^ (Unsigned{0} - (coded & 1)));
}

// Closes `file`. False, with the errno of the first failure, if anything has gone wrong with it.
bool FinishFile(FILE* file) {
    if (!std::ferror(file)) return std::fclose(file) == 0;
    const ErrnoGuard keepCause;
    std::fclose(file);
    return false;
}

}  // namespace

// Makes room for `size` bytes at the cursor. It returns the old memory, if it had to move, because
// the bytes to be written may lie there.
std::unique_ptr<char[]> ByteArray::reserve(size_t size) {
    if (SYLAR_LIKELY(m_data && size <= m_capacity - m_position)) return nullptr;
    if (size > size_t{PTRDIFF_MAX} - m_position) throw std::length_error("ByteArray: too large");
    const size_t capacity = std::max({m_position + size, m_capacity * 2, m_baseSize});
    auto grown = std::make_unique_for_overwrite<char[]>(capacity);
    std::copy_n(m_data.get(), std::max(m_size, m_offered), grown.get());
    m_capacity = capacity;
    return std::exchange(m_data, std::move(grown));
}

void ByteArray::advance(size_t size) noexcept {
    m_position += size;
    m_size = std::max(m_size, m_position);
}

void ByteArray::write(const void* data, size_t size) {
    if (size == 0) return;
    const auto old = reserve(size);
    std::memmove(m_data.get() + m_position, data, size);
    advance(size);
}

void ByteArray::read(void* buffer, size_t size, size_t position) const {
    if (position > m_size || size > m_size - position) ThrowTruncated(size, position, m_size);
    if (size > 0) std::memcpy(buffer, m_data.get() + position, size);
}

void ByteArray::read(void* buffer, size_t size) {
    read(buffer, size, m_position);
    m_position += size;
}

template <class T>
void ByteArray::writeFixed(T value) {
    if (SYLAR_UNLIKELY(sizeof value > m_capacity - m_position)) reserve(sizeof value);
    value = InByteOrder(value, m_littleEndian);
    char* out = m_data.get() + m_position;
    advance(sizeof value);
    std::memcpy(out, &value, sizeof value);
}

template <class T>
T ByteArray::readFixed() {
    T value;
    if (sizeof value > getReadSize()) ThrowTruncated(sizeof value, m_position, m_size);
    std::memcpy(&value, m_data.get() + m_position, sizeof value);
    m_position += sizeof value;
    return InByteOrder(value, m_littleEndian);
}

void ByteArray::writeFuint8(uint8_t value) { writeFixed(value); }
void ByteArray::writeFuint16(uint16_t value) { writeFixed(value); }
void ByteArray::writeFuint32(uint32_t value) { writeFixed(value); }
void ByteArray::writeFuint64(uint64_t value) { writeFixed(value); }
void ByteArray::writeFloat(float value) { writeFixed(std::bit_cast<uint32_t>(value)); }
void ByteArray::writeDouble(double value) { writeFixed(std::bit_cast<uint64_t>(value)); }
uint8_t ByteArray::readFuint8() { return readFixed<uint8_t>(); }
uint16_t ByteArray::readFuint16() { return readFixed<uint16_t>(); }
uint32_t ByteArray::readFuint32() { return readFixed<uint32_t>(); }
uint64_t ByteArray::readFuint64() { return readFixed<uint64_t>(); }
float ByteArray::readFloat() { return std::bit_cast<float>(readFuint32()); }
double ByteArray::readDouble() { return std::bit_cast<double>(readFuint64()); }

void ByteArray::writeUint64(uint64_t value) {
    if (SYLAR_UNLIKELY(kLongestVarint > m_capacity - m_position)) reserve(kLongestVarint);
    char* out = m_data.get() + m_position;
    size_t size = 0;
    for (; value >= 0x80; value >>= 7) out[size++] = static_cast<char>(value | 0x80);
    out[size++] = static_cast<char>(value);
    advance(size);
}

void ByteArray::writeInt64(int64_t value) {
    writeUint64((static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63));
}

template <class T>
T ByteArray::readVarint() {
    constexpr int kBits = std::numeric_limits<T>::digits;
    T value = 0;
    size_t next = m_position;
    for (int shift = 0;; shift += 7) {
        if (next == m_size) ThrowTruncated(next - m_position + 1, m_position, m_size);
        const auto byte = static_cast<uint8_t>(m_data[next++]);
        if (kBits - shift < 7 && byte >> (kBits - shift) != 0) {
            throw std::range_error(fmt::format(
                "ByteArray: the varint at position {} has more than {} bits", m_position, kBits));
        }
        value |= static_cast<T>(byte & 0x7f) << shift;
        if (byte < 0x80) break;
    }
    m_position = next;
    return value;
}

uint32_t ByteArray::readUint32() { return readVarint<uint32_t>(); }
uint64_t ByteArray::readUint64() { return readVarint<uint64_t>(); }
int32_t ByteArray::readInt32() { return FromZigzag(readUint32()); }
int64_t ByteArray::readInt64() { return FromZigzag(readUint64()); }

template <class Length>
void ByteArray::writeString(std::string_view value, void (ByteArray::*writeLength)(Length)) {
    if (value.size() > std::numeric_limits<Length>::max()) {
        throw std::length_error(fmt::format("ByteArray: {} bytes do not fit a {}-bit length",
                                            value.size(), std::numeric_limits<Length>::digits));
    }
    const auto old = reserve(kLongestVarint + value.size());
    (this->*writeLength)(static_cast<Length>(value.size()));
    write(value.data(), value.size());
}

template <class Length>
std::string ByteArray::readString(Length (ByteArray::*readLength)()) {
    const size_t start = m_position;
    const Length length = (this->*readLength)();
    if (length > getReadSize()) ThrowTruncated(length, std::exchange(m_position, start), m_size);
    std::string value(view().substr(0, length));
    m_position += length;
    return value;
}

void ByteArray::writeStringF16(std::string_view value) {
    writeString(value, &ByteArray::writeFuint16);
}
void ByteArray::writeStringF32(std::string_view value) {
    writeString(value, &ByteArray::writeFuint32);
}
void ByteArray::writeStringF64(std::string_view value) {
    writeString(value, &ByteArray::writeFuint64);
}
void ByteArray::writeStringVint(std::string_view value) {
    writeString(value, &ByteArray::writeUint64);
}
std::string ByteArray::readStringF16() { return readString(&ByteArray::readFuint16); }
std::string ByteArray::readStringF32() { return readString(&ByteArray::readFuint32); }
std::string ByteArray::readStringF64() { return readString(&ByteArray::readFuint64); }
std::string ByteArray::readStringVint() { return readString(&ByteArray::readUint64); }

void ByteArray::setPosition(size_t position) {
    if (position > std::max(m_size, m_offered)) ThrowTruncated(0, position, m_size);
    m_position = position;
    advance(0);
}

void ByteArray::clear() noexcept {
    m_position = m_size = m_offered = 0;
    if (m_capacity > m_baseSize) {
        m_data.reset();
        m_capacity = 0;
    }
}

std::string ByteArray::toHexString() const {
    constexpr char kDigits[] = "0123456789abcdef";
    std::string text;
    size_t count = 0;
    for (const unsigned char byte : view()) {
        if (count > 0 && count % 32 == 0) text += '\n';
        text += {kDigits[byte >> 4], kDigits[byte & 15], ' '};
        ++count;
    }
    return text;
}

uint64_t ByteArray::getReadBuffers(std::vector<iovec>& buffers, uint64_t size) const {
    return getReadBuffers(buffers, size, m_position);
}

uint64_t ByteArray::getReadBuffers(std::vector<iovec>& buffers, uint64_t size,
                                   uint64_t position) const {
    size = position < m_size ? std::min<uint64_t>(size, m_size - position) : 0;
    if (size > 0) buffers.push_back({m_data.get() + position, size});
    return size;
}

char* ByteArray::prepareWrite(size_t size) {
    reserve(size);
    m_offered = std::max(m_offered, m_position + size);
    return m_data.get() + m_position;
}

uint64_t ByteArray::getWriteBuffers(std::vector<iovec>& buffers, uint64_t size) {
    if (size > 0) buffers.push_back({prepareWrite(size), size});
    return size;
}

bool ByteArray::writeToFile(const std::string& path) const {
    FILE* file = std::fopen(path.c_str(), "wbe");
    if (!file) return false;
    if (getReadSize() > 0) std::fwrite(view().data(), 1, getReadSize(), file);
    return FinishFile(file);
}

bool ByteArray::readFromFile(const std::string& path) {
    std::unique_ptr<FILE, bool (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), FinishFile);
    if (!file) return false;
    ByteArray content;
    while (const size_t size =
               std::fread(content.prepareWrite(kFileChunk), 1, kFileChunk, file.get())) {
        content.advance(size);
    }
    if (!FinishFile(file.release())) return false;
    write(content.m_data.get(), content.m_size);
    return true;
}

}  // namespace sylar
