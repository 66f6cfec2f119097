// The project as a whole: its layers, its installation and its generated page.
#include <algorithm>
#include <catch2/catch.hpp>
#include <regex>
#include <sstream>

#include "end_to_end/tool.hpp"

namespace tracefab::test {
namespace {

/// Each folder may include only those before it.
const std::vector<std::string> layers{"formats",  "base",   "cpu",    "etm4",   "riscv", "links",    "tmc",
                                      "tpiu",     "system", "config", "qemu",   "files", "workload", "decode",
                                      "platform", "os",     "bridge", "report", "run",   "cli"};

std::ptrdiff_t layer_of(const std::string& folder) {
    const auto layer = std::find(layers.begin(), layers.end(), folder);
    REQUIRE(layer != layers.end());
    return layer - layers.begin();
}

bool may_include(const std::string& folder, const std::string& other) {
    const bool both_are_families = layer_of(other) > layer_of("base") && layer_of(folder) < layer_of("config");
    return folder == other || (layer_of(other) < layer_of(folder) && !both_are_families);
}

TEST_CASE("each folder includes only the layers beneath it") {
    std::istringstream lines(shell("cd " + shipped("") + R"( && grep -r '^#include' models src)").out);
    const std::regex ours(R"re(^\w+/(\w+)/.*:#include "(?:tracefab/)?(\w+)/.*)re");
    const std::regex forbidden(
        R"(^(models/.*<(nlohmann|boost|fmt)|.*\.hpp:.*<(nlohmann|boost)|(models/formats|src/(qemu|files|decode))/.*<(systemc|tlm)).*)");
    unsigned checked = 0;
    for (std::string line; std::getline(lines, line);) {
        CAPTURE(line);
        CHECK(!std::regex_match(line, forbidden));
        if (std::smatch match; std::regex_match(line, match, ours)) {
            CHECK(may_include(match[1], match[2]));
            ++checked;
        }
    }
    CHECK(checked > 100);
}

TEST_CASE("an installed program finds its platforms and its plugin from any folder") {
    const Workspace work;
    REQUIRE(work.shell("cmake --install " + quoted_word(build_dir()) + " --prefix 'my prefix'").status == 0);
    CHECK_THAT(work.shell("'my prefix'/bin/tracefab platform list").out,
               Catch::StartsWith("juno") || Catch::Contains("\njuno"));
    CHECK(work.shell("'my prefix'/bin/tracefab run 'my prefix'/share/tracefab/configs/demo.json").status == 0);
    CHECK(work.shell("'my prefix'/bin/tracefab run --platform juno --verify -- " +
                     quoted_word(build_dir() / "traces/sort"))
              .status == 0);
}

TEST_CASE("a shown platform runs as the original does") {
    const Workspace work;
    work.tracefab("platform show juno --json > shown.json");
    work.run_sort("");
    work.tracefab("run --platform shown.json --out other --workload " + shipped("traces/sort.tfr"));
    CHECK(work.shell("diff -r out other").status == 0);
}

TEST_CASE("the reference page is what the declarations give") {
    INFO("Run: tracefab platform types > docs/reference.md");
    CHECK_THAT(Workspace().tracefab("platform types | diff - " + shipped("docs/reference.md") + " 2>&1").out,
               Catch::Equals(""));
}

}  // namespace
}  // namespace tracefab::test
