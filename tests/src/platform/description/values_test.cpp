// Wildcards in settings, and named values.
#include "catalogue/component_types.hpp"
#include "config/json_syntax.hpp"
#include "platform/description/load.hpp"
#include "platform/description/setting_targets.hpp"
#include "platform/views/show.hpp"
#include "src/config/refusal.hpp"
#include "src/platform/example.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

using Paths = std::vector<std::string>;
using Numbers = std::vector<std::uint64_t>;

/// That parameter of each component that has it.
Numbers every(const PlatformDescription& platform, std::string_view parameter, Role role) {
    Numbers numbers;
    for (const ComponentDescription* component : platform.with_role(role)) {
        if (const std::optional<std::uint64_t> number = component->find_parameter(parameter)) {
            numbers.push_back(*number);
        }
    }
    return numbers;
}

/// The example, with `values` on its first line. The funnel's and the ETF's width is "$bus", and the clock atb "$f".
PlatformDescription example_with_values(const std::string& values, const Paths& settings = {}) {
    const std::string declared = R"("values": {)" + values + R"(}, "name")";
    return example_with({{R"("name")", declared},
                         {R"("inputs": 4)", R"("inputs": 4, "width": "$bus", "assumed": ["width"])"},
                         {R"("size")", R"("width": "$bus", "size")"},
                         {R"("atb": "400 MHz")", R"("atb": "$f")"}},
                        settings);
}

constexpr const char* usual_values = R"("bus": 64, "f": "300 MHz")";

bool has_assumed_width(const PlatformDescription& platform, std::string_view component) {
    return std::ranges::count(platform.find(component)->assumed, "width") != 0;
}

TEST_CASE("a pattern sets the parameter of each part that it matches, and the last setting wins") {
    const auto ipc = [](const Paths& settings) { return every(juno_with(settings), "ipc", Role::Cpu); };
    CHECK(ipc({"cpu*.ipc=2"}) == Numbers{2000, 2000, 2000, 2000, 2000, 2000});
    CHECK(ipc({"cpu[1-2].ipc=2"}) == Numbers{1000, 2000, 2000, 1000, 1000, 1000});
    CHECK(ipc({"cpu[!0].i?c=2"}) == Numbers{1000, 2000, 2000, 2000, 2000, 2000});
    CHECK(ipc({"*.ipc=2", "cpu3.ipc=3"}) == Numbers{2000, 2000, 2000, 3000, 2000, 2000});
    CHECK(ipc({"cpu3.ipc=3", "*.ipc=2"}) == Numbers{2000, 2000, 2000, 2000, 2000, 2000});
    // The ETR has no size, and is passed over.
    CHECK(every(juno_with({"tmc_*.size=8KiB"}), "size", Role::Sink) == Numbers{8192});
    const PlatformDescription slow = juno_with({"clocks.a*=10MHz"});
    CHECK(slow.frequency_of(*slow.find("funnel0")) == megahertz(10));
    CHECK(slow.frequency_of(*slow.find("rom_table")) == megahertz(10));
    CHECK(slow.frequency_of(*slow.find("cpu0")) == megahertz(850));
}

TEST_CASE("a pattern that sets nothing is refused") {
    const auto [setting, cause] = GENERATE(table<std::string, std::string>({
        {"etf_*.size=8K", R"("etf_*" matches no component; the names are cpu0, )"},
        {"tmc_*.szie=8K", R"(unknown tmc_* parameter "szie"; did you mean "size"?)"},
        {"funnel?.size=8K", R"(unknown funnel? parameter "size")"},
        {"cpu0.z*=1", R"("z*" matches no cpu0 parameter)"},
        {"clocks.z*=1GHz", R"("z*" matches no clock; the names are little, big, atb, traceclk, apb)"},
        {"values.z*=1", R"("z*" matches no value; the names are bus_width)"},
        // Only components are matched, so no pattern reaches a clock or the software by chance.
        {"*.atb=1GHz", R"(unknown * parameter "atb")"},
        {"val*.bus_width=32", R"("val*" matches no component)"},
        {"driver.*=1", "wildcards are for the platform"},
        {"cpu[0.ipc=1", R"("cpu[0" matches no component)"},
        {"*.size=3K", "tmc_etf0.size: 3 KiB is not a power of two"},
    }));
    CHECK_THAT(refusal_of([&setting = setting] { juno_with({setting}); }),
               Catch::StartsWith("--set " + setting + ": " + cause));
}

TEST_CASE("parameters and clocks follow a named value, until they are set themselves") {
    const PlatformDescription written = example_with_values(usual_values);
    CHECK(written.find("funnel0")->parameter("width") == 64);
    CHECK(written.frequency_of(*written.find("funnel0")) == megahertz(300));
    CHECK(has_assumed_width(written, "funnel0"));

    const PlatformDescription set = example_with_values(usual_values, {"values.bus=128 bits", "values.f=1GHz"});
    CHECK(set.find("funnel0")->parameter("width") == 128);
    CHECK(set.find("tmc_etf0")->parameter("width") == 128);
    CHECK(set.frequency_of(*set.find("funnel0")) == megahertz(1000));
    CHECK(!has_assumed_width(set, "funnel0"));

    const PlatformDescription moved =
        example_with_values(usual_values, {"tmc_etf0.width=128", "etm0.width=$bus", "values.bus=16"});
    CHECK(moved.find("tmc_etf0")->parameter("width") == 128);
    CHECK(moved.find("etm0")->parameter("width") == 16);
    CHECK(targets_of(parse_setting("values.bus=1"), moved) == Paths{"etm0.width", "funnel0.width"});
}

TEST_CASE("a value may refer to another, and platform show says what takes each") {
    const std::string values = R"("bus": "$wide", "wide": 128, "f": "1 GHz", "spare": true)";
    const PlatformDescription platform = example_with_values(values, {"values.wide=64"});
    CHECK(platform.find("funnel0")->parameter("width") == 64);
    CHECK_THAT(platform_text(platform), Catch::Contains("Values\n"
                                                        "  bus = $wide\n      funnel0.width, tmc_etf0.width\n"
                                                        "  wide = 64\n      funnel0.width, tmc_etf0.width\n"
                                                        "  f = 1 GHz\n      clocks.atb\n"
                                                        "  spare = true\n      nothing refers to it\n"));
    CHECK(platform_json(platform).find("components")->find("funnel0")->find("width")->string() == "64 bits");
}

TEST_CASE("a bad value is refused where it was written") {
    const auto outcome = [](const std::string& values, const Paths& settings = {}) {
        return refusal_of([&] { example_with_values(values, settings); });
    };
    // The values begin in column 27.
    CHECK(outcome(R"("bus": 48, "f": "1 GHz")") == "p:1:34: funnel0.width: 48 bits is not a power of two");
    CHECK(outcome(usual_values, {"values.bus=48"}) ==
          "--set values.bus=48: funnel0.width: 48 bits is not a power of two");
    CHECK_THAT(outcome(R"("buss": 32, "f": "1 GHz")"),
               Catch::StartsWith("p:6:") && Catch::EndsWith(R"(unknown value "bus"; did you mean "buss"?)"));
    CHECK(outcome(usual_values, {"values.buss=32"}) ==
          R"(--set values.buss=32: unknown value "buss"; did you mean "bus"?)");
    CHECK_THAT(outcome(R"("bus": [32])"), Catch::StartsWith("p:1:34: this is a list"));
    CHECK_THAT(outcome(R"("a.b": 1)"), Catch::StartsWith("p:1:27: \"a.b\" is not a plain name"));
    CHECK_THAT(outcome(R"("bus": "$f", "f": "$bus")"), Catch::StartsWith("p:1:34: ") && Catch::Contains("circle"));
    std::string many = usual_values;
    for (int count = 2; count < 256; ++count) {
        many += ", \"v" + std::to_string(count) + "\": 1";
    }
    CHECK(outcome(many) == "accepted");
    CHECK_THAT(outcome(many + R"(, "more": 1)"), Catch::Contains("the limit is 256"));
}

TEST_CASE("setting a value that nothing follows is refused, unless a later setting is the cause") {
    const auto outcome = [](const Paths& settings) {
        return refusal_of([&] { example_with_values(std::string(usual_values) + R"(, "spare": 1)", settings); });
    };
    CHECK(outcome({"values.spare=2"}) ==
          "--set values.spare=2: this would change nothing, since no parameter refers to $spare");
    CHECK_THAT(outcome({"*.width=32", "values.bus=128"}), Catch::EndsWith(R"(refers to $bus once "*.width" is set)"));
    CHECK(outcome({"values.bus=128", "*.width=32"}) == "accepted");
    CHECK(outcome({"values.spare=2", "cpu0.ipc=$spare"}) == "accepted");
}

TEST_CASE("an extension changes, adds and removes values") {
    const ScratchDir folder;
    const auto extended = [&](const std::string& changes) {
        write_file(folder / "mine.json", R"({"format": 1, "extends": "juno", )" + changes + "}");
        return load_platform(folder / "mine.json", shipped_types(), {}, source_dir() / "platforms");
    };
    const PlatformDescription wide =
        extended(R"("values": {"bus_width": 128, "at": "0x20140000"}, "components": {"tmc_etf0": {"base": "$at"}})");
    CHECK(wide.find("replicator0")->parameter("width") == 128);
    CHECK(wide.find("upsizer1")->parameter("out_width") == 128);
    CHECK(wide.find("stm0")->parameter("width") == 128);
    CHECK(wide.find("tmc_etf0")->base == Address{0x20140000});
    CHECK(!has_assumed_width(wide, "replicator0"));
    CHECK(has_assumed_width(extended(R"("values": {"other": 1})"), "replicator0"));
    CHECK_THAT(refusal_of([&] { extended(R"("values": {"bus_width": null})"); }),
               Catch::Contains(R"(unknown value "bus_width")"));
    // A description is no parameter, and "values" is a name like any other.
    write_file(folder / "mine.json", R"({"format": 1, "extends": "juno", "components": {
        "values": {"type": "cpu", "isa": "aarch64", "clock": "big", "description": "$5"}}})");
    const PlatformDescription odd = load_platform(folder / "mine.json", shipped_types(),
                                                  Settings{parse_setting("values.ipc=2")}, source_dir() / "platforms");
    CHECK(odd.find("values")->parameter("ipc") == 2000);
    CHECK(odd.find("values")->description == "$5");
}

}  // namespace
}  // namespace tracefab::test
