#include "cli/documents.hpp"

#include <fmt/core.h>

#include <sstream>

#include "text/names.hpp"

namespace tracefab::cli {
namespace {

std::string roff_text(std::string_view text) {
    return replaced(replaced(replaced(text, '\\', "\\e"), '-', "\\-"), '\'', "\\(aq");
}

std::string indented(const std::string& text) {
    std::istringstream lines(text);
    std::string result;
    for (std::string line; std::getline(lines, line);) {
        result += (line.empty() ? "" : "    ") + line + "\n";
    }
    return result;
}

}  // namespace

std::string verb_help(const Verb& verb) {
    return fmt::format("{}.\n\nusage: {}\n\n{}\nFor example:\n  {}\n", verb.purpose, verb.usage, flag_help(verb.flags),
                       verb.example);
}

std::string command_line_markdown(std::span<const Verb> verbs) {
    std::string text =
        "# The command line\n\n`tracefab generate command-line` makes this page from what `--help` prints.\n";
    for (const Verb& verb : verbs) {
        text += fmt::format("\n## {}\n\n{}", verb.name, indented(verb_help(verb)));
    }
    return text;
}

std::string man_page(std::span<const Verb> verbs) {
    std::string text = ".TH TRACEFAB 1 \"\" \"tracefab " TRACEFAB_VERSION
                       "\"\n.SH NAME\n"
                       "tracefab \\- simulate a CoreSight trace fabric, cycle by cycle\n"
                       ".SH SYNOPSIS\n.B tracefab\n.I VERB\n[\\fIOPTION\\fR]...\n.SH VERBS\n";
    for (const Verb& verb : verbs) {
        text +=
            fmt::format(".SS {}\n{}.\n.PP\n.EX\n{}\n.EE\n", verb.name, roff_text(verb.purpose), roff_text(verb.usage));
        for (const Flag& flag : listed(verb.flags)) {
            text += fmt::format(".TP\n\\fB{}\\-\\-{}\\fR {}\n\\&{}\n",
                                flag.letter != 0 ? fmt::format("\\-{}, ", flag.letter) : "", roff_text(flag.name),
                                roff_text(flag.value), roff_text(flag.help));
        }
        text += fmt::format(".PP\nFor example:\n.PP\n.EX\n{}\n.EE\n", roff_text(verb.example));
    }
    return text +
           ".SH EXIT STATUS\n0 if all held, 1 if an expectation failed or the run hung, 2 for bad input.\n"
           ".SH SEE ALSO\n.BR perf\\-record (1),\nand the manual in share/doc/tracefab.\n";
}

std::string bash_completion(std::span<const Verb> verbs) {
    std::string names;
    std::string cases;
    for (const Verb& verb : verbs) {
        names += fmt::format("{} ", verb.name);
        cases += fmt::format("    {}) words='--help", verb.name);
        for (const Flag& flag : listed(verb.flags)) {
            cases += fmt::format(" --{}", flag.name);
        }
        cases += "' ;;\n";
    }
    // With nothing to offer, bash completes the names of files.
    return fmt::format(R"sh(# shellcheck shell=bash
_tracefab() {{
    local program=${{1/#\~/$HOME}} word=${{2#=}} previous=$3 words=
    [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
    case ${{COMP_WORDS[1]}} in
{}    esac
    if ((COMP_CWORD == 1)); then
        words='{}--help --version'
    elif [[ $previous == --platform || ${{COMP_WORDS[1]}}/$previous == platform/show ]]; then
        words=$("$program" platform list | cut -d ' ' -f 1)
    elif [[ $previous == platform && $word != -* ]]; then
        words='list show import types'
    elif [[ $previous == generate && $word != -* ]]; then
        words=$("$program" generate --help | sed -n 's/|//g; s/^usage: tracefab generate //p')
    elif [[ $word != -* || " ${{COMP_WORDS[*]:0:COMP_CWORD}} " == *' -- '* ]]; then
        words=
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _tracefab tracefab
)sh",
                       cases, names);
}

}  // namespace tracefab::cli
