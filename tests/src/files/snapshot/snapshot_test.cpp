#include "files/snapshot/snapshot.hpp"

#include "files/elf/address_space.hpp"
#include "src/files/toy_trace.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

SnapshotDescription toy_description() {
    return {"tmc_etr0", {toy_source(0), toy_source(3)}, {toy_run(0).mapping()}, TaskId{77}};
}

/// What the lister decodes for a CPU, which must be without errors.
std::vector<Addresses> clean_stretches(const ScratchDir& out, std::uint32_t cpu, const std::string& options = "") {
    ListerVerdict verdict = judge_with_lister(out.path(), options);
    CAPTURE(verdict.errors);
    CHECK(verdict.errors.empty());
    return verdict.stretches[raw(toy_source(cpu).registers.trace_id())];
}

void check_lister(const ScratchDir& out, std::uint32_t cpu, const Addresses& truth, const std::string& options = "") {
    CHECK_THAT(difference(ListerVerdict{{{0, clean_stretches(out, cpu, options)}}}.addresses(), truth),
               Catch::Equals(""));
}

TEST_CASE("the lister decodes a snapshot of two CPUs and two sessions exactly") {
    const ScratchDir out;
    const std::array runs{toy_run(50), toy_run(70, {.seed = 2}), toy_run(9, {.seed = 3})};
    const std::vector harvests{framed({{0, runs[0].packets}, {3, runs[1].packets}}), framed({{0, runs[2].packets}})};
    write_snapshot(out.path(), {joined(harvests[0], {0x21, 0x22, 0x23}), harvests[1]}, toy_description());
    check_lister(out, 0, joined(runs[0].addresses, runs[2].addresses));
    check_lister(out, 3, runs[1].addresses);
    CHECK(read_whole_file(out / "snapshot/trace.bin") == joined(harvests[0], harvests[1]));
}

TEST_CASE("a first harvest that wrapped is kept as it is") {
    const ScratchDir out;
    const ToyTracer run = toy_run(50);
    write_snapshot(out.path(), {{}, wrapped_before_sync(run, 2)}, toy_description());
    check_lister(out, 0, from_sync(run, 2));
    CHECK(read_whole_file(out / "snapshot/trace.bin") == wrapped_before_sync(run, 2));
}

TEST_CASE("after a later harvest that wrapped, the lister shows a gap and resumes at the next sync") {
    const ScratchDir out;
    const std::array runs{toy_run(20), toy_run(50, {.seed = 2}), toy_run(50, {.seed = 3}), toy_run(5, {.seed = 4})};
    write_snapshot(out.path(),
                   {framed({{0, runs[0].packets}}), wrapped_before_sync(runs[1], 1), wrapped_before_sync(runs[2], 4),
                    framed({{0, runs[3].packets}, {3, runs[0].packets}})},
                   toy_description());
    check_lister(
        out, 0,
        joined(joined(runs[0].addresses, from_sync(runs[1], 1)), joined(from_sync(runs[2], 4), runs[3].addresses)));
    check_lister(out, 3, runs[0].addresses);
    // Each session starts a stretch, and so does each round's system call.
    CHECK(clean_stretches(out, 0).size() == 4 + 20 + (50 - 8) + (50 - 32) + 5);
}

TEST_CASE("wherever a harvest breaks off, the next does not complete its last packet") {
    const ToyTracer::Options options{.context_id = TaskId{77}};
    const std::array runs{toy_run(3, options), toy_run(20, options)};
    const auto kept = GENERATE(range(std::ptrdiff_t{12}, std::ptrdiff_t{100}));
    CAPTURE(kept);
    const Bytes first = framed({{0, Bytes(runs[0].packets.begin(), runs[0].packets.begin() + kept)}});
    SnapshotDescription description = toy_description();
    description.sources = {toy_source(0, timed_configuration)};
    const ScratchDir alone;
    write_snapshot(alone.path(), {first}, description);

    const ScratchDir out;
    SnapshotWriter writer(out / "snapshot");
    writer.write(first);
    writer.end_harvest({.at_end = true});
    writer.write(framed({{0, Bytes(runs[1].packets.begin() + 30, runs[1].packets.end())}}));
    writer.end_harvest({.at_start = true});
    writer.finish(description);
    check_lister(out, 0, joined(judge_with_lister(alone.path()).addresses(), from_sync(runs[1], 1)));
}

TEST_CASE("a trace port's frames decode with and without the lister's TPIU options") {
    const ScratchDir out;
    const ToyTracer run = toy_run(80);
    const Bytes frames = framed({{3, run.packets}});
    write_snapshot(out.path(), {frames}, toy_description(), SnapshotWriter::Input::TracePort);
    CHECK(read_whole_file(out / "snapshot/trace.bin") ==
          joined(Bytes(barrier_frame.begin(), barrier_frame.end()), frames));
    check_lister(out, 3, run.addresses, GENERATE("", "-tpiu", "-tpiu_hsync"));
}

TEST_CASE("the lister opens a snapshot with no trace and no code") {
    const ScratchDir out;
    const auto input = GENERATE(SnapshotWriter::Input::Memory, SnapshotWriter::Input::TracePort);
    write_snapshot(out.path(), {}, {.sources = {toy_source(0)}}, input);
    check_lister(out, 0, {});
    check_lister(out, 0, {}, "-tpiu");
}

TEST_CASE("the lister sees the later of two mappings that overlap, and a core of Armv8.3") {
    const ScratchDir out;
    const ToyTracer run = toy_run(10);
    SnapshotDescription description = toy_description();
    description.sources[0].registers.trcidr1 = 0x4100F440;
    description.mappings = {mapping_of(std::vector<std::uint32_t>(3000), Address{raw(toy_start) - 4096}),
                            run.mapping()};
    write_snapshot(out.path(), {framed({{0, run.packets}})}, description);
    check_lister(out, 0, run.addresses);

    std::vector<std::filesystem::path> written;
    for (const auto& entry : std::filesystem::directory_iterator(out / "snapshot")) {
        written.push_back(entry.path().filename());
    }
    CHECK(written.size() == 2 + 4 + 1 + 3);
    CHECK_THAT(SnapshotWriter::file_names(description), Catch::UnorderedEquals(written));
}

TEST_CASE("a mapping replaces what it covers and ends with its file") {
    const auto file = std::make_shared<const Bytes>(Bytes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
    AddressSpace space;
    space.map({Address{100}, 10, 0, "old", file});
    space.map({Address{103}, 4, 8, "new", file});
    space.map({Address{~0ULL - 2}, 10, 0, "top", file});
    const auto at = [&space](std::uint64_t address) {
        const ByteView bytes = space.bytes_at(Address{address});
        return Bytes(bytes.begin(), bytes.end());
    };
    CHECK(at(99).empty());
    CHECK(at(101) == Bytes{1, 2});
    CHECK(at(103) == Bytes{8, 9});
    CHECK(at(106).empty());
    CHECK(at(107) == Bytes{7, 8, 9});
    CHECK(at(110).empty());
    CHECK(at(~0ULL - 2) == Bytes{0, 1});
}

TEST_CASE("one address space for several has no code where they differ") {
    const auto file = std::make_shared<const Bytes>(Bytes(100));
    const AddressSpace space(without_clashes(std::vector<Mapping>{{Address{100}, 30, 0, "one", file},
                                                                  {Address{110}, 30, 10, "one", file},
                                                                  {Address{135}, 30, 0, "other", file}}));
    for (std::uint64_t address = 99; address < 170; ++address) {
        CHECK(space.bytes_at(Address{address}).empty() ==
              (address < 100 || (address >= 135 && address < 140) || address >= 165));
    }
}

TEST_CASE("a snapshot reads back as it was written") {
    const ScratchDir out;
    write_snapshot(out.path(), {}, toy_description());
    const Snapshot snapshot = read_snapshot(out / "snapshot");
    CHECK(snapshot.description.buffer_name == "tmc_etr0");
    CHECK(snapshot.description.sources == toy_description().sources);
    CHECK(snapshot.description.task == TaskId{77});
    REQUIRE(snapshot.description.mappings.size() == 1);
    CHECK(snapshot.description.mappings[0].start == toy_start);
    CHECK(snapshot.description.mappings[0].size == 12 * sizeof(std::uint32_t));
}

TEST_CASE("a damaged snapshot is refused with the place and the cause") {
    const auto damage = GENERATE(table<std::string, std::string>({
        {"rm etm3.ini", "etm3.ini: cannot be read"},
        {"rm code_*", ".bin: cannot be read"},
        {"truncate -s 8 code_*", "cpu0.ini:9: code_0000000000400000.bin has 8 bytes"},
        {"sed -i /TRCIDR0/d etm0.ini", "etm0.ini: [regs] has no TRCIDR0"},
        {"sed -i s/TRCIDR1=0x/TRCIDR1=/ etm0.ini", "etm0.ini:10: TRCIDR1 must be a decimal or 0x number"},
        {"sed -i s/ETM4/PTM1.1/ etm0.ini", "etm0.ini:4: a tracer of type PTM1.1"},
        {"sed -i s/name=cpu3/name=other/ cpu3.ini", "no device is named \"cpu3\""},
        {"sed -i s/format=1/format=2/ snapshot.ini", "format 2 is not known"},
        {"sed -i s/coresight/other/ trace.ini", "trace.ini:7: format must be"},
        {"sed -i /^cpu/d trace.ini", "0 cores feed this buffer"},
        {"echo rubbish > trace.ini", "trace.ini:1: expected [section]"},
    }));
    const ScratchDir out;
    write_snapshot(out.path(), {}, toy_description());
    REQUIRE(shell("cd " + quoted_word(out / "snapshot") + " && " + std::get<0>(damage)).status == 0);
    CHECK_THROWS_WITH(read_snapshot(out / "snapshot"), Catch::Contains(std::get<1>(damage)));
}

}  // namespace
}  // namespace tracefab::test
