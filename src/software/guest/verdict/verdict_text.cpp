#include "software/guest/verdict/verdict_text.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "host/lists.hpp"
#include "text/shell_words.hpp"
#include "text/wording.hpp"

namespace tracefab::guest {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_listed = 1000;
constexpr std::size_t most_shown = 4;

std::uint64_t bytes_in(const Session& session) {
    return sum_of(session.file->buffers, [](const KeptBuffer& buffer) { return buffer.bytes.size; });
}

/// It lay in a ring in snapshot mode, so it is the tool and not the driver that left it out.
std::uint64_t bytes_passed_over(const KeptFile& file) {
    return !file.perf ? 0 : sum_of(file.perf->buffers(), [](const decode::PerfContents::Buffer& buffer) {
        return buffer.aux.overwrite ? buffer.aux.size - buffer.bytes.size : 0;
    });
}

Json files_json(std::span<const Session> sessions) {
    return Json::array_of(sessions, [first = sessions.data()](const Session& session) {
        return Json::object()
            .add("session", &session - first + 1)
            .add("name", session.file->name.string())
            .add("kind", session.file->is_dump() ? "dump" : "perf")
            .add("bytes", bytes_in(session))
            .add("passed_over", bytes_passed_over(*session.file))
            .add("snapshot", session.snapshot.empty() ? Json() : Json(session.snapshot));
    });
}

std::string file_lines(std::span<const Session> sessions) {
    const auto names = list_of(sessions.first(std::min(sessions.size(), 2 * most_shown)),
                               [](const Session& each) { return printable(each.file->name.string()); });
    const std::size_t more = sessions.size() - names.size();
    return sessions.size() < 2 ? ""
                               : labelled("Files", fmt::format("{}{}", fmt::join(names, ", "),
                                                               more != 0 ? " and " + grouped(more) + " more" : ""));
}

std::string kernel_hint(std::span<const Session> sessions, std::span<const ExecutionLog> logs) {
    for (std::size_t number = 0; number < sessions.size(); ++number) {
        if (const KeptFile& file = *sessions[number].file;
            logs[number].files.lacks_code_from && !file.perf->event().exclude_kernel) {
            return labelled("Hint",
                            printable(file.name.string()) +
                                " has the kernel's trace but not its code. Record with --kcore, or with cs_etm//u");
        }
    }
    return "";
}

void enter_untraced(std::span<const Session> sessions, Findings& findings) {
    Json list = Json::array();
    std::uint64_t total = 0;
    std::string lines;
    for (std::size_t number = 0, shown = 0; number < sessions.size(); ++number) {
        const std::vector<Chronicle::Untraced>& all = sessions[number].untraced;
        for (const Chronicle::Untraced& each :
             std::span(all).first(std::min(all.size(), most_listed - list.elements().size()))) {
            list.push(Json::object()
                          .add("session", number + 1)
                          .add("cpu", raw(each.cpu))
                          .add("task", raw(each.task))
                          .add("end_ns", whole_nanoseconds(each.end))
                          .add("instructions", each.instructions));
        }
        const std::uint64_t instructions = sum_of(all, &Chronicle::Untraced::instructions);
        total += instructions;
        if (!all.empty() && ++shown <= most_shown) {
            const bool was_truncated = std::ranges::any_of(sessions[number].file->buffers,
                                                           [](const KeptBuffer& each) { return each.aux->truncated; });
            lines += labelled(
                doubtful_news("Untraced"),
                fmt::format(
                    "about {} of user code ran with the tracer off amid {}, first in task {} on CPU {} until {}{}",
                    counted(instructions, "instruction"), printable(sessions[number].file->name.string()),
                    raw(all.front().task), raw(all.front().cpu), moment_text(all.front().end),
                    was_truncated ? "; perf disables the event after a truncated harvest" : ""));
        }
    }
    findings.section->value.add("untraced", list).add("untraced_instructions", total);
    findings.lines = lines + findings.lines;
    if (total != 0) {
        findings.other_loss = "about " + counted(total, "instruction") + " ran with the tracer off";
    }
}

std::string flaw_lines(std::span<const Flaw> flaws) {
    std::string text;
    for (const Flaw& flaw : flaws.first(std::min(flaws.size(), most_shown))) {
        text += labelled(bad_news("Flaw"), printable(flaw.text));
    }
    return flaws.size() <= most_shown
               ? text
               : text + labelled(bad_news("Flaws"), grouped(flaws.size()) + " in all; see report.json");
}

std::function<std::string(const fs::path&)> open_lines(std::span<const Session> sessions, const fs::path& perf) {
    std::vector<std::tuple<fs::path, bool, bool>> names;
    for (const Session& session : sessions) {
        if (names.size() < most_shown && bytes_in(session) != 0 && (session.file->perf || !session.snapshot.empty())) {
            names.emplace_back(session.file->perf ? session.file->name : fs::path(session.snapshot),
                               session.file->perf != nullptr,
                               session.file->perf && session.file->perf->is_piped_or_compressed());
        }
    }
    return [names, perf](const fs::path& out) {
        const auto word = [&out](const fs::path& name) { return shell_word((out / name).string()); };
        std::string theirs;
        std::string ours;
        for (const auto& [name, is_recording, is_beyond_perf] : names) {
            if (ours.empty() || is_beyond_perf) {
                ours += fmt::format("  tracefab decode {}{}\n", word(name),
                                    is_recording && name.has_parent_path() ? " --symfs " + word("symfs") : "");
            }
            if (!is_recording) {
                theirs += fmt::format("  trc_pkt_lister -ss_dir {} -decode -logstdout\n", word(name));
            } else if (!is_beyond_perf) {
                theirs +=
                    fmt::format("  {} script -i {} --symfs {}\n", shell_word(perf.string()), word(name), word("symfs"));
            }
        }
        return theirs + ours;
    };
}

}  // namespace

void enter_sessions(std::span<const Session> sessions, std::span<const std::string> notes, const fs::path& perf,
                    Findings& findings) {
    std::vector<Flaw> flaws;
    for (const Session& session : sessions) {
        flaws.insert(flaws.end(), session.flaws.begin(), session.flaws.end());
    }
    findings.section->value.add("files", files_json(sessions))
        .add("flaws", Json::array_of(std::span(flaws).first(std::min(flaws.size(), most_listed)),
                                     [](const Flaw& each) { return each.json(); }))
        .add("flaw_count", flaws.size())
        .add("notes", Json::array_of(notes));
    findings.lines = kernel_hint(sessions, findings.logs) + file_lines(sessions) + findings.lines;
    enter_untraced(sessions, findings);
    findings.lines = flaw_lines(flaws) + findings.lines;
    for (const std::string& note : notes) {
        findings.lines += labelled("Note", note);
    }
    if (!flaws.empty()) {
        findings.first_flaw = flaws.front().text;
    }
    if (!flaws.empty() && findings.headline.empty()) {
        findings.headline = "A file is flawed: ";
        findings.headline_cause = flaws.front().text;
    }
    findings.open_lines = open_lines(sessions, perf);
}

}  // namespace tracefab::guest
