#include "files/perf/reader.hpp"
#include "src/files/toy_trace.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

std::vector<perf::Record> all_records(perf::Reader& reader) {
    std::vector<perf::Record> records;
    while (const std::optional<perf::Record> record = reader.next()) {
        records.push_back(*record);
    }
    return records;
}

TEST_CASE("perf decodes a per-thread file with several harvests exactly") {
    const ScratchDir out;
    const AddressesByTask truth = write_per_thread_example(out.path(), GENERATE(as<std::uint64_t>{}, 0, timed_event));
    const PerfVerdict verdict = judge_with_perf(out.path());
    CHECK_THAT(difference(verdict.by_tid, truth), Catch::Equals(""));
    CHECK_THAT(verdict.messages, Contains("AUX data lost 1 times out of 5"));
}

TEST_CASE("perf decodes harvests of any length, however far apart their timestamps are") {
    const auto setting = GENERATE(table<perf::Layout, std::uint64_t>(
        {{perf::Layout::PerThread, 0}, {perf::Layout::PerThread, timed_event}, {perf::Layout::PerCpu, timed_event}}));
    const ScratchDir out;
    const TaskId task{42};
    ToyPerfSession session(out.path(), std::get<0>(setting), std::get<1>(setting));
    session.start(task, toy_run(0).mapping());
    Addresses truth;
    for (unsigned seed = 1; seed <= 100; ++seed) {
        const ToyTracer run =
            toy_run(1 + seed % 3, {.context_id = std::get<1>(setting) != 0 ? std::optional(task) : std::nullopt,
                                   .first_timestamp = seed * 100'000ULL,
                                   .seed = seed,
                                   .calls_per_round = seed % 10 == 1 ? 1000 : seed});
        session.deliver(session.origin(task, task, 0), {framed({{0, run.packets}})});
        truth.insert(truth.end(), run.addresses.begin(), run.addresses.end());
    }
    session.finish();
    CHECK_THAT(difference(judge_with_perf(out.path()).by_tid, {{raw(task), truth}}), Catch::Equals(""));
}

TEST_CASE("perf decodes a per-CPU file exactly, task by task") {
    const ScratchDir out;
    const AddressesByTask truth = write_per_cpu_example(out.path());
    const PerfVerdict verdict = judge_with_perf(out.path());
    CHECK_THAT(difference(verdict.by_tid, truth), Catch::Equals(""));
    CHECK_THAT(verdict.messages, Catch::Equals(""));
}

TEST_CASE("perf shows the event and the records as they were given") {
    const ScratchDir out;
    write_per_cpu_example(out.path());
    const std::string input = " -i " + quoted_word(out / "perf.data");
    CHECK_THAT(shell("perf evlist -v" + input).out,
               Contains("cs_etm/@tmc_etr0/u:") && Contains("config: 0x10004000") && Contains("exclude_kernel: 1") &&
                   Contains("sample_type: IP|TID|TIME|CPU|IDENTIFIER") && !Contains("exclude_user"));
    CHECK_THAT(shell("perf report -D" + input + " | grep -a -e PERF_RECORD -e Time").out,
               Contains("PERF_RECORD_COMM exec: toy:200/200") && Contains("PERF_RECORD_FORK(100:102):(100:100)") &&
                   Contains("PERF_RECORD_EXIT(101:101):(100:100)") &&
                   Contains("PERF_RECORD_ITRACE_START pid: 100 tid: 100") &&
                   Contains("[0x400000(0x1000) @ 0x1000 00:00 0 0]: r-xp /bin/toy3") &&
                   Contains("Time Shift      27") && Contains(std::to_string(20ULL << 27U)));
}

TEST_CASE("perf opens a file with no trace") {
    const ScratchDir out;
    ToyPerfSession session(out.path(), perf::Layout::PerThread, 0);
    session.start(TaskId{5}, toy_run(0).mapping());
    session.finish();
    CHECK(judge_with_perf(out.path()).by_tid.empty());
}

TEST_CASE("perf.data reads back as it was written") {
    const ScratchDir out;
    const bool per_cpu = GENERATE(false, true);
    const perf::Event event =
        ToyPerfSession::event(per_cpu ? perf::Layout::PerCpu : perf::Layout::PerThread, timed_event);
    const perf::Origin origin{TaskId{7}, TaskId{8}, per_cpu ? CpuId{2} : perf::any_cpu, nanoseconds(per_cpu ? 99 : 0)};
    const Bytes trace{1, 2, 3, 4, 5, 6, 7, 8};
    const std::vector<perf::Record> records{
        perf::Comm{origin, "eight888", true},
        perf::Mmap2{origin, Address{0x5500001000}, 0x2000, 0x1000, "/lib/libc.so.6"},
        perf::Fork{origin, TaskId{1}, TaskId{2}},
        perf::ItraceStart{origin},
        perf::Aux{origin, 1ULL << 40U, trace.size(), true},
        perf::Auxtrace{1ULL << 40U, trace.size(), 3, per_cpu ? perf::any_task : origin.tid, origin.cpu},
        perf::FinishedRound{},
        perf::KernelMmap{Address{0xFFFF800008000000}, 0x3000},
        perf::Switch{origin, true},
        perf::Switch{origin, false, true, TaskId{5}, TaskId{6}},
        perf::Exit{origin, TaskId{3}, TaskId{4}}};
    perf::Writer writer(out / "perf.data", event);
    for (const perf::Record& record : records) {
        writer.write(record);
        writer.write_trace(std::holds_alternative<perf::Auxtrace>(record) ? trace : Bytes{});
    }
    writer.finish();

    perf::Reader reader(out / "perf.data");
    CHECK(reader.event() == event);
    CHECK(all_records(reader) == records);
    FileReader file(out / "perf.data");
    file.seek(reader.trace_position());
    CHECK(file.read(trace.size()) == trace);
}

TEST_CASE("the perf.data writer holds its caller to the size announced") {
    const ScratchDir out;
    perf::Writer writer(out / "perf.data", ToyPerfSession::event(perf::Layout::PerThread, 0));
    writer.write(perf::Auxtrace{.size = 16});
    CHECK_THROWS_AS(writer.write_trace(Bytes(17)), std::logic_error);
    CHECK_THROWS_AS(writer.write(perf::FinishedRound{}), std::logic_error);
    CHECK_THROWS_AS(writer.finish(), std::logic_error);
}

TEST_CASE("a perf.data file that is cut off anywhere is refused") {
    const ScratchDir out;
    write_per_thread_example(out.path(), 0);
    for (auto size = std::filesystem::file_size(out / "perf.data"); size-- != 0; size -= size > 2000 ? 28 : 0) {
        std::filesystem::resize_file(out / "perf.data", size);
        REQUIRE_THROWS_WITH(perf::Reader(out / "perf.data"), Contains("perf.data: byte ") && Contains("cut off"));
    }
}

TEST_CASE("an image lands inside symfs whatever its path") {
    const ScratchDir out;
    const std::vector<std::uint32_t> code{1};
    write_symfs(out / "a/symfs",
                std::vector{mapping_of(code, toy_start, "../../up"), mapping_of(code, toy_start, "//lib/./x/../y"),
                            mapping_of(code, toy_start, "[sigpage]"), mapping_of(code, toy_start, "/lib/y"),
                            mapping_of(code, toy_start, "./up")});
    CHECK(shell("cd " + quoted_word(out.path()) + " && find . -type f | LC_ALL=C sort").out ==
          "./a/symfs/[sigpage]\n./a/symfs/lib/y\n./a/symfs/up\n");
}

TEST_CASE("symfs refuses a link, and two images with one path") {
    const ScratchDir out;
    const ScratchDir elsewhere;
    std::filesystem::create_directory_symlink(elsewhere.path(), out / "bin");
    CHECK_THROWS_WITH(write_symfs(out.path(), std::vector{mapping_of({1}, toy_start)}), Contains("symbolic link"));
    CHECK(std::filesystem::is_empty(elsewhere.path()));
    CHECK_THROWS_WITH(write_symfs(out / "s", std::vector{mapping_of({1}, toy_start), mapping_of({2}, toy_start)}),
                      Contains("two different images"));
}

}  // namespace
}  // namespace tracefab::test
