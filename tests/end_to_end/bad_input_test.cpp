#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

void check_refused(const Workspace& work, const std::string& arguments, const std::string& message) {
    const CommandResult result = work.tracefab(arguments);
    CAPTURE(arguments);
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Catch::Matches("tracefab: .*" + message + ".*\n"));
    CHECK(!std::filesystem::exists(work.out()));
}

TEST_CASE("a bad platform exits 2 with its file, line and cause") {
    const auto [edit, message] = GENERATE(table<std::string, std::string>({
        {R"(s/"name": "juno",/"name": "juno"/)", ""},
        {R"(s/"size": "64 KiB"/"szie": "64 KiB"/)", R"(did you mean "size")"},
        {R"(s/"inputs": 3/"inputs": 9/)", "out of range"},
        {R"(s/"funnel0", "tmc_etf0"/"funnel0", "tmc_etf9"/)", "tmc_etf9"},
        {R"(s/"etm3", "funnel2.in1"/"etm3", "funnel2.in0"/)", "funnel2.in0"},
        {R"(s/"replicator0.out0", "downsizer0"/"replicator0.out0", "funnel0.in2"/)", "loop"},
        {R"(s/0x20030000/0x20070000/)", "overlap"},
        {R"(s/"400 MHz"/"0 Hz"/)", "0 Hz"},
        {R"(s/"cpu": "cpu0"/"cpu": "cpu0", "fifo_size": 8/)", "larger than a packet"},
    }));
    const Workspace work;
    work.shell("sed " + quoted_word(edit) + " " + shipped("platforms/juno.json") + " > board.json");
    check_refused(work, "run --platform board.json --workload " + shipped("traces/sort.tfr"),
                  R"(board\.json:\d+:\d+: .*)" + message);
}

TEST_CASE("a bad session or flag exits 2 with the flag and the fix") {
    const auto [arguments, message] = GENERATE(table<std::string, std::string>({
        {"-e cs_etm/@tmc_etr1/u", R"(-e: unknown sink "tmc_etr1"; did you mean "tmc_etr0")"},
        {"-e cs_etm/@tpiu0/u", "-e: perf cannot use tpiu0.*--sysfs"},
        {"-e cs_etm/timestmp/u", R"(did you mean "timestamp")"},
        {"-e cs_etm/@tmc_etr0", "not a trace event"},
        {"-e cs_etm//p", "modifiers"},
        {"-m ,0", "-m: "},
        {"-m ,4G --set memory.size=1G", "-m: .*no room"},
        {"--sysfs", "--sysfs: name the sink"},
        {"--sysfs --sink funnel0", "--sink: unknown sink"},
        {"--sysfs --sink tmc_etr0 --source etm9", "--source: unknown source"},
        {"--sysfs --sink tmc_etr0 --buffer-size 100", "--buffer-size: .*pages"},
        {"--sysfs --sink tmc_etr0 --per-thread", "--per-thread: "},
        {"--sink tmc_etr0", "--sink: it needs --sysfs"},
        {"--set driver.pol_count=3", R"(did you mean "poll_count")"},
        {"--set os.cpu=6", "no CPU 6"},
        {"--limit 0", "--limit: "},
        {"-m junk,16", "-m: .*junk"},
        {"-m 0", "-m: .*one page"},
        {"-m ,0x100001", "-m: .*counts pages"},
        {"--out --verify", "--out: it needs DIR"},
        {"-C 2,6", "-C: .*no CPU 6"},
        {"--cpu=3-2", "-C: .*runs backwards"},
        {"-C two", "-C: .*two"},
        {"-a --sysfs --sink tmc_etr0", "-a"},
        {"--set os.cpu_mask=0x40", "os.cpu_mask.*do not exist"},
        {"-Sx", "-S: .*x"},
        {"-S -Se", "-S: .*only once"},
        {"-S8", "-S: .*at least a frame"},
        {"-S1M -m,64K", "-S: .*larger than the AUX ring"},
        {"--snapshot-every 0", "--snapshot-every: .*from 10 us"},
        {"--snapshot-at 1ms,soon", "--snapshot-at: .*soon"},
        {"-S --poll-every 1ms", "--poll-every: .*one or the other"},
        {"--poll-every 1ms --sysfs --sink tmc_etr0", "--poll-every: it is perf's"},
        {"--count-only --verify", "--verify: .*nothing to decode"},
        {"-e cs_etm// -e cs_etm//u", "-e: .*only once"},
        {"-e cycles/aux-action=halt,period=5000/", "-e: .*halt"},
        {"-e cycles/aux-action=pause/", "-e: write it like"},
        {"-e cycles/aux-action=pause,period=5/", "-e: .*from 1000"},
        {"--set tool.cpu_mask=0x40", "tool.cpu_mask.*do not exist"},
        {"--filter 'filter main'", "--filter: the kernel has no function .main."},
        {"-e cs_etm// -g", "-g: .*add -e cycles"},
        {"-c0", "-c: the period"},
        {"-F 100001", "-F: the frequency"},
        {"-c 1000 -F 99", "-F: .*not both"},
        {"--call-graph dwarf", "--call-graph: only frame pointers"},
        {"--call-graph fp,128", "--call-graph: .*1 to 127"},
        {"-e cycles/perod=5/", "-e: .*did you mean .period"},
        {"-e cycles/period=5", "-e: .*closing slash"},
        {"-e instructions:h", "-e: unknown modifiers"},
        {"-e cycles -S", "-S: .*only samples"},
        {"-e cycles --verify", "--verify: samples"},
        {"--verfy", "did you mean --verify"},
    }));
    check_refused(Workspace(), "run --platform juno --workload " + shipped("traces/sort.tfr") + " " + arguments,
                  message);
}

TEST_CASE("a bad config or workload exits 2 with its file and place") {
    const Workspace work;
    write_file(work / "run.json", "{\"format\": 1, \"platform\": \"juno\",\n \"session\": {\"evnet\": \"cs_etm//\"}}");
    check_refused(work, "run run.json", R"(run\.json:2:14: .*did you mean "event")");
    write_file(work / "run.json",
               "{\"format\": 1, \"platform\": \"juno\",\n \"session\": {\"event\": \"cs_etm/@etr/\"}}");
    check_refused(work, "run run.json", R"(run\.json:2:23: unknown sink)");
    work.shell("head -c 3000 " + shipped("traces/sort.tfr") + " > cut.tfr");
    check_refused(work, "run --platform juno --workload cut.tfr", R"(cut\.tfr.*byte \d+.*cut)");
    check_refused(work, "run --platform juno -- /bin/true", "/bin/true: .*(x86|machine|architecture)");
    check_refused(work, "run --platform juno", "nothing to run");
    check_refused(work, "decode nowhere", "nowhere: ");
}

TEST_CASE("no word of a command line is ignored or misread") {
    const auto [arguments, message] = GENERATE(table<std::string, std::string>({
        {"run --platform juno /bin/true", "wrong architecture"},
        {"run --platform juno /bin/true 100", "wrong architecture"},
        {"platform show juno --set driver.bogus=1", "driver.bogus=1: .*software"},
        {"platform list --set x=1", "--set: "},
        {"platform types --json", "--json: "},
        {"platform list -- x", "--: platform runs no program"},
        {"decode out -- x", "--: decode runs no program"},
    }));
    check_refused(Workspace(), arguments, message);
}

TEST_CASE("a failed write to standard output exits 2") {
    const std::string arguments = GENERATE("platform show juno", "platform types", "--version", "run --help");
    check_refused(Workspace(), arguments + " >/dev/full", "standard output: No space left");
}

}  // namespace
}  // namespace tracefab::test
