#include "config/settings.hpp"

#include "config/json_syntax.hpp"
#include "src/config/refusal.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

struct PollParams {
    unsigned polls = 100;
    Time delay = microseconds(1);

    static ParameterTable<PollParams> table() {
        static constexpr std::array entries{
            parameter<PollParams, &PollParams::polls>({.name = "polls", .min = 1, .max = 1000}),
            parameter<PollParams, &PollParams::delay>({.name = "delay", .unit = Unit::Picoseconds, .max = ~0ULL}),
        };
        return entries;
    }
};

PollParams driver_with(const Settings& settings) {
    PollParams params;
    apply_settings(settings, "driver", params);
    return params;
}

TEST_CASE("settings change their owner's parameters, and the last one wins") {
    Settings settings = read_settings(parse_json(R"({"driver.polls": 5, "driver.delay": "2 us", "os.x": 1})", "f"));
    CHECK(driver_with(settings).polls == 5);
    settings.push_back(parse_setting("driver.polls=7"));
    CHECK(driver_with(settings).polls == 7);
    CHECK(driver_with(settings).delay.count() == 2'000'000);
    CHECK(driver_with({parse_setting("os.polls=7")}).polls == 100);
}

TEST_CASE("a bad setting is refused at its flag") {
    const auto outcome = [](std::string_view text) { return refusal_of([&] { driver_with({parse_setting(text)}); }); };
    CHECK(outcome("driver.pols=1") == R"(--set driver.pols=1: unknown driver parameter "pols"; did you mean "polls"?)");
    CHECK(outcome("driver.polls=0") == "--set driver.polls=0: driver.polls: 0 is out of range; use 1 to 1000");
    CHECK_THAT(outcome("driver.polls"), Catch::Contains("there is no value"));
    for (const char* text : {"polls=1.5", ".polls=1", "driver.=1", "=1"}) {
        CHECK_THAT(outcome(text), Catch::Contains("is not NAME.PARAMETER"));
    }
}

TEST_CASE("a bad setting in a file is refused at its key or its value") {
    const auto outcome = [](std::string_view text) {
        return refusal_of([&] { driver_with(read_settings(parse_json(text, "f"))); });
    };
    CHECK_THAT(outcome(R"({"driver.pols": 1})"), Catch::StartsWith("f:1:2: "));
    CHECK_THAT(outcome(R"({"driver.polls": 1001})"), Catch::StartsWith("f:1:18: "));
    CHECK_THAT(outcome(R"({"driver.polls": [1]})"), Catch::StartsWith("f:1:18: this is a list"));
}

}  // namespace
}  // namespace tracefab::test
