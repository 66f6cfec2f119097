#include "tracefab/base/parameters.hpp"

#include <array>
#include <bit>
#include <sstream>
#include <stdexcept>

namespace tracefab {
namespace {

/// The value in the largest unit that divides it.
std::string in_largest_unit(std::uint64_t value, std::uint64_t step, std::span<const std::string_view> units) {
    std::size_t unit = 0;
    for (; value != 0 && value % step == 0 && unit + 1 < units.size(); ++unit) {
        value /= step;
    }
    return std::to_string(value) + " " + std::string(units[unit]);
}

std::string decimal_of_thousandths(std::uint64_t value) {
    std::string fraction = std::to_string(1000 + value % 1000).substr(1);
    fraction.erase(fraction.find_last_not_of('0') + 1);
    return std::to_string(value / 1000) + (fraction.empty() ? "" : "." + fraction);
}

}  // namespace

std::string format_value(const ParameterInfo& info, std::uint64_t value) {
    static constexpr std::array<std::string_view, 5> sizes{"B", "KiB", "MiB", "GiB", "TiB"};
    static constexpr std::array<std::string_view, 5> times{"ps", "ns", "us", "ms", "s"};
    if (info.may_be_never && value == Time::never().count()) {
        return "never";
    }
    switch (info.unit) {
        case Unit::Size: return in_largest_unit(value, kibibyte, sizes);
        case Unit::Picoseconds: return value == 0 ? "0 ns" : in_largest_unit(value, 1000, times);
        case Unit::Bits: return std::to_string(value) + (value == 1 ? " bit" : " bits");
        case Unit::Cycles: return std::to_string(value) + (value == 1 ? " cycle" : " cycles");
        case Unit::Ratio: return decimal_of_thousandths(value);
        case Unit::Switch: return value != 0 ? "true" : "false";
        case Unit::Choice:
            return value < info.choices.size() ? std::string(info.choices[value]) : std::to_string(value);
        case Unit::Hex: {
            std::ostringstream text;
            text << "0x" << std::hex << value;
            return text.str();
        }
        case Unit::Count: break;
    }
    return std::to_string(value);
}

std::optional<std::string> objection(const ParameterInfo& info, std::uint64_t value) {
    if (info.unit == Unit::Switch || info.unit == Unit::Choice) {
        const std::uint64_t options = info.unit == Unit::Switch ? 2 : info.choices.size();
        return value < options ? std::nullopt : std::optional(std::to_string(value) + " is not one of its choices");
    }
    if (info.may_be_never && value == Time::never().count()) {
        return std::nullopt;
    }
    if (value < info.min || value > info.max) {
        const bool explain = value < info.min && !info.why_min.empty();
        return format_value(info, value) + " is out of range; use " + format_value(info, info.min) + " to " +
               format_value(info, info.max) + (explain ? " (" + std::string(info.why_min) + ")" : "");
    }
    if (info.power_of_two && !std::has_single_bit(value)) {
        return format_value(info, value) + " is not a power of two";
    }
    if (value % info.multiple_of != 0) {
        return format_value(info, value) + " is not a multiple of " + format_value(info, info.multiple_of);
    }
    return std::nullopt;
}

void require_allowed(std::string_view owner, const ParameterInfo& info, std::uint64_t value) {
    if (const auto reason = objection(info, value)) {
        throw std::invalid_argument(std::string(owner) + "." + std::string(info.name) + ": " + *reason);
    }
}

}  // namespace tracefab
