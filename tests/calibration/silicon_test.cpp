// Holds the ETM against trace from real silicon: OpenCSD's test snapshots, which are not part of the project.
#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "calibration/packets.hpp"
#include "decode/decode.hpp"
#include "files/snapshot/frame_splitter.hpp"
#include "files/snapshot/snapshot.hpp"
#include "models/cpu/event_list.hpp"
#include "models/etm4/bare_generator.hpp"
#include "models/links/link_bench.hpp"
#include "support/host.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "tracefab/etm4/etm4.hpp"

namespace tracefab::test {
namespace {

constexpr std::size_t packets_per_difference = 5000;
constexpr const char* gcc_capture = "bugfix-exact-match";
constexpr Address gcc_call_vector{0xFFFF'0000'0808'2400};
constexpr Address gcc_irq_vector{0xFFFF'0000'0808'2480};

struct Stream {
    Etm4Registers registers;
    Bytes bytes;
};

struct Capture {
    std::vector<Stream> streams;  ///< Of the ETMs that sent anything.
    std::vector<Mapping> code;
};

/// Nothing if it is absent, and the test is then skipped.
std::optional<Capture> read_capture(const std::string& name, bool with_code = true) {
    const char* folder = std::getenv("TRACEFAB_CAPTURES");
    if (folder == nullptr || !std::filesystem::exists(std::filesystem::path(folder) / name)) {
        std::cout << "SKIPPED: set TRACEFAB_CAPTURES to OpenCSD's decoder/tests/snapshots\n";
        return std::nullopt;
    }
    // A capture may name an image that it lacks, so the copy that is read has none unless they are wanted.
    const ScratchDir copy;
    REQUIRE(shell("cd " + quoted_word(copy.path()) + " && cp " + quoted_word(std::filesystem::absolute(folder) / name) +
                  "/* ." + (with_code ? "" : R"( && sed -i '/^\[dump/,$d' *.ini)"))
                .status == 0);
    const Snapshot snapshot = read_snapshot(copy.path());
    const std::string frames = read_file(snapshot.trace_file);
    Capture capture{.code = snapshot.description.mappings};
    for (const TraceSource& source : snapshot.description.sources) {
        Stream stream{.registers = source.registers};
        const auto keep = [&](TraceId id, ByteView run) {
            if (id == source.trace_id()) {
                stream.bytes.insert(stream.bytes.end(), run.begin(), run.end());
            }
        };
        FrameSplitter().split(Bytes(frames.begin(), frames.end()), keep, [] {});
        if (!stream.bytes.empty()) {
            capture.streams.push_back(std::move(stream));
        }
    }
    return capture;
}

/// Turns the decoded trace of one CPU back into its events.
struct Execution : decode::TraceVisitor {
    explicit Execution(const Capture& capture) {
        REQUIRE(capture.streams.size() == 1);
        decode::decode_stream(capture.streams[0].bytes, capture.streams[0].registers, capture.code, *this);
    }

    void instructions(const decode::InstructionRange& range) override {
        go_to(range.start);
        events.emplace_back(Block{range.start, range.end, 0, range.count, range.last, range.taken});
        offsets.push_back(range.offset);
    }
    void exception(const decode::Exception& taken) override {
        go_to(taken.return_address);
        const bool is_call = taken.type == raw(etm4::ExceptionType::Call);
        events.emplace_back(Trap{is_call ? TrapKind::SystemCall : TrapKind::Interrupt, taken.return_address});
        offsets.push_back(offsets.back());
    }
    /// A branch's target is known only from what follows it.
    void go_to(Address address) {
        if (Block* last = events.empty() ? nullptr : std::get_if<Block>(&events.back());
            last != nullptr && last->taken) {
            last->next = address;
        }
    }

    std::vector<CpuEvent> events;
    std::vector<std::uint64_t> offsets;  ///< Of the packet that told of each.
};

/// No rule was found for when silicon syncs, so this syncs where it did. Its A-sync ends a packet of atoms, and its
/// address may come an atom later.
Bytes encode_with_syncs_of(const std::vector<Packet>& silicon, const Execution& execution) {
    BareGenerator etm({.trace_user = true});
    auto packet = silicon.begin();
    bool in_sync = false;
    for (std::size_t index = 0; index < execution.events.size(); ++index) {
        for (; packet->offset < execution.offsets[index]; ++packet) {
            if (packet->fields.type == ETM4_PKT_I_ASYNC && index != 0) {
                etm.generator.send_atoms();
                in_sync = true;
            } else if (packet->fields.type == ETM4_PKT_I_ADDR_CTXT_L_64IS0 && std::exchange(in_sync, false)) {
                etm.generator.request_sync();
            }
        }
        if (const Trap* trap = std::get_if<Trap>(&execution.events[index])) {
            etm.generator.trap(*trap, trap->kind == TrapKind::SystemCall ? gcc_call_vector : gcc_irq_vector, {});
            etm.generator.change_context({});
        } else {
            etm.generator.retire(std::get<Block>(execution.events[index]), {});
        }
    }
    etm.generator.stop();
    return etm.fifo.tail();
}

etm4::PacketContext context_of(const ocsd_etmv4_i_pkt& packet) {
    const auto& context = packet.context;
    return {static_cast<std::uint8_t>(context.EL),
            context.updated_v != 0 ? std::optional(static_cast<std::uint8_t>(context.VMID)) : std::nullopt,
            context.updated_c != 0 ? std::optional(TaskId{context.ctxtID}) : std::nullopt};
}

/// Gives the writer what the packets mean, one atom or address at a time, and leaves their forms to it.
Bytes write_again(const std::vector<Packet>& packets) {
    constexpr unsigned address_was_target = 2;
    Bytes bytes;
    etm4::PacketWriter out(bytes);
    const ocsd_etmv4_i_pkt* exception = nullptr;
    for (const Packet& each : packets) {
        const ocsd_etmv4_i_pkt& packet = each.fields;
        const Address address{packet.v_addr.val};
        switch (packet.type) {
            case ETM4_PKT_I_ASYNC: out.end_atoms(); break;
            case ETM4_PKT_I_TRACE_INFO: out.synchronise(std::nullopt); break;
            case ETM4_PKT_I_TRACE_ON: out.trace_on(); break;
            case ETM4_PKT_I_OVERFLOW: out.overflow(); break;
            case ETM4_PKT_I_EXCEPT: exception = &packet; break;
            case ETM4_PKT_I_EXCEPT_RTN: out.exception_return(); break;
            case ETM4_PKT_I_ADDR_CTXT_L_32IS0:
            case ETM4_PKT_I_ADDR_CTXT_L_64IS0: out.address_with_context(address, context_of(packet)); break;
            case ETM4_PKT_I_ADDR_MATCH:
            case ETM4_PKT_I_ADDR_S_IS0:
            case ETM4_PKT_I_ADDR_L_32IS0:
            case ETM4_PKT_I_ADDR_L_64IS0:
                if (const ocsd_etmv4_i_pkt* taken = std::exchange(exception, nullptr)) {
                    out.exception(static_cast<etm4::ExceptionType>(taken->exception_info.exceptionType), address,
                                  taken->exception_info.addr_interp == address_was_target);
                } else {
                    out.address(address);
                }
                break;
            default:
                for (unsigned atom = 0; atom < packet.atom.num; ++atom) {
                    out.atom(Field{atom}.is_set(packet.atom.En_bits));
                }
        }
    }
    out.flush_atoms();
    return bytes;
}

void check_few_differ(const std::string& name, const Comparison& found) {
    std::cout << name << ": " << found.differences << " of " << found.packets << " packets differ\n";
    CHECK(found.differences * packets_per_difference < found.packets);
}

TEST_CASE("GCC's instructions take within 0.3% of the bytes that they took on silicon") {
    const std::optional<Capture> capture = read_capture(gcc_capture);
    if (!capture) {
        return;
    }
    EventList source(Execution(*capture).events);

    Bench bench;
    Cpu cpu("cpu", {}, bench.clock);
    Etm4 etm("etm", {.core = Etm4Params::Core::CortexA72}, bench.clock);
    RecordingSink sink("sink", bench.clock);
    cpu.set_tracer(etm);
    cpu.set_vectors({gcc_call_vector, gcc_irq_vector});
    etm.out.bind(sink.in);
    RegisterFile& registers = *etm.registers();
    unlock(registers);
    write_register(registers, etm4::oslar, 0);
    write_register(registers, etm4::traceidr, raw(some_id));
    write_register(registers, etm4::syncpr, 12);
    write_register(registers, etm4::victlr, etm4::event_always | mask_of(etm4::view_started, etm4::exclude_el1));
    bench.run_thread([&] {
        write_register(registers, etm4::prgctlr, 1);
        while (cpu.run(source, {}) != Cpu::Stop::End) {
        }
        write_register(registers, etm4::prgctlr, 0);
        sc_core::wait(1, sc_core::SC_US);
    });
    // The capture begins in mid-stream, and nothing before its first A-sync decodes.
    const Bytes& silicon = capture->streams[0].bytes;
    const auto silicon_bytes = silicon.end() - std::search(silicon.begin(), silicon.end(), etm4::alignment_sync.begin(),
                                                           etm4::alignment_sync.end());
    const std::size_t bytes = sink.bytes_of(some_id).size();
    std::cout << bytes << " bytes, against " << silicon_bytes << " on silicon\n";
    CHECK(etm.traced_instructions() == 7'581'461);
    CHECK(static_cast<double>(bytes) == Approx(static_cast<double>(silicon_bytes)).epsilon(0.003));
}

TEST_CASE("between syncs, GCC's instructions give silicon's packets but for under 1 in 5,000") {
    if (const std::optional<Capture> capture = read_capture(gcc_capture)) {
        const Stream& stream = capture->streams.at(0);
        const std::vector<Packet> silicon = parse_packets(stream.bytes, stream.registers);
        const Bytes ours = encode_with_syncs_of(silicon, Execution(*capture));
        check_few_differ("GCC's instructions", compare_between_syncs(silicon, parse_packets(ours, stream.registers)));
    }
}

// The others lack most of their code, so their instructions cannot be replayed.
TEST_CASE("the atoms and addresses of each capture take silicon's forms") {
    const std::string name = GENERATE(as<std::string>{}, gcc_capture, "juno_r1_1", "juno-uname-002", "juno-ret-stck");
    if (const std::optional<Capture> capture = read_capture(name, false)) {
        Comparison total;
        for (const Stream& stream : capture->streams) {
            const std::vector<Packet> silicon = parse_packets(stream.bytes, stream.registers);
            const Comparison found =
                compare_between_syncs(silicon, parse_packets(write_again(silicon), stream.registers));
            total.packets += found.packets;
            total.differences += found.differences;
        }
        check_few_differ(name, total);
    }
}

}  // namespace
}  // namespace tracefab::test
