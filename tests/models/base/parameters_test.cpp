#include "tracefab/base/parameters.hpp"

#include <array>

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

struct ExampleParams {
    std::uint32_t size = 1024;
    Time delay;

    static ParameterTable<ExampleParams> table() {
        static constexpr std::array entries{
            parameter<ExampleParams, &ExampleParams::size>({.name = "size",
                                                            .unit = Unit::Size,
                                                            .min = 16,
                                                            .max = mebibyte,
                                                            .power_of_two = true,
                                                            .why_min = "a frame"}),
            parameter<ExampleParams, &ExampleParams::delay>(
                {.name = "delay", .unit = Unit::Picoseconds, .max = seconds(1).count(), .multiple_of = 1000})};
        return entries;
    }
};

TEST_CASE("a parameter is read, written and checked through its declaration") {
    ExampleParams params;
    ExampleParams::table()[1].set(params, 5000);
    CHECK(checked("etf", params).delay.count() == 5000);
    CHECK(ExampleParams::table()[0].get(params) == 1024);
    CHECK_THROWS_WITH(checked("etf", ExampleParams{8}), "etf.size: 8 B is out of range; use 16 B to 1 MiB (a frame)");
    CHECK_THROWS_WITH(checked("etf", ExampleParams{3072}), "etf.size: 3 KiB is not a power of two");
    CHECK_THROWS_WITH(checked("etf", ExampleParams{16, Time{1500}}), "etf.delay: 1500 ps is not a multiple of 1 ns");
}

TEST_CASE("a value is shown as a user would write it") {
    static constexpr std::array<std::string_view, 2> colours{"red", "green"};
    CHECK(format_value({.unit = Unit::Ratio}, 1050) == "1.05");
    CHECK(format_value({.unit = Unit::Ratio}, 2000) == "2");
    CHECK(format_value({.unit = Unit::Cycles}, 1) == "1 cycle");
    CHECK(format_value({.unit = Unit::Choice, .choices = colours}, 1) == "green");
    CHECK(objection({.unit = Unit::Choice, .choices = colours}, 2) == "2 is not one of its choices");
}

}  // namespace
}  // namespace tracefab::test
