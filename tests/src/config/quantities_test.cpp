#include "config/quantities.hpp"

#include <rapidcheck.h>

#include "config/json_syntax.hpp"
#include "src/config/refusal.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

Json flag(const std::string& text) {
    return Json::from_flag("--x", text);
}

std::string size_error(const std::string& text) {
    return refusal_of([&] { parse_size(flag(text)); });
}

ParameterInfo unbounded(Unit unit) {
    return {.name = "p", .unit = unit, .max = ~0ULL};
}

TEST_CASE("a size has many spellings") {
    const std::string text = GENERATE("64K", "64 KiB", "64kib", " 64 k ", "65536", "0x10000", "0X40 KiB", "65536 B",
                                      "0.0625 MiB", ".0625M", "6.5536e4", "65536.000000000000000000000000");
    CHECK(parse_size(flag(text)) == 65536);
    CHECK(parse_size(parse_json("65536", "f")) == 65536);
}

TEST_CASE("a size that is ambiguous, negative, fractional or too large is refused") {
    CHECK_THAT(size_error("64KB"), Catch::StartsWith("--x: ") && Contains("ambiguous") && Contains("write KiB"));
    CHECK_THAT(size_error("1 mb"), Contains("write MiB"));
    CHECK_THAT(size_error("-1"), Contains("negative"));
    CHECK_THAT(size_error("0.1 KiB"), Contains("whole number of bytes"));
    CHECK(parse_size(flag("18446744073709551615")) == ~0ULL);
    for (const char* text : {"18446744073709551616", "0x10000000000000000", "16777216 TiB", "1e100"}) {
        CHECK_THAT(size_error(text), Contains("64 bits"));
    }
    for (const char* text : {"", ".", "0x", "K", "64 MHz", "1.2.3", "1e", "1e999", "6 4"}) {
        CHECK_THAT(size_error(text), Contains("is not a size"));
    }
}

TEST_CASE("times and frequencies are exact") {
    CHECK(parse_time(flag("1.5 ms")).count() == 1'500'000'000);
    CHECK(parse_time(flag("0.3US")).count() == 300'000);
    CHECK(parse_time(flag("2 \u00b5s")).count() == 2'000'000);
    CHECK(parse_time(flag("0")).count() == 0);
    CHECK_THAT(refusal_of([] { parse_time(flag("100")); }), Contains("ns, us, ms"));
    CHECK_THAT(refusal_of([] { parse_time(flag("0.5 ps")); }), Contains("whole number of picoseconds"));
    CHECK(parse_frequency(flag("1.1 GHz")).count() == 1'100'000'000);
    CHECK(parse_frequency(flag("32.768khz")).count() == 32'768);
    CHECK(parse_frequency(parse_json("4e8", "f")).count() == 400'000'000);
    CHECK_THAT(refusal_of([] { parse_frequency(flag("400")); }), Contains("ambiguous"));
    CHECK(format_frequency(Frequency{1'100'000'000}) == "1.1 GHz");
    CHECK(format_frequency(Frequency{400'000'000}) == "400 MHz");
    CHECK(format_frequency(Frequency{0}) == "0 Hz");
}

TEST_CASE("a parameter is read in its own unit") {
    CHECK(parse_value("c", unbounded(Unit::Bits), flag("32 Bits")) == 32);
    CHECK(parse_value("c", unbounded(Unit::Cycles), flag("1 cycle")) == 1);
    CHECK(parse_value("c", unbounded(Unit::Ratio), parse_json("1.25", "f")) == 1250);
    CHECK(parse_value("c", unbounded(Unit::Ratio), flag("50%")) == 500);
    CHECK(parse_value("c", unbounded(Unit::Switch), flag("ON")) == 1);
    CHECK(parse_value("c", unbounded(Unit::Switch), parse_json("false", "f")) == 0);
    CHECK_THAT(refusal_of([] { parse_value("c", unbounded(Unit::Switch), flag("2")); }), Contains("true or false"));
    CHECK_THAT(refusal_of([] { parse_value("c", unbounded(Unit::Ratio), flag("0.0001")); }), Contains("c.p: "));

    const std::array<std::string_view, 2> choices{"flat", "scatter"};
    const ParameterInfo mode{.name = "mode", .unit = Unit::Choice, .choices = choices};
    CHECK(parse_value("c", mode, flag("Scatter")) == 1);
    CHECK(refusal_of([&] { parse_value("c", mode, flag("falt")); }) ==
          R"(--x: unknown c.mode "falt"; did you mean "flat"?)");
}

TEST_CASE("every value reads back from its text") {
    CHECK(rc::check([](std::uint64_t bits) {
        const std::uint64_t value = bits << *rc::gen::inRange(0, 64);
        for (const Unit unit :
             {Unit::Count, Unit::Hex, Unit::Size, Unit::Bits, Unit::Cycles, Unit::Picoseconds, Unit::Ratio}) {
            RC_ASSERT(parse_value("c", unbounded(unit), value_as_json(unbounded(unit), value)) == value);
        }
        RC_ASSERT(parse_frequency(format_frequency(Frequency{value})).count() == value);
    }));
}

TEST_CASE("a number within another syntax must be the whole text") {
    CHECK(whole_number("0X1f") == 31U);
    CHECK(whole_number("017", 8) == 15U);
    CHECK(whole_number<int>("-2") == -2);
    CHECK(!whole_number<std::uint16_t>("65536"));
    CHECK(real_number<double>("-2.5e-1") == -0.25);
    CHECK(real_number<double>(" +12.5 %", "%") == 12.5);
    for (const char* text : {"", "0x", "1x", "1%", "nan", "1e999"}) {
        CAPTURE(text);
        CHECK(!whole_number(text));
        CHECK(!real_number<double>(text));
    }
}

}  // namespace
}  // namespace tracefab::test
