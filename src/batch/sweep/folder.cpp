#include "batch/sweep/folder.hpp"

#include <fmt/core.h>

#include "batch/sweep/program_capture.hpp"
#include "batch/sweep/views/files.hpp"
#include "batch/sweep/views/page.hpp"
#include "config/json_syntax.hpp"
#include "config/json_writer.hpp"
#include "config/object_reader.hpp"
#include "files/output_folder.hpp"
#include "host/folders.hpp"
#include "host/lists.hpp"
#include "host/replacement.hpp"

namespace tracefab::sweep {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t inputs_format = 1;
constexpr std::string_view csv_name = "results.csv";
constexpr std::string_view json_name = "results.json";
constexpr std::string_view page_name = "results.html";
// In the state folder.
constexpr std::string_view inputs_name = "inputs.json";
constexpr std::string_view journal_name = "journal";
constexpr std::string_view recording_name = "program.tfr";
constexpr std::string_view turn_name = "lock";
constexpr std::string_view users_name = "users";
// Among the marks.
constexpr std::string_view capture_length_mark = "the length of the capture, which the fastest point sets,";
constexpr std::string_view capture_mark = "the capture of the program";

Json inputs_file_in(const fs::path& folder) {
    const fs::path file = folder / sweep_state_name / inputs_name;
    if (!fs::exists(file)) {
        throw InputError(folder.string(), "there is no sweep here; name the --out folder of one, or of a shard");
    }
    Json root = read_json(file);
    check_format(root, inputs_format);
    return root;
}

Json member_in(const fs::path& folder, std::string_view key) {
    const Json root = inputs_file_in(folder);
    return ObjectReader(root, {"format", "inputs", "warnings"}).get(key);
}

Json marks_in(const fs::path& folder) {
    return member_in(folder, "inputs");
}

std::vector<std::string> capture_warnings_in(const fs::path& folder) {
    return list_of(member_in(folder, "warnings").elements(), &Json::string);
}

/// The first of `ours` that `theirs` does not share.
std::optional<std::string> first_difference(const Json& ours, const Json& theirs) {
    for (const JsonMember& input : ours.members()) {
        if (const Json* other = theirs.find(input.key); other == nullptr || other->scalar() != input.value.scalar()) {
            return input.key;
        }
    }
    return std::nullopt;
}

void require_same(const Json& ours, const fs::path& folder, std::string_view advice) {
    if (const std::optional<std::string> input = first_difference(ours, marks_in(folder))) {
        throw InputError(
            folder.string(),
            fmt::format("it holds a sweep of other inputs: {} differs; {}", *input,
                        *input == capture_mark ? "give all shards one recording with --workload" : advice));
    }
}

bool has_finished_points(const fs::path& folder) {
    Journal journal(folder / sweep_state_name / journal_name, digest_of(json_text(marks_in(folder))));
    journal.read();
    journal.forget_unfinished();
    return !journal.is_empty();
}

}  // namespace

Folder::Folder(Options options, const Plan& plan, const Inputs& inputs, const Installation& installation)
    : options_(std::move(options)) {
    Json marks = inputs.marks();
    std::optional<ProgramCapture> capture;
    if (ProgramCapture::is_needed(plan.request.base)) {
        marks.add(capture_length_mark, capture.emplace(plan, installation).bound());
        recording_ = state() / recording_name;
    }
    constexpr std::string_view leave_it_out = "leave it out";
    for (const fs::path& other : options_.others) {
        require_same(marks, other, leave_it_out);
    }
    if (path().empty()) {
        throw InputError("--out", "the name is empty; name a folder");
    }
    if (options_.must_exist) {
        inputs_file_in(path());
    }
    create_folders(state());
    const Lock turn(state() / turn_name);
    turn.take_turn();
    marks = claim(marks, [&] {
        if (options_.others.empty()) {
            capture_warnings_ = capture->write(*recording_);
        } else {
            fs::copy_file(options_.others.front() / sweep_state_name / recording_name, *recording_,
                          fs::copy_options::overwrite_existing);
            capture_warnings_ = capture_warnings_in(options_.others.front());
        }
    });
    journal_.emplace(state() / journal_name, digest_of(json_text(marks)));
    journal_->read();
    for (const fs::path& other : options_.others) {
        require_same(marks, other, leave_it_out);
        journal_->adopt(other / sweep_state_name / journal_name);
    }
}

/// Returns the marks with that of the capture.
Json Folder::claim(Json marks, const std::function<void()>& capture) {
    {
        const OutputFolder out(path());
        out.reserve(csv_name);
        out.reserve(json_name);
        out.reserve(page_name);
    }
    constexpr std::string_view advice = "choose another --out folder, or remove this one";
    // A sweep that got nowhere, as for a fault in its workload, is no loss once it has ended.
    const bool is_alone = users_.emplace(state() / users_name).join();
    const bool resumes = fs::exists(state() / inputs_name) &&
                         (!is_alone || has_finished_points(path()) || !first_difference(marks, marks_in(path())));
    if (resumes) {
        require_same(marks, path(), advice);
    } else if (recording_) {
        fs::remove(state() / inputs_name);
        capture();
    }
    if (recording_) {
        marks.add(capture_mark, content_mark(*recording_));
    }
    if (resumes) {
        require_same(marks, path(), advice);
        capture_warnings_ = capture_warnings_in(path());
    } else {
        const std::string text = json_text(Json::object()
                                               .add("format", inputs_format)
                                               .add("inputs", marks)
                                               .add("warnings", Json::array_of(capture_warnings_)));
        replace_file(state() / inputs_name, bytes_of(text), inputs_name);
    }
    return marks;
}

fs::path Folder::state() const {
    return path() / sweep_state_name;
}

Results Folder::publish(const std::function<Results()>& collect) {
    const Lock turn(state() / turn_name);
    turn.take_turn();
    journal_->read();
    Results results = collect();
    OutputFolder out(path());
    write_results_csv(out.staging() / csv_name, results);
    write_results_json(out.staging() / json_name, results);
    html::write_sweep_page(out.staging() / page_name, results);
    out.commit();
    return results;
}

}  // namespace tracefab::sweep
