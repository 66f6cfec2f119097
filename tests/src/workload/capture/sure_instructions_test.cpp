// The opcodes are those of the GNU assembler.
#include "qemu/capture/sure_instructions.hpp"

#include <algorithm>
#include <array>

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("on AArch64, integer arithmetic is sure to run, and no access to memory or a system register is") {
    // add, mov, adrp, csel, udiv, madd
    constexpr std::array<std::uint32_t, 6> sure{0x91000420, 0x528000a0, 0x90000000, 0x9a820020, 0x9ac20820, 0x9b020c20};
    // ldr, ldr of a literal, stp, ldxr, ldadd, ld1, dc zva, mrs, autia
    constexpr std::array<std::uint32_t, 9> doubtful{0xf9400020, 0x58000000, 0xa9bf7bfd, 0xc85f7c20, 0xf8200041,
                                                    0x4c407000, 0xd50b7420, 0xd5380000, 0xdac11020};
    CHECK(std::ranges::all_of(sure, qemu::sure_test_for("aarch64")));
    CHECK(std::ranges::none_of(doubtful, qemu::sure_test_for("aarch64")));
    CHECK(std::ranges::none_of(sure, qemu::sure_test_for("mips")));
}

TEST_CASE("on RV64, integer arithmetic is sure to run, and no access to memory, a CSR or the rounding mode is") {
    // addi, auipc, lui, addw, slliw, div, c.addi4spn, c.li, c.mv, c.slli
    constexpr std::array<std::uint32_t, 10> sure{0x06458513, 0x00001517, 0x00064537, 0x00c5853b, 0x0015951b,
                                                 0x02c5c533, 0x0028,     0x4505,     0x852e,     0x0506};
    // ld, sd, fld, amoadd.w, fadd.d, rdcycle, c.ld, c.sd, c.ldsp, c.sdsp, c.fldsp
    constexpr std::array<std::uint32_t, 11> doubtful{
        0x0015b503, 0x00a5b0a3, 0x0015b507, 0x00b6252f, 0x02c5f553, 0xc0002573, 0x6588, 0xe588, 0x6522, 0xe42a, 0x2522};
    CHECK(std::ranges::all_of(sure, qemu::sure_test_for("riscv64")));
    CHECK(std::ranges::none_of(doubtful, qemu::sure_test_for("riscv64")));
}

}  // namespace
}  // namespace tracefab::test
