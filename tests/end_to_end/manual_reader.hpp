// Types the manual's commands into a shell, as its reader would, and checks what comes of them.
#pragma once

#include <array>
#include <string_view>

#include "end_to_end/manual_pages.hpp"
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {

/// Every other command must exit with 0, in the default set of tests.
enum class Treatment : std::uint8_t { ExitsWithOne, Slow, LeftOut };

struct SpecialCommand {
    std::string_view pattern;
    Treatment treatment;
};

inline constexpr std::array special_commands = std::to_array<SpecialCommand>({
    // A synopsis.
    {R"(^tracefab \w+ \[?CONFIG)", Treatment::LeftOut},
    // They build, install or test the project itself; project_test.cpp and package_test.cpp do the like.
    {R"(^(\./dev|cmake|sudo) |\./dev test|\bbuild/)", Treatment::LeftOut},
    // It needs an example built; examples_test.cpp does the like.
    {"own_cpu_snapshot", Treatment::LeftOut},
    // They need the package installed.
    {"/usr/share/tracefab", Treatment::LeftOut},
    // They fetch from the network, or need what that brings, or a kernel's source.
    {"--prepare|coresight|^make |--kernel", Treatment::LeftOut},
    // They need Linux 7.3; guest_time_test.cpp runs them.
    {"configs/linux/(pause-loss|panic)|decode crash/", Treatment::LeftOut},
    // They take minutes; guest_selftests_test.cpp does the like.
    {"--selftest", Treatment::LeftOut},
    // Debian has neither csscan nor Python 2.
    {"csscan", Treatment::LeftOut},

    {R"(^tracefab (linux |test configs/|run configs/linux/)|linux/host/perf)", Treatment::Slow},
    {R"(snapshot-growth|file_growth|--for 240s|configs/drain-)", Treatment::Slow},

    {"snapshot_copy=new|--workload stuck.json|linux configs/sg-hang.json|run sort.json -m", Treatment::ExitsWithOne},
});

inline bool is_treated(const ShownCommand& command, Treatment treatment) {
    return std::any_of(special_commands.begin(), special_commands.end(), [&](const SpecialCommand& special) {
        return special.treatment == treatment &&
               std::regex_search(command.text, std::regex(special.pattern.begin(), special.pattern.end()));
    });
}

/// Shell text that supplies the files which a page takes its reader to have.
inline std::string fixtures_for(const std::string& page) {
    return "source=" + shipped("") + " build=" + quoted_word(build_dir()) + " page=" + quoted_word(page) + R"sh(
        PATH=$build/bin:$PATH
        cp -r "$source"/{configs,platforms,traces} "$build/traces/sort" .
        cp sort program
        dtc -q -o board.dtb "$source/tests/data/device_trees/board.dts" && cp board.dtb my.dtb
        vectors=$source/tests/data/riscv
        case $page in
        docs/guides/riscv.md) cp "$build/traces/rv64/sort" program ;;
        docs/reference/decoding.md)
            cp "$vectors/ecalls/ecalls.trap.k3style.ntrace" trace.bin
            cp "$vectors/ecalls/ecalls.elf" program
            cp "$vectors/handler.elf" vmlinux ;;
        docs/guides/register-scripts.md) awk '/^```/ { ++fences; next } fences == 1' "$source/$page" >etf.json ;;
        esac
        openocd() { command openocd -c "set PORT $port" "$@"; }
        trap 'jobs -p | xargs -r kill; wait' EXIT
    )sh";
}

/// Shell text that runs the command, and leaves its output in the file `log` and its status in `log`.status.
inline std::string logged(const ShownCommand& command, const std::string& log) {
    std::string text = command.text;
    if (text.starts_with("cat ")) {
        // The page shows the file so that its reader can make it.
        std::string content;
        for (const std::string& line : command.output) {
            content += line + "\n";
        }
        text =
            "test -e " + text.substr(4) + " || printf %s " + quoted_word(content) + " >" + text.substr(4) + "; " + text;
    } else if (text.starts_with("tracefab serve ")) {
        // The port that the page names may be another program's, so take a free one. Go on once the server listens.
        text = std::regex_replace(text, std::regex(R"((--jtag|--devmemd) \d+)"), "$1 0") +
               (text.ends_with('&') ? "" : " &") + "\nuntil port=$(grep -oP '^Serving .*:\\K\\d+' " + log +
               ") || ! kill -0 $!; do sleep 0.05; done; test -n \"$port\"";
    }
    return "{ " + text + "\n} >" + log + " 2>&1; echo $? >" + log + ".status\n";
}

inline void check_command(const ShownCommand& command, const std::filesystem::path& log) {
    static constexpr std::size_t most_told = 4000;
    const std::string output = read_file(log);
    INFO("$ " << command.text << "\n" << output.substr(0, most_told));
    CHECK(std::stoi(read_file(log.string() + ".status")) == (is_treated(command, Treatment::ExitsWithOne) ? 1 : 0));
    const Lines printed = split_lines(output);
    // A pipe or a loop would hide the status of a refusal.
    CHECK(std::none_of(printed.begin(), printed.end(), [](const std::string& line) {
        return line.starts_with("tracefab: ") && !line.starts_with("tracefab: warning: ");
    }));
    const bool has_escape_or_return = output.find_first_of("\x1b\r") != std::string::npos;
    CHECK(!has_escape_or_return);
    CAPTURE(command.output);
    CHECK(is_printed(command.output, printed));
}

enum class Commands : std::uint8_t { Quick, Slow };

/// Runs them in order in one shell, and returns how many. With the slow ones go all the others that they may need.
inline std::size_t follow_page(const std::string& page, std::vector<ShownCommand> commands, Commands which) {
    std::erase_if(commands, [](const ShownCommand& command) { return is_treated(command, Treatment::LeftOut); });
    const auto is_slow = [](const ShownCommand& command) { return is_treated(command, Treatment::Slow); };
    if (which == Commands::Quick) {
        std::erase_if(commands, is_slow);
    }
    if (commands.empty() || (which == Commands::Slow && std::none_of(commands.begin(), commands.end(), is_slow))) {
        return 0;
    }
    const Workspace work;
    const ScratchDir logs;
    std::string script = fixtures_for(page);
    for (std::size_t index = 0; index < commands.size(); ++index) {
        script += logged(commands[index], quoted_word(logs / std::to_string(index)));
    }
    const CommandResult result = work.shell("timeout 400 bash -c " + quoted_word(script));
    INFO(page << "\n" << result.err);
    REQUIRE(result.status == 0);
    for (std::size_t index = 0; index < commands.size(); ++index) {
        check_command(commands[index], logs / std::to_string(index));
    }
    return commands.size();
}

/// The README and all the pages of the manual, by their paths from the top of the project.
inline Lines all_pages() {
    return split_lines(shell("cd " + shipped("") + " && find README.md docs -name '*.md' | sort").out);
}

/// The pages to follow. The command line's is what --help prints, whose examples are followed apart.
inline Lines manual_pages() {
    Lines pages = all_pages();
    std::erase(pages, "docs/reference/command-line.md");
    return pages;
}

inline std::size_t follow_manual(Commands which) {
    std::size_t count = 0;
    for (const std::string& page : manual_pages()) {
        count += follow_page(page, commands_in(read_file(source_dir() / page)), which);
    }
    return count;
}

/// That of each verb that `tracefab --help` lists, in its order.
inline std::vector<ShownCommand> help_examples() {
    const Workspace work;
    std::vector<ShownCommand> examples;
    for (const std::string& verb : split_lines(work.tracefab("--help | awk '/^  [a-z]/ { print $1 }'").out)) {
        const Lines example =
            split_lines(work.tracefab(verb + " --help | sed '1,/^For example:/d; /^$/,$d; s/^ *//'").out);
        CAPTURE(verb);
        REQUIRE(!example.empty());
        for (const std::string& line : example) {
            CHECK_THAT(line, Catch::StartsWith("tracefab " + verb + " "));
            examples.push_back({line});
        }
    }
    return examples;
}

}  // namespace tracefab::test
