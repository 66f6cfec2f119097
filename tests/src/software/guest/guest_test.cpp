// What a guest does to its platform, and says of its run. No QEMU runs.
#include "software/guest/guest.hpp"

#include <cmath>

#include "config/json_writer.hpp"
#include "software/guest/cpio.hpp"
#include "src/config/refusal.hpp"
#include "src/software/stage.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

PlatformDescription fitted(Settings& settings) {
    PlatformDescription platform = juno_with(settings);
    guest::Guest({}).fit(platform, Place("--platform"), settings);
    return platform;
}

TEST_CASE("guest: every CPU retires an instruction in each of QEMU's steps") {
    // At 850 MHz the first CPU takes 1.18 ns, and at 200 MHz 5 ns. The nearest powers of two are 1 and 4.
    const auto [megahertz, step_ns] = GENERATE(table<int, double>({{850, 1}, {200, 4}}));
    Settings settings{parse_setting("clocks.little=" + std::to_string(megahertz) + "MHz")};
    const PlatformDescription platform = fitted(settings);
    const auto ipc_of = [&](const char* cpu) { return static_cast<double>(platform.find(cpu)->parameter("ipc")); };
    CHECK(ipc_of("cpu0") == std::ceil(1e6 / step_ns / megahertz));
    CHECK(ipc_of("cpu1") == std::ceil(1e6 / step_ns / 1100));
}

TEST_CASE("guest: memory begins where that of QEMU's board does, and no register may lie in it") {
    Settings settings;
    CHECK(fitted(settings).find("memory")->parameter("base") == gibibyte);
    settings = {parse_setting("tmc_etf0.base=0x40001000")};
    CHECK_THAT(refusal_of([&] { fitted(settings); }), Catch::Contains("overlaps the memory"));
}

TEST_CASE("guest: the choice of an ETR's buffer goes into the platform, and other settings stay") {
    const auto [choice, scatters] = GENERATE(table<std::string, std::uint64_t>({{"flat", 0}, {"sg", 1}}));
    Settings settings{parse_setting("tmc_etr0.scatter_gather=" + std::to_string(1 - scatters)),
                      parse_setting("driver.etr_buffer=" + choice)};
    CHECK(fitted(settings).find("tmc_etr0")->parameter("scatter_gather") == scatters);
    REQUIRE(settings.size() == 1);
    CHECK(settings[0].owner() == "tmc_etr0");
}

TEST_CASE("guest: a crash leads the page, and a command that fails does not") {
    Findings exited;
    guest::Ending{.kind = guest::Ending::Kind::Exited, .exit_status = 3}.enter_in(exited);
    CHECK(one_line_json(*exited.section->value.find("exit_status")) == "3");
    CHECK(exited.headline.empty());

    Findings crashed;
    guest::Ending{guest::Ending::Kind::Oops, "kernel BUG at a.c:1"}.enter_in(crashed);
    CHECK(one_line_json(*crashed.section->value.find("exit_status")) == "null");
    CHECK(crashed.headline + crashed.headline_cause == "The guest crashed: kernel BUG at a.c:1");
}

TEST_CASE("guest: an archive is laid out as the kernel's description of newc says") {
    const ScratchDir work;
    cpio::Writer writer(work / "root");
    writer.add("init", 0100755, bytes_of("hello"));
    writer.finish();
    const std::string archive = read_file(work / "root");
    // A header is a magic of 6 and 13 fields of 8. The name with its null, and the content, are padded to 4.
    const auto field = [&](std::size_t index) { return archive.substr(6 + 8 * index, 8); };
    CHECK(archive.substr(0, 6) == "070701");
    CHECK(field(1) == "000081ed");
    CHECK(field(6) == "00000005");
    CHECK(field(11) == "00000005");
    CHECK(archive.substr(110, 14) == std::string("init\0\0hello\0\0\0", 14));
    CHECK(archive.substr(124 + 110, 10) == "TRAILER!!!");
}

}  // namespace
}  // namespace tracefab::test
