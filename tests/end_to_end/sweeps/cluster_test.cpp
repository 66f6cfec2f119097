#include <csignal>

#include "end_to_end/sweeps/private_slurm.hpp"
#include "end_to_end/sweeps/sweep_space.hpp"
#include "end_to_end/terminal.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("local, sharded and Slurm sweeps give identical results") {
    const SweepSpace space;
    const std::string config = "it's $(touch hit)\r\n#SBATCH --hold\n.json";
    rename(space / "ring.json", space / config);
    const std::string sweep = quoted_word(config) + " --vary session.aux_size=4KiB,1MiB --seeds 2 --platform db410c " +
                              "--vary interconnect.jitter=1us..3us ";
    space.sweep(sweep + "--out local");
    REQUIRE(space.rows("local").size() == 12);
    const std::string expected = space.results("local");

    const std::string shard = tracefab_program() + " sweep " + sweep + "-j 1 --out shared --shard ";
    space.shell("{ for each in 1 2 3; do " + shard + "$each/3 & done; wait; }");
    CHECK(space.results("shared") == expected);

    space.sweep(sweep + "--shard 0/2 --out here");
    space.sweep(sweep + "--shard 1/2 --out there");
    CHECK(space.rows("here").size() == 6);
    CHECK_THAT(space.sweep(sweep + "--gather --from here --out gathered", 1).out, Catch::Contains("6 not run yet"));
    CHECK(space.query(".complete", "gathered") == "false");
    space.sweep(sweep + "--gather --from there --out gathered");
    CHECK(space.results("gathered") == expected);

    const PrivateSlurm slurm;
    const std::string submit =
        slurm.environment() + "timeout 120 " + tracefab_program() + " sweep " + sweep + "--slurm ";
    const CommandResult refused = space.shell(submit + "--sbatch=--partition=none --out refused");
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, Catch::Contains("invalid partition"));

    const CommandResult result = space.shell(submit + "--tasks 3 --out '100%j `touch hit`'");
    INFO(result.out << result.err << slurm.logs());
    REQUIRE(result.status == 0);
    CHECK(space.results("100%j `touch hit`") == expected);
    CHECK(space.shell("cat 100*/.tracefab-sweep/slurm/*.log | grep -c 'Ran  *4 points'").out == "3\n");
    CHECK(!exists(space / "hit"));
}

TEST_CASE("Ctrl-C cancels a sweep's Slurm job") {
    const SweepSpace space;
    const PrivateSlurm slurm;
    const std::string queue = slurm.environment() + "squeue --noheader --array --format=%T";
    Terminal terminal("cd " + quoted_word(space / "") + " && exec " + slurm.environment() + tracefab_program() +
                      " sweep ring.json --vary memory.write_latency=1ns..201ns --slurm --sbatch=--hold --out out");
    terminal.await("with 3 tasks");
    CHECK(space.shell(queue).out == "PENDING\nPENDING\nPENDING\n");
    terminal.type("\x03");
    CHECK(terminal.await_end() == SIGINT);
    CHECK(space.shell(queue).out.empty());
}

TEST_CASE("shards share out whole searches") {
    const SweepSpace space;
    const std::string sweep =
        "ring.json --vary session.event=cs_etm//u,cs_etm/cycacc/u --find session.aux_size=8K..256K ";
    space.sweep(sweep + "--out local");
    space.sweep(sweep + "--shard 1/2 --out shared");
    CHECK(space.query(".found | map(.holds)", "shared") == R"(["from","undecided"])");
    space.sweep(sweep + "--shard 2/2 --out shared");
    CHECK(space.results("shared") == space.results("local"));
}

}  // namespace
}  // namespace tracefab::test
