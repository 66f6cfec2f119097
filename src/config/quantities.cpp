#include "config/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <optional>

#include "text/names.hpp"

namespace tracefab {
namespace {

constexpr WideUnsigned largest_count = std::numeric_limits<std::uint64_t>::max();

struct Suffix {
    std::string_view name;  ///< In lower case.
    std::uint64_t factor;
};

struct Dimension {
    std::span<const Suffix> suffixes;
    std::string_view noun;
    std::string_view examples;
    std::string_view too_fine;
};

constexpr std::uint64_t tebibyte = 1024 * gibibyte;
// clang-format off
constexpr Suffix count_suffixes[]{{"", 1}};
constexpr Suffix size_suffixes[]{
    {"", 1}, {"b", 1}, {"byte", 1}, {"bytes", 1},
    {"k", kibibyte}, {"ki", kibibyte}, {"kib", kibibyte}, {"m", mebibyte}, {"mi", mebibyte}, {"mib", mebibyte},
    {"g", gibibyte}, {"gi", gibibyte}, {"gib", gibibyte}, {"t", tebibyte}, {"ti", tebibyte}, {"tib", tebibyte}};
constexpr Suffix time_suffixes[]{
    {"ps", 1}, {"ns", nanoseconds(1).count()}, {"us", microseconds(1).count()}, {"\u00b5s", microseconds(1).count()},
    {"\u03bcs", microseconds(1).count()}, {"ms", milliseconds(1).count()}, {"s", seconds(1).count()}};
constexpr Suffix frequency_suffixes[]{{"", 1}, {"hz", 1}, {"khz", 1000}, {"mhz", 1'000'000}, {"ghz", 1'000'000'000}};
constexpr Suffix bit_suffixes[]{{"", 1}, {"bit", 1}, {"bits", 1}};
constexpr Suffix cycle_suffixes[]{{"", 1}, {"cycle", 1}, {"cycles", 1}};
constexpr Suffix ratio_suffixes[]{{"", 1000}, {"%", 10}};

constexpr Dimension counts{count_suffixes, "a number", R"(16 or "0x10")", "is not a whole number"};
constexpr Dimension sizes{size_suffixes, "a size", R"("64 KiB", "64K" or 65536)", "is not a whole number of bytes"};
constexpr Dimension times{time_suffixes, "a time", R"("1.5 ms", with ps, ns, us, ms or s)", "is not a whole number of picoseconds"};
constexpr Dimension frequencies{frequency_suffixes, "a frequency", R"("400 MHz", with Hz, kHz, MHz or GHz)", "is not a whole number of hertz"};
constexpr Dimension widths{bit_suffixes, "a number of bits", R"(32 or "32 bits")", "is not a whole number of bits"};
constexpr Dimension cycle_counts{cycle_suffixes, "a number of cycles", R"(4 or "4 cycles")", "is not a whole number of cycles"};
constexpr Dimension ratios{ratio_suffixes, "a ratio", R"(1.25 or "125%")", "has more than three decimal places"};
// clang-format on

/// digits x 10^exponent, in `unit`. Integers keep decimal fractions exact.
struct Reading {
    WideUnsigned digits = 0;  ///< Stops growing once it is above largest_count.
    int exponent = 0;
    std::string unit;
};

std::string_view take_prefix(std::string_view& text, std::string_view of) {
    const std::string_view prefix = text.substr(0, text.find_first_not_of(of));
    text.remove_prefix(prefix.size());
    return prefix;
}

constexpr std::string_view digit_letters = "0123456789abcdef";
constexpr std::string_view decimal_digits = digit_letters.substr(0, 10);

void append_digits(Reading& reading, std::string_view digits, unsigned base) {
    for (const char digit : digits) {
        reading.digits = std::min(reading.digits * base + digit_letters.find(digit), largest_count + 1);
    }
}

/// Takes "e6" or "e-3" from the front of the text, if it is there.
int take_exponent(std::string_view& text) {
    if (!text.starts_with('e')) {
        return 0;
    }
    std::int8_t exponent = 0;
    const char* first = text.data() + (text.starts_with("e+") ? 2 : 1);
    const auto [end, error] = std::from_chars(first, text.data() + text.size(), exponent);
    if (error == std::errc{}) {
        text.remove_prefix(end - text.data());
    }
    return exponent;
}

std::optional<Reading> read_number(std::string_view written) {
    std::string lower = lower_case(trimmed(written));
    std::erase(lower, '_');
    std::string_view text = lower;
    Reading reading;
    const bool hexadecimal = text.starts_with("0x");
    text.remove_prefix(hexadecimal ? 2 : 0);
    const std::string_view whole = take_prefix(text, hexadecimal ? digit_letters : decimal_digits);
    append_digits(reading, whole, hexadecimal ? 16 : 10);
    std::string_view fraction;
    if (!hexadecimal && text.starts_with('.')) {
        text.remove_prefix(1);
        fraction = take_prefix(text, decimal_digits);
    }
    if (whole.empty() && fraction.empty()) {
        return std::nullopt;
    }
    fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
    append_digits(reading, fraction, 10);
    reading.exponent = take_exponent(text) - static_cast<int>(fraction.size());
    reading.unit = trimmed(text);
    return reading;
}

/// `subject` starts each message: empty, or such as "etf.size: ".
std::uint64_t parse_in(const Dimension& dimension, const Json& value, const std::string& subject = "") {
    const auto refusal = [&](std::string_view cause) {
        return value.error(fmt::format("{}{} {}", subject, in_quotes(value.scalar()), cause));
    };
    if (trimmed(value.scalar()).starts_with('-')) {
        throw refusal("is negative, and out of range");
    }
    const std::optional<Reading> reading = read_number(value.scalar());
    const std::string unit = reading ? reading->unit : "";
    if (&dimension == &sizes && (unit == "kb" || unit == "mb" || unit == "gb" || unit == "tb")) {
        throw refusal(fmt::format("is ambiguous: {0}B may count in 1000s or in 1024s; write {0}iB, or give the bytes",
                                  static_cast<char>(unit[0] - 'a' + 'A')));
    }
    if (reading && reading->digits == 0 && unit.empty()) {
        return 0;
    }
    const auto suffix = std::find_if(dimension.suffixes.begin(), dimension.suffixes.end(),
                                     [&](const Suffix& known) { return known.name == unit; });
    if (!reading || suffix == dimension.suffixes.end()) {
        throw refusal(fmt::format("is not {}; write it like {}", dimension.noun, dimension.examples));
    }

    WideUnsigned result = reading->digits * suffix->factor;
    for (int power = reading->exponent; power > 0 && result <= largest_count; --power) {
        result *= 10;
    }
    for (int power = reading->exponent; power < 0 && reading->digits <= largest_count; ++power) {
        if (result % 10 != 0) {
            throw refusal(dimension.too_fine);
        }
        result /= 10;
    }
    if (result > largest_count) {
        throw refusal("is out of range: it does not fit in 64 bits");
    }
    return static_cast<std::uint64_t>(result);
}

bool parse_switch_of(const Json& value, const std::string& subject) {
    static constexpr std::array<std::string_view, 8> words{"false", "true", "off", "on", "no", "yes", "0", "1"};
    const auto* word = std::find(words.begin(), words.end(), lower_case(trimmed(value.scalar())));
    if (word == words.end()) {
        throw value.error(fmt::format("{}{} is not a switch; write true or false", subject, in_quotes(value.scalar())));
    }
    return (word - words.begin()) % 2 == 1;
}

std::uint64_t parse_unchecked(const ParameterInfo& info, const Json& value, const std::string& name) {
    const std::string subject = name + ": ";
    if (info.may_be_never && lower_case(trimmed(value.scalar())) == "never") {
        return Time::never().count();
    }
    switch (info.unit) {
        case Unit::Size: return parse_in(sizes, value, subject);
        case Unit::Bits: return parse_in(widths, value, subject);
        case Unit::Cycles: return parse_in(cycle_counts, value, subject);
        case Unit::Picoseconds: return parse_in(times, value, subject);
        case Unit::Ratio: return parse_in(ratios, value, subject);
        case Unit::Switch: return parse_switch_of(value, subject) ? 1 : 0;
        case Unit::Choice: return parse_choice(value, info.choices, name);
        case Unit::Count:
        case Unit::Hex: break;
    }
    return parse_in(counts, value, subject);
}

}  // namespace

std::uint64_t parse_count(const Json& value) {
    return parse_in(counts, value);
}

std::uint64_t parse_size(const Json& value) {
    return parse_in(sizes, value);
}

Time parse_time(const Json& value) {
    return Time{parse_in(times, value)};
}

Frequency parse_frequency(const Json& value) {
    const Frequency frequency{parse_in(frequencies, value)};
    if (frequency != Frequency{} && frequency < megahertz(1) && read_number(value.scalar())->unit.empty()) {
        throw value.error(
            fmt::format("{} is ambiguous without a unit; add Hz, kHz, MHz or GHz", in_quotes(value.scalar())));
    }
    return frequency;
}

bool parse_switch(const Json& value) {
    return parse_switch_of(value, "");
}

std::size_t parse_choice(const Json& value, std::span<const std::string_view> choices, std::string_view what) {
    const std::string wanted = lower_case(trimmed(value.scalar()));
    for (std::size_t index = 0; index < choices.size(); ++index) {
        if (lower_case(choices[index]) == wanted) {
            return index;
        }
    }
    throw value.error(unknown_name(what, value.scalar(), choices));
}

std::uint64_t parse_value(std::string_view owner, const ParameterInfo& info, const Json& value) {
    const std::string name = fmt::format("{}.{}", owner, info.name);
    const std::uint64_t number = parse_unchecked(info, value, name);
    if (const auto reason = objection(info, number)) {
        throw value.error(name + ": " + *reason);
    }
    return number;
}

Json value_as_json(const ParameterInfo& info, std::uint64_t value) {
    switch (info.unit) {
        case Unit::Switch: return value != 0;
        case Unit::Count:
        case Unit::Ratio: return {Json::Kind::Number, format_value(info, value)};
        default: return format_value(info, value);
    }
}

std::string format_frequency(Frequency frequency) {
    static constexpr std::array units{"Hz", "kHz", "MHz", "GHz"};
    std::string digits = std::to_string(frequency.count());
    const std::size_t unit = std::min((digits.size() - 1) / 3, units.size() - 1);
    digits.insert(digits.size() - 3 * unit, ".");
    digits.erase(digits.find_last_not_of('0') + 1);
    if (digits.ends_with('.')) {
        digits.pop_back();
    }
    return digits + " " + units.at(unit);
}

}  // namespace tracefab
