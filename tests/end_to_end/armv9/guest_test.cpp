// Linux's own drivers of the ETE and the TRBE.
#include "end_to_end/guest.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a guest's own drivers trace through a TRBE, at EL1 and at EL2") {
    const std::string is_at_el2 = GENERATE("false", "true");
    const Workspace work;
    run_in_guest(work, "--platform n2 --verify --set os.vhe=" + is_at_el2 + " --file " + quoted_word(workload("sort")),
                 R"(
        perf record -N -e cs_etm//u -m ,256K -- sh -c 'taskset 2 ./sort 12 & taskset 4 ./sort 2; wait'
        perf record -N -o kernel.data --kcore -e cs_etm// ./sort 1)");
    const std::string log = read_file(work.out() / "dmesg.txt");
    CHECK_THAT(log, Catch::Contains("CPU3: ete v1.0 initialized") &&
                        Catch::Contains("ARM erratum 2119858 or 2139208") &&
                        Catch::Contains(is_at_el2 == "true" ? "started at EL2" : "started at EL1"));
    CHECK(work.count("components.trbe1.wraps") > 0);
    CHECK(work.count("components.trbe2.bytes_written") > 0);
    // The guest runs an instruction in each nanosecond, and the interrupt takes 500.
    const std::uint64_t wraps = std::stoull(work.shell("jq '[.components[].wraps] | add' out/report.json").out);
    CHECK(work.count("instructions.missing_to.buffer_full") == Approx(500 * wraps).epsilon(0.2));
    CHECK(work.count("instructions.missing") == work.count("instructions.missing_to.buffer_full"));
    CHECK(work.shell("jq '[.gaps[] | select(.cause != \"buffer_full\")] | length' out/report.json").out == "0\n");
}

TEST_CASE("a guest is refused cores that differ in their TRBEs") {
    const Workspace work;
    CHECK_THAT(run_in_guest(work, "--platform n2 --set ete1.core=cortex-a510", "true", 2).err,
               Catch::Contains("all alike, but ete0 and ete1 differ"));
}

}  // namespace
}  // namespace tracefab::test
