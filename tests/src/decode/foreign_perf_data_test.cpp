// perf.data in the forms that other tools and versions write.
#include "decode/perf_contents.hpp"
#include "files/elf/build_id.hpp"
#include "files/elf/writer.hpp"
#include "src/decode/recorder.hpp"
#include "src/files/perf/other_forms.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

struct ForeignRecording {
    explicit ForeignRecording(bool per_cpu = true)
        : truth(per_cpu ? write_per_cpu_example(out.path()) : write_per_thread_example(out.path(), 0)),
          parts(read_whole_file(out / "perf.data")) {}

    Recorder decode(const Bytes& file) const {
        write_whole_file(out / "perf.data", file);
        return decoded(out.path());
    }
    std::string flaws(const Bytes& file) const { return difference(decode(file).by_task, truth); }

    ScratchDir out;
    AddressesByTask truth;
    PerfParts parts;
};

TEST_CASE("a recording decodes the same from a pipe, compressed, or both") {
    ForeignRecording recording(GENERATE(false, true));
    if (const std::uint32_t compression = GENERATE(0U, 81U, 83U); compression != 0) {
        recording.parts.compress(compression);
    }
    CHECK(recording.flaws(recording.parts.piped()).empty());
    CHECK(recording.flaws(recording.parts.file()).empty());
}

TEST_CASE("older descriptions of the tracers decode, and promise nothing of their clock") {
    ForeignRecording recording;
    CHECK(recording.flaws(recording.parts.describe_in_version(GENERATE(0U, 1U)).file()).empty());
    CHECK_FALSE(decode::PerfContents(recording.out / "perf.data", recording.out / "symfs").event().has_kernel_time);
}

TEST_CASE("simpleperf's recordings decode, with and without -z") {
    ForeignRecording recording;
    CHECK(recording.flaws(recording.parts.as_simpleperf(GENERATE(false, true)).file()).empty());
}

TEST_CASE("trace that simpleperf had no room for is a gap") {
    ForeignRecording recording;
    std::vector<PerfParts::Record>& records = recording.parts.as_simpleperf(false).records;
    records.erase(std::ranges::find(records, PerfParts::trace, &PerfParts::Record::type));
    const Recorder found = recording.decode(recording.parts.file());
    CHECK(found.count(decode::Discontinuity::LostSync) == 1);
    CHECK(found.by_task.at(200) == recording.truth.at(200));
    CHECK(found.by_task.at(100).size() < recording.truth.at(100).size());
}

TEST_CASE("other events, older mappings and a lack of AUX records are no obstacle") {
    ForeignRecording recording;
    PerfParts& parts = recording.parts;
    SECTION("a second trace event, and a counter before both") {
        parts.events.resize(3, parts.events.front());
        parts.events.front().first.front() = 1;
        parts.records.insert(parts.records.begin(), {9, 2, Bytes(40, 0xEE)});
    }
    SECTION("MMAP in the place of MMAP2") {
        for (PerfParts::Record& record : parts.records) {
            if (record.type == PerfParts::mmap2) {
                record.type = 1;
                record.body.erase(record.body.begin() + 32, record.body.begin() + 64);
            }
        }
    }
    SECTION("whole copies") {
        std::erase_if(parts.records, [](const PerfParts::Record& record) { return record.type == PerfParts::aux; });
        const Recorder found = recording.decode(parts.file());
        CHECK(found.by_task.at(200) == recording.truth.at(200));
        CHECK(found.by_task.at(100).size() == recording.truth.at(100).size());
        return;
    }
    CHECK(recording.flaws(parts.file()).empty());
}

TEST_CASE("a malformed recording of another form is refused with its byte") {
    ForeignRecording recording;
    PerfParts& parts = recording.parts;
    const auto check_refused = [&recording](const Bytes& file, const std::string& cause) {
        CHECK_THROWS_WITH(recording.decode(file), Catch::Contains("perf.data: byte ") && Catch::Contains(cause));
    };
    SECTION("a pipe that breaks off") {
        Bytes file = parts.piped();
        file.resize(file.size() - 3);
        check_refused(file, "cut off");
    }
    SECTION("damaged compression") {
        parts.compress(81).records.front().body.front() ^= 1U;
        check_refused(parts.file(), "does not decompress");
    }
    SECTION("half a compressed record") {
        parts.records.push_back({81, 0, zstd_frame(le_bytes(9U, 100U << 16U))});
        check_refused(parts.file(), "end in part of a record");
    }
    SECTION("records that expand without end") {
        parts.records.assign(2000, {9, 2, Bytes(60'000)});
        check_refused(parts.compress(81, 60'000).file(), "which is the limit");
    }
    SECTION("an ETMv3") {
        std::fill_n(parts.first(PerfParts::info).body.begin() + 32, 8, 0x30);
        check_refused(parts.file(), "an ETMv3 or a PTM");
    }
}

/// Makes an ELF file of an image, whose code stays one page in.
Bytes with_build_id(const Bytes& image, const Bytes& id) {
    Bytes file = image;
    const std::uint64_t none = 0;
    Bytes head{0x7F, 'E', 'L', 'F', 2, 1, 1};
    head.resize(16);
    append(head, le_bytes(3U | 183U << 16U, 1U, none, none, std::uint64_t{64}, 0U, 64U, 64U << 16U, 2U));
    head.resize(128);
    append(head, le_bytes(0U, 7U, none, none, std::uint64_t{192}, std::uint64_t{16 + id.size()}, none, std::uint64_t{4},
                          none));
    append(head, le_bytes(4U, static_cast<std::uint32_t>(id.size()), 3U, 0x554E47U));
    append(head, id);
    std::ranges::copy(head, file.begin());
    return file;
}

TEST_CASE("an image is found by its build ID, and never taken for another build") {
    ForeignRecording recording(false);
    const Bytes id(GENERATE(16, 20), 0xAB);
    const Bytes image = with_build_id(read_whole_file(recording.out / "symfs/bin/toy0"), id);
    const std::string hex = build_id_of(image);
    REQUIRE(hex.size() == 2 * id.size());
    if (GENERATE(false, true)) {
        recording.parts.features[2] = PerfParts::build_id("/bin/toy0", id).bytes();
    } else {
        PerfParts::Record& mapping = recording.parts.first(PerfParts::mmap2);
        mapping.misc |= 0x4000U;
        mapping.body[32] = static_cast<std::uint8_t>(id.size());
        std::ranges::copy(id, mapping.body.begin() + 36);
    }
    write_whole_file(recording.out / "symfs/bin/toy0", with_build_id(image, Bytes(20, 0xCD)));
    write_file(recording.out / "symfs/build_id_list", "0x" + hex + "=app/renamed.so\n");
    CHECK(recording.decode(recording.parts.file()).by_task.empty());

    const std::string cached = ".build-id/ab/" + hex.substr(2);
    const std::filesystem::path place =
        recording.out / "symfs" /
        GENERATE_COPY(as<std::string>{}, "bin/toy0", "toy0", "app/renamed.so", ".debug/" + cached + "/elf", cached);
    std::filesystem::create_directories(place.parent_path());
    write_whole_file(place, image);
    CHECK(recording.flaws(recording.parts.file()).empty());
}

TEST_CASE("a kernel that was moved at boot decodes where it ran") {
    constexpr Address linked{0xFFFF800080000000};
    constexpr Address moved{0xFFFFA12340000000};
    const ToyTracer run = toy_run(10, {.start = moved});
    const Mapping code = run.mapping();
    const ScratchDir out;
    ToyPerfSession session(out.path(), perf::Layout::PerThread, 0);
    session.write(perf::KernelMmap{moved, 4096});
    session.deliver(session.origin(TaskId{5}, TaskId{5}, 0), {framed({{0, run.packets}})});
    session.finish();
    const ElfProgram kernel{.machine = 183,
                            .start = linked,
                            .code = {code.file->begin() + 4096, code.file->end()},
                            .symbols = {{"_text", linked}}};
    write_whole_file(out / "symfs/vmlinux", *elf_image(kernel, "/vmlinux").file);
    CHECK(decoded(out.path()).by_task[5] == run.addresses);
}

}  // namespace
}  // namespace tracefab::test
