#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "src/workload/generate/disassembly.hpp"
#include "src/workload/generate/generated.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// What ran in the function "work" and below it, by binutils' symbols and mnemonics.
struct Measured {
    std::uint64_t instructions = 0;
    double branches = 0;
    double indirect = 0;
    std::uint64_t depth = 0;
};

Measured measure(const Isa* isa, std::uint64_t length, double density, double share, std::uint64_t depth) {
    const Generated generated(
        script_of(fmt::format(
            R"({{"compute": {}, "function": "work", "branch_density": {}, "indirect_share": {}, "call_depth": {}}})",
            length, density, share, depth)),
        {}, isa);
    const Generated::Task& task = generated.tasks.at(0);
    const Disassembly code(task.initial_mappings.at(0));
    code.check(task.events);

    Measured measured;
    std::vector<Address> returns;
    bool returns_match = true;
    for (const CpuEvent& event : std::span(task.events).first(task.events.size() - 1)) {
        const auto& block = std::get<Block>(event);
        const Disassembly::Line& last = code.last_of(block);
        if (last.function.starts_with("work")) {
            measured.instructions += block.count;
            measured.branches += 1;
            measured.indirect +=
                block.branch == BranchKind::IndirectJump || block.branch == BranchKind::IndirectCall ? 1 : 0;
            measured.depth = std::max(measured.depth, returns.size() - 1);
        }
        if (block.branch == BranchKind::Call || block.branch == BranchKind::IndirectCall) {
            returns.push_back(block.end());
        } else if (last.mnemonic == "ret") {
            returns_match = returns_match && block.next == returns.back();
            returns.pop_back();
        }
    }
    CHECK(returns_match);
    CHECK(returns.empty());
    return measured;
}

void check_shape(std::uint64_t length, double density, double share, std::uint64_t depth) {
    for (const Isa* isa : known_isas()) {
        CAPTURE(isa->name, length, density, share, depth);
        const Measured measured = measure(isa, length, density, share, depth);
        CHECK(measured.instructions == length);
        CHECK(measured.branches / static_cast<double>(length) == Approx(density).epsilon(0.01));
        CHECK(measured.indirect / measured.branches == Approx(share).margin(0.01));
        CHECK(measured.depth == depth);
    }
}

TEST_CASE("a compute has the length, density, indirect share and depth that it asks for") {
    check_shape(50000, 0.2, 0.1, 3);
    check_shape(60000, 0.01, 0, 0);
    check_shape(5000, 1, 0.9, 64);
    check_shape(1280, 0.2, 0.5, 0);  // Exactly two rounds of its loop.
    check_shape(1279, 0.2, 0.5, 0);

    std::mt19937 random(1);
    for (int trial = 0; trial < 25; ++trial) {
        const std::uint64_t percent = 2 + random() % 99;
        const std::uint64_t branches = 201 + random() % 1000;
        const double share = static_cast<double>(random() % 91) / 100;
        check_shape(branches * 100 / percent, static_cast<double>(percent) / 100, share, random() % 13);
    }
}

TEST_CASE("a compute too short for its shape still has its length") {
    const std::uint64_t length = GENERATE(1, 2, 3, 4, 5, 11);
    const Isa* const isa = isa_named(GENERATE("aarch64", "rv64"));
    const Measured dense = measure(isa, length, 1, 0.9, 64);
    CHECK(dense.instructions == length);
    CHECK(dense.depth == (length - 1) / 2);
    CHECK(measure(isa, length, 0.01, 0, 2).instructions == length);
}

TEST_CASE("the seed decides the path, and nothing else does") {
    const std::string script = script_of(R"({"compute": 5000, "seed": 7})");
    const Generated first(script);
    const Generated other(script_of(R"({"compute": 5000, "seed": 8})"));
    CHECK(first.bytes == Generated(script).bytes);
    CHECK(first.tasks[0].instructions == other.tasks[0].instructions);
    CHECK_FALSE((first.tasks[0].events == other.tasks[0].events));
}

}  // namespace
}  // namespace tracefab::test
