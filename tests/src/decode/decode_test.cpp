#include "decode/decode.hpp"

#include <malloc.h>

#include <sstream>

#include "decode/perf_contents.hpp"
#include "decode/print/print.hpp"
#include "src/decode/recorder.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

// OpenCSD leaks an address element on some of the damaged packets below.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): LeakSanitizer looks for this name.
extern "C" const char* __lsan_default_suppressions() {
    return "leak:EtmV4P0Stack::createAddrElem\n";
}

namespace tracefab::test {
namespace {

using Catch::Contains;
using decode::Discontinuity;

void write_toy_snapshot(const ScratchDir& out, const std::vector<Bytes>& harvests) {
    write_snapshot(out.path(), harvests, {"etr", {toy_source(0), toy_source(3)}, {toy_run(0).mapping()}, TaskId{77}});
}

void check_exact(const Recorder& found, const AddressesByTask& truth) {
    CHECK_THAT(difference(found.by_task, truth), Catch::Equals(""));
    CHECK(found.errors.empty());
    CHECK(found.unreadable_addresses.empty());
}

TEST_CASE("per-thread perf.data decodes exactly, afresh at each AUX record and barrier") {
    const ScratchDir out;
    const AddressesByTask truth = write_per_thread_example(out.path(), GENERATE(as<std::uint64_t>{}, 0, timed_event));
    write_toy_snapshot(out, {});
    const Recorder found = decoded(out.path());
    check_exact(found, truth);
    CHECK(found.count(Discontinuity::NewBuffer) == 3);
    CHECK(found.count(Discontinuity::LostSync) == 1);
}

TEST_CASE("per-CPU perf.data decodes exactly, each task with its own code") {
    const ScratchDir out;
    const AddressesByTask truth = write_per_cpu_example(out.path());
    check_exact(decoded(out.path()), truth);
}

TEST_CASE("the kernel's records are placed among timestamps by the offset of perf's clock") {
    const ScratchDir out;
    write_per_cpu_example(out.path());
    const decode::PerfContents plain(out / "perf.data", out / "symfs");
    // PERF_RECORD_TIME_CONV has its type and size, a shift, a multiplier, and then the nanoseconds at tick 0.
    Bytes file = read_whole_file(out / "perf.data");
    const Bytes time_conversion{79, 0, 0, 0, 0, 0};
    const auto record = std::search(file.begin(), file.end(), time_conversion.begin(), time_conversion.end());
    REQUIRE(record != file.end());
    const std::int64_t ticks = GENERATE(-1'000'000, 3);
    Bytes offset;
    put_le(offset, static_cast<std::uint64_t>(ticks * 20));  // At 50 MHz.
    std::ranges::copy(offset, record + 24);
    write_whole_file(out / "perf.data", file);

    const decode::PerfContents shifted(out / "perf.data", out / "symfs");
    for (const decode::CodeHistory::Moment moment : {1, 4, 9}) {
        const std::uint64_t end = plain.end_of(moment) - ticks;
        CHECK(shifted.end_of(moment) == end);
        CHECK(shifted.moment_of(end - 1) == moment);
        CHECK(shifted.moment_of(end) == moment + 1);
    }
}

TEST_CASE("a snapshot decodes exactly, by either folder's name") {
    const ScratchDir out;
    const std::array runs{toy_run(30), toy_run(50, {.seed = 2}), toy_run(40, {.context_id = TaskId{9}, .seed = 3})};
    write_snapshot(out.path(), {framed({{0, runs[0].packets}, {3, runs[2].packets}}), wrapped_before_sync(runs[1], 2)},
                   {"etr", {toy_source(0), toy_source(3, timed_configuration)}, {runs[0].mapping()}, TaskId{77}});
    const Recorder found = decoded(out / GENERATE("", "snapshot"));
    check_exact(found, {{77, joined(runs[0].addresses, from_sync(runs[1], 2))}, {9, runs[2].addresses}});
    CHECK(found.count(Discontinuity::LostSync) == 1);
    for (const decode::InstructionRange& range : found.ranges) {
        REQUIRE(range.where.cpu == CpuId{range.where.task == TaskId{9} ? 3U : 0U});
    }
}

TEST_CASE("a visitor that wants only some stretches of a tracer's bytes gets just their instructions") {
    struct Picky : Recorder {
        decode::WantedBytes next_wanted(CpuId /*cpu*/, std::uint64_t offset) const override {
            const auto next = std::ranges::upper_bound(wanted, offset, {}, &decode::WantedBytes::end);
            return next != wanted.end() ? *next : decode::WantedBytes{UINT64_MAX};
        }
        std::vector<decode::WantedBytes> wanted;
    } found;
    Bytes packets;
    Addresses expected;
    for (const unsigned seed : {1, 2, 3, 4, 5}) {
        const ToyTracer run = toy_run(20, {.seed = seed});
        if (seed % 2 == 0) {
            found.wanted.push_back({packets.size(), packets.size() + run.packets.size()});
            expected = joined(expected, run.addresses);
        }
        packets.insert(packets.end(), run.packets.begin(), run.packets.end());
    }
    const ScratchDir out;
    write_toy_snapshot(out, {framed({{0, packets}})});
    decode::decode_folder(out.path(), found);
    check_exact(found, {{77, expected}});
}

TEST_CASE("another writer's snapshot decodes as it does in the lister") {
    const ScratchDir out;
    const ToyTracer run = toy_run(20);
    write_file(out / "snapshot.ini",
               "; remark\r\n[snapshot]\r\nversion=1.0\r\n[device_list]\r\na = c.ini\r\nb = "
               "e.ini\r\n[trace]\r\nmetadata=t.ini\r\n");
    write_file(out / "c.ini",
               "[device]\nname=cpu_5\nclass=core\ntype=Cortex-A72\n[regs]\nPC(size:64)=0\n[dump.text]\nfile="
               "image\naddress=0x00000000003FF000\n");
    write_file(
        out / "e.ini",
        "[device]\nname=ETM_0\nclass=trace_source\ntype=ETM4\n[regs]\nTRCCONFIGR(0x004)=1\nTRCTRACEIDR(0x010)=0x10\n"
        "TRCIDR0(0x078)=0x28000EA1\nTRCIDR1(0x079)=0x4100F400\nTRCIDR2(0x07A)=0x488\n");
    write_file(out / "t.ini",
               "[trace_buffers]\nbuffers=b\n[b]\nname=ETB\nfile=trace\nformat=source_data\n[source_buffers]\nETM_0="
               "ETB\n[core_trace_sources]\ncpu_5=ETM_0\n");
    write_whole_file(out / "image", *run.mapping().file);
    write_whole_file(out / "trace", run.packets);
    const Recorder found = decoded(out.path());
    check_exact(found, {{-1, run.addresses}});
    CHECK(found.ranges.at(0).where.cpu == CpuId{5});
    CHECK(judge_with_lister(out.path()).addresses() == run.addresses);
}

TEST_CASE("each kind of branch is told apart") {
    const std::vector<std::uint32_t> code{
        0x14000001,  // b .+4
        0x94000001,  // bl .+4
        0x54000020,  // b.eq .+4
        0x36000020,  // tbz w0, #0, .+4
        0xD5033FDF,  // isb
        0xD61F0000,  // br x0
        0xD63F0000,  // blr x0
        0xD65F03C0,  // ret
        0xD69F03E0,  // eret
        0xD4000001,  // svc #0
    };
    using enum BranchKind;
    const std::vector kinds{Jump,         Call,         Conditional, Conditional, Barrier,
                            IndirectJump, IndirectCall, Return,      TrapReturn,  None};
    Bytes packets;
    etm4::PacketWriter out(packets);
    out.synchronise(std::nullopt);
    out.address_with_context(toy_start, {});
    std::vector<decode::InstructionRange> expected;
    for (const BranchKind kind : kinds) {
        const Address start = toy_start + 4 * expected.size();
        expected.push_back({{}, start, start + 4, 1, kind, kind != None && expected.size() != 3});
        if (kind == None) {
            out.exception(etm4::ExceptionType::Call, start + 4, false);
        } else {
            out.atom(expected.back().taken);
            out.address(start + 4);
        }
    }
    Recorder found;
    decode::decode_stream(packets, toy_source(0).registers, std::vector{mapping_of(code, toy_start)}, found);
    CHECK(found.ranges == expected);
}

TEST_CASE("a bad packet is reported, and decoding resumes at the next sync") {
    // A reserved header; an exception with a commit for its address; a mispredict after addresses. The last two
    // crash OpenCSD 1.3.3 if they reach it.
    const Bytes bad = GENERATE(Bytes{0x0B, 0xF7, 0xF7}, Bytes{0x06, 0x05, 0x2D, 0x05}, Bytes{0x90, 0x30});
    const ToyTracer first = toy_run(5);
    const ToyTracer second = toy_run(20, {.seed = 2});
    Recorder found;
    decode::decode_stream(joined(joined(first.packets, bad), second.packets), toy_source(0).registers,
                          std::vector{first.mapping()}, found);
    CHECK(found.by_task[-1] == joined(first.addresses, second.addresses));
    CHECK(found.errors.size() == 1);
    CHECK(found.count(Discontinuity::LostSync) == 1);
}

/// Taken branches to themselves, so that each atom gives one instruction.
Recorder decoded_in_a_loop(const Bytes& packets, const Etm4Registers& tracer) {
    Recorder found;
    decode::decode_stream(packets, tracer, std::vector{mapping_of({0x14000000}, toy_start)}, found);
    return found;
}

Bytes sync_with(const etm4::PacketContext& context = {}) {
    Bytes packets;
    etm4::PacketWriter out(packets);
    out.synchronise(std::nullopt);
    out.address_with_context(toy_start, context);
    return packets;
}

TEST_CASE("a packet that OpenCSD would mishandle is an error at its own byte, whatever the heap holds") {
    Etm4Registers tracer = toy_source(0).registers;
    tracer.trcidr8 = 16;
    tracer.trcidr0 |= 3U << 15U;  // It has Q elements.
    const auto [before, bad] = GENERATE(table<Bytes, Bytes>({
        {{0xF7}, {0x2E, 0x02}},                          // A cancel of two, after one atom.
        {{}, {0xAC, 0x03}},                              // A Q element without an address.
        {{}, {0x30}},                                    // A mispredict without an atom.
        {{0xF7}, {0x34}},                                // The same, as its atom is cancelled first.
        {{0x06, 0x05}, {0x2D, 0x01}},                    // A commit of an exception before its address.
        {{0xF7, 0x90, 0x71}, {0x30}},                    // A mispredict of what lies behind an address and an event.
        {{0xF7, 0x06, 0x05, 0x90, 0x30}, {0x2D, 0x02}},  // A commit of an exception whose address a mispredict took.
    }));
    const Bytes one_instruction = joined(sync_with(), Bytes{0xF7, 0x2D, 0x01});
    const Bytes good = joined(one_instruction, before);
    const Bytes packets = joined(joined(good, bad), one_instruction);
    for (const int filling : {0xFF, 0x01, 0}) {
        mallopt(M_PERTURB, filling);
        Recorder found = decoded_in_a_loop(packets, tracer);
        mallopt(M_PERTURB, 0);
        CHECK(found.by_task[-1] == Addresses(2, raw(toy_start)));
        REQUIRE(found.errors.size() == 1);
        CHECK_THAT(found.errors[0], Contains("at byte " + std::to_string(good.size()) + " of"));
    }
}

TEST_CASE("a context ID is ignored if the tracer sends none") {
    const Bytes packets = joined(sync_with({.context_id = TaskId{815}}), Bytes{0xF7});
    CHECK(decoded_in_a_loop(packets, toy_source(0).registers).by_task == AddressesByTask{{-1, {raw(toy_start)}}});
}

TEST_CASE("a context ID is forgotten at an error") {
    const Bytes packets =
        joined(joined(sync_with({.context_id = TaskId{815}}), Bytes{0xF7, 0x0B}), joined(sync_with(), Bytes{0xF7}));
    CHECK(decoded_in_a_loop(packets, toy_source(0, timed_configuration).registers).by_task ==
          AddressesByTask{{815, {raw(toy_start)}}, {-1, {raw(toy_start)}}});
}

TEST_CASE("bytes of a tracer that is not described are reported once") {
    const ScratchDir out;
    const ToyTracer run = toy_run(10);
    write_toy_snapshot(out, {framed({{0, run.packets}, {1, run.packets}})});
    Recorder found = decoded(out.path());
    CHECK(found.by_task[77] == run.addresses);
    REQUIRE(found.errors.size() == 1);
    CHECK_THAT(found.errors[0], Contains("trace ID 0x12"));
}

TEST_CASE("what a visitor throws comes out of the decoder") {
    struct Thrower : decode::TraceVisitor {
        void instructions(const decode::InstructionRange& /*range*/) override { throw std::range_error("enough"); }
    } thrower;
    const ToyTracer run = toy_run(3);
    CHECK_THROWS_AS(decode::decode_stream(run.packets, toy_source(0).registers, std::vector{run.mapping()}, thrower),
                    std::range_error);
}

TEST_CASE("missing and unusable input is refused with its name") {
    const auto damage = GENERATE(table<std::string, std::string>({
        {"rm -r perf.data snapshot", "there is no perf.data or snapshot here"},
        {"rm -r symfs", "symfs/bin/toy0: cannot be read"},
        {"echo 'some other kind of file' > perf.data", "perf.data: byte 0: this is not"},
        {"rm perf.data snapshot/trace.bin", "trace.bin: cannot be read"},
        {"rm perf.data; truncate -s 17 snapshot/trace.bin", "trace.bin: byte 17: the file ends in part of a frame"},
        {"rm perf.data; sed -i s/0x00000016/0x10/ snapshot/etm3.ini", "CPU 3 has trace ID 0x10"},
        {"rm perf.data; sed -i 's/TRCCONFIGR=.*/TRCCONFIGR=0x7/; s/28000ea1/28000ea7/' snapshot/etm3.ini",
         "OpenCSD refuses the tracer registers of CPU 3"},
    }));
    const ScratchDir out;
    write_per_thread_example(out.path(), 0);
    write_toy_snapshot(out, {});
    REQUIRE(shell("cd " + quoted_word(out.path()) + "; " + std::get<0>(damage)).status == 0);
    CHECK_THROWS_MATCHES(decoded(out.path()), InputError,
                         Catch::Predicate<InputError>([&damage](const InputError& error) {
                             return Contains(std::get<1>(damage)).match(error.what());
                         }));
}

TEST_CASE("an AUX record whose trace is not in the file is refused") {
    const ScratchDir out;
    ToyPerfSession session(out.path(), perf::Layout::PerThread, 0);
    const perf::Origin origin = session.origin(TaskId{5}, TaskId{5}, 0);
    session.deliver(origin, {Bytes(32)});
    session.write(perf::Aux{origin, 16, 32});
    session.finish();
    CHECK_THROWS_WITH(decoded(out.path()), Contains("no AUXTRACE record holds"));
}

TEST_CASE("random damage to perf.data ends in a result or an InputError") {
    const ScratchDir out;
    write_per_cpu_example(out.path());
    const Bytes whole = read_whole_file(out / "perf.data");
    std::mt19937 random(1);
    int refused = 0;
    int reported = 0;
    for (int attempt = 0; attempt < 150; ++attempt) {
        Bytes damaged = whole;
        const std::size_t reach = attempt % 2 == 0 ? 1500 : whole.size();
        for (auto bytes = 1 + random() % 20; bytes != 0; --bytes) {
            damaged[random() % reach] = static_cast<std::uint8_t>(random());
        }
        write_whole_file(out / "perf.data", damaged);
        try {
            reported += decoded(out.path()).errors.empty() ? 0 : 1;
        } catch (const InputError&) {
            ++refused;
        }
    }
    CHECK(refused > 0);
    CHECK(reported > 0);
}

TEST_CASE("addresses print as perf prints them") {
    const ScratchDir out;
    const AddressesByTask truth = write_per_thread_example(out.path(), 0);
    std::ostringstream text;
    const decode::Totals totals = decode::print_addresses(decode::decoding_of(out.path()), text);
    const CommandResult perf =
        shell("cd " + quoted_word(out.path()) +
              "; perf script -i perf.data --symfs symfs --itrace=i1i -F tid,ip | awk '{print $1, $2}'");
    CHECK((text.str() == perf.out));
    CHECK(totals.instructions == truth.at(1234).size());
    CHECK(totals.gaps == 1);
}

TEST_CASE("the listing shows ranges, exceptions and gaps, then a total") {
    Bytes packets;
    etm4::PacketWriter writer(packets);
    writer.synchronise(std::nullopt);
    writer.trace_on();
    writer.address_with_context(toy_start, {});
    writer.atom(true);
    writer.atom(false);
    writer.exception(etm4::ExceptionType::Irq, toy_start + 0x2C, false);
    writer.overflow();
    writer.synchronise(std::nullopt);
    writer.address_with_context(Address{0xABC0}, {});
    writer.atom(true);
    writer.flush_atoms();
    const ScratchDir out;
    write_toy_snapshot(out, {framed({{3, packets}})});
    std::ostringstream text;
    decode::print_listing(decode::decoding_of(out.path()), text);
    CHECK(text.str() ==
          "cpu 3  tid 77  new buffer\n"
          "cpu 3  tid 77  trace on\n"
          "cpu 3  tid 77  400000..400008  3 instructions, call\n"
          "cpu 3  tid 77  400020..400024  2 instructions, branch not taken\n"
          "cpu 3  tid 77  400028..400028  1 instruction\n"
          "cpu 3  tid 77  exception: IRQ, returns to 40002c\n"
          "cpu 3  tid 77  gap: the tracer overflowed\n"
          "cpu 3  tid 77  gap: no image holds abc0\n"
          "total: 6 instructions, 1 exception, 2 gaps, 0 errors\n");
}

TEST_CASE("printing stops when the stream fails") {
    const ScratchDir out;
    const ToyTracer run = toy_run(2000);
    write_toy_snapshot(out, {framed({{0, run.packets}})});
    std::ostream closed(nullptr);
    CHECK(decode::print_addresses(decode::decoding_of(out.path()), closed).instructions < run.addresses.size() / 2);
}

}  // namespace
}  // namespace tracefab::test
