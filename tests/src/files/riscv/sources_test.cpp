#include "files/perf/reader.hpp"
#include "src/files/toy_trace.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

TraceSource encoder(std::uint32_t cpu, riscv::TraceSettings settings, bool framed = true) {
    settings.src_id = cpu;
    return {.cpu = CpuId{cpu}, .riscv = RiscvSource{settings, framed}};
}

Bytes words(std::initializer_list<std::uint64_t> values) {
    Bytes bytes;
    for (const std::uint64_t value : values) {
        put_le(bytes, value);
    }
    return bytes;
}

TEST_CASE("perf.data describes RISC-V encoders in five words each") {
    const ScratchDir out;
    const riscv::TraceSettings k3{.context = true, .timestamps = true, .src_bits = 12};
    std::vector sources{encoder(1, k3), encoder(6, k3)};
    sources[0].riscv->atb_id = TraceId{0x10};
    perf::Writer(out / "perf.data", {.sources = sources}).finish();
    const Bytes file = read_whole_file(out / "perf.data");

    // Record 70 of 136 bytes; type 8; PMU 8 with two CPUs; then cpu, 5, format, context, inhibit, bits, SRC.
    const Bytes info = words({136ULL << 48U | 70, 8, 8ULL << 32U | 2, 1, 5, 1, 1, 0, 12, 1, 6, 5, 1, 1, 0, 12, 6});
    CHECK((std::search(file.begin(), file.end(), info.begin(), info.end()) != file.end()));
    // attr.config: history and timestamps; one dropped bit; eight bytes of timestamp.
    CHECK(get_le<std::uint64_t>(ByteView(file).subspan(104 + 8)) == 0x81003);
}

TEST_CASE("perf.data and the snapshot keep every setting of a RISC-V encoder") {
    const bool framed = GENERATE(true, false);
    const riscv::TraceSettings settings = GENERATE(
        riscv::TraceSettings{.history = false, .implicit_return = true, .repeats = true, .extend_address = true},
        riscv::TraceSettings{.format = riscv::Format::ETrace,
                             .context = true,
                             .timestamps = true,
                             .full_address = true,
                             .src_bits = 16,
                             .return_stack_bits = 5,
                             .dropped_low_bits = 2,
                             .timestamp_bytes = 3});
    std::vector sources{encoder(0, settings, framed), encoder(3, settings, framed)};
    if (framed && settings.src_bits == 0) {
        sources[1].riscv->atb_id = TraceId{0x21};
    }
    const ScratchDir out;
    perf::Writer(out / "perf.data", {.sources = sources}).finish();
    CHECK((perf::Reader(out / "perf.data").event().sources == sources));

    const Bytes harvest = joined(Bytes(frame_size, 2), {barrier_frame.begin(), barrier_frame.end()});
    write_snapshot(out.path(), {harvest, {}, harvest}, {.sources = sources},
                   framed ? SnapshotWriter::Input::Memory : SnapshotWriter::Input::Bare);
    const Snapshot snapshot = read_snapshot(out / "snapshot");
    CHECK((snapshot.description.sources == sources));
    CHECK(read_whole_file(snapshot.trace_file) == joined(harvest, harvest));
    CHECK(snapshot.harvest_starts == std::vector<std::uint64_t>{harvest.size()});
}

TEST_CASE("perf.data refuses RISC-V encoders that one event cannot describe") {
    const ScratchDir out;
    const perf::Event event{.sources = {encoder(0, {}), encoder(1, {.timestamps = true})}};
    CHECK_THROWS_WITH(perf::Writer(out / "perf.data", event), Catch::Contains("both CPU 0 and CPU 1"));
}

}  // namespace
}  // namespace tracefab::test
