#include "sylar/bytearray.h"

#include <cstring>
#include <random>

#include "tests/net/loopback.h"
#include "tests/support/catch.h"
#include "tests/support/temp_dir.h"

using namespace std::string_view_literals;
using sylar::ByteArray;
using sylar::test::ErrnoAfter;

namespace {

// These bytes are in users' files. They must read the same for ever.
constexpr std::string_view kStoredFormat =
    "\xfe"                                      // Fint8 -2
    "\x01\x02"                                  // Fuint16
    "\xff\xff\xff\xfd"                          // Fint32 -3
    "\x01\x02\x03\x04\x05\x06\x07\x08"          // Fuint64
    "\xac\x02"                                  // Uint32 300
    "\x01"                                      // Int32 -1
    "\xff\xff\xff\xff\x0f"                      // Int32, the least
    "\x80\x01"                                  // Int64 64
    "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"  // Uint64, the greatest
    "\x3f\xc0\x00\x00"                          // Float 1.5
    "\xc0\x04\x00\x00\x00\x00\x00\x00"          // Double -2.5
    "\x00\x02hi"                                // StringF16
    "\x00\x00\x00\x01x"                         // StringF32
    "\x00\x00\x00\x00\x00\x00\x00\x00"          // StringF64, empty
    "\x03you"                                   // StringVint
    "\x04\x03\x02\x01"                          // Fuint32, little-endian
    "\x01\x00z"sv;                              // StringF16, little-endian

void FillArray(ByteArray& array, std::string_view content) {
    array.writeStringWithoutLength(content);
    array.setPosition(0);
}

}  // namespace

TEST_CASE("a ByteArray writes the stored format", "[bytearray]") {
    ByteArray array(GENERATE(0, 1, 4096));
    array.writeFint8(-2);
    array.writeFuint16(0x0102);
    array.writeFint32(-3);
    array.writeFuint64(0x0102030405060708);
    array.writeUint32(300);
    array.writeInt32(-1);
    array.writeInt32(INT32_MIN);
    array.writeInt64(64);
    array.writeUint64(UINT64_MAX);
    array.writeFloat(1.5F);
    array.writeDouble(-2.5);
    array.writeStringF16("hi");
    array.writeStringF32("x");
    array.writeStringF64("");
    array.writeStringVint("you");
    array.setIsLittleEndian(true);
    array.writeFuint32(0x01020304);
    array.writeStringF16("z");
    array.setPosition(0);

    const sylar::test::TempDir directory;
    REQUIRE(array.writeToFile(directory.path("data")));
    CHECK(directory.read("data") == kStoredFormat);
}

TEST_CASE("a ByteArray reads the stored format", "[bytearray]") {
    const sylar::test::TempDir directory;
    ByteArray array;
    REQUIRE(array.readFromFile(directory.write("data", kStoredFormat)));
    array.setPosition(0);
    CHECK(array.readFint8() == -2);
    CHECK(array.readFuint16() == 0x0102);
    CHECK(array.readFint32() == -3);
    CHECK(array.readFuint64() == 0x0102030405060708);
    CHECK(array.readUint32() == 300);
    CHECK(array.readInt32() == -1);
    CHECK(array.readInt32() == INT32_MIN);
    CHECK(array.readInt64() == 64);
    CHECK(array.readUint64() == UINT64_MAX);
    CHECK(array.readFloat() == 1.5F);
    CHECK(array.readDouble() == -2.5);
    CHECK(array.readStringF16() == "hi");
    CHECK(array.readStringF32() == "x");
    CHECK(array.readStringF64().empty());
    CHECK(array.readStringVint() == "you");
    array.setIsLittleEndian(true);
    CHECK(array.readFuint32() == 0x01020304);
    CHECK(array.readStringF16() == "z");
    CHECK(array.getReadSize() == 0);
}

TEST_CASE("numbers of every size come back as they were written", "[bytearray]") {
    std::mt19937_64 random(7);
    std::vector<int64_t> values = {0, -1, INT64_MIN, INT64_MAX};
    for (int i = 0; i < 2000; ++i) values.push_back(static_cast<int64_t>(random()) >> (i % 64));

    ByteArray array(3);
    array.setIsLittleEndian(GENERATE(false, true));
    for (const int64_t value : values) {
        array.writeInt64(value);
        array.writeUint64(value);
        array.writeInt32(static_cast<int32_t>(value));
        array.writeFint16(static_cast<int16_t>(value));
        array.writeFint64(value);
    }
    array.setPosition(0);
    for (const int64_t value : values) {
        REQUIRE(array.readInt64() == value);
        REQUIRE(array.readUint64() == static_cast<uint64_t>(value));
        REQUIRE(array.readInt32() == static_cast<int32_t>(value));
        REQUIRE(array.readFint16() == static_cast<int16_t>(value));
        REQUIRE(array.readFint64() == value);
    }
}

TEST_CASE("bad input throws, allocates nothing and leaves the cursor", "[bytearray]") {
    ByteArray array;
    SECTION("a length beyond the end") {
        FillArray(array, "\x7f\xff\xff\xff\xff\xff\xff\xffz");
        CHECK_THROWS_AS(array.readStringF64(), std::out_of_range);
        CHECK_THROWS_AS(array.readStringF32(), std::out_of_range);
        CHECK_THROWS_AS(array.readStringF16(), std::out_of_range);
        CHECK_THROWS_AS(array.readStringVint(), std::out_of_range);
    }
    SECTION("a number that is cut short") {
        FillArray(array, "\x80\x80\x80");
        CHECK_THROWS_AS(array.readFuint32(), std::out_of_range);
        CHECK_THROWS_AS(array.readUint64(), std::out_of_range);
        CHECK_THROWS_AS(array.setPosition(4), std::out_of_range);
    }
    SECTION("a varint that does not fit") {
        FillArray(array, "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02");
        CHECK_THROWS_AS(array.readUint32(), std::range_error);
        CHECK_THROWS_AS(array.readUint64(), std::range_error);
    }
    SECTION("a string too long for its length") {
        CHECK_THROWS_AS(array.writeStringF16(std::string(65536, 'x')), std::length_error);
    }
    CHECK(array.getPosition() == 0);
}

TEST_CASE("writing in the middle overwrites, even with the array's own bytes", "[bytearray]") {
    ByteArray array(4);
    FillArray(array, "abcd");
    array.writeFuint8('A');
    array.setPosition(0);
    const std::string_view own = array.view();
    array.setPosition(4);
    array.writeStringVint(own);
    array.setPosition(0);
    CHECK(array.toString() == "Abcd\4Abcd");
    CHECK(array.toHexString() == "41 62 63 64 04 41 62 63 64 ");
    array.clear();
    CHECK(array.getSize() == 0);
}

TEST_CASE("a ByteArray lends its memory to scatter and gather calls", "[bytearray]") {
    ByteArray array(2);
    std::vector<iovec> parts;
    REQUIRE(array.getWriteBuffers(parts, 100) == 100);
    std::memcpy(parts.at(0).iov_base, "hello", 5);
    array.setPosition(5);
    CHECK(array.getSize() == 5);

    parts.clear();
    CHECK(array.getReadBuffers(parts) == 0);
    REQUIRE(array.getReadBuffers(parts, 100, 1) == 4);
    CHECK(std::string_view(static_cast<char*>(parts.at(0).iov_base), parts[0].iov_len) == "ello");
}

TEST_CASE("a file that cannot be read or written gives the cause", "[bytearray]") {
    const sylar::test::TempDir directory;
    ByteArray array;
    FillArray(array, "kept");
    CHECK(ErrnoAfter(array.readFromFile(directory.path("missing"))) == ENOENT);
    CHECK(ErrnoAfter(array.readFromFile(directory.path())) == EISDIR);
    CHECK(ErrnoAfter(array.writeToFile(directory.path("missing/data"))) == ENOENT);
    CHECK(array.readFromFile(directory.write("empty", "")));
    CHECK(array.toString() == "kept");
}
