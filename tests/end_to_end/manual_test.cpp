// The README, the guides and --help tell the truth. tests/full/manual_test.cpp runs their slow commands.
#include <filesystem>
#include <set>

#include "end_to_end/manual_reader.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// The file that a link on this page leads to, from the top of the project.
std::string linked_file(const std::filesystem::path& page, const std::string& link) {
    const std::string file = link.substr(0, link.find('#'));
    return file.empty() ? page : (page.parent_path() / file).lexically_normal();
}

TEST_CASE("every relative link in the manual leads to a file, and to a heading if it names one") {
    Lines pages = all_pages();
    pages.emplace_back("CHANGELOG.md");
    std::size_t count = 0;
    for (const std::string& page : pages) {
        for (const std::string& link : relative_links_in(read_file(source_dir() / page))) {
            CAPTURE(page, link);
            const std::filesystem::path target = source_dir() / linked_file(page, link);
            CHECK(std::filesystem::exists(target));
            if (const std::size_t mark = link.find('#'); mark != std::string::npos) {
                CHECK_THAT(anchors_in(read_file(target)), Catch::VectorContains(link.substr(mark + 1)));
            }
            ++count;
        }
    }
    CHECK(count > 100);
}

TEST_CASE("the manual's index leads to every page") {
    std::set<std::string> reached{"README.md", "docs/README.md"};
    for (Lines unread{"docs/README.md"}; !unread.empty();) {
        const std::string page = unread.back();
        unread.pop_back();
        for (const std::string& link : relative_links_in(read_file(source_dir() / page))) {
            const std::string file = linked_file(page, link);
            if (file.ends_with(".md") && reached.insert(file).second) {
                unread.push_back(file);
            }
        }
    }
    for (const std::string& page : all_pages()) {
        CAPTURE(page);
        CHECK(reached.contains(page));
    }
}

TEST_CASE("a page's links and headings are told from its fenced blocks") {
    const std::string page =
        "# What `--verify` checks\n[a](a.md#b), ![c](../c.png) and [d](https://example.org)\n"
        "```sh\n# no [e](e.md)\n```\n## report.json, RISC-V and sync_bridge\n";
    CHECK(relative_links_in(page) == Lines{"a.md#b", "../c.png"});
    CHECK(anchors_in(page) == Lines{"what---verify-checks", "reportjson-risc-v-and-sync_bridge"});
}

TEST_CASE("the commands in the README and the guides work, and print what is shown") {
    CHECK(follow_manual(Commands::Quick) > 50);
}

TEST_CASE("each verb's --help has an example that works") {
    CHECK(follow_page("--help", help_examples(), Commands::Quick) > 5);
}

TEST_CASE("the text of --help says where the files of the examples are") {
    const Workspace work;
    const std::string folder =
        "\"$(" + tracefab_program() + GENERATE("", " test", " sweep") + " --help | sed -n 's/.* are in //p')\"";
    CHECK(work.shell("cd " + folder + " && ls configs/demo.json traces/sort.tfr").status == 0);
}

TEST_CASE("the flag --version gives the project's version") {
    const CommandResult result = Workspace().tracefab("--version");
    CHECK(result.status == 0);
    CHECK(result.out ==
          shell(R"(sed -n 's/^project(\(tracefab\) VERSION\( [0-9.]*\).*/\1\2/p' )" + shipped("CMakeLists.txt")).out);
}

TEST_CASE("each exception to running the manual's commands is still needed") {
    std::vector<ShownCommand> commands;
    for (const std::string& page : manual_pages()) {
        const std::vector<ShownCommand> more = commands_in(read_file(source_dir() / page));
        commands.insert(commands.end(), more.begin(), more.end());
    }
    for (const SpecialCommand& special : special_commands) {
        CAPTURE(special.pattern);
        const std::regex pattern(special.pattern.begin(), special.pattern.end());
        CHECK(std::any_of(commands.begin(), commands.end(),
                          [&](const ShownCommand& command) { return std::regex_search(command.text, pattern); }));
    }
}

TEST_CASE("a page's commands are told from its other blocks, and from their remarks and output") {
    const std::vector<ShownCommand> commands = commands_in(
        "# Title\n\n    tracefab a \\\n        b   a remark\n    wait\n\ntext\n\n    a -> drawing\n\n"
        "```json\n{\n\n    tracefab no\n```\n\n    $ one\n    x\n\n    y\n    $ two\n\ntext\n```sh\nc\nd\n```\n");
    Lines found;
    for (const ShownCommand& command : commands) {
        found.push_back(command.text);
        found.insert(found.end(), command.output.size(), "output");
    }
    CHECK(found == Lines{"tracefab a b", "wait", "one", "output", "output", "output", "two", "c\nd\n"});
}

TEST_CASE("shown output must be printed whole, in order, and with gaps only at its dots") {
    const Lines printed{"one", "two (2.0)", "three", "four"};
    CHECK(is_printed({"two (2.0)", "three"}, printed));
    CHECK(is_printed({"one", "...", "th...", "...", "four", "..."}, printed));
    CHECK(!is_printed({"one", "three"}, printed));
    CHECK(!is_printed({"three", "...", "one"}, printed));
    CHECK(!is_printed({"two"}, printed));
    CHECK(!is_printed({"t.ree"}, printed));
    CHECK(!is_printed({"four", "five"}, printed));
}

}  // namespace
}  // namespace tracefab::test
