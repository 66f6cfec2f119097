#include "config/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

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
    Settings settings;
    for (const JsonMember& member : object.members()) {
        settings.push_back(checked_setting(member.key, member.value, member.place));
    }
    return settings;
}

void apply_to_values(std::span<const Setting> settings, std::string_view owner, ParameterValues& values) {
    Names names;
    for (const ParameterValue& entry : values) {
        names.push_back(entry.info->name);
    }
    for (const Setting& setting : settings) {
        if (setting.owner() != owner) {
            continue;
        }
        const auto name = std::find(names.begin(), names.end(), setting.parameter());
        if (name == names.end()) {
            throw setting.place.error(unknown_name(fmt::format("{} parameter", owner), setting.parameter(), names));
        }
        ParameterValue& entry = values[name - names.begin()];
        entry.value = parse_value(owner, *entry.info, setting.value);
    }
}

}  // namespace tracefab
