#include "platform/description/histograms.hpp"

#include "catalogue/component_types.hpp"
#include "config/json_syntax.hpp"
#include "platform/description/load.hpp"
#include "platform/views/show.hpp"
#include "src/config/refusal.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"
#include "tracefab/system/memory.hpp"

namespace tracefab::test {
namespace {

PlatformDescription juno_with_latency(const Json& value, const std::string& path = "memory.write_latency") {
    return load_platform(source_dir() / "platforms/juno.json", shipped_types(), Settings{{path, value, {}}});
}

std::string written_histogram(const PlatformDescription& platform) {
    return histogram_text(platform.find("memory")->params<MemoryParams>().write_histogram);
}

TEST_CASE("a memory's latency may be a histogram, in any ordinary spelling") {
    const PlatformDescription platform = juno_with_latency(parse_json(
        GENERATE(R"("100ns:90 200ns-400ns:9.5 2us:0.5")", R"(" 0.1 us : 90%, 200 ns - 400 ns: 9.5%;\n2e-3 ms:.5%, ")",
                 R"({"100 ns": 90, "200 ns-400 ns": 9.5, "2 us": "5e-1"})"),
        "p"));
    const std::string text = "100 ns: 90, 200 ns-400 ns: 9.5, 2 us: 0.5";
    CHECK(written_histogram(platform) == text);
    CHECK(written_histogram(describe_platform(platform_json(platform), shipped_types())) == text);
    const auto params = platform.find("memory")->params<MemoryParams>();
    CHECK(params.write_latency == Time{90'000 + 28'500 + 10'000});
    CHECK(params.read_histogram.empty());
}

TEST_CASE("a time that is set takes the place of a file's histogram") {
    const Json file = platform_json(juno_with_latency("1us:1 2us:1"));
    CHECK(
        written_histogram(describe_platform(file, shipped_types(), Settings{parse_setting("memory.write_latency=1us")}))
            .empty());
}

TEST_CASE("a named value may be a histogram, in a file or from a setting") {
    const std::string histogram = GENERATE(R"({"100 ns": 90, "2 us": 10})", R"("100 ns: 90, 2 us: 10")");
    const ScratchDir folder;
    const auto with_value = [&folder](const std::string& value, const Settings& settings = {}) {
        write_file(folder / "p.json", R"({"format": 1, "extends": "juno", "values": {"slow": "$lat", "lat": )" + value +
                                          R"(}, "components": {"memory": {"write_latency": "$slow"}}})");
        return load_platform(folder / "p.json", shipped_types(), settings, source_dir() / "platforms");
    };
    for (const PlatformDescription& platform :
         {with_value(histogram), with_value("0", {{"values.lat", parse_json(histogram, "c"), {}}})}) {
        CHECK(written_histogram(platform) == "100 ns: 90, 2 us: 10");
        CHECK(platform.values.back().text == "100 ns: 90, 2 us: 10");
    }
    CHECK_THAT(refusal_of([&] { with_value(R"({"1 us": [1]})"); }), Catch::Contains("this is a list"));
    CHECK_THAT(refusal_of([&] { with_value("{}"); }), Catch::Contains("memory.write_latency: "));
    CHECK_THAT(refusal_of([&] { with_value(histogram, {parse_setting("clocks.atb=$lat")}); }),
               Catch::Contains("p.json:1:"));
}

TEST_CASE("a histogram that makes no sense is refused, with the cause") {
    const auto [text, cause] = GENERATE(table<std::string, std::string>({
        {"100ns:1 200ns", R"("200ns" has no weight)"},
        {"100ns, 200ns:1", R"("100ns" has no weight)"},
        {"100ns:", "is not a weight"},
        {"100ns:nan", "is not a weight"},
        {"100:1", "is not a time"},
        {":1", "is not a time"},
        {"100-200ns:1", "is not a time"},
        {"2s:1", "out of range"},
        {"2us-1us:1", "ends before it begins"},
        {"1us:-1 2us:2", "negative"},
        {"1us:1e308 2us:1e308", "too large"},
        {"1us:0", "no bin has any weight"},
        {"1us:50% 2us:0.5", "only some of the weights are percentages"},
    }));
    const Json value(text);
    CHECK_THAT(refusal_of([&] { juno_with_latency(value); }),
               Catch::Contains("memory.write_latency: ") && Catch::Contains(cause));
}

TEST_CASE("a histogram has a limit, and only a memory's latencies take one") {
    std::string bins;
    for (std::size_t count = 0; count <= most_latency_bins; ++count) {
        bins += "1ns:1 ";
    }
    CHECK_THAT(refusal_of([&] { juno_with_latency(bins); }), Catch::Contains("the limit is 1024"));
    CHECK_THAT(refusal_of([] { juno_with_latency("4K:1", "memory.size"); }), Catch::Contains("is not a size"));
}

}  // namespace
}  // namespace tracefab::test
