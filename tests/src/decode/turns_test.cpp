#include "decode/turns.hpp"

#include <stdexcept>

#include "decode/code.hpp"
#include "src/decode/recorder.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

/// Keeps the order of every call, and all that it says.
struct Transcript : decode::TraceVisitor {
    explicit Transcript(bool may_run_ahead) : runs_ahead(may_run_ahead) {}

    bool wants_everything() const override { return runs_ahead; }
    void next_buffer() override { note('b', {}, 0); }
    void instructions(const decode::InstructionRange& range) override {
        note('i', range.where, (raw(range.start) * 64 + range.count) * 0x1000000 + range.offset);
        instruction_count += range.count;
    }
    void exception(const decode::Exception& one) override { note('e', one.where, raw(one.return_address)); }
    void address_given(decode::Where where) override { note('a', where, 0); }
    void timestamp(decode::Where where, std::uint64_t value) override { note('t', where, value); }
    void discontinuity(decode::Where where, decode::Discontinuity cause) override { note('d', where, raw(cause)); }
    void unreadable(decode::Where where, Address address) override { note('u', where, raw(address)); }
    void error(const std::string& message) override { note('!', {}, std::hash<std::string>{}(message)); }
    void code_in_use(CpuId cpu, const decode::Code& /*code*/) override { note('c', {cpu}, 0); }

    void note(char kind, decode::Where where, std::uint64_t value) { calls.push_back({kind, where, value}); }

    struct Call {
        char kind;
        decode::Where where;
        std::uint64_t value;

        bool operator==(const Call&) const = default;
    };
    bool runs_ahead;
    std::vector<Call> calls;
    std::uint64_t instruction_count = 0;
};

constexpr unsigned rounds_in_a_turn = decode::turn_length / 24;

/// Returns the instructions.
std::uint64_t check_as_without_turns(const std::vector<Bytes>& harvests, std::uint32_t configuration) {
    const ScratchDir out;
    write_snapshot(out.path(), harvests,
                   {"etr", {toy_source(0, configuration), toy_source(3, configuration)}, {toy_run(0).mapping()}});
    REQUIRE(std::filesystem::file_size(out / "snapshot/trace.bin") > 2 * decode::turn_length);
    Transcript alone(false);
    Transcript in_turns(true);
    decode::decode_folder(out.path(), alone);
    decode::decode_folder(out.path(), in_turns);
    CHECK(in_turns.calls.size() == alone.calls.size());
    const auto first_difference = std::ranges::mismatch(alone.calls, in_turns.calls).in1 - alone.calls.begin();
    CHECK(first_difference == std::ssize(alone.calls));
    return in_turns.instruction_count;
}

TEST_CASE("decoders that take turns give the calls that one would, for several tracers and harvests") {
    const bool is_timed = GENERATE(false, true);
    const auto run = [is_timed](unsigned seed) {
        return toy_run(rounds_in_a_turn,
                       {.context_id = is_timed ? std::optional(TaskId{seed}) : std::nullopt, .seed = seed});
    };
    const std::array runs{run(1), run(2), run(3)};
    CHECK(
        check_as_without_turns({framed({{0, runs[0].packets}, {3, runs[1].packets}}), wrapped_before_sync(runs[2], 2)},
                               is_timed ? timed_configuration : plain_configuration) ==
        runs[0].addresses.size() + runs[1].addresses.size() + from_sync(runs[2], 2).size());
}

TEST_CASE("decoders that take turns keep a task that later syncs do not repeat") {
    const ToyTracer named = toy_run(8, {.context_id = TaskId{9}});
    const ToyTracer unnamed = toy_run(3 * rounds_in_a_turn);
    CHECK(check_as_without_turns({framed({{0, joined(named.packets, unnamed.packets)}})}, timed_configuration) ==
          named.addresses.size() + unnamed.addresses.size());
}

TEST_CASE("decoders that take turns give the calls that one would, for damaged trace") {
    Bytes packets = toy_run(3 * rounds_in_a_turn, {.context_id = TaskId{5}}).packets;
    const unsigned spacing = GENERATE(300U, 5000U);
    std::mt19937 random(spacing);
    for (std::size_t at = 0; at < packets.size(); at += 1 + random() % spacing) {
        packets[at] = static_cast<std::uint8_t>(random());
    }
    CHECK(check_as_without_turns({framed({{0, packets}})}, timed_configuration) != 0);
}

TEST_CASE("a failure on either side ends decoding in turns, after all that came before it") {
    constexpr std::uint64_t many = 2'000'000;
    const decode::Pass pass = [](decode::TraceVisitor& visitor) {
        for (std::uint64_t count = 0; count < many; ++count) {
            visitor.has_turn_for(1);
            visitor.instructions({.count = 1});
        }
        throw std::runtime_error("of the pass");
    };
    struct Counter : decode::TraceVisitor {
        bool wants_everything() const override { return true; }
        void instructions(const decode::InstructionRange& /*range*/) override {
            if (++count == fails_at) {
                throw std::runtime_error("of the visitor");
            }
        }
        std::uint64_t count = 0;
        std::uint64_t fails_at = 0;
    } counter;
    counter.fails_at = GENERATE(0U, 10U);
    CHECK_THROWS_WITH(decode::decode_in_turns(pass, many, true, counter),
                      counter.fails_at == 0 ? "of the pass" : "of the visitor");
    CHECK(counter.count == (counter.fails_at == 0 ? many : counter.fails_at));
}

}  // namespace
}  // namespace tracefab::test
