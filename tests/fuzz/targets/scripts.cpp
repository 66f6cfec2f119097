// Workload scripts and register scripts.
#include "catalogue/component_types.hpp"
#include "config/json_syntax.hpp"
#include "config/json_writer.hpp"
#include "fuzz/targets/helpers.hpp"
#include "fuzz/targets/recording.hpp"
#include "models/support/bench.hpp"
#include "platform/description/load.hpp"
#include "software/script/compiler.hpp"
#include "tracefab/base/ledger/ledger.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab::fuzz {
namespace {

void attempt_workload_script(std::string_view input) {
    constexpr std::uint64_t instructions = 60'000;
    generate_recording(scratch_file("workload.json", input), scratch() / "generated.tfr", instructions);
    require_acceptance([] { read_every_event(scratch() / "generated.tfr"); });
}

Texts register_script_seeds() {
    Texts seeds;
    for (const std::string& text : shipped_files("configs/script-*.json")) {
        const Json config = parse_json(text, "a config");
        if (const Json* platform = config.find("platform"); platform != nullptr && platform->string() == "juno") {
            seeds.push_back(json_text(*config.find("script")));
        }
    }
    seeds.emplace_back(R"j({"constants": {"A": "(1 << 4 | ~2 & 3) * 5 / 7 - 1"},
        "procedures": {"p": {"parameters": {"x": null}, "steps": [{"write": "tmc_etf0.0x20", "value": "$x / $A"}]}},
        "steps": [{"call": "p", "with": {"x": "64 KiB"}}]})j");
    return seeds;
}

/// Compiles it for a Juno, without running it.
void attempt_register_script(std::string_view input) {
    const script::Source source = script::read_source(parse_json(input, "input"), scratch() / "configs/input.json");
    static const PlatformDescription juno = load_platform(installation().platforms() / "juno.json", shipped_types());
    test::Bench bench;
    Ledger ledger;
    const Platform platform(juno, bench.scheduler, ledger);
    script::compile(source, script::AddressMap(platform));
}

}  // namespace

Target workload_script_target() {
    return {"workload_script", Target::Shape::Json, [] { return shipped_files("traces/*.json"); },
            attempt_workload_script};
}

Target register_script_target() {
    return {"register_script", Target::Shape::Json, register_script_seeds, attempt_register_script};
}

}  // namespace tracefab::fuzz
