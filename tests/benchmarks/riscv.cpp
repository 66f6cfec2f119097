#include <fmt/core.h>

#include <ctime>
#include <stdexcept>
#include <tuple>

#include "benchmarks/benchmarks.hpp"
#include "decode/decode.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab::test {
namespace {

/// CPU seconds for each instruction, with nothing printed.
double decoding_time(const std::filesystem::path& folder) {
    struct Counter final : decode::TraceVisitor {
        void instructions(const decode::InstructionRange& range) override { total += range.count; }
        std::uint64_t total = 0;
    } counter;
    const std::clock_t start = std::clock();
    decode::decode_folder(folder, counter);
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / static_cast<double>(counter.total);
}

}  // namespace

void Benchmarks::riscv() {
    struct PerInstruction {
        double simulation = 0;
        double decoding = 0;
        double bytes = 0;
    };
    measure(tracefab_ + " capture -o rv64.tfr -- " + quoted_word(workload("rv64/sort")) + " 1000");
    const auto per_instruction = [&](const std::string& command) {
        std::filesystem::remove_all(folder_ / "out");
        const double seconds = measure(command + " -m ,64M").cpu_seconds;
        if (reported("instructions", "delivered") != reported("instructions", "retired")) {
            throw std::runtime_error("the run lost trace: " + command);
        }
        const auto instructions = static_cast<double>(reported("instructions", "retired"));
        return PerInstruction{seconds / instructions, decoding_time(folder_ / "out"),
                              static_cast<double>(reported("bytes", "produced")) / instructions};
    };
    // The same branches in both instruction sets.
    for (const std::string isa : {"aarch64", "rv64"}) {
        write_file(folder_ / "script.json",
                   R"({"format": 1, "isa": ")" + isa +
                       R"(", "programs": {"main": [{"compute": 40000000, "call_depth": 3}]}})");
        generate_recording(folder_ / "script.json", folder_ / ("script-" + isa + ".tfr"), std::nullopt);
    }
    for (const auto& [name, for_arm, for_riscv] :
         {std::tuple("script", "script-aarch64.tfr", "script-rv64.tfr"), std::tuple("sort", "sort.tfr", "rv64.tfr")}) {
        for (const auto& [format, least] : {std::pair("ntrace", 0.6), std::pair("etrace", 0.4)}) {
            std::vector<double> simulation(5);
            std::vector<double> decoding(simulation.size());
            double density = 0;
            for (std::size_t round = 0; round < simulation.size(); ++round) {
                const PerInstruction arm = per_instruction(run_ + "--workload " + for_arm);
                const PerInstruction riscv = per_instruction(
                    fmt::format("{} run --platform k3 -e rvtrace/@tmc_etr0,format={}/u --per-thread --workload {}",
                                tracefab_, format, for_riscv));
                decoding[round] = riscv.decoding / arm.decoding;
                density = riscv.bytes / arm.bytes;
                simulation[round] = density * arm.simulation / riscv.simulation;
            }
            show_at_least(
                fmt::format("{}: {}'s bytes a second over ETMv4's, of {:.2f} times as many", name, format, density),
                median(simulation), least);
            show("    and its decoding over OpenCSD's", median(decoding), "", 1.0 / 3);
        }
    }
}

}  // namespace tracefab::test
