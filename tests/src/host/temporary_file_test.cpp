#include "host/temporary_file.hpp"

#include <fcntl.h>

#include "host/child_process.hpp"
#include "host/temporary_folder.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

using Kind = TemporaryFile::Kind;

TEST_CASE("a temporary file has no name, gives back what it got, and is inherited only if asked") {
    const Kind kind = GENERATE(Kind::Inherited, Kind::InMemory, Kind::OnDisk);
    TemporaryFile file(kind);
    const auto append = [&file](std::string_view text) { return file.append(std::as_bytes(std::span(text))); };
    CHECK(std::filesystem::hard_link_count(file.path()) == 0);
    CHECK(append("one") == 0);
    CHECK(append("two") == 3);
    std::string part(2, ' ');
    file.read(2, std::as_writable_bytes(std::span(part)));
    CHECK(part == "et");
    CHECK((run_briefly({"cat", file.path()}).output == "onetwo") == (kind == Kind::Inherited));
    CHECK(file.take_new() == "onetwo");
    append("three");
    CHECK(file.take_new() == "three");
}

TEST_CASE("what is stored in a shared file is in the file") {
    TemporaryFile file;
    file.share(3, "a test")[1] = 'x';
    CHECK(file.text() == std::string("\0x\0", 3));
}

TEST_CASE("a temporary folder goes with all that it holds") {
    std::filesystem::path file;
    {
        const TemporaryFolder folder;
        write_file(file = folder / "file", "text");
        REQUIRE(std::filesystem::exists(file));
    }
    CHECK(!std::filesystem::exists(file.parent_path()));
}

TEST_CASE("a descriptor is closed by its last owner") {
    const int number = open("/dev/null", O_RDONLY);
    Descriptor last;
    {
        Descriptor first(number);
        last = std::move(first);
    }
    CHECK(fcntl(number, F_GETFD) == 0);
    last = Descriptor();
    CHECK(fcntl(number, F_GETFD) < 0);
}

}  // namespace
}  // namespace tracefab::test
