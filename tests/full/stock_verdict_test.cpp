// The verdict on Linux's stock drivers: it raises no false alarm, and counts what outside decoders count.
#include <fmt/core.h>

#include "end_to_end/guest.hpp"
#include "full/guest_programs.hpp"
#include "full/releases.hpp"

namespace tracefab::test {
namespace {

/// Shell functions for the guest. Each recording gets the next number for a name.
const std::string tools = R"(set -e
    record() { n=$((n + 1)); taskset 1 perf record -q --no-bpf-event -o /work/$n.data "$@" >/dev/null; }
    dump() (
        sink=$1 file=$2; shift 2; cd /sys/bus/coresight/devices
        echo 1 >$sink/enable_sink; echo 1 >etm1/enable_source; (cd /work; taskset 2 "$@")
        echo 0 >etm1/enable_source; cat /dev/$sink >>/work/$file; echo 0 >$sink/enable_sink
    )
    put() { echo $2 >/sys/bus/coresight/devices/$1; }
)";
const std::string only_user_code = "put etm1/reset 1; put etm1/mode 0x48000000\n";

class Guest {
public:
    explicit Guest(const std::string& version, const std::string& platform = "juno")
        : perf_(prepare_linux(work, version)),
          options_(fmt::format("--platform {} --verify --linux {}{}", platform, version, build_guest_programs(work))) {}

    std::string run(const std::string& script) const { return run_in_guest(work, options_, tools + script).err; }

    /// By the matching perf for each recording, and by the lister for each dump.
    std::uint64_t decoded_by_others() const {
        std::uint64_t count = 0;
        const Json files = work.report("guest.files");
        for (const Json& file : files.elements()) {
            count += std::stoull(
                work.shell(file.find("kind")->string() == "perf"
                               ? fmt::format("{} script -i out/{} --symfs out/symfs --itrace=i1i -F ip | wc -l", perf_,
                                             file.find("name")->string())
                               : fmt::format(
                                     "trc_pkt_lister -ss_dir out/{} -decode_only -logstdout | grep -o 'num_i([0-9]*' | "
                                     "awk -F'(' '{{ sum += $2 }} END {{ print sum + 0 }}'",
                                     file.find("snapshot")->string()))
                    .out);
        }
        return count;
    }

    /// The sizes of a recording's AUX records, as perf reads them.
    std::uint64_t announced_in(const std::string& name) const {
        return std::stoull(work.shell(fmt::format(R"sh(echo $(($({} script -i out/{} --no-itrace -D |
            sed -n 's/.*RECORD_AUX offset.* size: \([^ ]*\) .*/\1 +/p') 0)))sh",
                                                  perf_, name))
                               .out);
    }

    void check_no_alarm() const {
        CHECK(work.count("guest.flaw_count") == 0);
        CHECK(work.count("instructions.misleading") == 0);
        CHECK(work.report("misuse").elements().empty());
        CHECK(work.report("warnings").elements().empty());
        CHECK(work.report("verify.passed").boolean());
    }

    const Workspace work;

private:
    std::string perf_;
    std::string options_;
};

TEST_CASE("where a stock kernel loses nothing, nothing is missing") {
    const Guest guest(GENERATE("6.12", "7.3"));
    // No event stops on one CPU while another starts, which would be Linux's race for the sink.
    const std::string summary = guest.run(R"(
        record -e cs_etm/@tmc_etr0/u --per-thread ./chains 20
        record -e cs_etm/@tmc_etr0/u --per-thread -N ./chains 20
        record -e cs_etm/@tmc_etf0/u --per-thread -T ./bursts 1 2 1
        record -e cs_etm/@tmc_etr0,cycacc,retstack,timestamp=1,contextid/u --per-thread date
        record -e cs_etm/@tmc_etf0,branch_broadcast/u ./chains 5
        record -e cs_etm//u sh -c './chains 20; ls; true'
        record -e cs_etm//u -a ./chains 20
        record -e cs_etm//u -m,64K -Se --per-thread ./bursts 2 3
        record -e cs_etm//u --filter 'filter leaf @ /work/chains' --per-thread ./chains 20
        record -e cs_etm//u --filter 'start outer @ /work/chains, stop leaf @ /work/chains' --per-thread ./chains 20
        record -e cs_etm/autofdo,preset=1/u --per-thread ./chains 200
        put tmc_etr0/buf_mode_preferred flat; dump tmc_etr0 kernel.bin ./chains 20
        )" + only_user_code + R"(
        dump tmc_etf0 etf.bin ./chains 20
        put tmc_etr0/buf_mode_preferred tmc-sg; dump tmc_etr0 two.bin ./chains 20; dump tmc_etr0 two.bin ./chains 20
        ls -l /bin >notes.txt; tar cf two.tar 1.data etf.bin
        perf record -o failed.data -e cs_etm//u ./nothing 2>/dev/null || true)");
    INFO(summary);
    guest.check_no_alarm();
    CHECK(guest.work.report("guest.files").elements().size() == 14);
    CHECK(guest.work.count("instructions.missing") == 0);
    CHECK(guest.work.count("guest.untraced_instructions") == 0);
    CHECK(guest.work.count("instructions.delivered") == guest.decoded_by_others());
    CHECK_THAT(summary, Catch::Contains("Lost       nothing\n") && Catch::Matches("[^]*\nNote .*TRCOSLAR[^]*"));
}

TEST_CASE("where a stock kernel loses trace, each loss has its cause and no file is flawed") {
    const Guest guest(GENERATE("6.12", "7.3"));
    INFO(guest.run(R"(
        record -e cs_etm/@tmc_etr0/u --per-thread -m,1M ./bursts 0 600 5
        record -e cs_etm/@tmc_etf0/u --per-thread ./bursts 0 50 5
        record -e cs_etm/@tmc_etr0/u --per-thread -m,16K ./bursts 0 20 3
        record -e cs_etm/@tmc_etf0/u --per-thread -m,16K ./bursts 0 20 3
        record -e cs_etm/@tmc_etr0/u --per-thread -m,64K -Se ./bursts 10 10 10 10 10
        record -e cs_etm/@tmc_etf0/u --per-thread -m,128K -Se ./bursts 0 50 5
        record -e cs_etm/@tmc_etr0/u -m,64K -Se ./bursts 10 10 10 10 10
        record -e cs_etm/contextid/ --per-thread ./chains 20
        )" + only_user_code +
                   R"(put tmc_etr0/buffer_size 0x8000
        dump tmc_etf0 etf.bin ./bursts 50
        put tmc_etr0/buf_mode_preferred flat; dump tmc_etr0 flat.bin ./bursts 50
        put tmc_etr0/buf_mode_preferred tmc-sg; dump tmc_etr0 two.bin ./bursts 50; dump tmc_etr0 two.bin ./bursts 50)"));
    const Workspace& work = guest.work;
    guest.check_no_alarm();
    CHECK(work.count("instructions.delivered") == guest.decoded_by_others());
    CHECK(work.count("gap_totals.instructions") == work.count("instructions.missing"));
    const auto first_gap_of = [&work](unsigned session) {
        return work
            .shell(fmt::format("jq -j 'first(.gaps[] | select(.session == {})) | .cause' out/report.json", session))
            .out;
    };
    CHECK(first_gap_of(1) == "wrap");
    CHECK(first_gap_of(2) == "wrap");
    CHECK(first_gap_of(3) == "ring_full");
    CHECK(first_gap_of(4) == "unread");
    CHECK(first_gap_of(5) == "never_saved");
    CHECK(first_gap_of(8) == "no_image");
    CHECK(first_gap_of(11) == "wrap");
    CHECK(work.count("guest.files.0.passed_over") == 0);
    CHECK(work.count("guest.files.4.passed_over") != 0);
    CHECK(work.count("guest.files.4.passed_over") + work.count("guest.files.4.bytes") == guest.announced_in("5.data"));
    // The bursts are all alike, and a snapshot has the last.
    CHECK_THAT(work.shell("jq -j '.gaps[] | select(.session == 5) | .first_function' out/report.json").out,
               Catch::StartsWith("_start"));
}

TEST_CASE("a harvest for which perf's ring has no room at all is lost to the full ring") {
    const Guest guest(GENERATE("6.12", "7.3"));
    // Each child has an event of its own, so the first to fill the ring does not stop the others.
    INFO(guest.run(R"(record -e cs_etm//u -m,256K sh -c '
        kill -STOP $PPID; for _ in 1 2 3; do ./bursts 200; done; kill -CONT $PPID')"));
    const Workspace& work = guest.work;
    guest.check_no_alarm();
    CHECK(work.shell("jq -e 'any(.harvests[]; .truncated and .size == 0)' out/report.json").status == 0);
    CHECK(work.shell("jq -jc '.bytes.lost | keys' out/report.json").out == R"(["barrier","ring_full"])");
    CHECK(work.count("instructions.delivered") == guest.decoded_by_others());
}

TEST_CASE("decoding only the trace whose code is in doubt gives the counts of decoding it all") {
    const Workspace work;
    prepare_linux(work, "6.12");
    const std::string options = "--platform juno" + build_guest_programs(work);
    // The file lacks the kernel's code, which runs now and then amid the bursts.
    const std::string script = tools + "record -e cs_etm/contextid/ sh -c './bursts 900 300; ./chains 20'";
    const std::string counts = "jq -c '[.instructions, .gaps, .bytes]' out/report.json";
    run_in_guest(work, options + " --verify", script);
    const std::string of_all = work.shell(counts).out;
    run_in_guest(work, options, script);
    CHECK(work.shell(counts).out == of_all);
    CHECK(work.count("instructions.missing_to.no_image") != 0);
    CHECK(work.count("instructions.delivered") > 1'200'000);
}

TEST_CASE("without --kcore the kernel's trace lacks its image, even amid code that is ambiguous") {
    const Guest guest("6.12");
    // Both programs lie at the same address.
    const std::string summary = guest.run("record -e cs_etm/@tmc_etr0/ ./undisturbed ./bursts 5");
    const Workspace& work = guest.work;
    CHECK_THAT(summary, Catch::Matches("[^]*\nHint .*--kcore[^]*"));
    CHECK_THAT(summary, Catch::Matches("[^]*\nGap .*code that the files lack[^]*") &&
                            Catch::Matches("[^]*\nGap .*other code has lain[^]*"));
    CHECK(work.count("instructions.missing_to.ambiguous_code") != 0);
    CHECK(
        work.shell(R"(jq -e '[.gaps[] | [.cause, (.first_function, .last_function | startswith("0xffff8"))]] | unique ==
        [["ambiguous_code", false, false], ["no_image", true, true]]' out/report.json)")
            .status == 0);
}

TEST_CASE("the harvests of a recording that was deleted are no flaw of another that knows their task") {
    const Guest guest("6.12");
    guest.run(R"(
        taskset 1 ./bursts $(seq 100) & task=$!
        record -e cs_etm//u -p $task sleep 0.5; rm 1.data
        record -e cs_etm//u -C 0 sleep 0.5; kill $task)");
    CHECK(guest.work.count("bytes.lost.never_saved") != 0);
    CHECK(guest.work.count("guest.flaw_count") == 0);
}

TEST_CASE("with --kcore the kernel's trace verifies, and its gaps name the kernel's functions") {
    const Guest guest(GENERATE("6.12", "7.3"));
    INFO(guest.run(R"(
        record --kcore -e cs_etm/contextid/ --per-thread ./chains 20
        record --kcore -e cs_etm/@tmc_etf0/k ./chains 2000)"));
    const Workspace& work = guest.work;
    guest.check_no_alarm();
    // perf takes the code of modules for user code, so it is the lister that judges this, in guest_life_test.cpp.
    CHECK(work.count("verify.instructions") == work.count("instructions.delivered"));
    CHECK(work.count("gaps.0.session") == 2);
    CHECK(work.report("gaps.0.cause").string() == "wrap");
    CHECK(work.shell("grep -w " + work.report("gaps.0.last_function").string() + " out/2.data/kcore_dir/kallsyms")
              .status == 0);
}

TEST_CASE("the verdict holds for the other kinds of sink") {
    const auto [platform, sink] = GENERATE(std::pair("etb10", "etb0"), std::pair("soc600", "tmc_etr0"));
    const Guest guest("6.12", platform);
    INFO(guest.run(fmt::format(R"(
        record -e cs_etm/@{0}/u --per-thread ./bursts 1 2
        record -e cs_etm/@{0}/u --per-thread -m,128K ./bursts 0 600
        {1}dump {0} small.bin ./bursts 1; dump {0} large.bin ./bursts 600)",
                               sink, only_user_code)));
    guest.check_no_alarm();
    CHECK(guest.work.report("guest.files").elements().size() == 4);
    CHECK(guest.work.count("instructions.delivered") == guest.decoded_by_others());
    CHECK(guest.work.count("gaps.0.session") == 2);
}

// Its driver rounds the room in the ring down to a word, where it means a frame.
TEST_CASE("the stock driver of an ETB10 puts frames off their boundaries when perf's ring is too small") {
    const Workspace work;
    run_in_guest(work, "--platform etb10" + build_guest_programs(work),
                 "perf record -N -e cs_etm//u --per-thread -m,16K ./bursts 50");
    CHECK(work.report("guest.flaws.1.kind").string() == "misaligned");
    CHECK(work.count("instructions.delivered") == 0);
    CHECK_THAT(guest_perf_script(work, "perf.data", "--itrace=i1i -F ip"), Catch::Contains("must be 16 byte multiple"));
}

TEST_CASE("recordings into a pipe and with compression are judged as any other") {
    const Workspace work;
    const std::string summary = run_in_guest(work, "--platform db410c --verify", R"(
        record() { taskset 1 perf record -q -N -e cs_etm//u "$@"; }
        record -o - ./chains 20 | cat >piped.data; record -z ./chains 10)")
                                    .err;
    CHECK_THAT(summary, Catch::Contains("tracefab decode") && !Catch::Contains(" script -i "));
    const auto count_of = [](const char* rounds) { return single_step({workload("chains"), rounds}).size(); };
    CHECK(work.count("instructions.delivered") == count_of("20") + count_of("10"));
    CHECK(work.shell("cmp 'out/symfs/[vdso]' out/symfs/.debug/.build-id/*/*/vdso").status == 0);
}

TEST_CASE("a recording that cannot be read has its bytes counted, and hides no other loss") {
    const Workspace work;
    const std::string summary = run_in_guest(work, "--platform db410c --verify", R"(
        record() { taskset 1 perf record -q -N -e cs_etm//u --per-thread "$@"; }
        record -o unfinished.data ./chains 20; dd if=/dev/zero of=unfinished.data bs=8 seek=6 count=1 conv=notrunc
        record -o /tmp/gone ./chains 30; record ./chains 10)",
                                             1)
                                    .err;
    CHECK_THAT(summary, Catch::Matches("[^]*\nVerify +FAILED: unfinished.data: .*did not finish[^]*"));
    const auto count_of = [](const char* rounds) { return single_step({workload("chains"), rounds}).size(); };
    CHECK(work.count("instructions.missing_to.elsewhere") == count_of("20"));
    CHECK(work.count("instructions.missing_to.never_saved") == count_of("30"));
    CHECK(work.count("instructions.delivered") == count_of("10"));
}

TEST_CASE("if the command keeps no file, the fate of the trace is unknown") {
    const Workspace work;
    const std::string summary =
        run_in_guest(work, "--platform db410c", "perf record -N -o /tmp/gone -e cs_etm//u --per-thread ./chains 20")
            .err;
    CHECK_THAT(summary, Catch::Contains("\nUnknown ") && !Catch::Contains("\nLost") && !Catch::Contains("\nDelivered"));
    CHECK(work.count("bytes.lost.unknown") == work.count("bytes.produced"));
    CHECK(work.count("instructions.delivered") == 0);
    CHECK(work.count("gap_totals.count") == 0);
}

}  // namespace
}  // namespace tracefab::test
