// JSON text and quantities. What is accepted must also read back from the way in which tracefab writes it.
#include "catalogue/component_types.hpp"
#include "config/json_syntax.hpp"
#include "config/json_writer.hpp"
#include "config/settings.hpp"
#include "fuzz/targets/helpers.hpp"
#include "platform/component_type.hpp"
#include "platform/description/histograms.hpp"

namespace tracefab::fuzz {
namespace {

Texts json_seeds() {
    Texts seeds = shipped_files("configs/{demo,script-k3,sg-hang}.json traces/*.json");
    seeds.push_back(output_of("iconv -t UTF-16 configs/demo.json"));
    seeds.emplace_back("\xEF\xBB\xBF{\"a\\u00e9\": [1e3, -0.5, null, true,], /* b */ \"c\": {},} // d\r\n");
    return seeds;
}

void attempt_json(std::string_view input) {
    const std::string written = json_text(parse_json(input, "input"));
    require_acceptance([&] { require(json_text(parse_json(written, "output")) == written, "it reads back changed"); });
}

Texts quantity_seeds() {
    return {"size=64 KiB",
            "size=0x10000",
            "read_latency=1.5 us",
            "ipc=125%",
            "width=32 bits",
            "running=on",
            "generation=soc600",
            "inputs=4e0",
            "clock=1.25 GHz",
            "stall_latency=4 cycles",
            "write_latency=100ns:90%, 200 ns-2 us: 10%"};
}

/// PARAMETER=VALUE, for the first type of component that has the parameter; or else a frequency.
void attempt_quantity(std::string_view input) {
    const Setting setting = parse_setting("any." + std::string(input));
    for (const ComponentType& type : shipped_types()) {
        for (const ParameterValue& entry : type.model.defaults()) {
            if (entry.info->name != setting.parameter()) {
                continue;
            }
            if (!is_histogram(setting.value)) {
                const std::uint64_t value = parse_value("any", *entry.info, setting.value);
                const Json written = value_as_json(*entry.info, value);
                require_acceptance(
                    [&] { require(parse_value("any", *entry.info, written) == value, written.scalar()); });
                return;
            }
            if (type.model.takes_histogram(entry.info->name)) {
                const std::string written = histogram_text(parse_histogram("any", *entry.info, setting.value));
                require_acceptance(
                    [&] { require(histogram_text(parse_histogram("any", *entry.info, written)) == written, written); });
                return;
            }
        }
    }
    const Frequency frequency = parse_frequency(setting.value);
    const std::string written = format_frequency(frequency);
    require_acceptance([&] { require(parse_frequency(written) == frequency, written); });
}

}  // namespace

Target json_target() {
    return {"json", Target::Shape::Plain, json_seeds, attempt_json};
}

Target quantity_target() {
    return {"quantity", Target::Shape::Plain, quantity_seeds, attempt_quantity};
}

}  // namespace tracefab::fuzz
