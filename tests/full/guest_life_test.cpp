// How a guest boots, keeps time, hands over its files, and ends.
#include <fmt/core.h>

#include "end_to_end/guest.hpp"

namespace tracefab::test {
namespace {

/// Shell text that starts a guest as $model, waits until its command runs, and finds its QEMU as $qemu.
std::string start_endless_guest() {
    return "set -m; " + tracefab_program() +
           R"( linux --platform db410c -- 'echo up; while :; do :; done' >said 2>errors &
        model=$!
        until grep -q up said; do kill -0 $model || exit; sleep 0.1; done
        qemu=$(pgrep -P $model)
    )";
}

TEST_CASE("the model's time follows the guest's through a sleep, and two runs give the same files") {
    const Workspace work;
    const std::string text =
        "cd /sys/bus/coresight/devices; cat tmc_etr0/mgmt/sts; sleep 3; cat tmc_etr0/mgmt/sts; cd /work; "
        "perf record -N -e cs_etm//u --per-thread ./chains";
    run_in_guest(work, "--platform db410c --reg-log --out first", text);
    run_in_guest(work, "--platform db410c --reg-log", text);
    const double between = std::stod(
        work.shell(R"(awk -F, '$4 == "STS" && n++ < 2 { t = $1 - t } END { print t / 1e9 }' out/registers.csv)").out);
    CHECK(between == Approx(3).margin(0.02));
    CHECK_THAT(work.shell("diff -r first out").out, Catch::Equals(""));
}

TEST_CASE("the trace of the guest's kernel decodes whole, through interrupts and accesses to devices") {
    const Workspace work;
    run_in_guest(work, "--platform db410c", "taskset 2 perf record --kcore -e cs_etm//k --per-thread ./chains 9000");
    // The lister tells of every fault in a trace, as perf does not. So the trace and kcore's segments go into a
    // snapshot.
    work.run(
        "--platform db410c --sysfs --sink tmc_etr0 --source etm1 --set os.cpu=1 --set os.kernel_in_sysfs=false "
        "--out model -- " +
        quoted_word(workload("chains")) + " 1");
    work.shell("perf=" + quoted_word(prepared_dir() / "host/perf") + R"sh(; cd model/snapshot; data=../../out/perf.data
        $perf report -D -i $data | sed -nE 's/.*(0x\w+) \[0x30\]: PERF_RECORD_AUXTRACE size: (0x\w+|0) .*/\1 \2/p' |
            while read -r at size; do tail -c +$((at + 0x31)) $data/data | head -c $((size)); done >trace.bin
        sed -i '/^\[dump/,$d' cpu1.ini
        aarch64-linux-gnu-readelf -lW $data/kcore_dir/kcore | grep LOAD | uniq | while read -r _ offset address _ size _; do
            printf '[dump%s]\nfile=%s\naddress=%s\noffset=%s\nlength=%s\n' $((n++)) $data/kcore_dir/kcore $address $offset $size
        done >>cpu1.ini)sh");
    const ListerVerdict verdict = judge_with_lister(work / "model");
    CHECK_THAT(verdict.errors, Catch::Equals(std::vector<std::string>{}));
    const Addresses decoded = verdict.addresses();
    CHECK(decoded.size() == work.count("instructions.traced"));
    CHECK(decoded.size() == work.count("instructions.delivered"));
    const auto calls_of = [&](const std::string& function) {
        const std::string line = work.shell("grep -w " + function + " out/perf.data/kcore_dir/kallsyms").out;
        return std::ranges::count(decoded, std::stoull(line, nullptr, 16));
    };
    CHECK(calls_of("__arm64_sys_write") == 9000);
    // 17 million instructions, a quarter of them the kernel's, and a tick every 4 ms.
    CHECK(calls_of("el0t_64_irq_handler") + calls_of("el1h_64_irq_handler") >= 4);
    CHECK(calls_of("el0t_64_irq_handler") > 0);
}

TEST_CASE("without a tree that has the core module, all of the kernel is watched for accesses") {
    const Workspace work;
    work.shell("mkdir tree files && for name in virtio_mmio:tree 'co[nr]*:files'; do find " +
               quoted_word(prepared_dir() / "guest") + R"( -name "${name%:*}.ko*" -exec cp {} "${name#*:}" ';'; done)");
    const CommandResult result = run_in_guest(work, "--platform db410c --reg-log --modules tree --file files", R"(
        for name in configfs coresight coresight-tmc; do insmod files/$name.ko*; done
        ls /sys/bus/coresight/devices)");
    CHECK(result.out == "tmc_etf0\ntmc_etr0\n");
    // The AMBA bus is built in, and only it reads this.
    CHECK_THAT(read_file(work.out() / "registers.csv"), Catch::Contains("funnel0,CIDR3,read,0x000000b1"));
}

TEST_CASE("what a command makes or changes arrives, and nothing else") {
    const Workspace work;
    work.shell("mkdir -p in/deep out && echo same >in/same && echo old >in/deep/changed && echo mine >out/mine");
    const CommandResult result = run_in_guest(
        work, "--platform db410c --file in --append marker=1 --append 'coresight-tmc.dyndbg=\"func tmc_open +p\"'", R"(
        echo new >in/deep/changed; echo x >'a b'; ln 'a b' twin; : >empty; ln -s /etc/passwd link; echo y >report.json; echo z >report.html
        grep -c marker=1 /proc/cmdline; grep -c 'tmc.*=p ' /proc/dynamic_debug/control; ls /sys/class/net; sleep 1000 &)");
    CHECK(result.out == "1\n1\nlo\n");
    CHECK_THAT(result.err, Catch::Contains("link is no regular file") && Catch::Contains("saved as guest-report.json"));
    CHECK(work.shell("cd out && find . ! -type d ! -name '.tracefab*' | LC_ALL=C sort | xargs -d '\\n' && cat "
                     "in/deep/changed twin 'a b'")
              .out ==
          "./a b ./dmesg.txt ./empty ./guest-report.html ./guest-report.json ./in/deep/changed ./mine ./report.html "
          "./report.json "
          "./twin\nnew\nx\nx\n");
}

TEST_CASE("awkward words and names reach a guest and come back") {
    const Workspace work;
    work.shell("mkdir -p real/deep && echo deep >real/deep/file && ln -s deep real/near && ln -s real in");
    const std::string name = "it's\ta\nname";
    const CommandResult result =
        work.tracefab("linux --platform db410c --file in/ -- sh -c " +
                      quoted_word(R"(echo 1 >first; cp in/near/file "$0"; echo 2 >'TRAILER!!!'; echo 3 >last)") + " " +
                      quoted_word(name));
    CHECK(result.status == 0);
    CHECK_THAT(result.err, !Catch::Contains("warning"));
    CHECK(work.shell("cd out && cat first 'TRAILER!!!' last " + quoted_word(name)).out == "1\n2\n3\ndeep\n");
}

TEST_CASE("a daemon does not keep a guest alive, and killall spares the command's errors") {
    const Workspace work;
    const CommandResult result =
        run_in_guest(work, "--platform db410c --limit 20s",
                     "setsid sleep 1000 & sleep 0.1; killall -q cat; echo complaint >&2; exit 3", 3);
    CHECK_THAT(result.err, Catch::StartsWith("complaint\n"));
}

TEST_CASE("a guest that does not boot gives 125, and one that ends badly gives 1") {
    const auto [options, text, status, ending] = GENERATE(table<std::string, std::string, int, std::string>({
        {"--append rdinit=/nothing", "true", 125, "not_booted"},
        {"--module junk.ko", "true", 125, "not_booted"},
        {"", "echo c >/proc/sysrq-trigger", 1, "oops"},
        {"", "poweroff -f", 1, "powered_off"},
        {"--limit 5s", "sleep 100", 1, "stopped"},
    }));
    const Workspace work;
    write_file(work / "junk.ko", std::string(4096, 'x'));
    run_in_guest(work, "--platform db410c " + options, text, status);
    CHECK(work.report("guest.ending").string() == ending);
}

TEST_CASE("a reader that leaves stops the guest in good order") {
    const Workspace work;
    const CommandResult result = work.tracefab("linux --platform db410c -- yes | head -1");
    CHECK(result.out == "y\n");
    CHECK_THAT(result.err, !Catch::Contains("standard output"));
    CHECK_THAT(work.report("guest.cause").string(), Catch::Contains("output"));
}

TEST_CASE("a file that is no kernel gives 125 at once") {
    const Workspace work;
    CHECK_THAT(run_in_guest(work, "--platform db410c --kernel " + quoted_word(workload("chains")), "true", 125).err,
               Catch::Contains("give arch/arm64/boot/Image"));
}

TEST_CASE("when either side dies, the other says so and ends") {
    const Workspace work;
    SECTION("QEMU") {
        CHECK(work.shell(start_endless_guest() + "kill -9 $qemu; wait $model").status == 1);
        CHECK_THAT(read_file(work / "errors"), Catch::Contains("QEMU was killed by signal 9"));
    }
    SECTION("the model") {
        // A zombie that nobody reaps has no memory.
        CHECK(work.shell(start_endless_guest() + R"(kill -9 $model
            for _ in $(seq 100); do grep -qs VmSize /proc/$qemu/status || exit 0; sleep 0.1; done; kill -9 $qemu; exit 1)")
                  .status == 0);
        CHECK_THAT(read_file(work / "errors"), Catch::Contains("the model's process has died"));
    }
    SECTION("Ctrl-C") {
        CHECK(work.shell(start_endless_guest() + "kill -INT $model; wait $model; test ! -e /proc/$qemu").status != 1);
        CHECK(work.report("guest.ending").string() == "stopped");
    }
}

}  // namespace
}  // namespace tracefab::test
