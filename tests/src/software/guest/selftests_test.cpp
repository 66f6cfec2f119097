// The host's side of perf's tests, with this test in the place of the guest.
#include <fcntl.h>

#include <algorithm>

#include "software/guest/selftests/cases.hpp"
#include "software/guest/selftests/host_line.hpp"
#include "software/guest/selftests/host_perf.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

using Words = std::vector<std::string>;

/// Such as "one P; two F why; ".
std::string results_in(const std::string& transcript, const std::vector<guest::SelftestScript>& scripts) {
    std::string text;
    for (const guest::SelftestCase& each : guest::cases_in(transcript, scripts)) {
        text += each.name + " " + "PFS"[raw(each.result)] + (each.message.empty() ? "" : " " + each.message) + "; ";
    }
    return text;
}

TEST_CASE("selftests: a script is one case, unless it prints results") {
    const auto [printed, results] = GENERATE(table<std::string, std::string>({
        {"## exit 0\n", "t P; "},
        {"## exit 2\n", "t S it exited with status 2; "},
        {"first\ntoo low\n## exit 1\n", "t F too low; "},
        {"a: PASS\nlooking\nb: c: FAIL\n## exit 1\n", "t: a P; t: b: c F its last step was: looking; "},
        {"a: PASS\nopen line## exit 0\n", "t: a P; "},
        {"a: PASS\n## exit 2\n", "t: a P; t F it exited with status 2; "},
        {"a: PASS\n", "t: a P; t F the guest ended during it; "},
    }));
    CHECK(results_in("## test /t.sh\n" + printed, {{"/t.sh"}}) == results);
}

TEST_CASE("selftests: a script that never began has failed, unless it was left out") {
    CHECK(results_in("", {{"/one.sh"}, {"/two.sh", "why"}}) == "one F the guest ended before it; two S why; ");
}

TEST_CASE("selftests: a recording belongs to the result that follows it") {
    const std::vector<guest::SelftestScript> scripts{{"/t.sh"}};
    const auto cases =
        guest::cases_in("## test /t.sh\n## recording 1\na: PASS\n## recording 2\nb: FAIL\n## exit 1\n", scripts);
    REQUIRE(cases.size() == 2);
    CHECK(cases[0].recordings == std::vector<std::filesystem::path>{"1"});
    CHECK(cases[1].recordings == std::vector<std::filesystem::path>{"2"});
}

TEST_CASE("selftests: the host runs perf only to decode") {
    for (const Words& words : {Words{"script", "-F,-time"}, Words{"report", "--itrace=i20i", "--stdio"},
                               Words{"report", "--stdio", "--dump"}, Words{"script"}}) {
        CHECK(guest::only_decodes(words));
    }
    for (const Words& words :
         {Words{}, Words{"record"}, Words{"script", "name"}, Words{"script", "-s", "python:x.py"},
          Words{"script", "--gen-script=python"}, Words{"script", "-F", "srcline"}, Words{"script", "--stdio"},
          Words{"report", "--objdump=x"}, Words{"report", "--symfs=/"}, Words{"report", "-i", "other"},
          Words{"report", "--itrace="}, Words{"report", "--itrace=i1 --objdump=x"}}) {
        CAPTURE(words);
        CHECK(!guest::only_decodes(words));
    }
}

TEST_CASE("selftests: the host's perf gives its output in full pieces, and can write no large file") {
    const ScratchDir folder;
    write_file(folder / "perf",
               "#!/bin/sh\necho \"$@\"; echo oops >&2; exec 2>&-; head -c 1000000 /dev/zero >big; exit 3");
    std::filesystem::permissions(folder / "perf", std::filesystem::perms::owner_all);
    guest::HostPerf perf(folder / "perf", folder.path(), "x.data", Words{"script"});
    const auto never = [] { return false; };
    CHECK(perf.read(6, never) == "script");
    CHECK(perf.read(100, never) == " --input=./x.data --symfs=symfs\n");
    CHECK(perf.exit_status() == 3);
    CHECK(perf.errors() == "oops\n");
    // With Landlock it cannot even begin one.
    CHECK((!exists(folder / "big") || file_size(folder / "big") <= 64 * kibibyte));
}

TEST_CASE("selftests: a request cannot be sent to its end before the host has come back for the next") {
    Bytes ram(4 * mebibyte);
    guest::HostLine line(ram);
    std::string request = "decode\na b\n";
    request.resize(guest::HostLine::request_size);
    std::string_view rest = request;
    const auto send = [&] {
        rest.remove_prefix(std::max<ssize_t>(write(line.guests_end(), rest.data(), rest.size()), 0));
    };
    CHECK(!line.next_request());
    for (int round = 0; round < 2; ++round) {
        rest = request;
        send();
        CHECK(line.next_request() == Words{"decode", "a b"});
        send();
        CHECK(!rest.empty());
        CHECK(!line.next_request());
        send();
        CHECK(rest.empty());
        CHECK(!line.next_request());
    }
    CHECK_THROWS_WITH(line.answer("nothing", ""), Catch::Contains("device tree"));
}

}  // namespace
}  // namespace tracefab::test
