#include "models/riscv/vectors.hpp"
#include "support/catch.hpp"
#include "tracefab/riscv/ntrace_generator.hpp"

namespace tracefab::test {
namespace {

using ntrace::MessageWriter;
using ntrace::Tcode;

constexpr ntrace::Choices reference_choices{ntrace::SyncReason::Reset, ntrace::StopReason::DebugEntry};
constexpr ntrace::Choices example_choices{ntrace::SyncReason::DebugExit, ntrace::StopReason::DebugEntry};
const std::string example_opening = "24 0D 00 0B ";

Bytes ntrace_of(const std::vector<Retirement>& lines, const riscv::TraceSettings& settings,
                const ntrace::Choices& choices) {
    Stream stream;
    ntrace::Generator generator({settings}, stream, stream, {}, choices);
    replay(generator, lines);
    return stream.all();
}

/// The reference encoder leaves an empty HIST out of its last message, which the specification forbids.
Bytes with_closing_history(Bytes stream) {
    const auto last = std::find_if(stream.rbegin() + 1, stream.rend(), [](std::uint8_t byte) { return byte % 4 == 3; });
    constexpr std::uint8_t cdf_1 = 0x40;
    if (std::uint8_t& second = last.base()[1]; (second & cdf_1) == 0) {
        second |= cdf_1;
        stream.back() -= 2;
        stream.push_back(0x07);
    }
    return stream;
}

/// An execution of the specification's code A or B. Both have a branch at 0x102, and A has one at 0x10A.
std::vector<Retirement> example_run(char code, const std::vector<std::uint64_t>& pcs) {
    std::vector<Retirement> lines;
    for (std::size_t index = 0; index < pcs.size(); ++index) {
        const std::uint64_t pc = pcs[index];
        const bool is_short = pc == 0x100 || pc == 0x200 || pc == (code == 'A' ? 0x10E : 0x11A);
        Block block{.start = Address{pc}, .short_mask = is_short ? 1U : 0U, .count = 1};
        block.next = index + 1 < pcs.size() ? Address{pcs[index + 1]} : block.end();
        block.branch = pc == 0x102 || (pc == 0x10A && code == 'A') ? BranchKind::Conditional : BranchKind::None;
        block.taken = block.next != block.end();
        lines.push_back({block});
    }
    return lines;
}

std::vector<Retirement> self_loop(std::size_t times) {
    return {times, {Block{Address{0x100}, Address{0x100}, 0, 1, BranchKind::Conditional, true}}};
}

TEST_CASE("N-Trace equals the reference encoder's, however the blocks are cut") {
    const std::string program = GENERATE("loops", "calls", "ecalls");
    CAPTURE(program);
    for (const auto& lines : {retirements_of(program), joined(retirements_of(program))}) {
        CHECK(ntrace_of(lines, {.history = false}, reference_choices) == stream_named(program + ".btm.ntrace"));
        CHECK(ntrace_of(lines, {}, reference_choices) == with_closing_history(stream_named(program + ".htm.ntrace")));
    }
}

TEST_CASE("N-Trace with a return stack equals the reference encoder's") {
    std::vector<Retirement> head = retirements_of("calls");
    head.resize(2434);
    CHECK(ntrace_of(joined(head), {.history = false, .implicit_return = true, .return_stack_bits = 3},
                    reference_choices) == stream_named("calls.head.btm-cs8.ntrace"));
    CHECK(ntrace_of(joined(head), {.implicit_return = true, .return_stack_bits = 3}, reference_choices) ==
          with_closing_history(stream_named("calls.head.htm-cs8.ntrace")));
}

TEST_CASE("N-Trace with SRC, timestamps, ownership and periodic syncs equals the K3-style streams") {
    const auto [program, period] =
        GENERATE(table<std::string, std::uint64_t>({{"loops", 1024}, {"calls", 1024}, {"ecalls.trap", 64}}));
    CAPTURE(program);
    Stream stream;
    ntrace::Generator generator({{.context = true, .timestamps = true, .src_bits = 12, .src_id = 6}}, stream, stream,
                                {}, {.empty_history = true});
    replay(generator, retirements_of(program), Cycle{0x123456}, period);
    CHECK(stream.all() == stream_named(program + ".k3style.ntrace"));
}

TEST_CASE("N-Trace's worked traces") {
    const auto [history, pcs, expected] = GENERATE(table<bool, std::vector<std::uint64_t>, std::string>(
        {{false, {0x100, 0x102, 0x200}, "0C 0F 84 00 07"},
         {false, {0x100, 0x102, 0x106, 0x10A, 0x300}, "0C 1F 84 00 0B"},
         {false, {0x100, 0x102, 0x106, 0x10A, 0x10E, 0x110}, "84 00 2B"},
         {true, {0x100, 0x102, 0x200}, "84 40 11 0F"},
         {true, {0x100, 0x102, 0x106, 0x10A, 0x300}, "84 40 25 17"},
         {true, {0x100, 0x102, 0x106, 0x10A, 0x10E, 0x110}, "84 40 29 13"}}));
    CHECK(ntrace_of(example_run('A', pcs), {.history = history}, example_choices) ==
          from_hex(example_opening + expected));
}

TEST_CASE("N-Trace's worked traces with a full count, an overflow and timestamps") {
    ntrace::Choices narrow = example_choices;
    narrow.count_bits = 4;
    CHECK(ntrace_of(example_run('B', {0x100, 0x102, 0x106, 0x10A, 0x10E, 0x112, 0x116, 0x11A}), {}, narrow) ==
          from_hex(example_opening + "6C 40 0B 84 40 15 0B"));

    Stream lossy;
    ntrace::Generator overflowing({{.history = false}}, lossy, lossy, {}, example_choices);
    for (const Retirement& line : example_run('A', {0x100, 0x102, 0x200})) {
        overflowing.retire(line.block, {});
    }
    overflowing.lose();
    overflowing.report_loss({});
    replay(overflowing, example_run('A', {0x300}));
    CHECK(lossy.all() == from_hex(example_opening + "0C 0F 20 00 07 24 1D 00 1B 84 00 0B"));
    CHECK(overflowing.progress().dropped == 1);

    Stream timed;
    ntrace::Generator stamping({{.context = true, .timestamps = true, .src_bits = 12, .src_id = 6}}, timed, timed);
    replay(stamping, example_run('A', {0x100, 0x102, 0x200}), Cycle{1000});
    CHECK(timed.all() == from_hex("24 18 00 15 00 09 A0 3F 08 18 00 88 FC 2D 03 84 18 00 50 11 0D 0F"));
}

TEST_CASE("N-Trace's worked messages") {
    Bytes bytes;
    const auto message = [&bytes](Tcode code) { return MessageWriter(bytes, code, {}); };
    message(Tcode::IndirectBranchHist).fixed(ntrace::BranchType::Jump).variable(0x7D).variable(7).variable(0xFFE).end();
    message(Tcode::Ownership).variable(0x3B2).end();
    message(Tcode::Ownership).variable(0xC).end();
    message(Tcode::ResourceFull).fixed(ntrace::Resource::History).variable(0x55555555).end();
    message(Tcode::ResourceFull).fixed(ntrace::Resource::RepeatedHistory).variable(0x55555555).variable(10).end();
    message(Tcode::ResourceFull).fixed(ntrace::Resource::RepeatedHistory).variable(5).variable(150).end();
    CHECK(std::exchange(bytes, {}) == from_hex("70 D0 1D 1D F8 FF  08 C8 3B  08 33  6C 44 54 54 54 54 57 "
                                               "6C 48 54 54 54 54 55 2B  6C 48 05 58 0B"));

    message(Tcode::ProgTraceSync).fixed(ntrace::SyncReason::DebugExit).variable(0).address(Address{0x3FC04}).end();
    for (const auto& [to, from] : {std::pair{0x3F368U, 0x3FC04U}, std::pair{0x3E100U, 0x3F368U}}) {
        message(Tcode::IndirectBranch)
            .fixed(ntrace::BranchType::Jump)
            .variable(1)
            .address(Address{to}, Address{from})
            .end();
    }
    CHECK(bytes == from_hex("24 0D 08 E0 7F  10 11 D8 7B  10 11 D0 93"));
}

TEST_CASE("N-Trace's worked addresses with the top bit extended") {
    const auto [address, field] =
        GENERATE(table<std::uint64_t, std::string>({{0xFFFFFFFFE, "FC FC FC FC FC 7D"},
                                                    {0xFFFFFFFE3FFFFFFE, "FC FC FC FC 7C F1"},
                                                    {0x1FFFFFFFFE, "FC FC FC FC FC FC 01"},
                                                    {0xBFFFFFFFFFFFFFFE, "FC FC FC FC FC FC FC FC FC FC 15"}}));
    Bytes bytes;
    MessageWriter(bytes, {}, {.extend_address = true}).address(Address{address}).variable(0).end();
    CHECK(bytes == from_hex("00 " + field + " 03"));
}

TEST_CASE("N-Trace counts repeated branches, up to the 18 bits of B-CNT") {
    const riscv::TraceSettings settings{.history = false, .repeats = true};
    // A DirectBranch of 2 half-words, a RepeatBranch of 9, and the last branch in the closing count.
    CHECK(ntrace_of(self_loop(11), settings, example_choices) == from_hex(example_opening + "0C 0B 78 27 84 00 0B"));
    CHECK(ntrace_of(self_loop((1U << 18U) + 3), settings, example_choices) ==
          from_hex(example_opening + "0C 0B 78 FC FC FF 0C 0B 78 07 84 00 0B"));
}

TEST_CASE("N-Trace counts repeated histories") {
    // 31 taken branches three times, and at the close 190 half-words and two more branches.
    CHECK(ntrace_of(self_loop(95), {.repeats = true}, example_choices) ==
          from_hex(example_opening + "6C C8 FC FC FC FC FD 0F  84 40 F8 09 1F"));
}

TEST_CASE("N-Trace sends a block that is too long for I-CNT in parts of whole instructions") {
    // 5,999,999 half-words: 4,194,303 in a ResourceFull and 1,805,696 at the close.
    const Block block{.start = Address{0x100}, .short_mask = 1, .count = 3'000'000};
    Bytes expected = from_hex(example_opening);
    MessageWriter(expected, Tcode::ResourceFull, {}).fixed(ntrace::Resource::Count).variable(4'194'303).end();
    MessageWriter closing(expected, Tcode::ProgTraceCorrelation, {});
    closing.fixed(ntrace::StopReason::DebugEntry).fixed(ntrace::StopData::None).variable(1'805'696).end();
    CHECK(ntrace_of({{block}}, {.history = false}, example_choices) == expected);
}

TEST_CASE("a periodic sync follows the set number of messages, clocks or half-words") {
    // Each instruction has two half-words and a DirectBranch, and takes one cycle.
    const auto [mode, spacing] = GENERATE(table<riscv::SyncMode, std::uint64_t>(
        {{riscv::SyncMode::Messages, 33}, {riscv::SyncMode::Clocks, 32}, {riscv::SyncMode::HalfWords, 16}}));
    Stream stream;
    ntrace::Generator generator({.trace = {.history = false}, .sync_mode = mode, .sync_period = 32}, stream, stream);
    replay(generator, self_loop(10 * spacing));
    REQUIRE(stream.starts.size() == 10);
    for (std::size_t index = 0; index < stream.starts.size(); ++index) {
        CHECK(stream.starts[index].traced == index * spacing);
        CHECK(stream.starts[index].overlap == (index == 0 ? 0 : 4));
    }
}

}  // namespace
}  // namespace tracefab::test
