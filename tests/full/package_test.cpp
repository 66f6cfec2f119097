// The ways to get tracefab that take long to try.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("the Debian package names its libraries, and its program gives a trace that perf decodes") {
    const Workspace work;
    REQUIRE(work.shell("cpack --config " + quoted_word(build_dir() / "CPackConfig.cmake") +
                       " -B . && dpkg-deb -x *.deb root")
                .status == 0);
    CHECK_THAT(work.shell("dpkg-deb -f *.deb Depends").out,
               Catch::Contains("libsystemc") && Catch::Contains("libopencsd"));
    CHECK(work.shell("root/usr/bin/tracefab run --platform juno -e cs_etm//u --workload "
                     "root/usr/share/tracefab/traces/sort.tfr")
              .status == 0);
    CHECK(difference(work.by_perf(), shipped_sort_addresses()).empty());
}

TEST_CASE("FetchContent gives the models from a git URL") {
    const Workspace work;
    const CommandResult result =
        work.shell("git clone -q " + shipped("") + " clone && git -C clone checkout -q -B main && cmake -S " +
                   shipped("docs/example") +
                   " -B b -G Ninja -DTRACEFAB_URL=file://$PWD/clone && cmake --build b && b/own_sc_main");
    INFO(result.out << result.err);
    CHECK(result.status == 0);
    CHECK(!std::filesystem::exists(work / "b/_deps/tracefab-build/bin/tracefab"));
}

}  // namespace
}  // namespace tracefab::test
