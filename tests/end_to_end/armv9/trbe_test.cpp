// The TRBE under the driver model, against arithmetic and perf's view of the records.
#include <fmt/core.h>

#include "end_to_end/armv9/witness.hpp"
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

CommandResult sort_on_n2(const Workspace& work, const std::string& options) {
    return work.run("--platform n2 --verify -e cs_etm//u --workload " + shipped("traces/sort.tfr") + " " + options);
}

/// "OFFSET SIZE FLAGS" of each AUX record, as perf reads them.
std::string aux_records(const Workspace& work) {
    return work
        .shell(R"(perf report -D -i out/perf.data | awk '$4 == "PERF_RECORD_AUX" || $5 == "PERF_RECORD_AUX" {
        for (i = 1; i <= NF; ++i) if ($i == "offset:") print $(i + 1), $(i + 3), $(i + 5) }')")
        .out;
}

const std::string without_errata = set_for_each("ete", "core=neoverse-v2");

TEST_CASE("a wrap loses what runs until its interrupt is taken") {
    const unsigned latency = GENERATE(250, 1000, 4000);
    const Workspace work;
    sort_on_n2(work, fmt::format("--per-thread -m ,64K --set trbe0.interrupt_latency={}ns", latency) + without_errata);
    constexpr double instructions_in_a_nanosecond = 2;
    CHECK(work.count("instructions.missing_to.buffer_full") ==
          Approx(latency * instructions_in_a_nanosecond).margin(30));
    CHECK(work.count("instructions.missing") == work.count("instructions.missing_to.buffer_full"));
    const PerfVerdict perf = judge_with_perf(work.out());
    CHECK_THAT(perf.messages, Catch::Contains("collision  1 times out of 2"));
    CHECK(perf.by_tid.at(1000).size() == shipped_sort_addresses().size() - work.count("instructions.missing"));
    // The tool wakes at half of the ring.
    CHECK_THAT(aux_records(work), Catch::Matches("0 0x8000 0x108\n0x8000 0x[0-9a-f]+ 0x100\n"));
}

TEST_CASE("a ring that the tool does not empty ends in an empty TRUNCATED record") {
    const Workspace work;
    sort_on_n2(work, "--per-thread -m ,32K --set tool.latency=1ms" + without_errata);
    // The limit lies a page before the tail, since the ring never gives its last byte.
    CHECK(aux_records(work) == "0 0x4000 0x108\n0x4000 0x3000 0x108\n0x7fff 0 0x101\n");
}

TEST_CASE("the workarounds cost a page at each fill, and align each start to a page") {
    const Workspace work;
    sort_on_n2(work, "--per-thread -m ,128K --set os.migrate_every=20us");
    const std::string records = aux_records(work);
    CHECK(std::ranges::count(records, '\n') > 3);
    CHECK_THAT(records, Catch::Matches("((0|0x[0-9a-f]+000) 0x[0-9a-f]+ 0x10[08]\n)+"));
    sort_on_n2(work, "--per-thread -m ,64K");
    CHECK_THAT(aux_records(work), Catch::StartsWith("0 0x7000 0x108\n0x8000 "));
}

TEST_CASE("a thread that moves between TRBEs decodes whole") {
    const Workspace work;
    const std::string version = GENERATE("6.1", "6.12", "7.3");
    sort_on_n2(work, "--per-thread --set os.migrate_every=20us --set driver.version=" + version);
    CHECK_THAT(difference(work.by_perf(), shipped_sort_addresses()), Catch::Equals(""));
    CHECK(work.count("components.trbe3.bytes_written") > 0);
}

TEST_CASE("slow memory shows in the wait for the drain, and then as an overflow") {
    const Workspace work;
    sort_on_n2(work, "--per-thread --set memory.write_latency=1us");
    CHECK(std::stoull(work.wait("trbe0", "drain").find("longest_ns")->scalar()) >= 900);
    CHECK(work.count("instructions.dropped") == 0);
    // Eight bursts of 128 bytes in 10 us are less than a fifth of what the ETE makes.
    sort_on_n2(work, "--per-thread --set memory.write_latency=10us");
    CHECK(work.count("instructions.dropped") > shipped_sort_addresses().size() / 2);
}

TEST_CASE("a run with wraps and errata is the same in lockstep") {
    const std::string config = GENERATE("trbe-overwrite", "trbe-out-of-range", "trbe-latency", "script-trbe");
    const Workspace work;
    work.run(shipped("configs/" + config + ".json"));
    work.run(shipped("configs/" + config + ".json") + " --lockstep --shuffle 1 --out other");
    CHECK(work.shell("diff -rq out other").out.empty());
}

}  // namespace
}  // namespace tracefab::test
