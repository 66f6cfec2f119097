#include "config/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/object_reader.hpp"
#include "text/names.hpp"

namespace tracefab {
namespace {

Setting checked_setting(std::string path, Json value, Place place) {
    const std::size_t dot = path.find('.');
    if (dot == 0 || dot == std::string::npos || dot + 1 == path.size()) {
        throw place.error(fmt::format("{} is not NAME.PARAMETER; write it like tmc_etf0.size", in_quotes(path)));
    }
    return {std::move(path), std::move(value), std::move(place)};
}

}  // namespace

Setting parse_setting(std::string_view argument) {
    const Place place(fmt::format("--set {}", argument));
    const std::size_t equals = argument.find('=');
    if (equals == std::string_view::npos) {
        throw place.error("there is no value; write NAME.PARAMETER=VALUE, like tmc_etf0.size=8KiB");
    }
    return checked_setting(std::string(argument.substr(0, equals)),
                           {Json::Kind::String, std::string(argument.substr(equals + 1)), place}, place);
}

Settings read_settings(const Json& object) {
    return list_of(object.members(),
                   [](const JsonMember& member) { return checked_setting(member.key, member.value, member.place); });
}

void apply_to_values(std::span<const Setting> settings, std::string_view owner, ParameterValues& values) {
    const Names names = list_of(values, [](const ParameterValue& entry) { return entry.info->name; });
    for (const Setting& setting : settings) {
        if (setting.owner() == owner) {
            ParameterValue& entry =
                values[require_known(fmt::format("{} parameter", owner), setting.parameter(), names, setting.place)];
            entry.value = parse_value(owner, *entry.info, setting.value);
        }
    }
}

}  // namespace tracefab
