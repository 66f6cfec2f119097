// Declarations of parameters, from which validation, configuration and the reference pages all follow.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "tracefab/formats/types.hpp"

namespace tracefab {

/// A ratio to three decimal places.
using Thousandths = Quantity<struct ThousandthUnit>;

/// What a parameter's number counts.
enum class Unit : std::uint8_t {
    Count,
    Hex,   ///< A count that reads best in hexadecimal: an address or a register's value.
    Size,  ///< In bytes.
    Bits,
    Cycles,
    Picoseconds,
    Ratio,   ///< In thousandths.
    Switch,  ///< 0 or 1.
    Choice,  ///< An index into `choices`.
};

/// Where a default comes from.
enum class Basis : std::uint8_t { Documented, Assumed };

struct ParameterInfo {
    std::string_view name;
    Unit unit = Unit::Count;
    std::uint64_t min = 0;  ///< Switches and choices need no range.
    std::uint64_t max = 0;
    bool power_of_two = false;
    std::uint64_t multiple_of = 1;
    std::span<const std::string_view> choices;
    Basis basis = Basis::Assumed;
    std::string_view meaning;
    std::string_view why_min;   ///< Said to a user who goes below the range, if the reason is not obvious.
    bool may_be_never = false;  ///< Of a time.
};

constexpr ParameterInfo switch_info(std::string_view name, std::string_view meaning) {
    return {.name = name, .unit = Unit::Switch, .meaning = meaning};
}

constexpr ParameterInfo choice_info(std::string_view name, std::span<const std::string_view> choices,
                                    std::string_view meaning) {
    return {.name = name, .unit = Unit::Choice, .choices = choices, .meaning = meaning};
}

constexpr ParameterInfo duration_info(std::string_view name, Time longest, std::string_view meaning) {
    return {.name = name, .unit = Unit::Picoseconds, .max = longest.count(), .meaning = meaning};
}

/// The same declaration, for a default that some document gives.
constexpr ParameterInfo documented(ParameterInfo info) {
    info.basis = Basis::Documented;
    return info;
}

/// Why the value is not allowed, or nothing if it is.
std::optional<std::string> objection(const ParameterInfo& info, std::uint64_t value);

/// The value as a user would write it, such as "64 KiB".
std::string format_value(const ParameterInfo& info, std::uint64_t value);

/// Such as "0x80001000".
inline std::string hex_text(std::uint64_t value) {
    return format_value({.unit = Unit::Hex}, value);
}

/// A declaration tied to a member of a parameter struct. The member's initialiser is the default.
template <class Params>
struct Parameter {
    ParameterInfo info;
    std::uint64_t (*get)(const Params&);
    void (*set)(Params&, std::uint64_t);
};

template <class Params>
using ParameterTable = std::span<const Parameter<Params>>;

template <class Value>
constexpr std::uint64_t number_of(Value value) {
    if constexpr (std::is_class_v<Value>) {
        return value.count();
    } else {
        return static_cast<std::uint64_t>(value);
    }
}

/// Declares `Member` of `Params`: an integer, bool, enum or Quantity, which may be inherited.
template <class Params, auto Member>
constexpr Parameter<Params> parameter(const ParameterInfo& info) {
    using Value = std::remove_cvref_t<decltype(Params{}.*Member)>;
    return {info, [](const Params& params) { return number_of(params.*Member); },
            [](Params& params, std::uint64_t value) { params.*Member = static_cast<Value>(value); }};
}

/// Throws std::invalid_argument if the value is not allowed.
void require_allowed(std::string_view owner, const ParameterInfo& info, std::uint64_t value);

/// Returns `params` after checking each entry of Params::table().
template <class Params>
const Params& checked(std::string_view owner, const Params& params) {
    for (const Parameter<Params>& entry : Params::table()) {
        require_allowed(owner, entry.info, entry.get(params));
    }
    return params;
}

}  // namespace tracefab
