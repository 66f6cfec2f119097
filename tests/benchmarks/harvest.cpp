// What it costs the host when a driver reads trace out through registers.
#include "benchmarks/benchmarks.hpp"
#include "config/json_syntax.hpp"

namespace tracefab::test {

// Linux clears an ETB10's whole RAM twice for each harvest, so it makes far more accesses than for an ETF's.
void Benchmarks::register_harvests() {
    const auto seconds_an_access = [&](const std::string& setup, unsigned harvests) {
        write_file(folder_ / "sleeps.json", R"({"format": 1, "programs": {"main": [{"repeat": )" +
                                                std::to_string(harvests) +
                                                R"(, "steps": [{"compute": 10000}, {"sleep": "100 us"}]}]}})");
        const double seconds = median_seconds(tracefab_ + " run --per-thread --workload sleeps.json " + setup);
        const Json report = read_json(folder_ / "out/report.json");
        return seconds / std::stod(report.find("components")->find("apb")->find("accesses")->scalar());
    };
    const double etb10 = seconds_an_access("--platform etb10 -e cs_etm//u", 100);
    const double etf = seconds_an_access("--platform juno -e cs_etm/@tmc_etf0/u", 1000);
    show("An ETB10's harvests over an ETF's, for each register access", etb10 / etf, "", 1);
}

}  // namespace tracefab::test
