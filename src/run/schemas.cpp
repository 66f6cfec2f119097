#include "run/schemas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "host/lists.hpp"
#include "platform/description/components.hpp"
#include "platform/description/load.hpp"
#include "run/config_keys.hpp"
#include "software/linux/params.hpp"
#include "software/linux/perf/options/perf_plan.hpp"

namespace tracefab {
namespace {

Json of_type(std::string_view type) {
    return Json::object().add("type", type);
}

/// Matches any of the words, in any letter case, or else the regular expression `other`.
Json one_of_words(std::span<const std::string_view> words, std::string_view other = "") {
    std::string pattern(other);
    for (const std::string_view word : words) {
        pattern += pattern.empty() ? "" : "|";
        for (const unsigned char letter : word) {
            pattern += std::isalpha(letter) != 0 ? fmt::format("[{:c}{:c}]", std::tolower(letter), std::toupper(letter))
                                                 : fmt::format("[{:c}]", static_cast<char>(letter));
        }
    }
    return Json::object().add("pattern", "^(" + pattern + ")$");
}

Json parameter_schema(const ParameterValue& entry, std::string_view other = "") {
    const ParameterInfo& info = *entry.info;
    Json schema = info.unit == Unit::Choice
                      ? one_of_words(info.choices, other).add("examples", Json::array_of(info.choices))
                      : Json::object();
    return schema.add("description", info.meaning).add("default", value_as_json(info, entry.value));
}

Json closed_object(const Json& properties) {
    return of_type("object").add("properties", properties).add("additionalProperties", false);
}

Json described_keys(std::span<const KeyInfo> keys, std::map<std::string_view, Json> details = {}) {
    Json properties = Json::object();
    for (const KeyInfo& key : keys) {
        properties.add(key.name,
                       details.try_emplace(key.name, Json::object()).first->second.add("description", key.meaning));
    }
    return properties;
}

Json file_schema(std::string_view title, Json properties) {
    return closed_object(properties.add("$schema", of_type("string")))
        .add("required", Json::array().push("format"))
        .add("title", title)
        .add("$schema", "http://json-schema.org/draft-07/schema#");
}

Json component_rule(const ComponentType& type) {
    constexpr std::string_view reference = "[$][A-Za-z0-9_]+";
    const ParameterValues defaults = type.model.defaults();
    Json properties = Json::object().add("type", Json::object().add("description", type.meaning));
    for (const std::string_view key : settable_keys(type)) {
        const auto entry = std::ranges::find(defaults, key, [](const ParameterValue& each) { return each.info->name; });
        properties.add(key, entry != defaults.end() ? parameter_schema(*entry, reference) : Json::object());
    }
    const Json is_of_type = of_type("object")
                                .add("required", Json::array().push("type"))
                                .add("properties", Json::object().add("type", one_of_words({&type.name, 1})));
    return Json::object()
        .add("if", is_of_type)
        .add("then", closed_object(properties.add("description", Json::object()).add("assumed", Json::object())));
}

Json guest_schema() {
    std::vector<KeyInfo> keys(guest_keys.begin(), guest_keys.end());
    std::ranges::copy_if(config_keys, std::back_inserter(keys),
                         [](const KeyInfo& key) { return std::ranges::count(keys_in_either_place, key.name) != 0; });
    const auto requiring = [](const char* key) { return Json::object().add("required", Json::array().push(key)); };
    return closed_object(described_keys(keys))
        .add("anyOf", Json::array_of(std::array{"command", "selftests", "selftest"}, requiring));
}

}  // namespace

std::vector<ExtraParameters> software_parameters() {
    return {{"driver", "The CoreSight drivers", values_of(os::DriverParams{})},
            {"rvtrace", "What the RISC-V driver asks of an encoder; each is also a term of the event",
             values_of(os::RvtraceParams{})},
            {"os", "The rest of the kernel", values_of(os::OsParams{})},
            {"tool", "The perf tool", values_of(os::ToolParams{})}};
}

Json platform_schema(ComponentTypes table) {
    const Names types = list_of(table, &ComponentType::name);
    const Json component =
        Json::object()
            .add("properties", Json::object().add("type", one_of_words(types).add("examples", Json::array_of(types))))
            .add("allOf", Json::array_of(table, component_rule));
    const Json wires = Json::object().add(
        "items", of_type("array").add("items", of_type("string")).add("minItems", 2).add("maxItems", 2));
    return file_schema(
        "A tracefab platform",
        described_keys(platform_keys, {{"components", of_type("object").add("additionalProperties", component)},
                                       {"values", of_type("object")},
                                       {"clocks", of_type("object")},
                                       {"links", wires},
                                       {"triggers", wires}}));
}

Json config_schema() {
    // Those of components depend on the platform.
    Json settings = Json::object();
    for (const ExtraParameters& owner : software_parameters()) {
        for (const ParameterValue& entry : owner.defaults) {
            settings.add(fmt::format("{}.{}", owner.owner, entry.info->name), parameter_schema(entry));
        }
    }
    const Json ring_size = Json::object().add("exclusiveMaximum", os::smallest_ring);
    Json sessions = Json::array()
                        .push(closed_object(described_keys(perf_keys, {{"aux_size", ring_size}})))
                        .push(closed_object(described_keys(sysfs_keys)));
    const Json several = of_type("array").add("items", Json::object().add("anyOf", sessions));
    return file_schema(
        "A tracefab config",
        described_keys(config_keys, {{"set", of_type("object").add("properties", settings)},
                                     {"session", Json::object().add("anyOf", sessions.push(several))},
                                     {"linux", guest_schema()},
                                     {"program", of_type("array")},
                                     {"env", of_type("array")},
                                     {"schedule", of_type("object").add("additionalProperties", of_type("object"))},
                                     {"expect", of_type("object")}}));
}

}  // namespace tracefab
