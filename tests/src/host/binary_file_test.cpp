#include "host/binary_file.hpp"

#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("numbers are stored low byte first, and a writer can go back") {
    const ScratchDir out;
    Bytes bytes;
    put_le(bytes, std::uint32_t{0x64636261});
    FileWriter writer(out / "file");
    writer.write(bytes);
    writer.seek(1);
    writer.write("X");
    writer.close();
    CHECK(read_file(out / "file") == "aXcd");
    FileReader reader(out / "file");
    reader.seek(2);
    CHECK(reader.get<std::uint16_t>() == 0x6463);
}

TEST_CASE("reading past the end names the file and the byte, and allocates nothing") {
    const ScratchDir out;
    write_file(out / "file", "abc");
    FileReader reader(out / "file");
    const Bytes first = reader.read(2);
    CHECK_THROWS_WITH(reader.read(~0ULL), Catch::Contains("file: byte 2: "));
    ByteCursor cursor(first, reader.path(), 100);
    CHECK(cursor.get<std::uint8_t>() == 'a');
    CHECK_THROWS_WITH(cursor.get<std::uint16_t>(), Catch::Contains("file: byte 101: "));
    CHECK_THROWS_WITH(FileReader(out / "absent"), Catch::Contains("absent: cannot be read: No such file"));
    CHECK_THROWS_WITH(FileReader(out.path()), Catch::Contains("not a regular file"));
}

TEST_CASE("a full disk is an error") {
    CHECK_THROWS_WITH(write_whole_file("/dev/full", Bytes(GENERATE(1, 100'000))), Catch::Contains("No space left"));
}

}  // namespace
}  // namespace tracefab::test
