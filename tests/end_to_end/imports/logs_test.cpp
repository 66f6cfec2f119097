// capture --from, with CSV and Tarmac.
#include "end_to_end/imports/logs.hpp"

#include <algorithm>

#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

Addresses numbers_of(const std::vector<Address>& addresses) {
    Addresses numbers(addresses.size());
    std::ranges::transform(addresses, numbers.begin(), [](Address address) { return raw(address); });
    return numbers;
}

std::string csv_of(const Addresses& addresses) {
    std::string text = "pc\n";
    for (const std::uint64_t address : addresses) {
        text += fmt::format("{:#x}\n", address);
    }
    return text;
}

const std::string with_sort = "--elf " + quoted_word(workload("sort"));

}  // namespace

TEST_CASE("QEMU's log as a CSV decodes to that log in perf and the lister") {
    const Workspace work;
    const Addresses ran = numbers_of(single_step({workload("sort")}));
    CHECK_THAT(import_log(work, csv_of(ran), with_sort).err, Contains("without times and without gaps"));
    work.run("--platform juno -e cs_etm//u --workload log.tfr --verify");
    CHECK(difference(work.by_perf(), ran).empty());
    CHECK(difference(work.by_lister(), ran).empty());
}

TEST_CASE("a RISC-V log gives the same trace whether or not it lists the ECALLs") {
    const Workspace work;
    const std::string program = workload("rv64/sleep");
    const Addresses retired = numbers_of(single_step_less_ecalls({program, "1"}));
    const std::string format = GENERATE("ntrace", "etrace");
    std::vector<std::string> recordings;
    for (const Addresses& log : {numbers_of(single_step({program, "1"})), retired}) {
        import_log(work, csv_of(log), "--elf " + quoted_word(program));
        work.run("--platform k3 -e rvtrace/format=" + format + "/u --workload log.tfr --verify");
        CHECK(difference(work.by_decode(), retired).empty());
        recordings.push_back(work.tracefab("decode out | grep -vc timestamp").out);
    }
    CHECK(recordings[0] == recordings[1]);
}

TEST_CASE("rows outside the code are a gap, across which nothing is invented") {
    const Workspace work;
    Addresses ran(shipped_sort_addresses().begin(), shipped_sort_addresses().begin() + 3000);
    Addresses logged = ran;
    for (const std::ptrdiff_t place : {2000, 1001, 500}) {
        logged.insert(logged.begin() + place, {0x70000000, 0x70000004});
    }
    work.run_sort("-e cs_etm//u --out first");
    const std::string told = import_log(work, csv_of(logged), "--elf first/symfs/sort").err;
    CHECK_THAT(told, Contains("6 instructions left out") && Contains("0x70000000, on line 502") && Contains("3 gaps"));
    CHECK_THAT(work.run("--platform juno -e cs_etm//u --workload log.tfr --verify").err, Contains("in 3 places"));
    std::vector<std::size_t> lengths;
    const ListerVerdict listed = judge_with_lister(work.out());
    for (const Addresses& stretch : listed.stretches.begin()->second) {
        lengths.push_back(stretch.size());
    }
    // The sort makes a system call after 17 instructions.
    CHECK(lengths == std::vector<std::size_t>{17, 483, 501, 999, 1000});
    CHECK(difference(work.by_perf(), ran).empty());
}

TEST_CASE("a log that does not fit its code is refused, and a rare break is an interrupt") {
    const Workspace work;
    Addresses ran = numbers_of(single_step({workload("sort")}));
    CHECK_THAT(import_log(work, csv_of(ran), with_sort + "@0x40", 2).err, Contains("the code does not lead to"));
    ran.insert(ran.begin() + 2, ran.begin(), ran.begin() + 2);
    CHECK_THAT(import_log(work, csv_of(ran), with_sort).err, Contains("1 interrupt inferred") && Contains("on line 4"));
    work.run("--platform juno --workload log.tfr --verify");
    CHECK(difference(work.by_perf(), ran).empty());
}

TEST_CASE("a CSV as people save it gives the recording of a clean one") {
    const Workspace work;
    const std::uint64_t entry = raw(single_step({workload("sort")}).front());
    const auto recording_of = [&](const std::string& pattern) {
        import_log(work, fmt::format(fmt::runtime(pattern), entry, entry + 4), with_sort);
        return read_file(work / "log.tfr");
    };
    const std::string clean = recording_of("pc,cycle\n{:x},10\n{:x},25\n");
    for (const std::string pattern :
         {"\xEF\xBB\xBFPC;Cycle\r\n{:#X};10\r\n;\r\n{:#x};25", "cycle\tpc\r10\t{:x}\r2.5E+01\t{:x}\r",
          "sep=,\nMy run\n\n\"pc\", \"cycle\"\n\"{:x}\", 10.0\n# done\n {:016x} , 0x19 ,\n",
          "# pc,text,cycle\n{:x},\"add x0, \"\"x1\"\"\nmore\",10\n{:x},,25\n\n"}) {
        CAPTURE(pattern);
        CHECK((recording_of(pattern) == clean));
    }
    CHECK((recording_of("pc,cycle\n{:x},10\n{:x},26\n") != clean));
}

TEST_CASE("a malformed log is refused with its line, and leaves no file") {
    const auto [log, message] = GENERATE(table<std::string, std::string>(
        {{"pc\n400000\n4.00E+05\n", "log:3: pc must be a hexadecimal number"},
         {"pc,cycle\n400000,1\n400004\n", "log:3: the row has 1 field"},
         {"pc,cycle\n400000,1,234\n", "log:2: the row has more fields"},
         {"pc,note,cycle\n400000,add x0,1,234\n", "log:2: the row has more fields"},
         {"pc,cycle\n400000,-1\n", "log:2: cycle must be a whole number"},
         {"pc,cycle\n400000,1.23457E+11\n", "log:2: cycle must be a whole number"},
         {"pc,cpu\n400000,4096\n", "log:2: CPU 4096 is beyond the limit"},
         {"pc,PC\n", "log:1: two columns"},
         {"pc\n\"400000\n400004\n", "log:2: a quotation mark"},
         {"pc\n400001\n", "log:2: no aarch64 instruction can lie at 0x400001"},
         {"pc\n70000000\n", "log:2: no --elf has code at 0x70000000"},
         {"pc\n", "log:1: the log has no instruction"},
         {"address\n400000\n", "log:1: this is neither CSV"},
         {std::string("\xFF\xFEp\0", 4), "log:1: this is UTF-16"},
         {"pc\n" + std::string(300'000, '4'), "log:2: the line is longer"},
         {tarmac_line(5, 0x8000, a64_nop) + tarmac_line(4, 0x8004, a64_nop), "log:2: CPU 0 goes from cycle 5 to 4"},
         {tarmac_line(5, 0x8000, a64_nop) + "6 clk cpu0 IT (2) 0000800", "log:2: an IT line needs"},
         {tarmac_line(5, 0x8000, a64_nop) + "6x clk IT (2) 00008004 d503201f O : NOP\n",
          "log:2: the time is no number"},
         {"1 clk IT (1) 00008000 4770 T usr : BX lr\n", "log:1: none of the instructions is A64"}}));
    const Workspace work;
    CHECK_THAT(import_log(work, log, with_sort, 2).err, Contains(message));
    CHECK(work.shell("ls").out == "log\n");
}

TEST_CASE("each style of Tarmac gives the same recording") {
    const Workspace work;
    const auto recording_of = [&](const std::string& log, const std::string& options = "") {
        import_log(work, log, options);
        return read_file(work / "log.tfr");
    };
    const std::string expected = recording_of(
        "1 clk IT (1) 00008000 d2800020 O EL3h_s : MOV x0,#1\n1 clk R X0 0000000000000001\n"
        "2 clk IS (2) 00008004 54000021 O EL3h_s : B.NE 0x8008\n5 clk IT (3) 00008008 17fffffe O EL3h_s : B\n");
    CHECK((recording_of("250 clk cpu0 IT (1) 00008000:000010008000_NS d2800020 O EL3h_s : MOVZ\nTUBE: IT is on\n"
                        "500 clk cpu0 IS (2) 00008004 54000021 O EL3h_s : B\n"
                        "1250 clk cpu0 IT (3) 00008008 17fffffe O EL3h_s : B\n") == expected));
    CHECK((recording_of("Tarmac Text Rev 3t\n 0 ns ES EXC Reset\n 0.5 ns ES (0000000000008000:d2800020) O el3h_s: MOV\n"
                        "   LD 00000020 ........\n 1 ns ES (0000000000008004:54000021) O el3h_s: CCFAIL B.NE\n"
                        " 2.5ns ES (0000000000008008:17fffffe) O el3h_s: B\n") == expected));
    CHECK((recording_of("2 cs IT (0000000000008000) d2800020 O ---_- : mov\n4 cs IS (8004:0002) 8004 54000021 O : b\n"
                        "10 cs IT (0000000000008008) 17fffffe O ---_- : b\n",
                        "--cycle-length 2") == expected));
}

TEST_CASE("a log's own kernel is traced as the kernel, in place of ours") {
    constexpr std::uint64_t vector = 0xFFFF800008010C00;  // Where ours has code too.
    const Workspace work;
    std::string log;
    Addresses all;
    for (std::uint64_t cycle = 0; cycle < 5000;) {
        for (const auto& [address, opcode] : {std::pair<std::uint64_t, std::uint32_t>{0x8000, a64_nop},
                                              {0x8004, a64_svc},
                                              {vector, a64_nop},
                                              {vector + 4, a64_eret},
                                              {0x8008, a64_br}}) {
            log += tarmac_line(cycle += 10, address, opcode);
            all.push_back(address);
        }
    }
    import_log(work, log);
    work.run("--platform juno -e cs_etm// --workload log.tfr --verify");
    CHECK(difference(work.by_lister(), all).empty());
    CHECK(difference(work.by_perf(), all).empty());
    work.run("--platform juno -e cs_etm//u --workload log.tfr --verify");
    CHECK(difference(work.by_lister(), user_part(all)).empty());
    work.run("--platform juno -e cs_etm//k --workload log.tfr --verify");
    CHECK(work.count("instructions.delivered") == all.size() - user_part(all).size());

    import_log(work, tarmac_line(1, vector, a64_br));
    CHECK_THAT(work.run("--platform juno -e cs_etm//u --workload log.tfr").out, Contains("excludes the kernel"));
}

TEST_CASE("other code at an address that has run is a gap") {
    const Workspace work;
    const std::string log = tarmac_line(1, 0x8000, a64_nop) + tarmac_line(2, 0x8004, a64_br) +
                            tarmac_line(3, 0x8000, a64_br) + tarmac_line(4, 0x8004, a64_br);
    CHECK_THAT(import_log(work, log).err, Contains("other code had run") && Contains("on line 3"));
    work.run("--platform juno -e cs_etm//u --workload log.tfr --verify");
    CHECK(work.by_lister() == Addresses{0x8000, 0x8004, 0x8004});
}

TEST_CASE("the manual's conversions read what Spike and gem5 write") {
    const Workspace work;
    const auto [simulator, program, line] = GENERATE(table<std::string, std::string, std::string>(
        {{"spike", "rv64/sort",
          "core   0: {1:#018x} (0x00000517) auipc a0, 0x0\ncore   0: 3 {1:#018x} (0x00000517) x10 0x80\n"},
         {"gem5", "sort", "{0:>12}: system.cpu: T0 : {1:#x}    :   movz x0, #0  : IntAlu :  D=0x0000000000000000\n"}}));
    Addresses ran = numbers_of(single_step_less_ecalls({workload(program)}));
    ran.resize(2000);
    std::string log;
    std::uint64_t tick = 5'000'000'000;
    for (const std::uint64_t address : ran) {
        log += fmt::format(fmt::runtime(line), tick += 500, address);
    }
    write_file(work / (simulator + ".log"), log);
    std::filesystem::copy_file(workload(program), work / "program");
    const std::string conversion =
        work.shell("grep '^awk.* " + simulator + ".log' " + shipped("docs/guides/imports.md")).out;
    REQUIRE(work.shell("tracefab() { " + tracefab_program() + " \"$@\"; }; " + conversion).status == 0);
    CHECK(difference(recorded_addresses(work / "run.tfr"), ran).empty());
}

}  // namespace tracefab::test
