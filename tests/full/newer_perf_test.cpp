// What perf 6.12 and 7.3 make of our files, which the warnings and the manual state.
#include <algorithm>
#include <sstream>

#include "end_to_end/guest.hpp"
#include "full/releases.hpp"

namespace tracefab::test {
namespace {

Addresses decoded_by(const std::string& perf, const Workspace& work, const std::string& itrace = "i1i") {
    std::istringstream words(
        work.shell(perf + " script -i out/perf.data --symfs out/symfs -F ip --itrace=" + itrace).out);
    Addresses all;
    for (std::uint64_t address = 0; words >> std::hex >> address;) {
        all.push_back(address);
    }
    return all;
}

TEST_CASE("newer releases of perf decode our files exactly, also some that 6.1 does not") {
    const Workspace work;
    const std::string perf = prepare_linux(work, GENERATE("6.12", "7.3"));
    for (const char* options : {"", "--per-thread -e cs_etm//u", "--per-thread -e cs_etm/timestamp/u",
                                "--set driver.version=7.3 --set os.migrate_every=20us"}) {
        CAPTURE(perf, options);
        work.run_sort(options);
        CHECK_THAT(difference(user_part(decoded_by(perf, work)), shipped_sort_addresses()), Catch::Equals(""));
    }
}

TEST_CASE("newer releases of perf need contextid for the kernel's trace") {
    const Workspace work;
    const std::string perf = prepare_linux(work, GENERATE("6.12", "7.3"));
    CAPTURE(perf);
    work.run_sort("--per-thread -e cs_etm/contextid/");
    const Addresses whole = work.by_perf();
    REQUIRE(whole.size() > user_part(whole).size());
    CHECK_THAT(difference(decoded_by(perf, work), whole), Catch::Equals(""));

    work.run_sort("--per-thread -e cs_etm//");
    const Addresses without = decoded_by(perf, work);
    CHECK(!without.empty());
    CHECK(user_part(without).size() == without.size());
    // The trace is all there, for a perf that is willing to show a virtual machine's.
    CHECK_THAT(difference(decoded_by(perf, work, "i1i --guest-code"), whole), Catch::Equals(""));
}

TEST_CASE("newer releases of perf decode timestamps that stand still only when told to ignore them") {
    const Workspace work;
    const std::string perf = prepare_linux(work, GENERATE("6.12", "7.3"));
    CAPTURE(perf);
    work.run_sort("-e cs_etm//u --set timestamp.running=false");
    CHECK(decoded_by(perf, work).empty());
    CHECK_THAT(difference(decoded_by(perf, work, "Zi1i"), shipped_sort_addresses()), Catch::Equals(""));
}

TEST_CASE("newer releases of perf drop the last atoms before a cut, unless told to ignore timestamps") {
    const Workspace work;
    const std::string perf = prepare_linux(work, GENERATE("6.12", "7.3"));
    CAPTURE(perf);
    work.run("--platform n2 -m ,16K --workload " + shipped("traces/fork.tfr"));
    CHECK(decoded_by(perf, work, "Zi1i").size() == work.count("instructions.delivered"));
    CHECK(decoded_by(perf, work).size() < work.count("instructions.delivered"));
}

TEST_CASE("a guest of Linux 7.3 records what ran, and names the perf that reads it") {
    const Workspace work;
    const std::string perf = prepare_linux(work, "7.3");
    const CommandResult result = run_in_guest(work, "--platform juno --linux 7.3",
                                              "taskset 1 perf record -N -e cs_etm//u --per-thread ./chains 3");
    CHECK_THAT(result.err, Catch::Contains("linux-7.3/host/perf"));
    Addresses ran;
    for (const Address address : single_step({workload("chains"), "3"})) {
        ran.push_back(raw(address));
    }
    CHECK_THAT(difference(decoded_by(perf, work), ran), Catch::Equals(""));
}

}  // namespace
}  // namespace tracefab::test
