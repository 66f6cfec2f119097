#include "platform/views/show.hpp"

#include "catalogue/component_types.hpp"
#include "config/json_syntax.hpp"
#include "config/json_writer.hpp"
#include "models/support/bench.hpp"
#include "platform/description/load.hpp"
#include "platform/views/reference.hpp"
#include "src/platform/example.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

TEST_CASE("the JSON form gives every parameter, and loads back as the same platform") {
    const PlatformDescription platform = juno_with({"tmc_etf0.size=8K", "cpu3.ipc=1.25", "tpiu0.port_clock=33.3MHz"});
    const std::string text = json_text(platform_json(platform));
    const Json root = parse_json(text, "shown");
    const PlatformDescription again = describe_platform(root, shipped_types());
    PlatformDescription resolved = platform;
    resolved.values.clear();  // It gives what they come to.
    CHECK(platform_text(again) == platform_text(resolved));
    CHECK(json_text(platform_json(again)) == text);
    CHECK(again.find("tmc_etf0")->parameter("size") == 8192);
    CHECK(again.find("cpu3")->parameter("ipc") == 1250);
    CHECK(again.clocks[again.find("tpiu0")->second_clock].frequency.count() == 33'300'000);
    const Json& etm = *root.find("components")->find("etm0");
    for (const ParameterValue& entry : platform.find("etm0")->parameters) {
        CHECK(etm.find(entry.info->name) != nullptr);
    }
}

TEST_CASE("the text form shows addresses, clocks and links, and marks what is assumed") {
    const std::string text = platform_text(juno_with());
    CHECK_THAT(text, Contains("400 MHz*\n") && Contains("850 MHz\n"));
    CHECK_THAT(text, Contains("0x20070000") && Contains("replicator0.out1  -> tmc_etr0\n"));
    CHECK_THAT(text, Contains("size = 64 KiB, width = 64 bits*"));
}

TEST_CASE("every shipped platform loads, and is listed under its file's name") {
    std::vector<PlatformDescription> platforms;
    for (const std::filesystem::path& file : platform_files(source_dir() / "platforms")) {
        CHECK(platforms.emplace_back(load_platform(file, shipped_types())).name == file.stem());
    }
    CHECK_THAT(platform_list_text(platforms), Contains("juno ") && Contains("Arm Juno r0"));
    CHECK_THAT(json_text(platform_list_json(platforms)), Contains(R"("name": "juno")"));
}

TEST_CASE("the reference has each type's parameters, registers and counters, and the caller's tables") {
    static constexpr ParameterInfo polls{.name = "polls", .min = 1, .max = 9, .meaning = "Tries | attempts"};
    const std::vector<ExtraParameters> extras{{"driver", "Linux", {{&polls, 3}}}};
    Bench bench;
    const std::string page = reference_markdown(bench.scheduler, shipped_types(), extras);
    for (const ComponentType& type : shipped_types()) {
        CHECK_THAT(page, Contains("\n## " + std::string(type.name) + "\n"));
    }
    CHECK_THAT(page, Contains("| `inputs` | 2 | 1 to 8 | documented |"));
    CHECK_THAT(page, Contains("| 0x000 | FUNCTL | RW | 0x300 |"));
    CHECK_THAT(page, Contains("| 0xff0 | CIDR0-3 | RO | 0xd, 0x90, 0x5, 0xb1 |"));
    CHECK_THAT(page, Contains("| `accesses` |"));
    CHECK_THAT(page, Contains("## driver") && Contains(R"(| `polls` | 3 | 1 to 9 | assumed | Tries \| attempts |)"));
}

}  // namespace
}  // namespace tracefab::test
