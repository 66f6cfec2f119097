#include "platform/description/load.hpp"

#include "catalogue/component_types.hpp"
#include "config/json_syntax.hpp"
#include "src/config/refusal.hpp"
#include "src/platform/example.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

Frequency frequency_of(const PlatformDescription& platform, std::string_view component) {
    return platform.frequency_of(*platform.find(component));
}

bool is_assumed(const PlatformDescription& platform, std::string_view component, std::string_view key) {
    const std::vector<std::string>& keys = platform.find(component)->assumed;
    return std::count(keys.begin(), keys.end(), key) != 0;
}

/// Each hop as "OLD_NAME:INPUT", taking the last output of each component. Linux sees no resizers.
std::string path_from(const PlatformDescription& platform, const ComponentDescription& source) {
    std::string path = source.old_linux_name();
    for (const ComponentDescription* at = &source; !at->type->is_etr();) {
        const Connection& link = at->outputs.back();
        at = &platform.target(link);
        path += at->type->name == "resizer" ? "" : " " + at->old_linux_name() + ":" + std::to_string(link.input);
    }
    return path;
}

TEST_CASE("juno has the addresses and the graph of Linux's device tree") {
    const PlatformDescription juno = juno_with();
    const std::string trunk = " 20010000.etf:0 20120000.replicator:0 20070000.etr:0";
    const std::array<std::string, 6> heads{
        "23040000.etm 230c0000.funnel:0 20040000.funnel:1", "22040000.etm 220c0000.funnel:0 20040000.funnel:0",
        "22140000.etm 220c0000.funnel:1 20040000.funnel:0", "23140000.etm 230c0000.funnel:1 20040000.funnel:1",
        "23240000.etm 230c0000.funnel:2 20040000.funnel:1", "23340000.etm 230c0000.funnel:3 20040000.funnel:1"};
    for (std::uint32_t cpu = 0; cpu < heads.size(); ++cpu) {
        const ComponentDescription& etm = *juno.source_of(CpuId{cpu});
        CHECK(etm.name == "etm" + std::to_string(cpu));
        CHECK(path_from(juno, etm) == heads.at(cpu) + trunk);
        CHECK(juno.frequency_of(etm).count() == (cpu == 1 || cpu == 2 ? 1'100'000'000 : 850'000'000));
    }
    CHECK(juno.target(juno.find("replicator0")->outputs.front()).name == "downsizer0");
    CHECK(juno.target(juno.find("downsizer0")->outputs.front()).old_linux_name() == "20030000.tpiu");
    CHECK(juno.find("20070000.etr") == juno.find("tmc_etr0"));
    CHECK(juno.find("20070000.etf") == nullptr);
    CHECK(juno.find("") == nullptr);
}

TEST_CASE("a TMC's sync requests are wired if the platform says so, or gives them a period") {
    const auto is_wired = [](const std::vector<std::string>& settings) {
        return example_with({}, settings).find("tmc_etf0")->parameter("sync_requests") != 0;
    };
    CHECK(example_with({}).find("tmc_etf0")->parameter("pscr_reset") == 0xA);
    CHECK(!is_wired({}));
    CHECK(!is_wired({"tmc_etf0.pscr_reset=0"}));
    CHECK(is_wired({"tmc_etf0.sync_requests=true"}));
    CHECK(is_wired({"tmc_etf0.pscr_reset=10"}));
    CHECK(!is_wired({"tmc_etf0.pscr_reset=10", "tmc_etf0.sync_requests=false"}));
}

TEST_CASE("a resizer that gives no width takes those of its neighbours") {
    const auto widths = [](const std::vector<std::string>& settings) {
        const PlatformDescription juno = juno_with(settings);
        return std::vector{juno.find("upsizer1")->parameter("in_width"), juno.find("upsizer1")->parameter("out_width")};
    };
    using Widths = std::vector<std::uint64_t>;
    CHECK(widths({}) == Widths{32, 64});
    CHECK(widths({"funnel1.width=128", "funnel0.width=32"}) == Widths{128, 32});
    CHECK(widths({"upsizer1.in_width=64"}) == Widths{64, 32});
}

TEST_CASE("what a platform adds to Juno fits its widths, and a resizer goes with the link that it lay on") {
    const ScratchDir folder;
    const auto extended = [&](const std::string& changes, const std::vector<Setting>& settings = {}) {
        write_file(folder / "mine.json", R"({"format": 1, "extends": "juno", )" + changes + "}");
        return load_platform(folder / "mine.json", shipped_types(), settings, source_dir() / "platforms");
    };
    const std::string two_slices = R"("components": {
        "a": {"type": "sync_bridge", "clock": "atb"}, "b": {"type": "sync_bridge", "clock": "atb"}}, )";
    const std::string after_funnel0 = two_slices + R"("links": [["b", "tmc_etf0"], ["a", "b"], ["funnel0", "a"]])";
    CHECK(extended(after_funnel0).find("b")->parameter("width") == 64);
    CHECK_THAT(refusal_of([&] { extended(after_funnel0, {parse_setting("a.width=32")}); }),
               Catch::Contains("funnel0 is 64 bits wide, but a takes 32"));

    const PlatformDescription cut =
        extended(two_slices + R"("links": [["funnel1", "a"], ["a", "b"], ["b", "funnel0.in0"]])");
    CHECK(cut.find("upsizer1") == nullptr);
    CHECK(cut.find("upsizer2") != nullptr);
    CHECK(extended(R"("components": {"tpiu0": null})").find("downsizer0") == nullptr);
}

TEST_CASE("Juno's STM gives way to a platform that has another use for its input") {
    const ScratchDir folder;
    write_file(folder / "mine.json", R"({"format": 1, "extends": "juno", "links": [["etm0", "funnel0.in2"]]})");
    CHECK(load_platform(folder / "mine.json", shipped_types(), {}, source_dir() / "platforms").find("stm0") == nullptr);
}

TEST_CASE("an STM is as wide as what it feeds, and its ports overlap nothing") {
    CHECK(juno_with().find("stm0")->parameter("width") == 64);
    CHECK(juno_with({"funnel0.width=32"}).find("stm0")->parameter("width") == 32);
    CHECK_THAT(refusal_of([] { juno_with({"stm0.stimulus_base=0x21100000"}); }), Catch::Contains("overlap etm1"));
    CHECK_THAT(refusal_of([] { juno_with({"memory.base=0x28fff000"}); }), Catch::Contains("overlap memory"));
    CHECK(juno_with({"memory.base=0x29000000"}).find("stm0")->window()->size == 16 * mebibyte);
}

TEST_CASE("CPUs are numbered in order of appearance") {
    const PlatformDescription platform =
        example_with({{R"("cpu0": {)", R"("z": { "type": "CPU", "clock": "atb" }, "cpu0": {)"}});
    CHECK(platform.find("z")->cpu == CpuId{0});
    CHECK(platform.find("etm0")->cpu == CpuId{1});
    CHECK(platform.source_of(CpuId{0}) == nullptr);
    CHECK_THAT(refusal_of([] {
                   describe_platform(parse_json(R"({"format": 1, "name": "", "components": {}, "links": []})", "p"),
                                     shipped_types());
               }),
               Catch::StartsWith("p:1:41: there is no CPU"));
}

TEST_CASE("a platform is given the system components that it lacks") {
    const PlatformDescription platform =
        example_with({{R"(, "apb": "50 MHz")", ""},
                      more_components(R"(,"etr": { "type": "etr", "base": "0x20070000", "clock": "atb" })"),
                      more_links(R"(,["tmc_etf0", "etr"])")},
                     {"memory.size=1GiB", "apb.wait_states=7", "clocks.apb=25MHz"});
    CHECK(platform.find("memory")->parameter("size") == gibibyte);
    CHECK(platform.find("apb")->parameter("wait_states") == 7);
    CHECK(frequency_of(platform, "apb") == megahertz(25));
    CHECK(frequency_of(platform, "timestamp") == megahertz(25));
    CHECK(frequency_of(platform, "memory") == megahertz(400));
    CHECK(platform.target(platform.find("etr")->outputs.at(0)).name == "memory");
    CHECK(example_with({more_components(R"(,"dram": { "type": "memory" })")}).find("memory") == nullptr);
}

TEST_CASE("settings change parameters, addresses and clocks") {
    const PlatformDescription platform =
        example_with({}, {"tmc_etf0.size=4K", "tmc_etf0.size=8KiB", "tmc_etf0.base=0x1000", "funnel0.clock=apb",
                          "clocks.atb=0.2GHz", "cpu0.clock=2GHz"});
    CHECK(platform.find("1000.etf")->parameter("size") == 8192);
    CHECK(frequency_of(platform, "funnel0") == megahertz(50));
    CHECK(frequency_of(platform, "tmc_etf0") == megahertz(200));
    CHECK(frequency_of(platform, "etm0") == megahertz(2000));
}

TEST_CASE("a value is assumed if its default is, or if the file says so, until it is set") {
    constexpr Edit marked{R"("inputs": 4)", R"("inputs": 4, "assumed": ["inputs"])"};
    CHECK(is_assumed(example_with({}), "etm0", "fifo_size"));
    CHECK(!is_assumed(example_with({}), "etm0", "core"));
    CHECK(!is_assumed(example_with({}), "tmc_etf0", "size"));
    CHECK(is_assumed(example_with({marked}), "funnel0", "inputs"));
    CHECK(!is_assumed(example_with({marked}, {"funnel0.inputs=2"}), "funnel0", "inputs"));
}

TEST_CASE("the number of components has a limit") {
    std::string many;
    for (std::size_t index = 0; index < max_components; ++index) {
        many += R"(,"c)" + std::to_string(index) + R"(": { "type": "cpu", "clock": "atb" })";
    }
    CHECK_THAT(refusal_of([&] { example_with({more_components(many)}); }), Catch::Contains("the limit is 4096"));
}

TEST_CASE("a platform is found by name or by path") {
    const ScratchDir shipped;
    const ScratchDir mine;
    for (const char* name : {"juno-r2.json", "juno.json", "notes.txt"}) {
        write_file(shipped / name, "");
    }
    write_file(mine / "my board", "");
    const auto find = [&](const std::string& text) {
        return find_platform(Json::from_flag("--platform", text), shipped.path(), mine.path());
    };
    CHECK(platform_files(shipped.path()) == std::vector{shipped / "juno.json", shipped / "juno-r2.json"});
    CHECK(find("Juno") == shipped / "juno.json");
    CHECK(find("my board") == mine / "my board");
    CHECK(find((shipped / "notes.txt").string()) == shipped / "notes.txt");
    CHECK(refusal_of([&] { find("jono"); }) == R"(--platform: unknown platform "jono"; did you mean "juno"?)");
    CHECK_THAT(refusal_of([&] { find("juno.json"); }), Catch::Contains("there is no platform file"));
}

}  // namespace
}  // namespace tracefab::test
