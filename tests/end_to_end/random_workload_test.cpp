// Seeded random scripts, on random platforms and in random modes.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>

#include "end_to_end/tasks.hpp"

namespace tracefab::test {
namespace {

class RandomRun {
public:
    RandomRun(unsigned seed, bool is_riscv) : random_(seed), is_riscv_(is_riscv) {}

    std::string steps(unsigned depth, bool may_exec) {  // NOLINT(misc-no-recursion): as deep as the tree of tasks
        std::string text = compute();
        bool has_children = false;
        for (auto left = 1 + random_() % 4; left != 0; --left) {
            const auto kind = random_() % (depth == 0 ? 4 : 7);
            has_children = has_children || kind >= 4;
            text += ", " + (kind < 4    ? simple_step(kind)
                            : kind == 4 ? R"({"thread": [)" + steps(depth - 1, false) + "]}"
                                        : R"({"fork": [)" + steps(depth - 1, true) + "]}");
        }
        text += has_children && random_() % 4 != 0 ? R"(, {"wait": "all"}, )" + compute() : "";
        return text + (may_exec && random_() % 3 == 0 ? R"(, {"exec": "other"})" : "");
    }

    std::string options() {
        std::string text = is_riscv_ ? riscv_session() : arm_session();
        text += setting("driver.sink_release", {"linux", "linux", "atomic"});
        text += setting("driver.version", {"6.1", "6.12"});
        text += setting("driver.debug_print", {"false", "false", "true"});
        text += setting("os.console_baud", {"0", "20000000"});
        text += setting("os.migrate_every", {"0s", "9us", "40us"});
        text += setting("os.time_slice", {"5us", "3ms"});
        text += setting("os.tick", {"0s", "11us"});
        text += setting("os.fork_time", {"1us", "20us"});
        text += setting("os.exec_time", {"20us", "60us"});
        text += setting("os.new_pid_at_exec", {"false", "false", "true"});
        return text + setting("tool.latency", {"2us", "50us"});
    }

private:
    std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }
    std::string setting(const std::string& path, const std::vector<std::string>& values) {
        return " --set " + path + "=" + pick(values);
    }
    std::string compute() {
        const auto length = 200 + random_() % 15'000;
        const std::string density = pick({"0.05", "0.2", "0.6"});
        const std::string share = pick({"0", "0.1", "0.7"});
        return fmt::format(R"({{"compute": {}, "branch_density": {}, "indirect_share": {}, "call_depth": {}}})", length,
                           density, share, random_() % 4);
    }
    std::string simple_step(std::uint64_t kind) {
        switch (kind) {
            case 0: return fmt::format(R"({{"sleep": "{} us"}})", 1 + random_() % 40);
            case 1: return R"({"print": "some text"})";
            case 2: return R"({"pin": [)" + pick({"0", "1", "0, 1"}) + "]}";
            default: return compute();
        }
    }
    std::string perf_mode() {
        const std::string mode = pick({"", "", "--per-thread", "-a", "-C 0,1"});
        return " " + mode + " -m ," + pick({"4K", "16K", "1M"});
    }
    std::string arm_session() {
        const std::string platform = pick({"juno", "juno", "hikey", "percpu", "soc600", "etb10"});
        std::string text = "--platform " + platform + setting("clocks.atb", {"9MHz", "97MHz", "400MHz"});
        text += setting("driver.etm_sync_period", {"256", "4096"});
        if (platform == "juno" && random_() % 4 == 0) {
            return text + " --sysfs --sink " + pick({"tmc_etr0", "tmc_etf0"});
        }
        text += perf_mode();
        text += " -e cs_etm/" + pick({"", "retstack", "cycacc", "branch_broadcast"});
        return text + "/" + pick({"u", "u", ""});
    }
    std::string riscv_session() {
        const bool is_k3 = random_() % 2 == 0;
        std::string text = is_k3 ? "--platform k3" : "--platform ramsink --set ram_sink0.sram_size=8K";
        text += is_k3 ? setting("tmc_etf0.size", {"2K", "64K"}) : setting("ram_sink0.system_memory", {"true", "false"});
        text += setting(is_k3 ? "clocks.atb" : "clocks.trace", {"9MHz", "97MHz", "400MHz"});
        text += setting("rvtrace.format", {"ntrace", "etrace"});
        text += setting("rvtrace.mode", {"htm", "btm"});
        text += setting("rvtrace.syncmode", {"clocks", "messages", "halfwords", "off"});
        text += setting("rvtrace.syncmax", {"2", "6"});
        text += setting("rvtrace.src_bits", {"3", "8", "12"});
        for (const std::string option : {"implicit_return", "repeats", "extend_address", "full_address", "stall"}) {
            text += setting("rvtrace." + option, {"false", "true"});
        }
        if (random_() % 5 == 0) {
            return text + " --sysfs --sink " + (is_k3 ? "tmc_etf0" : "ram_sink0");
        }
        text += perf_mode();
        return text + " -e rvtrace//" + pick({"u", ""});
    }

    std::mt19937 random_;
    bool is_riscv_;
};

void check_random_run(unsigned seed, const std::string& isa) {
    RandomRun random(seed, isa == "rv64");
    const std::string steps = random.steps(2, false);
    const std::string other = random.steps(0, false);
    const std::string options = random.options();
    CAPTURE(seed, steps, other, options);
    const Workspace work;
    write_script(work, steps, R"(, "other": [)" + other + "]", isa);
    const std::string run = "run --workload script.tfr --verify --reg-log " + options;
    const CommandResult result = work.tracefab(run);
    INFO(result.out << result.err);
    // A race or a small ring may lose everything, and verification rightly objects to that.
    REQUIRE(result.status <= 1);
    if (work.count("instructions.delivered") != 0) {
        CHECK(result.status == 0);
        CHECK(work.report("verify.passed").boolean());
    }

    std::uint64_t lost = 0;
    const Json causes = work.report("bytes.lost");
    for (const auto& cause : causes.members()) {
        lost += std::stoull(cause.value.scalar());
    }
    CHECK(work.count("bytes.delivered") + work.count("bytes.in_flight") + lost == work.count("bytes.produced"));

    work.tracefab(run + " --out other --shuffle 1" + (seed % 8 == 0 ? " --lockstep" : ""));
    const CommandResult comparison = work.shell("diff -r out other");
    CHECK_THAT(comparison.out + comparison.err, Catch::Equals(""));
}

TEST_CASE("random trees of tasks verify, the ledger balances, and no pace changes a file") {
    check_random_run(GENERATE(range(0U, 80U)), "aarch64");
}

TEST_CASE("random RISC-V trees do the same") {
    check_random_run(GENERATE(range(0U, 80U)), "rv64");
}

TEST_CASE("many more random trees of tasks", "[.]") {
    const std::string isa = GENERATE("rv64", "aarch64");
    check_random_run(GENERATE(range(80U, 500U)), isa);
}

}  // namespace
}  // namespace tracefab::test
