#include "workload/stacks/stack_moves.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

#include "support/catch.hpp"
#include "support/host.hpp"
#include "tracefab/formats/isa/aarch64.hpp"
#include "tracefab/formats/isa/rv64.hpp"

namespace tracefab {
namespace {

/// The GNU assembler says what each line's opcode is. On RV64, only a mnemonic that starts with "c." is compressed.
std::vector<std::uint32_t> opcodes_of(const Isa& isa, const std::vector<std::string>& lines) {
    std::string source;
    for (const std::string& line : lines) {
        if (&isa == &rv64::isa) {
            source += line.starts_with("c.") ? ".option rvc\n" + line + "\n.half 0\n" : ".option norvc\n" + line + "\n";
        } else {
            source += line + "\n";
        }
    }
    const test::ScratchDir scratch;
    test::write_file(scratch / "a.s", source);
    const std::string tools(isa.triplet);
    const test::CommandResult result = test::shell("cd " + test::quoted_word(scratch.path()) + " && " + tools +
                                                   "-as a.s -o a.o && " + tools + "-objcopy -O binary a.o a.bin");
    REQUIRE(result.err.empty());
    const std::string bytes = test::read_file(scratch / "a.bin");
    std::vector<std::uint32_t> opcodes(lines.size());
    REQUIRE(bytes.size() == opcodes.size() * sizeof(std::uint32_t));
    std::memcpy(opcodes.data(), bytes.data(), bytes.size());
    return opcodes;
}

std::string term_of(const char* sign, GeneralRegister source) {
    return source == GeneralRegister::Zero ? "" : sign + ("r" + std::to_string(raw(source)));
}

std::string text_of(const DataMove& move) {
    const std::string value = term_of("", move.value);
    const std::string sum = term_of("", move.base) + term_of("+", move.other) +
                            (move.constant > 0 && move.base != GeneralRegister::Zero ? "+" : "") +
                            (move.constant != 0 ? std::to_string(move.constant) : "");
    switch (move.kind) {
        case DataMove::Kind::Add: return value + "=" + sum;
        case DataMove::Kind::AddWord: return value + "=word(" + sum + ")";
        case DataMove::Kind::Subtract: return value + "=" + term_of("", move.base) + term_of("-", move.other);
        case DataMove::Kind::Load: return value + "=[" + sum + "]";
        case DataMove::Kind::Store: return "[" + sum + "]=" + value;
        case DataMove::Kind::Link: return value + "=next";
        default: return value + "=?";
    }
}

void check_moves(const Isa& isa, const std::vector<std::pair<std::string, std::string>>& cases) {
    std::vector<std::string> lines;
    lines.reserve(cases.size());
    for (const auto& one : cases) {
        lines.push_back(one.first);
    }
    const std::vector<std::uint32_t> opcodes = opcodes_of(isa, lines);
    for (std::size_t index = 0; index < cases.size(); ++index) {
        DataMoves moves;
        stack_abi_of(isa).list_moves(opcodes[index], moves);
        std::string text;
        for (const DataMove& move : moves) {
            text += move.value == GeneralRegister::Zero ? "" : (text.empty() ? "" : " ") + text_of(move);
        }
        CAPTURE(lines[index]);
        CHECK(text == cases[index].second);
    }
}

TEST_CASE("A64 instructions move pointers as their assembly says") {
    check_moves(aarch64::isa, {{"stp x29, x30, [sp, #-512]!", "r31=r31-512 [r31]=r29 [r31+8]=r30"},
                               {"ldp x29, x30, [sp], #504", "r29=[r31] r30=[r31+8] r31=r31+504"},
                               {"ldp x29, x30, [x29, #16]", "r30=[r29+24] r29=[r29+16]"},
                               {"ldp w29, w30, [sp], #8", "r29=? r30=? r31=r31+8"},
                               {"stp d8, d9, [sp, #-32]!", "r31=r31-32"},
                               {"ldp q29, q30, [sp], #64", "r31=r31+64"},
                               {"str x30, [sp, #-256]!", "r31=r31-256 [r31]=r30"},
                               {"ldr x30, [sp, #32760]", "r30=[r31+32760]"},
                               {"ldur x29, [x29, #-8]", "r29=[r29-8]"},
                               {"ldr d30, [sp], #16", "r31=r31+16"},
                               {"ldr x30, [x0, x1]", "r30=?"},
                               {"ldrsw x30, [sp]", "r30=?"},
                               {"ldr x30, .", "r30=?"},
                               {"ldr d30, .", ""},
                               {"ldxp x29, x30, [x0]", "r29=? r30=?"},
                               {"stxr w30, x1, [x0]", "r30=?"},
                               {"stlr x30, [x0]", ""},
                               {".arch armv8.3-a; ldadd x1, x30, [x0]", "r30=?"},
                               {"swpa x1, x29, [x0]", "r29=?"},
                               {"stadd x30, [x0]", ""},
                               {"ldapr x30, [x0]", "r30=?"},
                               {"casal x30, x29, [x0]", "r30=?"},
                               {"casp x28, x29, x2, x3, [x0]", "r28=? r29=?"},
                               {"prfm #29, [x0]", ""},
                               {"ld1 {v0.16b}, [x30], #16", "r30=?"},
                               {"sub sp, sp, #39, lsl #12", "r31=r31-159744"},
                               {"sub sp, sp, x12", "r31=r31-r12"},
                               {"add x29, x1, x2, lsl #3", "r29=?"},
                               {"and sp, x9, #-64", "r31=?"},
                               {"mov x29, sp", "r29=r31"},
                               {"mov x30, x1", "r30=r1"},
                               {"mov x12, #0x20000", "r12=131072"},
                               {"movk x30, #1", "r30=?"},
                               {"cmp x0, #1", ""},
                               {"cmp sp, x1", ""},
                               {"tst x0, #1", ""},
                               {"ccmp x0, #1, #13, eq", ""},
                               {"mrs x30, tpidr_el0", "r30=?"},
                               {"fmov x30, d0", "r30=?"},
                               {"fmov d30, x0", ""},
                               {"umov w29, v0.b[1]", "r29=?"},
                               {"bl .", "r30=next"},
                               {"blr x1", "r30=next"},
                               {"ret", ""},
                               {"paciasp", ""}});
}

TEST_CASE("RV64 instructions move pointers as their assembly says") {
    check_moves(rv64::isa, {{"addi sp, sp, -2048", "r2=r2-2048"},
                            {"sd ra, -2040(s0)", "[r8-2040]=r1"},
                            {"ld s0, 2040(sp)", "r8=[r2+2040]"},
                            {"lw s0, 0(sp)", "r8=?"},
                            {"sw s0, 0(sp)", ""},
                            {"fld fs0, 0(sp)", ""},
                            {"lui t0, 0xFFFD9", "r5=-159744"},
                            {"addiw t0, t0, 16", "r5=word(r5+16)"},
                            {"add sp, sp, t0", "r2=r2+r5"},
                            {"sub sp, sp, s2", "r2=r2-r18"},
                            {"mul s0, a0, a1", "r8=?"},
                            {"andi sp, sp, -64", "r2=?"},
                            {"auipc ra, 1", "r1=?"},
                            {"amoadd.d s0, a0, (a1)", "r8=?"},
                            {"fmv.x.d s0, fa0", "r8=?"},
                            {"fmv.d.x fs0, a0", ""},
                            {"jalr t0, 0(a0)", "r5=next"},
                            {"c.addi16sp sp, -512", "r2=r2-512"},
                            {"c.addi16sp sp, 336", "r2=r2+336"},
                            {"c.addi4spn s0, sp, 676", "r8=r2+676"},
                            {"c.addi sp, -32", "r2=r2-32"},
                            {"c.sdsp ra, 328(sp)", "[r2+328]=r1"},
                            {"c.ldsp s0, 424(sp)", "r8=[r2+424]"},
                            {"c.sd s0, 168(a5)", "[r15+168]=r8"},
                            {"c.ld s0, 88(s0)", "r8=[r8+88]"},
                            {"c.lui t0, 0xFFFE1", "r5=-126976"},
                            {"c.li s0, -1", "r8=-1"},
                            {"c.mv sp, s4", "r2=r20"},
                            {"c.add sp, t0", "r2=r5+r2"},
                            {"c.srli s0, 1", "r8=?"},
                            {"c.jalr a0", "r1=next"},
                            {"c.jr ra", ""},
                            {"c.ebreak", ""}});
}

void check_frame_code(const Isa& isa, std::uint32_t (*opcode_of)(const FrameInstruction&),
                      const std::vector<std::string>& lines) {
    const StackAbi& abi = stack_abi_of(isa);
    std::vector<std::uint32_t> opcodes;
    for (const auto part : {abi.prologue, abi.epilogue}) {
        std::transform(part.begin(), part.end(), std::back_inserter(opcodes), opcode_of);
    }
    CHECK(opcodes == opcodes_of(isa, lines));
}

TEST_CASE("the prologues and epilogues of generated code are the usual ones") {
    const auto full = [](const FrameInstruction& instruction) { return instruction.opcode; };
    const auto compressed = [](const FrameInstruction& instruction) { return std::uint32_t{instruction.short_opcode}; };
    check_frame_code(aarch64::isa, full, {"stp x29, x30, [sp, #-16]!", "mov x29, sp", "ldp x29, x30, [sp], #16"});
    check_frame_code(rv64::isa, full,
                     {"addi sp, sp, -16", "sd ra, 8(sp)", "sd s0, 0(sp)", "addi s0, sp, 16", "ld ra, 8(sp)",
                      "ld s0, 0(sp)", "addi sp, sp, 16"});
    check_frame_code(rv64::isa, compressed,
                     {"c.addi sp, -16", "c.sdsp ra, 8(sp)", "c.sdsp s0, 0(sp)", "c.addi4spn s0, sp, 16",
                      "c.ldsp ra, 8(sp)", "c.ldsp s0, 0(sp)", "c.addi sp, 16"});
}

}  // namespace
}  // namespace tracefab
