// Input past the limits of docs/reference/limits.md, and a disk that takes no more.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("input past a limit is refused, without the memory that it asks for") {
    const auto [making, arguments, message] = GENERATE(table<std::string, std::string, std::string>({
        {"truncate -s 100G big.json", "run big.json", "big.json: is larger than 16 MiB"},
        {"", "platform show /dev/zero", "is larger than 16 MiB"},
        {"printf '[%.0s' {1..65} >deep.json", "run deep.json", "deep.json:1:65: nested more than 64"},
        {"(echo [; yes 1, | head -500000; echo ]) >long.json", "run long.json", "more than 1000000 tokens"},
        {R"sh(jq '.components += ([range(4097) | {key: "c\(.)", value: {type: "cpu"}}] | from_entries)' $juno >p.json)sh",
         "platform show p.json", "too many components; the limit is 4096"},
        {"", "platform show juno --set tmc_etf0.size=512M", "to 256 MiB"},
        {R"sh(jq '.components += ([range(16) | {key: "e\(.)", value: {type: "etf", clock: "atb", size: "256M",
              base: (4096 * . + 4096)}}] | from_entries)' $juno >p.json)sh",
         "platform show p.json", "total more than 4 GiB"},
        {"", "run --platform juno -m ,8G --workload $sort", "4 GiB"},
        {R"(printf '\xd0\x0d\xfe\xed\x01\x10\0\0' >big.dtb && truncate -s 17M big.dtb)",
         "platform import big.dtb -o p.json", "the limit is 16 MiB"},
        {"cp /bin/true program && truncate -s 5G program", "run --platform juno -- ./program", "larger than 4 GiB"},
        {"mkdir dump && truncate -s 65M dump/snapshot.ini", "decode dump", "larger than 64 MiB"},
        // The trailer then says that the directory decompresses to 1 GiB.
        {R"(cp $sort bomb.tfr && printf '\0\0\0\x40' |
            dd of=bomb.tfr bs=1 seek=$(($(stat -c %s $sort) - 20)) conv=notrunc)",
         "run --platform juno --workload bomb.tfr", "impossible size"},
        {R"(echo '{"format": 1, "programs": {"main": [{"repeat": 200001, "steps": [{"fork": []}]}]}}' >w.json)",
         "run --platform juno --workload w.json", "tasks"},
    }));
    CAPTURE(arguments);
    const Workspace work;
    const CommandResult result =
        work.shell("juno=" + shipped("platforms/juno.json") + " sort=" + shipped("traces/sort.tfr") + "\n" + making +
                   "\nulimit -d 262144; " + tracefab_program() + " " + arguments);
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Catch::Contains(message));
    CHECK(!std::filesystem::exists(work.out()));
}

TEST_CASE("a file that cannot be written whole fails the run, and leaves the earlier results") {
    const std::string options =
        GENERATE("--reg-log --timeline", "--waves tmc_etf0", "--sysfs --sink tpiu0", "--set driver.etr_buffer=sg");
    const Workspace work;
    const std::string run =
        tracefab_program() + " run --platform juno " + options + " --workload " + shipped("traces/sleep.tfr");
    REQUIRE(work.shell(run + " && cp -r out before").status == 0);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(work / "before")) {
        // Standard error is a file too, and needs room for the message.
        if (entry.is_regular_file() && entry.file_size() > 200) {
            CAPTURE(options, entry.path().filename());
            const CommandResult result =
                work.shell("prlimit --fsize=" + std::to_string(entry.file_size() - 1) + " " + run);
            CHECK(result.status == 2);
            CHECK_THAT(result.err, Catch::Matches("tracefab: out/.*: cannot be written: File too large\n"));
            CHECK(work.shell("diff -r before out").status == 0);
        }
    }
}

TEST_CASE("a limit on file size is an error for each verb, which names what did not fit") {
    const std::string demo = shipped("configs/demo.json");
    const auto [arguments, name] = GENERATE_COPY(table<std::string, std::string>({
        {"sweep " + demo + " --vary tmc_etf0.size=1K --out swept", "swept/"},
        {"test " + demo, "cannot be written"},
        {"generate man >manual", "standard output"},
        {"capture -o made.tfr -- " + quoted_word(build_dir() / "traces/sort"), "shared memory for QEMU"},
        {"decode out --pcs >listing", "standard output"},
    }));
    const Workspace work;
    work.run(demo);
    const CommandResult result = work.shell("prlimit --fsize=1000 " + tracefab_program() + " " + arguments);
    CAPTURE(arguments);
    CHECK(result.status == 2);
    CHECK_THAT(result.out + result.err, Catch::Contains(name));
    CHECK(!std::filesystem::exists(work / "made.tfr"));
}

TEST_CASE("a folder that cannot be written is an error for each verb") {
    const std::string arguments =
        GENERATE("run " + shipped("configs/demo.json") + " --out /proc/none",
                 "test " + shipped("configs/demo.json") + " --junit /proc/none.xml",
                 "sweep " + shipped("configs/demo.json") + " --vary tmc_etf0.size=1K --out /proc/none",
                 "capture -o /proc/none.tfr -- " + quoted_word(build_dir() / "traces/sort"));
    const CommandResult result = Workspace().tracefab(arguments);
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Catch::StartsWith("tracefab: /proc/none"));
}

}  // namespace
}  // namespace tracefab::test
