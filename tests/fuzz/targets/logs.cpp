// The logs that `tracefab capture --from` reads.
#include "files/elf/elf.hpp"
#include "fuzz/targets/helpers.hpp"
#include "fuzz/targets/recording.hpp"
#include "tracefab/formats/isa/aarch64.hpp"
#include "tracefab/formats/isa/rv64.hpp"
#include "workload/import/log.hpp"

namespace tracefab::fuzz {
namespace {

void attempt_log(std::string_view input, const Isa& isa, const CodeMap& code) {
    const std::filesystem::path recording = scratch() / "imported.tfr";
    imports::import_log({.source = scratch_file("input.log", input), .output = recording, .code = code, .isa = &isa});
    check_import(recording);
}

Texts csv_seeds() {
    const std::string rows =
        "head -n 200 " + test::quoted_word(test::source_dir() / "tests/data/riscv/ecalls/ecalls.pcs");
    return {output_of("echo pc; " + rows),
            output_of(R"(printf 'A title\r\n"cpu";cycle;note;pc\r\n'; )" + rows +
                      R"( | awk '{printf "%d;%d;\"a;\"\"b\";%s\r\n", NR / 100, 3 * NR, $1}')")};
}

void attempt_csv(std::string_view input) {
    static const CodeMap code =
        read_elf(test::source_dir() / "tests/data/riscv/ecalls/ecalls.elf").code_mappings(0, "/ecalls");
    attempt_log(input, rv64::isa, code);
}

Texts tarmac_seeds() {
    return {R"(1 clk cpu0 IT (1) 00008000:000010008000_NS d2800020 O EL0t_n : MOV x0,#1
1 clk cpu0 R X0 0000000000000001
2 clk cpu0 IS (2) 00008004 54000041 O EL0t_n : B.NE 0x800c
3 clk cpu1 IT (1) 00009000 d61f0000 O EL0t_n : BR x0
4 clk cpu0 IT (3) 00008008 d4000001 O EL0t_n : SVC #0
9 clk cpu0 IT (4) ffff800000000400 d69f03e0 O EL1h_n : ERET
9 clk cpu1 IT (2) 00009000 d503207f O EL0t_n : WFI
12 clk cpu0 IT (5) 0000800c 97fffffd O EL0t_n : BL 0x8000
13 clk cpu0 IT (6) 00008000 4770 T usr : BX lr
)",
            R"(Tarmac Text Rev 3t
  1000 ns  ES  EXC Reset
  1500 ns  ES  (0000000000008000:d2800020) O el3h_s:         MOV x0,#1
                    R X0 0000000000000001
  2000 ns  ES  (0000000000008004:54ffffe1) O el3h_s:  CCFAIL B.NE 0x8000
  2500 ns  ES  (0000000000008008:--------) O el3h_s:
  4000 ns  ES  (0000000000000200:d5033fdf) O el3h_s:         ISB
)"};
}

}  // namespace

Target csv_log_target() {
    return {"csv_log", Target::Shape::Plain, csv_seeds, attempt_csv};
}

Target tarmac_log_target() {
    return {"tarmac_log", Target::Shape::Plain, tarmac_seeds,
            [](std::string_view input) { attempt_log(input, aarch64::isa, {}); }};
}

}  // namespace tracefab::fuzz
