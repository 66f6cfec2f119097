// `tracefab decode` on streams that other tools made, and its listings.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

std::string riscv_data(const std::string& name) {
    return shipped("tests/data/riscv/" + name);
}

TEST_CASE("decode FILE prints a RISC-V stream's addresses") {
    const auto [stream, options, pcs] = GENERATE(table<std::string, std::string, std::string>({
        {"btm-cs8.ntrace", "--format ntrace", "pcs"},
        {"trap.k3style.ntrace", "--format ntrace --src-bits 12 --timestamps --src 6", "trap.pcs"},
        {"trap.delta.etrace", "--format etrace", "trap.pcs"},
        {"full.etrace", "--format etrace", "pcs"},
    }));
    const Workspace work;
    const CommandResult result =
        work.tracefab("decode " + riscv_data("ecalls/ecalls." + stream) + " --elf " + riscv_data("ecalls/ecalls.elf") +
                      " " + riscv_data("handler.elf") + " --pcs " + options);
    CHECK(result.status == 0);
    CHECK((result.out == work.shell("sed 's/0x/0 /; y/ABCDEF/abcdef/' " + riscv_data("ecalls/ecalls." + pcs)).out));
}

TEST_CASE("decode FILE prints what it can of a cut stream, and fails with the byte") {
    const Workspace work;
    work.shell("head -c 150 " + riscv_data("loops/loops.k3style.ntrace") + " > cut");
    const std::string command =
        "decode cut --format ntrace --src-bits 12 --timestamps --pcs --elf " + riscv_data("loops/loops.elf");
    const CommandResult result = work.tracefab(command);
    CHECK(result.status == 2);
    CHECK_THAT(result.out, Catch::StartsWith("0 100b0\n"));
    CHECK(result.err == "tracefab: cut: byte 144: the trace ends in the middle of a message; it is cut off\n");
    CHECK(work.tracefab(command + " --partial").status == 0);
}

TEST_CASE("decode lists N-Trace messages at the offsets and with the counts that libnexus-rv gives") {
    const Workspace work;
    const std::string stream = riscv_data("ecalls/ecalls.trap.k3style.ntrace");
    const CommandResult ours =
        work.tracefab("decode " + stream + " --format ntrace --src-bits 12 --timestamps --packets | " +
                      R"(sed -E 's/^cpu 6  byte ([0-9]+)  (\w+)(.* I-CNT=([0-9]+))?.* TSTAMP=([0-9]+)$/\1 \2 \5 \4/')");
    CHECK_THAT(ours.out, Catch::StartsWith("0 ProgTraceSync 1193046 0\n11 Ownership"));
    CHECK((ours.out ==
           work.shell(R"(sed -E 's/^Msg \S+ \+([0-9]+) (\w+) Time=([0-9]+)(.* ICNT=([0-9]+))?.*/\1 \2 \3 \5/' )" +
                      stream + ".txt")
               .out));
}

TEST_CASE("decode FILE takes the width of the hart from the ELF file, or code from a dump") {
    const Workspace work;
    // c.jal .+4; c.nop; c.nop, and a stream that counts two half-words from 0x100.
    work.shell(R"(printf '\021\040\001\000\001\000' >dump; printf '\044\015\000\013\204\000\013' >stream
        echo '.globl _start; _start: .incbin "dump"' |
            riscv64-linux-gnu-gcc -x assembler -march=rv32ic -mabi=ilp32 -nostdlib -static -Wl,-N,-Ttext=0x100,--build-id=none -o rv32 -)");
    const std::string command = "decode stream --format ntrace --pcs ";
    CHECK(work.tracefab(command + "--elf rv32").out == "0 100\n0 104\n");
    CHECK(work.tracefab(command + "--image dump@0x100 --rv32").out == "0 100\n0 104\n");
    CHECK(work.tracefab(command + "--image dump@0x100").out == "0 100\n0 102\n");
    CHECK_THAT(work.tracefab(command + "--image dump").err, Catch::Contains("say where it lay"));
    CHECK_THAT(work.tracefab(command + "--elf rv32 " + riscv_data("handler.elf")).err,
               Catch::Contains("code, and the rest is not"));
}

TEST_CASE("decode --branches names the functions at both ends") {
    const Workspace work;
    const CommandResult riscv =
        work.tracefab("decode " + riscv_data("calls/calls.delta.etrace") + " --format etrace --branches --elf " +
                      riscv_data("calls/calls.elf") +
                      " | grep -E '^cpu 0  tid 0  102[0-9a-f]+ _start -> 101[0-9a-f]+ [a-z_]+  call$'");
    CHECK(riscv.status == 0);

    work.run_sort("");
    CHECK(work.tracefab("decode out --branches | grep -E -- ' run -> [0-9a-f]+ scramble  call$'").status == 0);
    CHECK_THAT(work.tracefab("decode out --packets").err, Catch::Contains("trc_pkt_lister"));
}

TEST_CASE("decode FILE refuses options that cannot be meant") {
    const auto [options, complaint] = GENERATE(table<std::string, std::string>({
        {"--pcs", "--format"},
        {"--format ntrace", "--elf"},
        {"--format xtrace", "unknown format"},
        {"--format ntrace --packets --src-bits 13", "at most 12"},
        {"--format ntrace --packets --src 1", "--src-bits"},
        {"--format etrace --packets --return-stack 6", "power of two"},
        {"--format ntrace --elf /bin/sh", "not a linked RISC-V program"},
    }));
    const CommandResult result = Workspace().tracefab("decode " + riscv_data("loops/loops.htm.ntrace") + " " + options);
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Catch::Contains(complaint));
}

}  // namespace
}  // namespace tracefab::test
