// The project as a whole: its layers, its installation and its generated page.
#include <algorithm>
#include <regex>
#include <sstream>

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Each folder may include only those before it.
const std::vector<std::string> layers{
    "formats", "base",     "cpu",       "etm4",   "riscv",  "stm",   "links",    "tmc",    "trbe",     "tpiu",
    "system",  "host",     "text",      "config", "qemu",   "files", "workload", "decode", "platform", "machine",
    "verify",  "software", "catalogue", "report", "expect", "run",   "batch",    "cli",    "tracefab"};

std::ptrdiff_t layer_of(const std::string& folder) {
    const auto layer = std::find(layers.begin(), layers.end(), folder);
    REQUIRE(layer != layers.end());
    return layer - layers.begin();
}

bool may_include(const std::string& folder, const std::string& other) {
    const bool both_are_families = layer_of(other) > layer_of("base") && layer_of(folder) < layer_of("host");
    return folder == other || (layer_of(other) < layer_of(folder) && !both_are_families);
}

TEST_CASE("each folder includes only the layers beneath it") {
    std::istringstream lines(shell("cd " + shipped("") + R"( && grep -r '^#include' models src)").out);
    const std::regex ours(R"re(^\w+/(\w+)/.*:#include "(?:tracefab/)?(\w+)/.*)re");
    const std::regex forbidden(
        R"(^(models/.*<(rapidjson|re2|utf8|boost|fmt)|.*\.hpp:.*<(rapidjson|re2|utf8|boost)|(models/formats|src/(qemu|files|decode))/.*<(systemc|tlm)).*)");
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

TEST_CASE("scripts, guests and debuggers are unknown to other software and to the report") {
    const std::string includes =
        "cd " + shipped("src") + R"( && grep -rE '"software/(script|guest|debug)/' software report)";
    CHECK(!shell(includes).out.empty());
    CHECK_THAT(shell(includes + R"( | grep -vE '^software/(\w+)/.*"software/\1/')").out, Catch::Equals(""));
}

TEST_CASE("no folder has more than twenty modules") {
    const std::string counts = shell("cd " + shipped("") + R"( && find models src -name '*.[ch]pp' |
        sed 's/\.[ch]pp$//' | sort -u | sed 's|/[^/]*$||' | uniq -c | sort -rn)")
                                   .out;
    INFO(counts);
    CHECK(std::stoi(counts) <= 20);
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

TEST_CASE("an installation has a man page and completion") {
    const Workspace work;
    REQUIRE(work.shell("cmake --install " + quoted_word(build_dir()) + " --prefix p").status == 0);
    const CommandResult man = work.shell("groff -man -Tascii -ww -P-cbou p/share/man/man1/tracefab.1");
    CHECK_THAT(man.out, Catch::Contains("-C, --cpu LIST"));
    CHECK_THAT(man.err, Catch::Equals(""));
    CHECK(work.shell(R"(. p/share/bash-completion/completions/tracefab
        offer() { COMP_WORDS=(tracefab "$@"); COMP_CWORD=$#; _tracefab p/bin/tracefab "${@: -1}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"; }
        offer dec; offer run --per; offer run --platform db; offer run -- ls --per
        offer run --platform = db; offer generate ma)")
              .out == "decode\n--per-thread\ndb410c\n\ndb410c\nman\n");
}

TEST_CASE("the installed headers can be included together") {
    const Workspace work;
    REQUIRE(work.shell("cmake --install " + quoted_word(build_dir()) + " --prefix p").status == 0);
    const CommandResult result = work.shell(
        R"(find p/include -name '*.hpp' -printf '#include <%P>\n' >all.cpp &&
        c++ -std=c++20 -fsyntax-only -DSC_INCLUDE_DYNAMIC_PROCESSES -DTRACEFAB_PREFIX='"p"' -Ip/include all.cpp)");
    CHECK_THAT(read_file(work / "all.cpp"), Catch::Contains("tracefab/tmc/etr.hpp"));
    CHECK_THAT(result.err, Catch::Equals(""));
    CHECK(result.status == 0);
}

TEST_CASE("a shown platform runs as the original does") {
    const Workspace work;
    work.tracefab("platform show juno --json > shown.json");
    work.run_sort("");
    work.tracefab("run --platform shown.json --out other --workload " + shipped("traces/sort.tfr"));
    CHECK(work.shell("diff -r out other").status == 0);
}

TEST_CASE("the generated pages are what the declarations give") {
    const auto [command, file] = GENERATE(table<std::string, std::string>({
        {"platform types", "docs/reference/components.md"},
        {"generate command-line", "docs/reference/command-line.md"},
        {"generate platform-schema", "docs/schemas/platform.json"},
        {"generate config-schema", "docs/schemas/config.json"},
    }));
    INFO("Run: tracefab " << command << " > " << file);
    CHECK_THAT(Workspace().tracefab(command + " | diff - " + shipped(file) + " 2>&1").out, Catch::Equals(""));
}

}  // namespace
}  // namespace tracefab::test
