// Changes to parameters, from --set or from the "set" object of a run.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/json.hpp"
#include "config/quantities.hpp"
#include "host/lists.hpp"
#include "tracefab/base/parameters.hpp"

namespace tracefab {

struct Setting {
    std::string path;  ///< OWNER.PARAMETER
    Json value;
    Place place;  ///< Of the path.

    std::string_view owner() const { return std::string_view(path).substr(0, path.find('.')); }
    std::string_view parameter() const { return std::string_view(path).substr(path.find('.') + 1); }
};

/// Applied in order, so the last one wins.
using Settings = std::vector<Setting>;

/// From the argument of --set: OWNER.PARAMETER=VALUE.
Setting parse_setting(std::string_view argument);
/// From an object such as {"tmc_etf0.size": "8 KiB"}.
Settings read_settings(const Json& object);

/// A parameter with a value, for code that does not know the struct that it belongs to.
struct ParameterValue {
    const ParameterInfo* info = nullptr;
    std::uint64_t value = 0;
};

/// One entry for each of Params::table(), in its order.
using ParameterValues = std::vector<ParameterValue>;

/// Null if there is none of that name.
auto* find_value(auto& values, std::string_view name) {
    return first_where(values, [name](const ParameterValue& entry) { return entry.info->name == name; });
}

template <class Params>
ParameterValues values_of(const Params& params) {
    ParameterValues values;
    for (const Parameter<Params>& entry : Params::table()) {
        values.push_back({&entry.info, entry.get(params)});
    }
    return values;
}

template <class Params>
void store_values(const ParameterValues& values, Params& params) {
    auto next = values.begin();
    for (const Parameter<Params>& entry : Params::table()) {
        entry.set(params, (next++)->value);
    }
}

/// Applies the settings that belong to `owner`, and ignores the rest.
void apply_to_values(std::span<const Setting> settings, std::string_view owner, ParameterValues& values);

/// The same for any struct with a table().
template <class Params>
void apply_settings(std::span<const Setting> settings, std::string_view owner, Params& params) {
    ParameterValues values = values_of(params);
    apply_to_values(settings, owner, values);
    store_values(values, params);
}

}  // namespace tracefab
