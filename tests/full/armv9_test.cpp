// ETE and TRBE against newer perfs, both versions of Linux's drivers, and Debian's device trees.
#include <fmt/core.h>

#include <cstdlib>
#include <iostream>
#include <sstream>

#include "end_to_end/armv9/witness.hpp"
#include "end_to_end/guest.hpp"
#include "full/guest_programs.hpp"
#include "full/releases.hpp"

namespace tracefab::test {
namespace {

Addresses decoded_by(const Workspace& work, const std::string& perf, const std::string& options) {
    std::istringstream words(work.shell(perf + " script --symfs out/symfs --itrace=i1i -F ip " + options).out);
    Addresses addresses;
    for (std::uint64_t address = 0; words >> std::hex >> address;) {
        addresses.push_back(address);
    }
    return addresses;
}

TEST_CASE("newer perfs decode an Armv9 program as it ran") {
    const std::string version = GENERATE("6.12", "7.3");
    const Workspace work;
    const std::string perf = prepare_linux(work, version);
    for (const char* platform : {"n2", "n2-etr"}) {
        for (const char* mode : {"--per-thread", "", "-C 0", "--set os.vhe=true --set driver.version=6.12"}) {
            for (const char* setting : {"source_addresses=false", "source_addresses=true", "speculation_depth=16"}) {
                CAPTURE(version, platform, mode, setting);
                work.run(fmt::format("-e cs_etm//u --platform {} {} {} -- {}", platform, mode,
                                     set_for_each("ete", setting), quoted_word(workload("armv9/features"))));
                CHECK_THAT(difference(decoded_by(work, perf, "-i out/perf.data --tid 1000"), stepped_features()),
                           Catch::Equals(""));
            }
        }
    }
}

/// Whether `decoded` is `truth` with a stretch left out after each of so many wraps, and only those.
bool lacks_only_wraps(const Addresses& decoded, const Addresses& truth, const Workspace& work) {
    const std::uint64_t missing = work.count("instructions.missing");
    const auto head = std::ranges::mismatch(decoded, truth).in1 - decoded.begin();
    const auto tail =
        std::mismatch(decoded.rbegin(), decoded.rend(), truth.rbegin(), truth.rend()).first - decoded.rbegin();
    return missing != 0 && decoded.size() + missing == truth.size() && head + tail >= std::ssize(decoded);
}

TEST_CASE("the guest's perf is exact on both sides of a wrap, and on two CPUs") {
    const std::string version = GENERATE("6.12", "7.3");
    const std::string is_at_el2 = GENERATE("false", "true");
    CAPTURE(version, is_at_el2);
    const auto stepped = [](const char* passes) {
        return list_of(single_step({workload("sort"), passes}), [](Address address) { return raw(address); });
    };
    const Workspace work;
    const std::string perf = prepare_linux(work, version);
    run_in_guest(work,
                 fmt::format("--platform n2 --verify --linux {} --set os.vhe={} --file {}", version, is_at_el2,
                             quoted_word(workload("sort"))),
                 R"(taskset 2 perf record -N -o wrap.data -e cs_etm//u --per-thread -m ,256K ./sort 12
                 ln sort one; ln sort two
                 perf record -N -e cs_etm//u -m ,4M -- sh -c 'taskset 2 ./one 3 & taskset 4 ./two 5; wait')");
    CHECK(work.count("components.trbe1.wraps") == 1);
    CHECK(lacks_only_wraps(decoded_by(work, perf, "-i out/wrap.data"), stepped("12"), work));
    for (const auto& [name, passes] : {std::pair("one", "3"), std::pair("two", "5")}) {
        const Addresses decoded = decoded_by(work, perf, fmt::format("-i out/perf.data --dsos {}", name));
        CHECK_THAT(difference(decoded, stepped(passes)), Catch::Equals(""));
    }
}

// The driver resets the TRBE before perf stops the event, which then ends with an empty record that has no flag.
TEST_CASE("the stock driver of a TRBE drops the trace of a CPU that goes offline, and that is a flaw") {
    const std::string version = GENERATE("6.12", "7.3");
    const Workspace work;
    prepare_linux(work, version);
    run_in_guest(work, "--platform n2 --verify --linux " + version + " --file " + quoted_word(workload("sort")),
                 "perf record -N -e cs_etm//u -a -- sh -c "
                 "'taskset 4 ./sort; echo 0 >/sys/devices/system/cpu/cpu2/online; taskset 2 ./sort'",
                 1);
    REQUIRE(work.count("guest.flaw_count") == 1);
    CHECK(work.report("guest.flaws.0.kind").string() == "left_out");
    CHECK_THAT(work.report("guest.flaws.0.text").string(), Catch::Contains("the harvest of trbe2"));
    CHECK(work.count("instructions.missing_to.never_saved") > single_step({workload("sort")}).size());
}

/// The accesses to CPU 0's ETE and TRBE from the first enable of a TRBE on. Pointers count from the ring's start.
/// What depends on the run is left out, as are the differences that docs/accuracy.md lists.
std::vector<std::string> core_accesses(const Workspace& work, const std::string& folder) {
    std::istringstream rows(work.shell(R"(awk -F, '$3 ~ /^(ete|trbe)0$/ && $4 !~ /^(TRCIDR|DEVARCH|AUTHSTATUS)/ {
        print $4, $5, $6 }' )" + folder +
                                       "/registers.csv")
                                .out);
    std::vector<std::string> accesses;
    std::uint64_t ring = 0;
    std::uint64_t value = 0;
    for (std::string name, direction; rows >> name >> direction >> std::hex >> value;) {
        ring = ring == 0 && name == "TRBBASER_EL1" && direction == "write" ? value : ring;
        const bool is_pointer = name == "TRBBASER_EL1" || name == "TRBPTR_EL1" || name == "TRBLIMITR_EL1";
        const std::string row =
            direction == "read" ? name + "?" : fmt::format("{}={:#x}", name, value - (is_pointer ? ring : 0));
        if (ring != 0 && (accesses.empty() || accesses.back() != row || direction != "read")) {
            accesses.push_back(row);
        }
    }
    return accesses;
}

/// The offset and flags of each, and the size of those that end at a limit.
std::string aux_records_of(const Workspace& work, const std::string& perf, const std::string& folder) {
    return work
        .shell(perf + " report -D -i " + folder + R"(/perf.data | awk '/PERF_RECORD_AUX offset/ {
        for (i = 1; i <= NF; ++i) if ($i == "offset:") print $(i + 1), $(i + 5) == "0x100" ? "-" : $(i + 3), $(i + 5) }')")
        .out;
}

TEST_CASE("the TRBE's driver model makes the accesses and the records that Linux makes") {
    const std::string version = GENERATE("6.12", "7.3");
    const std::string settings = GENERATE(std::string(), set_for_each("ete", "core=neoverse-v2") + " --set os.vhe=true",
                                          set_for_each("ete", "core=cortex-a510") + set_for_each("ete", "revision=2"));
    // One wrap; and two, after which the ring has no room.
    const std::string ring = GENERATE("256K", "32K");
    CAPTURE(version, settings, ring);
    const Workspace work;
    const std::string perf = prepare_linux(work, version);
    const std::string options = "-e cs_etm//u --per-thread -m ," + ring;
    const std::string common = "--platform n2 --reg-log " + settings;
    run_in_guest(work, common + " --linux " + version + build_guest_programs(work),
                 perf_record_on(0, options) + " ./bursts 80");
    work.run(common + " --out model --set tool.latency=10ms --set driver.version=" + version + " " + options +
             " -- ./bursts 80");
    const std::vector<std::string> model = core_accesses(work, "model");
    const std::vector<std::string> real = core_accesses(work, "out");
    REQUIRE(model.size() > 100);
    const auto [ours, theirs] = std::ranges::mismatch(model, real);
    INFO("access " << ours - model.begin() << " after " << ours[-1]);
    CHECK(std::vector(ours, std::min(ours + 6, model.end())) == std::vector(theirs, std::min(theirs + 6, real.end())));
    CHECK_THAT(aux_records_of(work, perf, "model"),
               Catch::Contains("0x108") && Catch::Equals(aux_records_of(work, perf, "out")));
}

TEST_CASE("decode counts as the lister does on the ETE snapshots of others") {
    const char* folder = std::getenv("TRACEFAB_CAPTURES");
    const Workspace work;
    std::istringstream snapshots(folder == nullptr ? ""
                                                   : work.shell("grep -rl --include='*.ini' '^type=ETE' " +
                                                                quoted_word(std::filesystem::absolute(folder)) +
                                                                R"( | sed 's|/[^/]*$||' | sort -u)")
                                                         .out);
    unsigned count = 0;
    for (std::string snapshot; std::getline(snapshots, snapshot); ++count) {
        CAPTURE(snapshot);
        const std::string ours = work.tracefab("decode --pcs " + quoted_word(snapshot)).out;
        CHECK(!ours.empty());
        CHECK(std::ranges::count(ours, '\n') == std::ssize(judge_with_lister(snapshot).addresses()));
    }
    std::cout << (count == 0 ? "SKIPPED: set TRACEFAB_CAPTURES to a folder with ETE snapshots\n"
                             : fmt::format("{} snapshots\n", count));
}

TEST_CASE("each tree that has an ETE with a sink imports and verifies") {
    const char* folder = std::getenv("TRACEFAB_DEVICE_TREES");
    if (folder == nullptr) {
        std::cout << "SKIPPED: set TRACEFAB_DEVICE_TREES to a folder with the device trees of a newer Linux\n";
        return;
    }
    const Workspace work;
    std::istringstream trees(
        work.shell("grep -rl --include='*.dtb' arm,embedded-trace-extension " + quoted_word(folder)).out);
    unsigned count = 0;
    for (std::string tree; std::getline(trees, tree); ++count) {
        CAPTURE(tree);
        if (work.tracefab("platform import -o board.json " + quoted_word(tree)).status != 0) {
            REQUIRE(work.tracefab("platform import --include-disabled -o board.json " + quoted_word(tree)).status == 0);
        }
        work.run("--platform board.json -a --verify --workload " + shipped("traces/fork.tfr"));
        CHECK(work.count("instructions.delivered") == work.count("instructions.retired"));
        std::filesystem::remove(work / "board.json");
    }
    CHECK(count > 0);
    std::cout << count << " trees have an ETE\n";
}

}  // namespace
}  // namespace tracefab::test
