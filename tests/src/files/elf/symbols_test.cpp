#include "files/elf/symbols.hpp"

#include <random>

#include "files/elf/elf.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

constexpr Address library_text{0x7000'2000};

/// Two instructions each of `shown` (also `__shown` and `faint`), `hidden` and no function, and then `sizeless`.
std::vector<Mapping> linked_library(const std::string& options) {
    const ScratchDir out;
    write_file(out / "a.s",
               ".weak faint\n.type faint, %function\nfaint:\n.size faint, 8\n"
               ".globl __shown, shown\n.type __shown, %function\n.type shown, %function\n.type hidden, %function\n"
               ".type sizeless, %function\n__shown:\nshown: nop\nret\n.size __shown, 8\n.size shown, 8\n"
               "hidden: nop\nret\n.size hidden, 8\nnop\nnop\nsizeless: nop\nret\n");
    REQUIRE(shell("cd " + quoted_word(out.path()) + " && aarch64-linux-gnu-as a.s -o a.o && " +
                  "aarch64-linux-gnu-ld -shared a.o -Ttext=0x2000 -o a.so " + options)
                .status == 0);
    return read_elf(out / "a.so").code_mappings(0x7000'0000, "/lib/a.so");
}

TEST_CASE("a C++ function is named without its parameters") {
    CHECK(readable_name("_Z9quicksortPjS_PFbjjE") == "quicksort");
    CHECK(readable_name("_ZNK3Map4findEi") == "Map::find");
    CHECK(readable_name("_ZN12_GLOBAL__N_14workEv") == "(anonymous namespace)::work");
    CHECK(readable_name("f") == "f");
}

TEST_CASE("an address is named by its function, else by its file, else by itself") {
    const bool stripped = GENERATE(false, true);
    std::vector<Mapping> mappings = linked_library(stripped ? "-s" : "");
    Symbols symbols;
    CHECK(symbols.function_at(mappings, library_text + 4) == "shown");
    CHECK(symbols.function_at(mappings, library_text + 8) == (stripped ? "a.so+0x2008" : "hidden"));
    CHECK(symbols.function_at(mappings, library_text + 16) == "a.so+0x2010");
    CHECK(symbols.function_at(mappings, library_text + 28) == (stripped ? "a.so+0x201c" : "sizeless"));
    CHECK(symbols.function_at(mappings, Address{0xABC}) == "0xabc");
    mappings.push_back({library_text, 4, 0x10, "/later", nullptr});
    CHECK(symbols.function_at(mappings, library_text) == "later+0x10");
    CHECK(symbols.function_at(mappings, library_text + 4) == "shown");
}

TEST_CASE("a damaged image still gives every address a name") {
    std::vector<Mapping> mappings = linked_library("");
    const Bytes whole = *mappings.back().file;
    std::mt19937 random(1);
    int unnamed = 0;
    for (int attempt = 0; attempt < 500; ++attempt) {
        Bytes damaged = whole;
        for (int count = 0; count < 40; ++count) {
            // The tables lie at the end.
            damaged[count == 0 ? random() % 64 : whole.size() - 1 - random() % 1200] =
                static_cast<std::uint8_t>(random());
        }
        damaged.resize(attempt % 10 == 0 ? random() % whole.size() : whole.size());
        mappings.back().file = std::make_shared<const Bytes>(damaged);
        const std::string name = Symbols().function_at(mappings, library_text + 8);
        REQUIRE(!name.empty());
        unnamed += name == "a.so+0x2008" ? 1 : 0;
    }
    CHECK(unnamed > 0);
    CHECK(unnamed < 500);
}

}  // namespace
}  // namespace tracefab::test
