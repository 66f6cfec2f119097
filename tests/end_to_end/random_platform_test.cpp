// Seeded random fabrics, through the whole program.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>

#include "end_to_end/tool.hpp"

namespace tracefab::test {
namespace {

/// Two ETMs into a funnel, then a random chain of links, then a sink.
class RandomPlatform {
public:
    explicit RandomPlatform(unsigned seed) : random_(seed) {
        for (const char* number : {"0", "1"}) {
            components_ += fmt::format(R"("cpu{0}": {{"type": "cpu", "clock": "{1}", "ipc": {2}}},
                "etm{0}": {{"type": "etm4", "cpu": "cpu{0}", "base": {3}, "fifo_size": {4}}},)",
                                       number, clock(), pick({"0.5", "1", "2.3"}), base(), pick({"32", "128", "1024"}));
        }
        components_ +=
            fmt::format(R"("join": {{"type": "funnel", "inputs": 2, "base": {}, "clock": "{}"}})", base(), clock());
        for (auto links = random_() % 4; links != 0; --links) {
            add_link();
        }
        const bool in_memory = random_() % 2 == 0;
        append(
            "sink",
            fmt::format(R"("type": "{}", "base": {}, "memory_width": {}, "pscr_reset": {})", in_memory ? "etr" : "etb",
                        base(), pick({"32", "64", "256"}), pick({"0", "8", "10"})) +
                (in_memory ? R"(, "write_buffer": )" + pick({"4", "32"}) : R"(, "size": )" + pick({"2048", "65536"})));
    }

    std::string json() const {
        return fmt::format(R"({{"format": 1, "name": "random", "clocks": {{}}, "components": {{{}}}, "links": [{}]}})",
                           components_, links_);
    }
    std::string session() {
        return pick({"--sysfs --sink sink", "--per-thread -e cs_etm/@sink,retstack/u", "-e cs_etm/@sink,cycacc/"}) +
               " --set os.cpu=" + pick({"0", "1"}) + " --set driver.etm_stall=" + pick({"off", "off", "3"});
    }

private:
    std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }
    std::string clock() { return pick({"97 MHz", "211 MHz", "400 MHz", "733 MHz"}); }
    unsigned base() { return next_base_ += 4096; }

    void add_link() {
        const std::string name = "link" + std::to_string(base());
        switch (random_() % 4) {
            case 0:
                append(name, fmt::format(R"("type": "etf", "base": {}, "size": {})", base(), pick({"512", "4096"})));
                break;
            case 1: append(name, R"("type": "sync_bridge")"); break;
            case 2: append(name, fmt::format(R"("type": "async_bridge", "out_clock": "{}")", clock())); break;
            default:
                append(name, fmt::format(R"("type": "replicator", "base": {})", base()));
                last_ += ".out" + pick({"0", "1"});
        }
    }
    void append(const std::string& name, const std::string& keys) {
        components_ += fmt::format(R"(, "{}": {{{}, "clock": "{}"}})", name, keys, clock());
        links_ += fmt::format(R"(, ["{}", "{}"])", std::exchange(last_, name), name);
    }

    std::mt19937 random_;
    unsigned next_base_ = 0x2000'0000;
    std::string components_;
    std::string links_ = R"(["etm0", "join.in0"], ["etm1", "join.in1"])";
    std::string last_ = "join";
};

TEST_CASE("on random platforms the trace verifies, and no pace changes a file") {
    const unsigned seed = GENERATE(range(0U, 30U));
    RandomPlatform platform(seed);
    const std::string session = platform.session();
    CAPTURE(seed, platform.json(), session);
    const Workspace work;
    write_file(work / "random.json", platform.json());
    const std::string run = "run --platform random.json --limit 90us --verify --reg-log --workload " +
                            shipped("traces/sort.tfr") + " " + session;
    const CommandResult result = work.tracefab(run);
    INFO(result.out << result.err);
    REQUIRE(result.status == 1);
    CHECK(work.report("verify.passed").boolean());
    work.tracefab(run + " --out other --shuffle 1" + (seed % 2 == 0 ? " --lockstep" : ""));
    const CommandResult comparison = work.shell("diff -r out other");
    CHECK_THAT(comparison.out + comparison.err, Catch::Equals(""));
}

}  // namespace
}  // namespace tracefab::test
