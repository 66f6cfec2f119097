// Numbers with units, from a JSON value or from Json::from_flag(). Units and words may be in any letter case.
// A value that is negative, too large or not a whole number of its base unit is an InputError.
#pragma once

#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "config/json.hpp"
#include "text/names.hpp"
#include "tracefab/base/parameters.hpp"

namespace tracefab {

/// For a number within another syntax, whose reader words the error. It is hexadecimal after "0x".
template <std::integral Number = std::uint64_t>
std::optional<Number> whole_number(std::string_view text, int base = 10) {
    const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    text.remove_prefix(is_hexadecimal ? 2 : 0);
    Number number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, is_hexadecimal ? 16 : base);
    return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Likewise, for a finite number that may have a sign and a fraction, and must have this `unit`.
template <std::floating_point Number>
std::optional<Number> real_number(std::string_view text, std::string_view unit = "") {
    text = trimmed(text);
    text.remove_prefix(text.starts_with('+') ? 1 : 0);
    Number number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    const bool is_read = error == std::errc{} && std::isfinite(number) && trimmed({end, text.end()}) == unit;
    return is_read ? std::optional(number) : std::nullopt;
}

/// Decimal, or hexadecimal after "0x".
std::uint64_t parse_count(const Json& value);
/// In bytes: "64K", "64 KiB", 65536 or "0x10000". "KB" is refused as ambiguous.
std::uint64_t parse_size(const Json& value);
/// Such as "1.5 ms". Only zero needs no unit.
Time parse_time(const Json& value);
/// Such as "850 MHz". A bare number is hertz if it is a million or more, and otherwise refused as ambiguous.
Frequency parse_frequency(const Json& value);
/// True, on, yes or 1; false, off, no or 0.
bool parse_switch(const Json& value);
/// The index of the choice. `what` names the kind of thing in the error.
std::size_t parse_choice(const Json& value, std::span<const std::string_view> choices, std::string_view what);

/// Reads a value in the parameter's unit, and checks it against its range. Errors name it as OWNER.PARAMETER.
std::uint64_t parse_value(std::string_view owner, const ParameterInfo& info, const Json& value);

/// What parse_value() reads back as the same value.
Json value_as_json(const ParameterInfo& info, std::uint64_t value);
/// Exact, in the largest unit that is no more than the frequency: "1.1 GHz".
std::string format_frequency(Frequency frequency);

}  // namespace tracefab
