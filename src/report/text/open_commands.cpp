#include "report/text/open_commands.hpp"

#include <fmt/core.h>

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "text/shell_words.hpp"

namespace tracefab {
namespace {

/// Gives the shell's word for a name inside some folder, or for that folder if the name is empty.
using WordIn = std::function<std::string(const std::string&)>;

/// One line for each folder or, if they are many, a loop over the patterns that name them.
std::string for_each_folder(const std::vector<std::filesystem::path>& folders, const std::vector<std::string>& patterns,
                            const std::function<std::string(const WordIn&)>& command) {
    constexpr std::size_t most_lines = 3;
    std::string text;
    if (folders.size() <= most_lines) {
        for (const std::filesystem::path& folder : folders) {
            text += fmt::format("  {}\n", command([&folder](const std::string& name) {
                                    return shell_word((name.empty() ? folder : folder / name).string());
                                }));
        }
        return text;
    }
    return fmt::format("  for d in {}; do {}; done\n", fmt::join(patterns, " "),
                       command([](const std::string& name) { return name.empty() ? "\"$d\"" : "\"$d\"/" + name; }));
}

/// The folders that some test picks from each session, and the fewest patterns that name them.
struct Folders {
    std::vector<std::filesystem::path> paths;
    std::vector<std::string> patterns;
};

Folders sessions_where(const RunReport& report, const std::filesystem::path& out,
                       const std::function<bool(const SessionSummary&)>& is_wanted) {
    Folders folders;
    for (std::size_t number = 0; number < report.session_summaries.size(); ++number) {
        if (is_wanted(report.session_summaries[number])) {
            folders.paths.push_back(session_folder(out, number));
            folders.patterns.push_back(shell_word(folders.paths.back().string()));
        }
    }
    if (folders.paths.size() == report.session_summaries.size()) {
        folders.patterns = {shell_word(out.string()), shell_word(out.string()) + "/session[0-9]*"};
    }
    return folders;
}

std::string lister_lines(const RunReport& report, const std::filesystem::path& out) {
    Folders folders;
    const auto has_snapshot = [](const SessionSummary& session) { return !session.snapshots.empty(); };
    const bool all_have = std::ranges::all_of(report.session_summaries, has_snapshot);
    for (std::size_t number = 0; number < report.session_summaries.size(); ++number) {
        const SessionSummary& session = report.session_summaries[number];
        for (const std::string& name : session.snapshots) {
            folders.paths.push_back(session_folder(out, number) / name);
        }
        if (all_have && number == 1) {
            folders.patterns.push_back(shell_word(out.string()) + "/session[0-9]*/snapshot*");
        } else if (has_snapshot(session) && (!all_have || number == 0)) {
            folders.patterns.push_back(shell_word(session_folder(out, number).string()) + "/snapshot*");
        }
    }
    return for_each_folder(folders.paths, folders.patterns, [](const WordIn& word) {
        return fmt::format("trc_pkt_lister -ss_dir {} -decode -logstdout", word(""));
    });
}

}  // namespace

std::string open_commands(const RunReport& report, const std::filesystem::path& out) {
    if (report.open_lines) {
        const std::string own = report.open_lines(out);
        return own.empty() ? "" : "Open it with\n" + own;
    }
    const auto lines = [&](const auto& is_wanted, const auto& command) {
        const Folders folders = sessions_where(report, out, is_wanted);
        return for_each_folder(folders.paths, folders.patterns, command);
    };
    const auto perf = [](const char* verb, const char* flags) {
        return [=](const WordIn& word) {
            return fmt::format("perf {} -i {} --symfs {}{}", verb, word("perf.data"), word("symfs"), flags);
        };
    };
    const bool perf_reads_trace = report.records.perf_can_read && !report.is_riscv;
    std::string text =
        lines([](const SessionSummary& each) { return each.has_samples && !each.has_trace; }, perf("report", ""));
    if (perf_reads_trace) {
        text += lines([](const SessionSummary& each) { return each.has_samples && each.has_trace; },
                      perf("report", " --no-itrace"));
        for (const bool as_guest : {false, true}) {
            text += lines(
                [as_guest](const SessionSummary& each) {
                    return each.has_perf_data && each.has_trace && each.seems_of_guest == as_guest;
                },
                perf("script", as_guest ? " --itrace=i1i -F tid,ip,sym --guest-code" : " --itrace=i1i -F tid,ip,sym"));
        }
    }
    text += report.is_riscv ? "" : lister_lines(report, out);
    // Given the whole folder, decode would prefer a perf.data of the user's.
    std::error_code ignored;
    const bool has_foreign_perf_data =
        !report.has_perf_data && std::filesystem::exists(std::filesystem::symlink_status(out / "perf.data", ignored));
    text += lines([](const SessionSummary& each) { return each.has_trace; },
                  [&](const WordIn& word) {
                      const bool is_first = word("") == shell_word(out.string());
                      return "tracefab decode " + word(has_foreign_perf_data && is_first ? "snapshot" : "");
                  });
    return text.empty() ? "" : "Open it with\n" + text;
}

}  // namespace tracefab
