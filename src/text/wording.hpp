// Numbers and users' text, as they are shown to people.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tracefab/formats/types.hpp"

namespace tracefab {

/// Such as "1,234,567".
std::string grouped(std::uint64_t count);
/// Such as "1 byte" or "1,024 bytes".
std::string counted(std::uint64_t count, std::string_view noun);
/// To three or four figures, such as "1.25 ms".
std::string rounded_time(Time time);
/// The same for a point in time, but a late one is given to the microsecond, as in dmesg: "1.777441 s".
std::string moment_text(Time time);
/// To three or four figures, such as "1.5 MiB".
std::string rounded_size(std::uint64_t bytes);
/// 0 if the whole is.
double share_of(std::uint64_t part, std::uint64_t whole);
/// Without an exponent, the zeros at its end, or the sign of a zero.
std::string decimal_text(double value, int places);
/// To three figures but no more than four places, and never with an exponent.
std::string rounded_number(double value);
/// Such as "2.16%". Only none is "0%" and only all is "100%": next to them are "<0.01%" and ">99.9%".
std::string percentage(double share);
// A label, marked as what kind of news its line holds. A terminal shows the marks as colours.
std::string good_news(std::string_view label);
std::string doubtful_news(std::string_view label);
std::string bad_news(std::string_view label);
std::string without_marks(std::string text);
/// A line of the summary.
std::string labelled(std::string_view label, std::string_view text, std::size_t width = 11);
/// The text with each control character replaced, so that it cannot steer a terminal.
std::string printable(std::string_view text);

}  // namespace tracefab
