// RISC-V trace in perf.data, snapshots and stream files.
#include <random>
#include <sstream>

#include "decode/print/print.hpp"
#include "files/snapshot/stream_writer.hpp"
#include "src/decode/riscv/vectors.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

using riscv::Format;
using Messages = std::vector<Bytes>;

/// The program `calls` on one hart, with SRC, timestamps and several syncs.
struct HartTrace {
    HartTrace(Format format, std::uint32_t cpu, std::uint32_t src)
        : vector(format == Format::NTrace ? "calls.k3style.ntrace" : "calls.delta-sync16.etrace") {
        source = {.cpu = CpuId{cpu},
                  .riscv =
                      RiscvSource{
                          {.format = format, .timestamps = true, .src_bits = 12, .src_id = src, .timestamp_bytes = 2}},
                  .name = "encoder" + std::to_string(cpu)};
        for (ByteView rest = vector.bytes; !rest.empty();) {
            rest = rest.subspan(format == Format::NTrace ? add_ntrace(rest, src) : add_etrace(rest, src));
        }
    }

    std::size_t add_ntrace(ByteView rest, std::uint32_t src) {
        const auto end = std::ranges::find_if(rest, [](std::uint8_t byte) { return byte % 4 == 3; }) + 1;
        messages.emplace_back(rest.begin(), end).at(1) = static_cast<std::uint8_t>(src << 2U);
        return messages.back().size();
    }

    /// An alignment sequence goes before the first packet and every later sync.
    std::size_t add_etrace(ByteView rest, std::uint32_t src) {
        const ByteView payload = rest.subspan(1, rest.front() % 32);
        Bytes nulls(messages.empty() || (messages.size() > 1 && payload.front() % 16 == 3) ? 32 + 1 + 2 : 0);
        if (!nulls.empty()) {
            nulls.back() = 0x80;
        }
        Bits packet = Bits().put(payload.size() + 1 + 0x80, 8).put(src, 12).put(1000 * messages.size(), 16);
        messages.push_back(joined(nulls, packet.put(payload).bytes()));
        return 1 + payload.size();
    }

    Bytes bytes() const { return interleaved({messages}); }

    static Bytes interleaved(const std::vector<Messages>& harts) {
        Bytes all;
        for (std::size_t index = 0; index < harts.front().size(); ++index) {
            for (const Messages& hart : harts) {
                all.insert(all.end(), hart[index].begin(), hart[index].end());
            }
        }
        return all;
    }

    Vector vector;
    TraceSource source;
    Messages messages;
};

/// Harts 1 and 6, which share an ATB ID or a RAM sink.
struct SharedSink {
    SharedSink(Format format, bool with_frames) : one(format, 1, 9), other(format, 6, 2), framed(with_frames) {
        one.source.riscv->framed = other.source.riscv->framed = framed;
    }

    /// The whole trace, less some bytes at either end.
    Bytes harvest(std::size_t lost_first = 0, std::size_t lost_last = 0) const {
        const Bytes all = HartTrace::interleaved({one.messages, other.messages});
        const Bytes kept(all.begin() + static_cast<std::ptrdiff_t>(lost_first),
                         all.end() - static_cast<std::ptrdiff_t>(lost_last));
        if (!framed) {
            return joined(kept,
                          Bytes(lost_last == 0 ? 3 : 0, one.vector.settings.format == Format::NTrace ? 0xFF : 0x00));
        }
        return joined(lost_first != 0 ? Bytes(barrier_frame.begin(), barrier_frame.end()) : Bytes{},
                      test::framed({{0, kept}}));
    }

    /// Writes perf.data, the snapshot and the streams.
    void write(const std::filesystem::path& folder, const std::vector<Bytes>& harvests) const {
        const std::vector sources{one.source, other.source};
        const auto input = framed ? SnapshotWriter::Input::Memory : SnapshotWriter::Input::Bare;
        ToyPerfSession session(folder, {.name = "rvtrace//", .sources = sources});
        session.start(TaskId{42}, one.vector.code.front());
        session.deliver(session.origin(TaskId{42}, TaskId{42}, 1), harvests);
        session.map(TaskId{1535}, one.vector.code.front());
        session.finish();
        write_snapshot(folder, harvests, {.sources = sources, .mappings = one.vector.code}, input);
        StreamWriter streams(folder / "streams", sources, input);
        for (const Bytes& harvest : harvests) {
            in_pieces(harvest, [&streams](ByteView piece) { streams.write(piece); });
            streams.end_harvest();
        }
        streams.finish();
    }

    HartTrace one;
    HartTrace other;
    bool framed;
};

Recorder decoded_stream_file(const std::filesystem::path& folder, const HartTrace& hart) {
    Recorder found;
    decode::decode_file(folder / "streams" / (hart.source.name + ".bin"), hart.source.riscv->settings, hart.vector.code,
                        found);
    return found;
}

TEST_CASE("harts that share a buffer are told apart by SRC in every file") {
    const SharedSink sink(GENERATE(Format::NTrace, Format::ETrace), GENERATE(true, false));
    const ScratchDir out;
    sink.write(out.path(), {sink.harvest(), sink.harvest()});
    Addresses twice = sink.one.vector.pcs;
    twice.insert(twice.end(), sink.one.vector.pcs.begin(), sink.one.vector.pcs.end());

    for (const Recorder& found : {decoded(out.path()), decoded(out / "snapshot")}) {
        CHECK_THAT(found.errors, Catch::Equals(Texts{}));
        CHECK(mismatch(addresses_in(found, CpuId{1}), twice).empty());
        CHECK(mismatch(addresses_in(found, CpuId{6}), twice).empty());
    }
    CHECK(decoded(out.path()).by_task.begin()->first == (sink.one.vector.settings.context ? 1535 : 42));
    for (const HartTrace* hart : {&sink.one, &sink.other}) {
        CHECK(
            (read_whole_file(out / "streams" / (hart->source.name + ".bin")) == joined(hart->bytes(), hart->bytes())));
    }
}

TEST_CASE("RISC-V trace decodes from the next sync after a wrap, in every file") {
    const SharedSink sink(GENERATE(Format::NTrace, Format::ETrace), GENERATE(true, false));
    const Addresses& pcs = sink.one.vector.pcs;
    const std::size_t lost = GENERATE(700, 1501, 2222);
    CAPTURE(sink.framed, raw(sink.one.vector.settings.format), lost);
    const ScratchDir out;

    SECTION("at the start") {
        sink.write(out.path(), {sink.harvest(lost)});
        for (const Recorder& found :
             {decoded(out.path()), decoded(out / "snapshot"), decoded_stream_file(out.path(), sink.one)}) {
            const Addresses tail = addresses_in(found, found.ranges.at(0).where.cpu);
            CHECK_THAT(found.errors, Catch::Equals(Texts{}));
            CHECK(is_tail_of(tail, pcs));
            CHECK((tail.size() > pcs.size() / 3 && tail.size() < pcs.size()));
        }
    }
    SECTION("after a harvest that breaks off") {
        sink.write(out.path(), {sink.harvest(0, lost), sink.harvest(lost)});
        const Addresses from_perf = addresses_in(decoded(out.path()), CpuId{1});
        const Addresses tail(std::ranges::mismatch(from_perf, pcs).in1, from_perf.end());
        CHECK(is_tail_of(tail, pcs));
        CHECK(from_perf.size() > pcs.size());
        CHECK(mismatch(addresses_in(decoded(out / "snapshot"), CpuId{1}), from_perf).empty());
        const Recorder from_stream = decoded_stream_file(out.path(), sink.one);
        CHECK_THAT(from_stream.errors, Catch::Equals(Texts{}));
        CHECK(from_stream.count(decode::Discontinuity::Overflow) == 1);
        CHECK(mismatch(addresses_in(from_stream), from_perf).empty());
    }
}

TEST_CASE("damage to a buffer of RISC-V trace costs nothing in the next") {
    const SharedSink sink(GENERATE(Format::NTrace, Format::ETrace), GENERATE(true, false));
    std::mt19937 random(GENERATE(1, 2, 3));
    Bytes damaged = sink.harvest();
    for (unsigned change = 0; change < 30; ++change) {
        damaged[random() % damaged.size()] = static_cast<std::uint8_t>(random());
    }
    const ScratchDir out;
    sink.write(out.path(), {damaged, sink.harvest()});
    const Recorder found = decoded(out.path());
    CHECK(!found.errors.empty());
    CHECK(is_tail_of(sink.one.vector.pcs, addresses_in(found, CpuId{1})));
    CHECK(is_tail_of(sink.one.vector.pcs, addresses_in(decoded_stream_file(out.path(), sink.one))));
}

TEST_CASE("an alignment sequence ends an E-Trace packet that was cut short") {
    HartTrace hart(Format::ETrace, 0, 0);
    const Bytes whole = hart.bytes();
    const Bytes cut = joined(HartTrace::interleaved({{hart.messages.begin(), hart.messages.begin() + 6}}),
                             {hart.messages[6].begin(), hart.messages[6].begin() + 2});
    Recorder found;
    decode::decode_stream(joined(cut, whole), hart.source.riscv->settings, hart.vector.code, found, {.partial = true});
    CHECK(found.errors ==
          Texts{"byte " + std::to_string(cut.size() - 2) + ": an alignment sequence cuts the packet short"});
    const Addresses all = addresses_in(found);
    CHECK(is_tail_of(hart.vector.pcs, all));
    CHECK(is_head_of({all.begin(), all.end() - static_cast<std::ptrdiff_t>(hart.vector.pcs.size())}, hart.vector.pcs));
}

TEST_CASE("a narrow E-Trace timestamp goes on counting when it wraps") {
    const HartTrace hart(Format::ETrace, 0, 0);
    Recorder found;
    decode::decode_stream(hart.bytes(), hart.source.riscv->settings, hart.vector.code, found);
    CHECK(found.timestamps.back() == 1000 * (hart.messages.size() - 1));
    CHECK(found.timestamps.back() > 0xFFFF);
}

TEST_CASE("harts without SRC are told apart by their ATB IDs") {
    const Vector btm("loops.btm.ntrace");
    const Vector htm("loops.htm.ntrace");
    std::vector<TraceSource> sources;
    for (const std::uint32_t cpu : {0, 1}) {
        sources.push_back({.cpu = CpuId{cpu}, .riscv = RiscvSource{{}, true, toy_source(cpu).registers.trace_id()}});
    }
    const ScratchDir out;
    ToyPerfSession session(out.path(), {.sources = sources});
    session.start(TaskId{42}, btm.code.front());
    session.deliver(session.origin(TaskId{42}, TaskId{42}, 0),
                    {framed({{0, btm.bytes}, {1, htm.bytes}, {2, htm.bytes}})});
    session.finish();
    const Recorder found = decoded(out.path());
    CHECK(mismatch(addresses_in(found, CpuId{0}), btm.pcs).empty());
    CHECK(mismatch(addresses_in(found, CpuId{1}), btm.pcs).empty());
    REQUIRE(found.errors.size() == 1);
    CHECK_THAT(found.errors.front(), Catch::StartsWith("no tracer is described"));
}

TEST_CASE("RISC-V timestamps choose the address space and put a task's CPUs in order") {
    // The task runs one program on CPU 1, then execs another at the same address on CPU 0, which is harvested first.
    const Vector before("loops.delta.etrace");
    const Vector after("ecalls.delta.etrace");
    const auto at_time = [](const Vector& vector, std::uint32_t src, std::uint64_t time) {
        Bytes bytes(32 + 1 + 8);
        for (ByteView rest = vector.bytes; !rest.empty(); rest = rest.subspan(1 + rest.front() % 32)) {
            Bytes payload(rest.begin() + 1, rest.begin() + 1 + rest.front() % 32);
            if (payload.front() % 16 == 3) {
                payload[1] = 21;  // Context 42.
            }
            bytes =
                joined(bytes, Bits().put(payload.size() + 0x80, 8).put(src, 8).put(time++, 64).put(payload).bytes());
        }
        return bytes;
    };
    perf::Event event{.layout = perf::Layout::PerCpu};
    for (const std::uint32_t cpu : {0, 1}) {
        event.sources.push_back(
            {.cpu = CpuId{cpu},
             .riscv = RiscvSource{{.format = Format::ETrace, .timestamps = true, .src_bits = 8, .src_id = cpu}}});
    }
    const ScratchDir out;
    ToyPerfSession session(out.path(), event);
    session.start(TaskId{42}, before.code.front());
    session.wait_until(microseconds(100));
    session.start(TaskId{42}, after.code.front());
    session.wait_until(microseconds(300));
    session.deliver(session.origin(TaskId{42}, TaskId{42}, 0), {framed({{0, at_time(after, 0, 200'000)}})});
    session.deliver(session.origin(TaskId{42}, TaskId{42}, 1), {framed({{0, at_time(before, 1, 50'000)}})});
    session.finish();

    std::ostringstream expected;
    for (const Vector* vector : {&before, &after}) {
        for (const std::uint64_t pc : vector->pcs) {
            expected << "42 " << std::hex << pc << '\n';
        }
    }
    std::ostringstream text;
    CHECK(decode::print_addresses(decode::decoding_of(out.path()), text).errors == 0);
    CHECK((text.str() == expected.str()));
}

}  // namespace
}  // namespace tracefab::test
