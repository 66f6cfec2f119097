// What a page of the manual holds: its commands, the output that it shows for them, its links and its headings.
#pragma once

#include <algorithm>
#include <cctype>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

namespace tracefab::test {

using Lines = std::vector<std::string>;

struct ShownCommand {
    std::string text;
    Lines output;
};

inline Lines split_lines(const std::string& text) {
    std::istringstream stream(text);
    Lines lines;
    for (std::string line; std::getline(stream, line);) {
        lines.push_back(line);
    }
    return lines;
}

/// A block with prompts has output after each command. One without them is all commands, if any line is plainly one.
/// Two spaces begin a remark.
inline void add_block_commands(const std::string& block, std::vector<ShownCommand>& commands) {
    static const std::regex continuation(R"( *\\\n *)");
    static const std::regex remark("  .*");
    static const std::regex plain_command(R"((^|\n)(tracefab|\./\w+|cmake|env|jq|make|perf|sudo) )");
    const bool has_prompts = block.starts_with("$ ");
    if (!has_prompts && !std::regex_search(block, plain_command)) {
        return;
    }
    for (const std::string& line : split_lines(std::regex_replace(block, continuation, " "))) {
        if (has_prompts && !line.starts_with("$ ")) {
            commands.back().output.push_back(line);
        } else if (!line.empty()) {
            commands.push_back({std::regex_replace(line.substr(has_prompts ? 2 : 0), remark, "")});
        }
    }
}

/// Those of its indented blocks. A block fenced as "sh" is one command.
inline std::vector<ShownCommand> commands_in(const std::string& page) {
    const std::string indent = "    ";
    const Lines lines = split_lines(page);
    std::vector<ShownCommand> commands;
    for (auto line = lines.begin(); line != lines.end(); line += line != lines.end() ? 1 : 0) {
        std::string block;
        if (line->starts_with("```")) {
            const bool is_shell = *line == "```sh";
            for (++line; line != lines.end() && *line != "```"; ++line) {
                block += *line + "\n";
            }
            if (is_shell) {
                commands.push_back({block});
            }
        } else if (line->empty()) {
            while (line + 1 != lines.end() && (line[1].empty() || line[1].starts_with(indent))) {
                ++line;
                block += line->substr(std::min(line->size(), indent.size())) + "\n";
            }
            add_block_commands(block.erase(block.find_last_not_of('\n') + 1), commands);
        }
    }
    return commands;
}

/// Whether the lines are printed, one after another. A line "..." stands for any lines, and "..." within one for any
/// text. Nothing is said of what comes before and after them.
inline bool is_printed(const Lines& shown, const Lines& printed) {
    static const std::regex special(R"([\\^$.|?*+()\[\]{}])");
    static const std::regex dots(R"(\\\.\\\.\\\.)");
    const auto fits = [](const std::string& line, const std::regex& pattern) {
        return std::regex_match(line, pattern);
    };
    auto rest = printed.begin();
    for (auto line = shown.begin(); line != shown.end(); line += line != shown.end() ? 1 : 0) {
        std::vector<std::regex> patterns;
        for (; line != shown.end() && *line != "..."; ++line) {
            patterns.emplace_back(std::regex_replace(std::regex_replace(*line, special, "\\$&"), dots, ".*"));
        }
        rest = std::search(rest, printed.end(), patterns.begin(), patterns.end(), fits);
        if (printed.end() - rest < std::ssize(patterns)) {
            return false;
        }
        rest += std::ssize(patterns);
    }
    return true;
}

/// The lines that are not in a fenced block.
inline Lines prose_of(const std::string& page) {
    Lines prose;
    bool is_fenced = false;
    for (const std::string& line : split_lines(page)) {
        if (line.starts_with("```")) {
            is_fenced = !is_fenced;
        } else if (!is_fenced) {
            prose.push_back(line);
        }
    }
    return prose;
}

/// The targets of its links and pictures, except those on other sites.
inline Lines relative_links_in(const std::string& page) {
    static const std::regex link(R"(\]\((?!https?:)([^)]*)\))");
    Lines targets;
    for (const std::string& line : prose_of(page)) {
        targets.insert(targets.end(), std::sregex_token_iterator(line.begin(), line.end(), link, 1), {});
    }
    return targets;
}

/// The names that GitHub gives its headings.
inline Lines anchors_in(const std::string& page) {
    static const std::regex dropped(R"(^#+ |[^\w -])");
    Lines anchors;
    for (const std::string& line : prose_of(page)) {
        if (line.starts_with('#')) {
            std::string anchor = std::regex_replace(line, dropped, "");
            std::transform(anchor.begin(), anchor.end(), anchor.begin(), [](unsigned char letter) {
                return letter == ' ' ? '-' : static_cast<char>(std::tolower(letter));
            });
            anchors.push_back(anchor);
        }
    }
    return anchors;
}

}  // namespace tracefab::test
