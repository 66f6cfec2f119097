// Paths, default sinks and trace IDs, by Linux's rules.
#include "software/linux/coresight/paths.hpp"

#include <fmt/core.h>

#include "software/linux/sink_names.hpp"
#include "src/machine/board.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Each link as INPUT>NAME>OUTPUT.
std::string links_between(const PlatformDescription& board, const std::string& source, const std::string& sink) {
    const std::optional<os::Path> path = os::find_path(board, *board.find(source), *board.find(sink));
    std::string text = path ? "" : "none";
    for (const os::PathLink& link : path.value_or(os::Path{}).links) {
        text += fmt::format("{}>{}>{} ", link.input, link.device->name, link.output);
    }
    return text;
}

TEST_CASE("a path has each link between its ends, with the ports that it uses") {
    const PlatformDescription juno = shipped_platform("juno");
    CHECK(links_between(juno, "etm2", "tmc_etf0") == "1>funnel1>0 0>upsizer1>0 0>funnel0>0 ");
    const std::string to_replicator = "3>funnel2>0 0>upsizer2>0 1>funnel0>0 0>tmc_etf0>0 ";
    CHECK(links_between(juno, "etm5", "tmc_etr0") == to_replicator + "0>replicator0>1 ");
    CHECK(links_between(juno, "etm5", "tpiu0") == to_replicator + "0>replicator0>0 0>downsizer0>0 ");
    const PlatformDescription percpu = shipped_platform("percpu");
    CHECK(links_between(percpu, "etm1", "tmc_etr1").empty());
    CHECK(links_between(percpu, "etm1", "tmc_etr2") == "none");
}

TEST_CASE("the default sink writes to memory if any does, however near a RAM is") {
    const auto [platform, source, sink] = GENERATE(table<std::string, std::string, std::string>(
        {{"juno", "etm0", "tmc_etr0"}, {"percpu", "etm2", "tmc_etr2"}, {"etb10", "etm1", "etb0"}}));
    const PlatformDescription board = shipped_platform(platform);
    CHECK(os::default_sink(board, *board.find(source)) == board.find(sink));
}

/// 128 CPUs, with a sink for every 16.
struct ManyIds {
    explicit ManyIds(const os::DriverParams& driver) : without(os::assign_trace_ids(paths, driver)) {}

    unsigned of_cpu(std::size_t cpu) const { return raw(paths.at(cpu).trace_id); }

    PlatformDescription board = shipped_platform("many");
    std::vector<os::Path> paths = os::paths_to(board, nullptr, Place("test"));
    std::vector<CpuId> without;
};

TEST_CASE("legacy trace IDs are 0x10 + 2 x CPU, and end at the reserved range") {
    const ManyIds ids({.version = os::DriverParams::Version::Linux61});
    CHECK(ids.of_cpu(0) == 0x10);
    CHECK(ids.of_cpu(47) == 0x6E);
    CHECK(ids.paths.size() == 48);
    REQUIRE(ids.without.size() == 80);
    CHECK(ids.without.front() == CpuId{48});
}

TEST_CASE("dynamic trace IDs prefer the legacy value, and then take the lowest that is free up to 0x6F") {
    const ManyIds ids({.trace_ids = os::DriverParams::TraceIds::Dynamic});
    CHECK(ids.of_cpu(47) == 0x6E);
    CHECK(ids.of_cpu(48) == 0x01);
    CHECK(ids.of_cpu(62) == 0x0F);
    CHECK(ids.of_cpu(63) == 0x11);
    CHECK(ids.of_cpu(110) == 0x6F);
    CHECK(ids.without.size() == 128 - 111);
}

TEST_CASE("from Linux 6.12 on, each sink has trace IDs of its own") {
    const ManyIds ids({.version = os::DriverParams::Version::Linux612});
    CHECK(ids.without.empty());
    CHECK(ids.of_cpu(47) == 0x6E);
    CHECK(ids.of_cpu(48) == 1);
    CHECK(ids.of_cpu(63) == 16);
    CHECK(ids.of_cpu(64) == 1);
}

}  // namespace
}  // namespace tracefab::test
