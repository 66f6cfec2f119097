// Snapshots with what other writers put into theirs.
#include <fmt/core.h>

#include <cstdlib>
#include <iostream>
#include <sstream>

#include "decode/print/print.hpp"
#include "src/decode/recorder.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

/// Writes the files by hand, as a debugger would.
class ForeignSnapshot {
public:
    /// Its tracer has the ID that toy_source() gives `number`.
    void add_core(const std::string& name, std::uint32_t number, const std::string& buffer, const std::string& dumps,
                  const std::string& type = "Cortex-A53") {
        write_file(out / (name + ".ini"),
                   fmt::format("[device]\nname={}\nclass=core\ntype={}\n[regs]\n{}", name, type, dumps));
        write_file(out / (name + "_etm.ini"),
                   fmt::format("[device]\nname={}_etm\nclass=trace_source\ntype=ETM4.0\n[regs]\nTRCCONFIGR={}\n"
                               "TRCTRACEIDR={}\nTRCIDR0={}\nTRCIDR2=0x488\n",
                               name, configuration, 0x10 + 2 * number, features));
        devices_ += fmt::format("{0}={0}.ini\n{0}_etm={0}_etm.ini\n", name);
        link(name, buffer);
    }
    void link(const std::string& core, const std::string& buffer) {
        feeds_ += fmt::format("{}_etm={}\n", core, buffer);
        cores_ += fmt::format("{0}={0}_etm\n", core);
    }
    void add_buffer(const std::string& name, const Bytes& trace, const std::string& format = "coresight") {
        write_whole_file(out / (name + ".bin"), trace);
        list_ += name + ",";
        buffers_ += fmt::format("[{0}]\nname={0}\nfile={0}.bin\nformat={1}\n", name, format);
    }
    std::string dump(const Mapping& code, const std::string& more = "") {
        const std::string name = fmt::format("dump{}", ++dumps_);
        write_whole_file(out / name, *code.file);
        return fmt::format("[{0}]\nfile={0}\naddress={1:#x}\noffset={2}\nlength={3}\n{4}\n", name, raw(code.start),
                           code.file_offset, code.file->size() - code.file_offset, more);
    }

    const std::filesystem::path& finish() const {
        write_file(out / "snapshot.ini",
                   "[snapshot]\nversion=1.0\n[device_list]\n" + devices_ + "[trace]\nmetadata=trace.ini\n");
        write_file(out / "trace.ini",
                   fmt::format("[trace_buffers]\nbuffers={}\n{}[source_buffers]\n{}[core_trace_sources]\n{}", list_,
                               buffers_, feeds_, cores_));
        return out.path();
    }
    std::string listing() const {
        std::ostringstream text;
        decode::print_listing(decode::decoding_of(finish()), text);
        return text.str();
    }

    ScratchDir out;
    std::uint32_t configuration = 1;
    std::uint32_t features = 0x28000EA1;

private:
    std::string devices_;
    std::string list_;
    std::string buffers_;
    std::string feeds_;
    std::string cores_;
    unsigned dumps_ = 0;
};

Addresses addresses_on(const Recorder& found, std::uint32_t cpu) {
    Addresses all;
    for (const decode::InstructionRange& range : found.ranges) {
        for (std::uint32_t index = 0; index < range.count && range.where.cpu == CpuId{cpu}; ++index) {
            all.push_back(raw(range.address_of(index)));
        }
    }
    return all;
}

/// A sync and Trace On, and then these packets.
Bytes after_start(const Bytes& packets) {
    Bytes start;
    etm4::PacketWriter out(start);
    out.synchronise(std::nullopt);
    out.trace_on();
    return joined(start, packets);
}

TEST_CASE("each buffer of a snapshot decodes, or the one that is named") {
    const ToyTracer first = toy_run(10);
    const ToyTracer second = toy_run(12, {.seed = 2});
    ForeignSnapshot snapshot;
    snapshot.add_buffer("idle", {});
    snapshot.add_buffer("etb", framed({{0, first.packets}}));
    snapshot.add_buffer("trbe", second.packets, "source_data");
    snapshot.add_core("cpu_0", 0, "etb", snapshot.dump(first.mapping()));
    snapshot.add_core("cpu_1", 1, "trbe", snapshot.dump(second.mapping()));
    snapshot.link("cpu_2", "etb");
    const Recorder all = decoded(snapshot.finish());
    CHECK(addresses_on(all, 0) == first.addresses);
    CHECK(addresses_on(all, 1) == second.addresses);

    Recorder one;
    decode::decode_folder(snapshot.finish(), one, std::nullopt, "trbe");
    CHECK(one.by_task[-1] == second.addresses);
    CHECK_THROWS_WITH(decode::decode_folder(snapshot.finish(), one, std::nullopt, "etr"),
                      Catch::Contains("trace.ini:2: no buffer is named \"etr\", only idle, etb, trbe"));
}

TEST_CASE("a core runs its own dumps before those of others, whatever its name") {
    const std::array runs{toy_run(10), toy_run(10, {.leading_nops = 3}), toy_run(10, {.start = Address{0x9000}})};
    ForeignSnapshot snapshot;
    snapshot.add_buffer("etb", framed({{0, runs[0].packets}, {1, runs[1].packets}, {2, runs[2].packets}}));
    snapshot.add_core("Cortex-A53_0", 0, "etb", snapshot.dump(runs[0].mapping()) + snapshot.dump(runs[2].mapping()));
    snapshot.add_core("Cortex-A57_0", 1, "etb", snapshot.dump(runs[1].mapping()));
    snapshot.add_core("Cortex-A57_1", 2, "etb", "");
    const Recorder found = decoded(snapshot.finish());
    for (std::uint32_t cpu = 0; cpu < runs.size(); ++cpu) {
        CHECK(addresses_on(found, cpu) == runs.at(cpu).addresses);
    }
}

TEST_CASE("a dump counts only in its memory space") {
    constexpr std::uint32_t nop = 0xD503201F;
    constexpr std::uint32_t ret = 0xD65F03C0;
    Bytes packets;
    etm4::PacketWriter out(packets);
    for (const std::uint8_t level : Bytes{1, 2, 0}) {
        out.address_with_context(toy_start, {.exception_level = level});
        out.atom(true);
    }
    out.flush_atoms();
    ForeignSnapshot snapshot;
    snapshot.add_buffer("etb", after_start(packets), "source_data");
    snapshot.add_core("cpu_0", 0, "etb",
                      snapshot.dump(mapping_of({ret}, toy_start), "space=EL1N") +
                          snapshot.dump(mapping_of({nop, ret}, toy_start), "space=EL2") +
                          snapshot.dump(mapping_of({nop, nop, ret}, toy_start), "space=S"));
    CHECK(decoded(snapshot.finish()).by_task[-1] == Addresses{0x400000, 0x400000, 0x400004, 0x400000});
}

TEST_CASE("a dump that another writer's snapshot lacks leaves gaps, and is named") {
    const ToyTracer here = toy_run(3);
    const ToyTracer gone = toy_run(3, {.start = Address{0x9000}});
    ForeignSnapshot snapshot;
    snapshot.add_buffer("etb", joined(gone.packets, here.packets), "source_data");
    snapshot.add_core("cpu_0", 0, "etb", snapshot.dump(here.mapping()) + "[dump9]\nfile=libc.bin\naddress=0x9000\n");
    std::ostringstream text;
    const decode::Totals totals = decode::print_addresses(decode::decoding_of(snapshot.finish()), text);
    CHECK(totals.instructions == here.addresses.size());
    CHECK(totals.unreadable != 0);
    CHECK(totals.missing_images == std::vector<std::string>{"libc.bin"});
}

TEST_CASE("a capture of a trace port decodes without its syncs and its probe's bytes") {
    const bool is_from_dstream = GENERATE(false, true);
    const ToyTracer run = toy_run(200);
    const Bytes frames = framed({{0, run.packets}});
    Bytes port{0x21, 0x43, 0x65};
    for (std::size_t index = 0; index < frames.size(); ++index) {
        port = index % 48 == 0 ? joined(port, {0xFF, 0xFF, 0xFF, 0x7F}) : port;
        port = index % 22 == 0 ? joined(port, {0xFF, 0x7F}) : port;
        port.push_back(frames[index]);
    }
    for (std::size_t footer = 504; is_from_dstream && footer < port.size(); footer += 512) {
        port.insert(port.begin() + static_cast<std::ptrdiff_t>(footer), 8, 0x7E);
    }
    ForeignSnapshot snapshot;
    snapshot.add_buffer("port", port, is_from_dstream ? "dstream_coresight" : "coresight");
    snapshot.add_core("cpu_0", 0, "port", snapshot.dump(run.mapping()));
    Recorder found = decoded(snapshot.finish());
    CHECK(found.by_task[-1] == run.addresses);
    CHECK(found.errors.empty());
}

TEST_CASE("T32 instructions each get their address, and count as in the lister") {
    constexpr std::uint32_t two_nops = 0xBF00BF00;
    constexpr std::uint32_t wide_nop = 0x8000F3AF;
    std::vector<std::uint32_t> code;
    Addresses expected;
    for (std::uint64_t address = 0x8000; expected.size() < 150; address += 8) {
        code.insert(code.end(), {two_nops, wide_nop});
        expected.insert(expected.end(), {address, address + 2, address + 4});
    }
    code.insert(code.end(), {0x4770BF00, two_nops});  // nop; bx lr
    expected.insert(expected.end(), {expected.back() + 4, expected.back() + 6});
    ForeignSnapshot snapshot;
    // A 32-bit address of instruction set 1 with a context of AArch32, and an E atom.
    snapshot.add_buffer("etb", after_start({0x83, 0x00, 0x80, 0x00, 0x00, 0x20, 0xF7}), "source_data");
    snapshot.add_core("cpu_0", 0, "etb", snapshot.dump(mapping_of(code, Address{0x8000})),
                      GENERATE("Cortex-A53", "Cortex-M33"));
    Recorder found = decoded(snapshot.finish());
    CHECK(found.by_task[-1] == expected);
    REQUIRE(found.ranges.size() == 3);
    CHECK(found.ranges[1].set == decode::InstructionSet::T32);
    CHECK((found.ranges[1].last == BranchKind::None && found.ranges[1].end == found.ranges[2].start));
    CHECK(found.ranges[2].last == BranchKind::Return);
    CHECK_THAT(shell("trc_pkt_lister -decode_only -logstdout -ss_dir " + quoted_word(snapshot.finish())).out,
               Catch::Contains("num_i(152)"));
}

TEST_CASE("a Q element gives its instructions or a gap, and nothing that did not run") {
    ForeignSnapshot snapshot;
    snapshot.configuration |= 3U << 13U;
    snapshot.features |= 3U << 15U;
    Bytes packets;
    etm4::PacketWriter(packets).address_with_context(toy_start, {});
    // Two instructions up to 8; five from there to 0x28; an exception that returns to 0x24.
    packets = joined(packets, {0xA5, 0x02, 2, 0xA5, 0x0A, 5, 0x06, 0x1D, 0x95, 0x09});
    snapshot.add_buffer("etb", after_start(packets), "source_data");
    snapshot.add_core("cpu_0", 0, "etb", snapshot.dump(toy_run(0).mapping()));
    CHECK_THAT(snapshot.listing(),
               Catch::EndsWith("400000..400004  2 instructions\n"
                               "cpu 0  tid -1  gap: 5 instructions by an unknown path from 400008 to 400028\n"
                               "cpu 0  tid -1  exception: IRQ, returns to 400024\n"
                               "total: 2 instructions, 1 exception, 1 gap, 0 errors\n"));
}

TEST_CASE("the returns of FEAT_PAuth_LR end a range, whatever OpenCSD knows of them") {
    constexpr std::uint32_t nop = 0xD503201F;
    const std::uint32_t retaasppc = GENERATE(0x5500003FU, 0xD65F0BE1U);
    Etm4Registers ete = toy_source(0).registers;
    ete.trcdevarch = 0x47735A13;
    Bytes packets;
    etm4::PacketWriter(packets).address_with_context(toy_start, {});
    packets.push_back(0xF7);
    Recorder found;
    decode::decode_stream(after_start(packets), ete,
                          std::vector{mapping_of({nop, retaasppc, nop, 0x14000000}, toy_start)}, found);
    CHECK(found.by_task[-1] == Addresses{0x400000, 0x400004});
    CHECK(found.ranges.at(0).last == BranchKind::Return);
}

TEST_CASE("OpenCSD's own snapshots decode to what its lister counts") {
    const auto [name, line] = GENERATE(table<std::string, std::string>({
        {"juno_r1_1", "total: 40246 instructions, "},
        {"juno-uname-002", "total: 31566 instructions, "},
        {"ete_ip", "total: 15742 instructions, "},
        {"tme_simple", "transaction starts\n"},
        {"tme_simple", "transaction commits\n"},
    }));
    const char* folder = std::getenv("TRACEFAB_CAPTURES");
    if (folder == nullptr || !std::filesystem::exists(std::filesystem::path(folder) / name)) {
        std::cout << "SKIPPED: set TRACEFAB_CAPTURES to a folder with OpenCSD's test snapshots\n";
        return;
    }
    std::ostringstream text;
    decode::print_listing(decode::decoding_of(std::filesystem::path(folder) / name), text);
    CHECK(text.str().find(line) != std::string::npos);
}

}  // namespace
}  // namespace tracefab::test
