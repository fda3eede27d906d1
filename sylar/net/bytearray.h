#pragma once

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sylar {

/// A growing array of bytes with one cursor, and the codings of a binary protocol. The format is
/// in docs/networking.md; it is stored in files, so it never changes.
///
/// Writing overwrites or appends at the cursor. A read throws `std::out_of_range` if the input
/// ends too soon, and `std::range_error` if a varint does not fit its type; either way the cursor
/// stays. A length in the input never allocates more than is there. It is for one thread at a time.
/// Nothing here parks: the two file calls block the thread.
class ByteArray {
public:
    using ptr = std::shared_ptr<ByteArray>;

    /// `baseSize` is the size of the first allocation, which waits for the first write.
    explicit ByteArray(size_t baseSize = 4096) noexcept : m_baseSize(baseSize) {}
    ByteArray(const ByteArray&) = delete;
    ByteArray& operator=(const ByteArray&) = delete;

    /// Fixed width, big-endian unless `setIsLittleEndian` says otherwise.
    void writeFint8(int8_t value) { writeFuint8(value); }
    void writeFint16(int16_t value) { writeFuint16(value); }
    void writeFint32(int32_t value) { writeFuint32(value); }
    void writeFint64(int64_t value) { writeFuint64(value); }
    void writeFuint8(uint8_t value);
    void writeFuint16(uint16_t value);
    void writeFuint32(uint32_t value);
    void writeFuint64(uint64_t value);
    void writeFloat(float value);
    void writeDouble(double value);
    int8_t readFint8() { return static_cast<int8_t>(readFuint8()); }
    int16_t readFint16() { return static_cast<int16_t>(readFuint16()); }
    int32_t readFint32() { return static_cast<int32_t>(readFuint32()); }
    int64_t readFint64() { return static_cast<int64_t>(readFuint64()); }
    uint8_t readFuint8();
    uint16_t readFuint16();
    uint32_t readFuint32();
    uint64_t readFuint64();
    float readFloat();
    double readDouble();

    /// Varints, of which the signed ones are zigzag coded.
    void writeInt32(int32_t value) { writeInt64(value); }
    void writeUint32(uint32_t value) { writeUint64(value); }
    void writeInt64(int64_t value);
    void writeUint64(uint64_t value);
    int32_t readInt32();
    uint32_t readUint32();
    int64_t readInt64();
    uint64_t readUint64();

    /// A length and then the bytes. Writing throws `std::length_error` if the length does not fit.
    void writeStringF16(std::string_view value);
    void writeStringF32(std::string_view value);
    void writeStringF64(std::string_view value);
    void writeStringVint(std::string_view value);
    void writeStringWithoutLength(std::string_view value) { write(value.data(), value.size()); }
    std::string readStringF16();
    std::string readStringF32();
    std::string readStringF64();
    std::string readStringVint();

    void write(const void* data, size_t size);
    void read(void* buffer, size_t size);
    /// Reads at `position`, and leaves the cursor alone.
    void read(void* buffer, size_t size, size_t position) const;

    size_t getPosition() const noexcept { return m_position; }
    /// Moves the cursor. Moving past the end takes in what was put into `getWriteBuffers`; moving
    /// further than that throws `std::out_of_range`.
    void setPosition(size_t position);
    size_t getSize() const noexcept { return m_size; }
    /// How many bytes follow the cursor.
    size_t getReadSize() const noexcept { return m_size - m_position; }
    size_t getBaseSize() const noexcept { return m_baseSize; }

    /// Empties the array, and frees its memory if that has grown past the base size.
    void clear() noexcept;

    bool isLittleEndian() const noexcept { return m_littleEndian; }
    void setIsLittleEndian(bool littleEndian) noexcept { m_littleEndian = littleEndian; }

    /// The bytes after the cursor, which none of these moves. The view lasts until the next write.
    std::string_view view() const noexcept { return {m_data.get() + m_position, getReadSize()}; }
    std::string toString() const { return std::string(view()); }
    /// Each byte as two digits and a space, 32 to a line.
    std::string toHexString() const;

    /// Appends to `buffers` up to `size` bytes from the cursor or from `position`, and returns how
    /// many. They are valid until the array next grows.
    uint64_t getReadBuffers(std::vector<iovec>& buffers, uint64_t size = UINT64_MAX) const;
    uint64_t getReadBuffers(std::vector<iovec>& buffers, uint64_t size, uint64_t position) const;
    /// Appends to `buffers` room for `size` bytes at the cursor. Fill it, then call `setPosition`.
    uint64_t getWriteBuffers(std::vector<iovec>& buffers, uint64_t size);
    /// The same room as a pointer.
    char* prepareWrite(size_t size);

    /// Replaces a file's content with the bytes after the cursor. False, with errno, on failure.
    bool writeToFile(const std::string& path) const;
    /// Writes a file's content at the cursor. False, with errno, leaves the array as it was.
    bool readFromFile(const std::string& path);

private:
    template <class T>
    void writeFixed(T value);
    template <class T>
    T readFixed();
    template <class T>
    T readVarint();
    template <class Length>
    void writeString(std::string_view value, void (ByteArray::*writeLength)(Length));
    template <class Length>
    std::string readString(Length (ByteArray::*readLength)());
    std::unique_ptr<char[]> reserve(size_t size);
    void advance(size_t size) noexcept;

    std::unique_ptr<char[]> m_data;
    size_t m_position = 0;
    size_t m_size = 0;
    size_t m_offered = 0;  // The end of the room that getWriteBuffers has handed out.
    size_t m_capacity = 0;
    size_t m_baseSize;
    bool m_littleEndian = false;
};

}  // namespace sylar
