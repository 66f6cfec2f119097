#include "src/platform/example.hpp"

#include "catalogue/component_types.hpp"
#include "config/json_syntax.hpp"
#include "platform/description/load.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

constexpr std::string_view example_text = R"({ "format": 1, "name": "example",
"clocks": { "little": "850 MHz", "atb": "400 MHz", "apb": "50 MHz" },
"components": {
"cpu0": { "type": "cpu", "isa": "aarch64", "clock": "little" },
"etm0": { "type": "etm4", "base": "0x23040000", "cpu": "cpu0" },
"funnel0": { "type": "funnel", "base": "0x230c0000", "inputs": 4, "clock": "atb" },
"tmc_etf0": { "type": "etf", "base": "0x20010000", "size": "64 KiB", "clock": "atb" }
/*more components*/ },
"links": [
["etm0", "funnel0.in0"],
["funnel0", "tmc_etf0"]
/*more links*/ ] })";

Settings settings_from(const std::vector<std::string>& arguments) {
    Settings settings;
    for (const std::string& argument : arguments) {
        settings.push_back(parse_setting(argument));
    }
    return settings;
}

}  // namespace

PlatformDescription example_with(std::initializer_list<Edit> edits, const std::vector<std::string>& settings) {
    std::string text(example_text);
    for (const Edit& edit : edits) {
        text.replace(text.find(edit.from), edit.from.size(), edit.to);
    }
    return describe_platform(parse_json(text, "p"), shipped_types(), settings_from(settings));
}

PlatformDescription juno_with(const std::vector<std::string>& settings) {
    return load_platform(source_dir() / "platforms/juno.json", shipped_types(), settings_from(settings));
}

}  // namespace tracefab::test
