// Platform files and device trees. What is accepted must load again from the form in which it is shown.
#include "catalogue/component_types.hpp"
#include "config/json_writer.hpp"
#include "fuzz/targets/helpers.hpp"
#include "platform/description/load.hpp"
#include "platform/device_tree/import.hpp"
#include "platform/views/show.hpp"

namespace tracefab::fuzz {
namespace {

void require_round_trip(const PlatformDescription& platform) {
    platform_text(platform);
    const Json shown = platform_json(platform);
    require_acceptance([&] {
        require(json_text(platform_json(describe_platform(shown, shipped_types()))) == json_text(shown),
                "it loads back changed");
    });
}

Texts platform_seeds() {
    Texts seeds = shipped_files("platforms/{db410c,etb10,k3,percpu,ramsink,soc600}.json");
    // These have every key.
    seeds.push_back(output_of("tracefab platform show --json etb10"));
    seeds.push_back(output_of("tracefab platform show --json ramsink"));
    seeds.emplace_back(R"({"format": 1, "extends": "db410c", "clocks": {"atb": "200 MHz"},
        "components": {"cpu3": null, "etm3": null, "slice": {"type": "sync_bridge", "clock": "atb"}},
        "links": [["funnel0.out", "slice"], ["slice", "tmc_etf0"]]})");
    seeds.emplace_back(
        R"({"format": 1, "extends": "n2-etr", "values": {"bus_width": "$wide", "wide": 128, "f": "1 GHz"},
        "clocks": {"atb": "$f"}, "components": {"ete0": {"width": "$wide"}}})");
    return seeds;
}

void attempt_platform(std::string_view input) {
    require_round_trip(
        load_platform(scratch_file("platform.json", input), shipped_types(), {}, installation().platforms()));
}

Texts device_tree_seeds() {
    Texts seeds;
    for (const std::string& source : shipped_files("tests/data/device_trees/*.dts")) {
        seeds.push_back(output_of("dtc -q -O dtb " + test::quoted_word(scratch_file("board.dts", source))));
    }
    return seeds;
}

void attempt_device_tree(std::string_view input) {
    // Any bytes after the tree are ignored, so its length can choose.
    const dt::ImportOptions options{.include_disabled = input.size() % 2 == 1};
    require_round_trip(dt::import_device_tree(scratch_file("board.dtb", input), shipped_types(), options).description);
}

}  // namespace

Target platform_target() {
    return {"platform", Target::Shape::Json, platform_seeds, attempt_platform};
}

Target device_tree_target() {
    return {"device_tree", Target::Shape::Plain, device_tree_seeds, attempt_device_tree};
}

}  // namespace tracefab::fuzz
