// The encoder against the decoder, which was written apart from it.
#include "decode/decode.hpp"
#include "models/riscv/encoder_bench.hpp"

namespace tracefab::test {
namespace {

struct ReadBack : decode::TraceVisitor {
    ReadBack(std::span<const std::uint8_t> trace, const riscv::TraceSettings& settings, const RandomCode& code,
             bool partial = false) {
        decode::decode_stream(trace, settings, code.mappings(), *this, {.partial = partial});
    }

    void instructions(const decode::InstructionRange& range) override {
        for (std::uint32_t index = 0; index < range.count; ++index) {
            steps.push_back({range.address_of(index), {.id = range.where.task}});
        }
    }
    void timestamp(decode::Where /*where*/, std::uint64_t value) override { times.push_back(value); }
    void error(const std::string& message) override { errors.push_back(message); }

    std::vector<Step> steps;
    std::vector<std::uint64_t> times;
    std::vector<std::string> errors;
};

void require_same(const ReadBack& decoded, std::span<const Step> expected, const riscv::TraceSettings& settings) {
    CAPTURE(settings.format, settings.history, settings.implicit_return, settings.repeats, settings.context);
    const auto first_difference = std::mismatch(decoded.steps.begin(), decoded.steps.end(), expected.begin(),
                                                expected.end(), [&settings](const Step& left, const Step& right) {
                                                    return left.address == right.address &&
                                                           (!settings.context || left.context.id == right.context.id);
                                                });
    const std::size_t equal_steps = first_difference.second - expected.begin();
    CAPTURE(decoded.errors, decoded.steps.size());
    REQUIRE(equal_steps == expected.size());
    REQUIRE(decoded.steps.size() == expected.size());
    REQUIRE(decoded.errors.empty());
}

/// Each sync period, with its overlap and nothing else, must give just the instructions that the ledger has for it.
void require_periods_stand_alone(EncoderBench& bench, const RandomCode& code) {
    const Bytes trace = bench.bytes();
    std::vector<SyncPoint> points = bench.sync_points;
    REQUIRE(!points.empty());
    points.push_back(bench.ledger.end_of(bench.encoder.encoder()));
    for (std::size_t index = 0; index + 1 < points.size(); ++index) {
        const SyncPoint& start = points[index];
        const SyncPoint& end = points[index + 1];
        CAPTURE(start.offset, end.offset);
        const auto period = std::span(trace).subspan(start.offset, end.offset + end.overlap - start.offset);
        require_same(ReadBack(period, bench.settings(), code, true),
                     std::span(bench.executed).subspan(start.position, end.traced - start.traced), bench.settings());
    }
}

TEST_CASE("a random program decodes whole, and from each sync point, under random options and flushes") {
    const std::uint32_t seed = GENERATE(range(0, 100));
    CAPTURE(seed);
    RandomCode code(seed);
    EncoderBench bench(
        {Pace::RunAhead, seed},
        {.fifo_size = 96, .return_stack = 2U << seed % 5, .alignment_period = seed % 7 == 0 ? 0U : 200U});
    bench.sink.ready = ready_at_random(seed, 40);
    const std::uint32_t control = bench.choose_options(code, static_cast<riscv::Format>(seed % 2), true);
    bench.trace(code, control | riscv::stall_enable.mask(), 1500, {.requests = seed % 3 == 0});
    REQUIRE(bench.executed.size() > 20);
    require_same(ReadBack(bench.bytes(), bench.settings(), code), bench.executed, bench.settings());
    CHECK(bench.encoder.traced_instructions() == bench.executed.size());
    require_periods_stand_alone(bench, code);
}

TEST_CASE("after overflows and pauses, what decodes is what the ledger says, and the rest is counted") {
    const std::uint32_t seed = GENERATE(range(0, 50));
    CAPTURE(seed);
    const bool pauses = seed % 3 == 0;
    RandomCode code(seed);
    EncoderBench bench({Pace::RunAhead, seed}, {.width = 8, .fifo_size = 96, .alignment_period = 200}, 4000);
    bench.sink.ready = ready_at_random(seed, 20);
    const std::uint32_t control = bench.choose_options(code, static_cast<riscv::Format>(seed % 2), !pauses);
    bench.trace(code, control, 3000, {.requests = seed % 5 == 0, .pauses = pauses});
    std::vector<Step> expected;
    for (const TracedSpan& span : bench.ledger.decodability(bench.encoder.encoder()).spans) {
        const auto part = std::span(bench.executed).subspan(span.first, span.count);
        expected.insert(expected.end(), part.begin(), part.end());
    }
    REQUIRE(!expected.empty());
    require_same(ReadBack(bench.bytes(), bench.settings(), code), expected, bench.settings());
    CHECK(bench.encoder.overflows() > 0);
    CHECK(bench.encoder.traced_instructions() == expected.size());
    CHECK((pauses || expected.size() + bench.encoder.dropped_instructions() == bench.executed.size()));
    require_periods_stand_alone(bench, code);
}

TEST_CASE("with timestamps on, a new context's first block has its time, even if the trace does not name contexts") {
    const std::uint32_t seed = GENERATE(range(0, 24));
    CAPTURE(seed);
    RandomCode code(seed);
    const riscv::TraceSettings settings{
        .format = static_cast<riscv::Format>(seed % 2), .history = seed % 3 != 0, .timestamps = true, .repeats = true};
    Stream stream;
    ntrace::Generator ntrace({settings}, stream, stream);
    etrace::Generator etrace({settings}, stream, stream);
    riscv::Generator& generator = seed % 2 != 0 ? static_cast<riscv::Generator&>(ntrace) : etrace;
    const Walk walk = code.user_walk(500);
    std::vector<std::uint64_t> changes;
    Cycle cycle;
    for (const CpuEvent& event : walk.events) {
        if (const auto* block = std::get_if<Block>(&event)) {
            cycle += one_cycle;
            if (code.below(10) == 0) {
                changes.push_back(cycle.count());
                generator.change_context({.id = static_cast<TaskId>(changes.size())}, cycle);
            }
            generator.retire(*block, cycle);
        }
    }
    generator.disable(cycle);
    const ReadBack decoded(stream.all(), settings, code);
    require_same(decoded, walk.steps, settings);
    REQUIRE(std::is_sorted(decoded.times.begin(), decoded.times.end()));
    CHECK(std::includes(decoded.times.begin(), decoded.times.end(), changes.begin(), changes.end()));
}

}  // namespace
}  // namespace tracefab::test
