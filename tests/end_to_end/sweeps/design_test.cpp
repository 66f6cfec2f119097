// Sweeps of a whole design: wildcards, named values and the platform as axes.
#include <fmt/ranges.h>

#include <bit>

#include "end_to_end/manual_reader.hpp"
#include "end_to_end/sweeps/sweep_space.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

/// Two CPUs of 2 GHz, each with a path of its own at 200 MHz, behind a memory that stalls for 20 us.
class DesignSpace : public SweepSpace {
public:
    static constexpr double instructions_a_second = 2e9;
    static constexpr double bus_cycles_a_second = 200e6;
    static constexpr double stall_seconds = 20e-6;

    DesignSpace() {
        write_file(*this / "soc.json", R"({"format": 1, "name": "soc", "values": {"bus": 128},
          "clocks": {"cpu": "2 GHz", "atb": "200 MHz", "axi": "1 GHz"},
          "components": {
            "cpu0": {"type": "cpu", "isa": "aarch64", "clock": "cpu"},
            "cpu1": {"type": "cpu", "isa": "aarch64", "clock": "cpu"},
            "etm0": {"type": "etm4", "base": "0x23040000", "cpu": "cpu0", "width": "$bus"},
            "etm1": {"type": "etm4", "base": "0x23140000", "cpu": "cpu1", "width": "$bus"},
            "etf_a": {"type": "etf", "base": "0x20010000", "clock": "atb", "width": "$bus", "memory_width": 256},
            "etf_b": {"type": "etf", "base": "0x20020000", "clock": "atb", "width": "$bus", "memory_width": 256},
            "funnel": {"type": "funnel", "base": "0x20040000", "inputs": 2, "clock": "axi", "width": "$bus"},
            "etr": {"type": "etr", "base": "0x20070000", "clock": "axi", "width": "$bus", "memory_width": 256},
            "noc": {"type": "interconnect", "clock": "axi", "stall_time": "20 us", "stall_period": "200 us"}},
          "links": [["etm0", "etf_a"], ["etm1", "etf_b"], ["etf_a", "funnel.in0"], ["etf_b", "funnel.in1"],
                    ["funnel", "etr"], ["etr", "noc"]]})");
        write_file(*this / "busy.json", R"({"format": 1, "programs": {"main": [
            {"thread": [{"pin": [1]}, {"compute": 1000000, "branch_density": 0.2, "indirect_share": 0.15}]},
            {"pin": [0]}, {"compute": 1000000, "branch_density": 0.2, "indirect_share": 0.15}]}})");
        write_file(*this / "size.json", R"({"format": 1, "platform": "soc.json", "workload": "busy.json",
            "session": {"event": "cs_etm/@etr/u", "all_cpus": true}, "expect": {"gap_totals.instructions": 0}})");
    }

    /// What each CPU makes, from a run that loses nothing.
    double bytes_a_second() const {
        run("size.json");
        return static_cast<double>(count("bytes.produced")) / static_cast<double>(count("instructions.traced")) *
               instructions_a_second;
    }
};

std::string power_of_two_from(double least) {
    return std::to_string(std::bit_ceil(static_cast<std::uint64_t>(least) + 1));
}

TEST_CASE("one search finds the narrowest bus, and another the smallest of all the ETFs") {
    const DesignSpace space;
    const double ipc = GENERATE(1.0, 2.0);
    const double rate = ipc * space.bytes_a_second();
    const std::string sweep = "size.json --set 'cpu*.ipc=" + std::to_string(ipc) + "' --out ";
    space.sweep(sweep + "bus --find values.bus=8..128");
    CHECK(space.query(".found[0].holds_at.number", "bus") ==
          power_of_two_from(8 * rate / DesignSpace::bus_cycles_a_second));
    // An ETF holds what arrives during a stall.
    space.sweep(sweep + "etf --find 'etf_*.size=512..64K'");
    CHECK(space.query(".found[0].holds_at.number", "etf") == power_of_two_from(rate * DesignSpace::stall_seconds));
    CHECK(space.query(".units", "etf") == R"({"etf_*.size":"bytes"})");
}

TEST_CASE("the command of a row repeats its pattern, its value and its platform") {
    const DesignSpace space;
    create_directory(space / "other");
    write_file(space / "other/slow.json", R"({"format": 1, "extends": "../soc.json", "clocks": {"atb": "50 MHz"}})");
    const CommandResult result = space.sweep(
        "size.json --vary platform=soc.json,other/slow.json --vary values.bus=16,128 --vary 'etf_?.size=1K,16K' "
        "--measure components.etf_b.peak_bytes --out sweep");
    // A bus of 16 bits at 50 MHz carries 100 MB/s, and 1 KiB lasts for less than a stall.
    CHECK(space.column("status", "sweep") == Texts{"fail", "pass", "fail", "pass", "fail", "fail", "fail", "pass"});
    CHECK(space.column("components.etf_b.peak_bytes", "sweep").front() == "1024");
    CHECK_THAT(result.out, Contains("platform         values.bus (bits)  etf_?.size"));
    for (const CsvRow& row : space.rows("sweep")) {
        space.shell("PATH=" + quoted_word(build_dir() / "bin") + " && " + row.at("command"));
        CHECK(row.at("instructions.dropped") == space.report("instructions.dropped").scalar());
    }
}

TEST_CASE("a range keeps to what all the parameters of a pattern allow") {
    const SweepSpace space;
    // The memory takes any number of pages, and the ETF only powers of two from 512 bytes.
    space.sweep("ring.json --limit 1us --vary '*.size=64M..256M' --out out");
    CHECK(space.column("*.size") == Texts{"64MiB", "128MiB", "256MiB"});
    CHECK_THAT(space.sweep("ring.json --vary '*.size=1K' --out out", 2).err, Contains("use 4 KiB to 256 MiB"));
}

TEST_CASE("an axis that names nothing, or would change nothing, is refused") {
    const SweepSpace space;
    for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
             {"--vary 'etf_*.size=1K..4K'", R"("etf_*" matches no component)"},
             {"--find values.bus=8..128", R"(did you mean "bus_width")"},
             {"--find values.bus_width=8..256", "use 8 bits to 128 bits"},
             {"--find 'tmc_etf0.*=1..4'", "no range in common"},
             {"--vary tmc_etf0.size=1K,2K --find 'tmc_*.size=1K..4K'", "tmc_etf0.size would change nothing"},
             {"--vary '*.width=32,64' --vary values.bus_width=32,64", "values.bus_width would change nothing"},
             {"--set '*.width=64' --vary values.bus_width=32,64", "no parameter refers to that value"},
             {"--set '*.clock=400MHz' --find clocks.atb=10MHz..1GHz", "no component runs on clocks.atb"},
             {"--vary '*.clock=1GHz,3GHz' --vary clocks.atb=1GHz,4GHz", "no component runs on clocks.atb"},
             {"--vary 'clocks.a*=1GHz,4GHz' --vary '*.clock=1GHz,3GHz'", "no component runs on clocks.apb or"},
             {"--vary platform=juno,jnuo", R"(unknown platform "jnuo")"},
             {"--vary platform=juno,juno", "twice"},
             {"--vary platform=juno --platform juno", "leave out one"},
             {"--vary platform=juno,k3 --set etm9.width=8", R"(unknown component "etm9")"},
             {"--find platform=juno..k3", "no parameter with a range"}}) {
        CHECK_THAT(space.sweep("ring.json --out out " + arguments, 2).err, Contains(cause));
        CHECK(!exists(space.out()));
    }
}

TEST_CASE("a clock may be varied only if something runs on it at some point") {
    const SweepSpace space;
    write_file(space / "spare.json",
               R"({"format": 1, "extends": "juno", "values": {"f": "1 GHz"}, "clocks": {"spare": "$f"}})");
    const std::string sweep = "ring.json --platform spare.json --limit 1us --out out --vary " +
                              std::string(GENERATE("clocks.spare", "values.f")) + "=100MHz,200MHz";
    CHECK_THAT(space.sweep(sweep, 2).err, Contains("no component runs on clocks.spare"));
    space.sweep(sweep + " --vary funnel0.clock=atb,1GHz,spare");
    space.sweep(sweep + " --set tpiu0.port_clock=spare");
}

TEST_CASE("the sizing guide's config fails whatever the cause of a loss, and if a CPU is not traced") {
    const Workspace work;
    for (const ShownCommand& command : commands_in(read_file(source_dir() / "docs/guides/size-a-fabric.md"))) {
        if (command.text.starts_with("cat ")) {
            write_file(work / command.text.substr(4), fmt::to_string(fmt::join(command.output, "\n")));
        }
    }
    for (const std::string flags : {"--set memory.write_latency=10us --set etf.size=256K", "--set values.bus_width=8",
                                    "--set noc.stall_time=95us --set etf.size=1M", "-m ,64K", "-C 0"}) {
        CAPTURE(flags);
        const CommandResult result = work.tracefab("run size.json " + flags);
        CHECK(result.status == 1);
        CHECK_THAT(result.out, Contains(flags == "-C 0" ? "instructions.delivered: expected"
                                                        : "gap_totals.instructions: expected"));
    }
}

TEST_CASE("a later axis makes an exception to a pattern, and a flag that cannot is warned of") {
    const SweepSpace space;
    const std::string sweep = "ring.json --limit 1us --out out ";
    CHECK(space.sweep(sweep + "--vary 'cpu*.ipc=2' --vary cpu0.ipc=1").err.find("no effect") == std::string::npos);
    CHECK_THAT(space.sweep(sweep + "--set cpu0.ipc=1 --vary 'cpu*.ipc=2'").err,
               Contains("--set cpu0.ipc=1 has no effect, since cpu*.ipc is set after it"));
}

TEST_CASE("a sweep of platforms is tied to each of them, and gives one that does not suit an error") {
    const SweepSpace space;
    write_file(space / "mine.json", R"({"format": 1, "extends": "juno", "name": "mine"})");
    const std::string plain = "ring.json --vary tmc_etf0.size=8K --out out --vary platform=";
    space.sweep(plain + "percpu,mine.json", 1);
    CHECK(space.column("status") == Texts{"error", "pass"});
    CHECK_THAT(space.column("reason").front(), Contains(R"(unknown component "tmc_etf0")"));
    CHECK_THAT(space.sweep(plain + "mine.json,percpu", 1).out, Contains("Ran        1 point"));
    CHECK_THAT(space.sweep(plain + "mine.json", 2).err, Contains("the list of platforms differs"));
    space.shell("echo >>mine.json");
    CHECK_THAT(space.sweep(plain + "percpu,mine.json", 2).err, Contains(R"(the platform "mine.json" differs)"));
}

TEST_CASE("a program is captured for the oldest of the platforms that can run it") {
    const SweepSpace space;
    write_file(space / "sort.json",
               R"({"format": 1, "verify": true, "program": [")" + workload("sort").string() + R"(", "1"]})");
    space.sweep("sort.json --vary platform=k3,n2,juno --out out", 1);
    CHECK(space.column("status") == Texts{"error", "pass", "pass"});
    CHECK_THAT(space.column("reason").front(), Contains("the CPUs of k3 are rv64"));
}

TEST_CASE("a failing point says which expectations it failed") {
    const SweepSpace space;
    // The ETR's buffer is as large as the ring.
    space.write_config("two.json", R"("workload": "sort.tfr", "expect": {"instructions.dropped": 0,
        "buffers.0.size": {"min": "2 MiB"}, "buffers.-1.size": {"min": "4 MiB"}})");
    const std::string sweep = "two.json --out out --vary session.aux_size=1M..4M";
    const CommandResult table = space.sweep(sweep);
    CHECK(space.column("failed") == Texts{"buffers.0.size; buffers.-1.size", "buffers.-1.size", ""});
    const std::string message = R"(buffers.0.size: expected {"min": "2 MiB"}, actual 1048576)";
    CHECK(space.query(".points[0].failed[0].message") == message);
    CHECK_THAT(table.out, Contains("  " + message + "; also buffers.-1.size\n"));
    CHECK_THAT(space.sweep(sweep + " --vary os.cpu=0,1").out,
               Contains("Failed     buffers.-1.size, at 4 points\nFailed     buffers.0.size, at 2 points\n"));

    CHECK_THAT(space.sweep("two.json --find session.aux_size=1M..2M --out out", 1).out,
               Contains(R"(at 2MiB, buffers.-1.size: expected {"min": "4 MiB"}, actual 2097152)"));
    CHECK(space.query(".found[0].failed | map(.path)") == R"(["buffers.-1.size"])");
    space.sweep("two.json --limit 1us --vary session.aux_size=4M --out out");
    CHECK(space.column("failed") == Texts{"outcome"});
}

}  // namespace
}  // namespace tracefab::test
