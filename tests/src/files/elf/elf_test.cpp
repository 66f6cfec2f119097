#include "files/elf/elf.hpp"

#include <sstream>

#include "support/catch.hpp"
#include "support/host.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("an ELF file's entry, loader and code are those that readelf shows") {
    const std::string name = GENERATE("sort", "hello");
    const CommandResult listing =
        shell("aarch64-linux-gnu-readelf -lW " + quoted_word(workload(name)) +
              " | awk '/^Entry point/ { print $3 } /LOAD.* R E / { print $2, $3, $5 } /interpreter:/ { i = $4 } "
              "END { print i }' | tr -d ']'");
    std::uint64_t entry = 0;
    std::uint64_t offset = 0;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::string interpreter;
    std::istringstream(listing.out) >> std::hex >> entry >> offset >> address >> size >> interpreter;

    const ElfFile elf = read_elf(workload(name));
    CHECK(elf.machine == 183);
    CHECK(raw(elf.entry) == entry);
    CHECK(elf.interpreter.value_or("") == interpreter);
    REQUIRE(elf.code.size() == 1);
    CHECK(elf.code.front().file_offset == offset);
    CHECK(raw(elf.code.front().address) == address);
    CHECK(elf.code.front().size == size);
}

TEST_CASE("code is mapped in whole pages") {
    const ElfFile elf{.code = {{.address = Address{0x11F00}, .file_offset = 0x1F00, .size = 0x200}}};
    const Mapping mapping = elf.code_mappings(0x500000, "/a").at(0);
    CHECK(raw(mapping.start) == 0x511000);
    CHECK(mapping.file_offset == 0x1000);
    CHECK(mapping.size == 0x2000);
}

TEST_CASE("an ELF file that is cut off is refused") {
    const ScratchDir scratch;
    const std::size_t size = GENERATE(0, 3, 4, 20, 64, 100, 500);
    CAPTURE(size);
    write_file(scratch / "cut", read_file(workload("sort")).substr(0, size));
    CHECK_THROWS_AS(read_elf(scratch / "cut"), InputError);
}

}  // namespace
}  // namespace tracefab::test
