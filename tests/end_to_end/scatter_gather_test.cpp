// Buffers of scattered pages, against flat ones.
#include <algorithm>

#include "end_to_end/tables.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

constexpr std::uint64_t page_bytes = 4096;

/// With a SoC-400 ETR before its CATU, this platform has all three kinds of buffer. Its memory is at 514 GiB.
CommandResult trace_into(const Workspace& work, const std::string& mode, std::uint64_t pages, const std::string& more) {
    return work.run(
        "--platform soc600 --set tmc_etr0.generation=soc400 --sysfs --sink tmc_etr0 --source etm0 --reg-log" +
        (" --set driver.etr_buffer=" + mode) + " --buffer-size " + std::to_string(pages * page_bytes) + " " + more);
}

void record_sort(const Workspace& work, std::uint64_t instructions) {
    REQUIRE(work.tracefab("capture -o sort.tfr --max-instructions " + std::to_string(instructions) + " -- " +
                          quoted_word(workload("sort")) + " 100000")
                .status == 0);
}

/// Equal frames are equal deframed bytes. The flat buffer's results stay in "flat", the CATU's in "out".
void check_all_as_flat(const Workspace& work, std::uint64_t pages, const std::string& more) {
    trace_into(work, "flat", pages, more + " --out flat");
    for (const char* mode : {"sg", "catu"}) {
        CAPTURE(mode, pages);
        trace_into(work, mode, pages, more);
        const std::vector<std::uint64_t> data = checked_table_pages(work);
        CHECK(*std::min_element(data.begin(), data.end()) >= 1ULL << 32U);
        CHECK(work.shell("diff -r out/snapshot flat/snapshot").status == 0);
        CHECK(work.count("harvests.0.size") > (pages - 1) * page_bytes);
        CHECK(work.count("instructions.dropped") == 0);
        CHECK(work.report("misuse").elements().empty());
    }
}

TEST_CASE("trace that ends in the last page is the same in SG, CATU and flat buffers") {
    const std::uint64_t pages = GENERATE(1, 2, 257, 1023, 1024, 1025);
    const Workspace work;
    // The sort makes trace at a steady rate, so two trials find the length that ends in the middle of the last page.
    std::uint64_t instructions = pages * 10'000;
    for (int trial = 0; trial < 2; ++trial) {
        record_sort(work, instructions);
        trace_into(work, "flat", 2 * pages, "--workload sort.tfr");
        instructions = instructions * (pages * page_bytes - page_bytes / 2) / work.count("harvests.0.size");
    }
    record_sort(work, instructions);
    check_all_as_flat(work, pages, "--workload sort.tfr");
    CHECK(!work.report("harvests.0.truncated").boolean());
    CHECK(work.count("instructions.delivered") == work.count("instructions.retired"));
}

TEST_CASE("a 64 MiB buffer that wraps is the same as SG, CATU and flat") {
    const Workspace work;
    record_sort(work, 235'000'000);
    check_all_as_flat(work, 16384, "--workload sort.tfr");
    CHECK(work.report("harvests.0.truncated").boolean());
}

TEST_CASE("a wrapped buffer of scattered pages decodes as the tail of the execution") {
    const std::string mode = GENERATE("sg", "catu");
    const std::uint64_t pages = GENERATE(2, 5);
    const Workspace work;
    trace_into(work, mode, pages, "--verify --workload " + shipped("traces/sort.tfr"));
    const Addresses decoded = user_part(work.by_lister());
    // At 2.2 bits each, less up to a sync period at the start.
    CHECK(decoded.size() > (pages - 1) * page_bytes * 3);
    CHECK_THAT(difference(decoded, tail_of(shipped_sort_addresses(), decoded.size())), Catch::Equals(""));
}

TEST_CASE("a wrap across a link between table pages keeps the tail") {
    const Workspace work;
    record_sort(work, 20'000'000);
    check_all_as_flat(work, 1025, "--verify --workload sort.tfr");
    CHECK(work.count("bytes.lost.wrap") > 1'000'000);
}

TEST_CASE("tables are built over the kernel's own pages, which perf then decodes") {
    const std::uint64_t system_pages = GENERATE(1, 4, 16);
    const std::string platform = GENERATE("juno --set driver.etr_buffer=sg", "soc600");
    const Workspace work;
    work.run("--platform " + platform + " -e cs_etm//u --per-thread -m ,32M --reg-log --set os.page_size=" +
             std::to_string(system_pages * page_bytes) + " --workload " + shipped("traces/sort.tfr"));
    const std::vector<std::uint64_t> data = checked_table_pages(work);
    std::size_t misplaced = 0;
    for (std::size_t index = 1; index < data.size(); ++index) {
        const bool starts_system_page = index % system_pages == 0;
        misplaced += (data[index] == data[index - 1] + page_bytes) == starts_system_page ? 1 : 0;
        misplaced += data[index] / page_bytes % system_pages != index % system_pages ? 1 : 0;
    }
    CHECK(misplaced == 0);
    CHECK_THAT(difference(work.by_perf(), shipped_sort_addresses()), Catch::Equals(""));
}

TEST_CASE("a buffer that the hardware cannot have is refused") {
    const auto [arguments, message] = GENERATE(table<std::string, std::string>({
        {"juno --set driver.etr_buffer=sg --set memory.base=0x10000000000",
         "a table entry of tmc_etr0 cannot address the page at 0x10000"},
        {"juno --set driver.etr_buffer=sg --set memory.base=0xfffff80000", "cannot address the page at 0x10000000000"},
        {"soc600 --set catu0.address_width=36", "beyond 36 bits"},
        {"juno --set driver.etr_buffer=catu", "not linked to a CATU"},
        {"soc600 --set driver.etr_buffer=sg", "has no scatter-gather"},
        {"juno --set os.page_size=64K --buffer-size 4K", "whole number of 64 KiB pages"},
    }));
    const Workspace work;
    CHECK_THAT(
        work.run("--sysfs --sink tmc_etr0 --workload " + shipped("traces/sort.tfr") + " --platform " + arguments, 2)
            .err,
        Catch::Contains(message));
    CHECK(!std::filesystem::exists(work.out() / "report.json"));
}

}  // namespace
}  // namespace tracefab::test
