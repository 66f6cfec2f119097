#include "text/wording.hpp"

#include <fmt/core.h>
#include <boost/algorithm/string/erase.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

namespace tracefab {
namespace {

// Of ECMA-48.
constexpr std::string_view red = "\x1b[31m";
constexpr std::string_view green = "\x1b[32m";
constexpr std::string_view yellow = "\x1b[33m";
constexpr std::string_view no_colour = "\x1b[0m";

}  // namespace

std::string decimal_text(double value, int places) {
    std::string text = fmt::format("{:.{}f}", value, places);
    if (places != 0) {
        text.erase(text.find_last_not_of('0') + 1);
        text.erase(text.find_last_not_of('.') + 1);
    }
    return text == "-0" ? "0" : text;
}

std::string grouped(std::uint64_t count) {
    return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", grouped(count / 1000), count % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string rounded_time(Time time) {
    static constexpr std::array<std::string_view, 4> units{"ns", "us", "ms", "s"};
    double value = static_cast<double>(time.count()) / 1000;
    std::size_t unit = 0;
    for (; value >= 1000 && unit + 1 < units.size(); ++unit) {
        value /= 1000;
    }
    return fmt::format("{:.{}f} {}", value, value < 10 ? 2 : 1, units[unit]);
}

std::string moment_text(Time time) {
    const std::uint64_t micro = time.count() / microseconds(1).count();
    return time < milliseconds(100) ? rounded_time(time)
                                    : fmt::format("{}.{:06} s", micro / 1'000'000, micro % 1'000'000);
}

std::string rounded_size(std::uint64_t bytes) {
    static constexpr std::array<std::string_view, 4> units{"B", "KiB", "MiB", "GiB"};
    auto value = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; value >= kibibyte && unit + 1 < units.size(); ++unit) {
        value /= kibibyte;
    }
    return fmt::format("{:.{}g} {}", value, value < 999 ? 3 : 4, units[unit]);
}

double share_of(std::uint64_t part, std::uint64_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string rounded_number(double value) {
    constexpr int most_places = 4;
    int places = 0;
    for (double scaled = std::abs(value); scaled < 100 && places < most_places; scaled *= 10) {
        ++places;
    }
    return decimal_text(value, places);
}

std::string percentage(double share) {
    const double percent = share * 100;
    if (percent > 0 && percent < 0.01) {
        return "<0.01%";
    }
    return percent > 99.9 && share < 1 ? ">99.9%" : rounded_number(percent) + "%";
}

std::string good_news(std::string_view label) {
    return fmt::format("{}{}{}", green, label, no_colour);
}

std::string doubtful_news(std::string_view label) {
    return fmt::format("{}{}{}", yellow, label, no_colour);
}

std::string bad_news(std::string_view label) {
    return fmt::format("{}{}{}", red, label, no_colour);
}

std::string without_marks(std::string text) {
    for (const std::string_view mark : {green, yellow, red, no_colour}) {
        boost::erase_all(text, mark);
    }
    return text;
}

std::string labelled(std::string_view label, std::string_view text, std::size_t width) {
    const std::size_t shown = without_marks(std::string(label)).size();
    return fmt::format("{}{}{}\n", label, std::string(width - std::min(width, shown), ' '), text);
}

std::string printable(std::string_view text) {
    std::string safe(text);
    std::replace_if(
        safe.begin(), safe.end(), [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
    return safe;
}

}  // namespace tracefab
