// Files that are cut off, mangled or mistaken: what is intact is listed, and what is not is named.
#include <sstream>

#include "decode/print/print.hpp"
#include "src/decode/recorder.hpp"
#include "src/files/perf/other_forms.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

/// With the message of any InputError at its end.
std::string listing_or_refusal(const std::filesystem::path& path,
                               const std::optional<std::filesystem::path>& symfs = std::nullopt) {
    std::ostringstream text;
    try {
        decode::print_listing(decode::decoding_of(path, symfs), text);
    } catch (const InputError& error) {
        text << "refused: " << error.what();
    }
    return text.str();
}

void change_files(const ScratchDir& out, const std::string& command) {
    REQUIRE(shell("cd " + quoted_word(out.path()) + " && " + command).status == 0);
}

/// Of CPUs 0 and 3, as another tool would write it.
void write_others_snapshot(const ScratchDir& out, const Bytes& frames) {
    write_snapshot(out.path(), {frames}, {"etr", {toy_source(0), toy_source(3)}, {toy_run(0).mapping()}});
    change_files(out, R"(sed -i 's/^\[tracefab\]/[other]/' snapshot/snapshot.ini)");
}

std::string total_of(std::size_t instructions) {
    return "total: " + std::to_string(instructions) + " instructions, ";
}

TEST_CASE("an AUX record and a copy of trace that miss each other are both errors") {
    const ScratchDir out;
    write_per_thread_example(out.path(), 0);
    PerfParts parts(read_whole_file(out / "perf.data"));
    for (PerfParts::Record& record : parts.records) {
        if (record.type == PerfParts::trace) {
            record.body.at(12) = 1;  // Its offset grows by 4 GiB.
        }
    }
    write_whole_file(out / "perf.data", parts.file());
    CHECK_THAT(listing_or_refusal(out.path()), Catch::Contains("no AUXTRACE record holds") &&
                                                   Catch::Contains("no AUX record speaks of") &&
                                                   Catch::Contains("gap: trace was lost"));
}

TEST_CASE("bytes that no sync precedes are a gap") {
    const ScratchDir out;
    const ToyTracer run = toy_run(5);
    const bool has_sync = GENERATE(false, true);
    write_others_snapshot(out, framed({{0, joined(Bytes(300, 0xF7), has_sync ? run.packets : Bytes())}}));
    CHECK_THAT(listing_or_refusal(out.path()), Catch::Contains("gap: no sync in 300 bytes\n") &&
                                                   Catch::Contains(total_of(has_sync ? run.addresses.size() : 0)) &&
                                                   Catch::EndsWith(" 1 gap, 0 errors\n"));
}

TEST_CASE("the intact part of a perf.data is listed before it is refused") {
    const ScratchDir out;
    write_per_cpu_example(out.path());
    const std::string whole = listing_or_refusal(out.path());
    Bytes file = read_whole_file(out / "perf.data");
    SECTION("cut in its last section") {
        file.pop_back();
    }
    SECTION("never finished") {
        file = PerfParts(file).file();
        file.resize(get_le<std::uint64_t>(ByteView(file).subspan(40)) +
                    get_le<std::uint64_t>(ByteView(file).subspan(48)));
        std::fill_n(file.begin() + 48, 8, 0);
    }
    SECTION("a pipe, cut in a record") {
        file = joined(PerfParts(file).piped(), Bytes(3));
    }
    write_whole_file(out / "perf.data", file);
    CHECK_THAT(listing_or_refusal(out.path()),
               Catch::StartsWith(whole + "refused: ") && Catch::Contains(".data: byte "));
    CHECK_THROWS_AS(decoded(out.path()), InputError);
}

TEST_CASE("the whole frames of a snapshot are listed before it is refused") {
    const ScratchDir out;
    const ToyTracer run = toy_run(5);
    write_others_snapshot(out, framed({{0, run.packets}}));
    change_files(out, "truncate -s +12 snapshot/trace.bin");
    CHECK_THAT(listing_or_refusal(out.path()),
               Catch::Contains(total_of(run.addresses.size())) && Catch::EndsWith("it is cut off or damaged"));
}

TEST_CASE("a snapshot decodes in the forms that the lister reads") {
    const ScratchDir out;
    const ToyTracer run = toy_run(5);
    write_others_snapshot(out, framed({{0, run.packets}}));
    change_files(out, GENERATE(as<std::string>{}, R"(sed -i '1s/^/\xEF\xBB\xBF/' snapshot/*.ini)",
                               "sed -i '1i Saved by a debugger' snapshot/snapshot.ini",
                               R"(sed -i -E 's/^(file|TRCIDR0)=(.*)/\1="\2"/' snapshot/cpu?.ini snapshot/etm?.ini)",
                               "rm snapshot/etm3.ini", "rm snapshot/cpu3.ini"));
    CHECK(decoded(out.path()).by_task[-1] == run.addresses);
}

TEST_CASE("what is no recording is refused for its own cause, with --symfs too") {
    const auto [command, cause] = GENERATE(table<std::string, std::string>({
        {"true", "No such file"},
        {"mkfifo x", "a pipe"},
        {"touch x", "is empty"},
        {"echo PERFILE2 | gzip >x", "gzip"},
        {"echo text >x", "not a perf.data"},
    }));
    const ScratchDir out;
    change_files(out, command);
    CHECK_THAT(listing_or_refusal(out / "x", out.path()), Catch::Contains(cause));
}

}  // namespace
}  // namespace tracefab::test
