#include "run/sweep/folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "config/json_syntax.hpp"
#include "config/json_writer.hpp"
#include "config/object_reader.hpp"
#include "files/folders.hpp"
#include "files/output_folder.hpp"
#include "files/replacement.hpp"
#include "report/sweep_files.hpp"
#include "run/sweep/program_capture.hpp"

namespace tracefab::sweep {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t inputs_format = 1;
constexpr std::string_view state_name = ".tracefab-sweep";
constexpr std::string_view csv_name = "results.csv";
constexpr std::string_view json_name = "results.json";
// In the state folder.
constexpr std::string_view inputs_name = "inputs.json";
constexpr std::string_view journal_name = "journal";
constexpr std::string_view recording_name = "program.tfr";

/// Waits for its turn. It locks a file, since NFS cannot lock a folder.
class Turn {
public:
    explicit Turn(const fs::path& state) {
        const fs::path file = state / "lock";
        constexpr mode_t as_umask_allows = 0666;
        descriptor_ = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, as_umask_allows);
        if (descriptor_ < 0 || flock(descriptor_, LOCK_EX) != 0) {
            const std::error_code failure(errno, std::generic_category());
            close(descriptor_);
            require_success(failure, file, "locked");
        }
    }
    ~Turn() { close(descriptor_); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

private:
    int descriptor_;
};

Json marks_in(const fs::path& folder) {
    const fs::path file = folder / state_name / inputs_name;
    if (!fs::exists(file)) {
        throw InputError(folder.string(), "there is no sweep here; name the --out folder of a shard");
    }
    const Json root = read_json(file);
    check_format(root, inputs_format);
    return ObjectReader(root, {"format", "inputs"}).get("inputs");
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
        throw InputError(folder.string(),
                         fmt::format("it holds a sweep of other inputs: {} differs; {}", *input, advice));
    }
}

bool has_finished_points(const fs::path& folder) {
    Journal journal(folder / state_name / journal_name, digest_of(json_text(marks_in(folder))));
    journal.read();
    journal.forget_unfinished();
    return !journal.is_empty();
}

}  // namespace

Folder::Folder(Options options, const Plan& plan, const Inputs& inputs, const Installation& installation)
    : options_(std::move(options)) {
    Json marks = inputs.marks();
    std::optional<ProgramCapture> capture;
    if (std::holds_alternative<RunConfig::Command>(plan.base.workload)) {
        marks.add("the length of the capture", capture.emplace(plan, installation).bound());
        recording_ = state() / recording_name;
    }
    constexpr std::string_view leave_it_out = "leave it out";
    for (const fs::path& other : options_.others) {
        require_same(marks, other, leave_it_out);
    }
    if (path().empty()) {
        throw InputError("--out", "the name is empty; name a folder");
    }
    create_folders(state());
    const Turn turn(state());
    marks = claim(marks, [&] {
        if (options_.others.empty()) {
            capture_warnings_ = capture->write(*recording_);
        } else {
            fs::copy_file(options_.others.front() / state_name / recording_name, *recording_,
                          fs::copy_options::overwrite_existing);
        }
    });
    journal_.emplace(state() / journal_name, digest_of(json_text(marks)));
    journal_->read();
    for (const fs::path& other : options_.others) {
        require_same(marks, other, leave_it_out);
        journal_->adopt(other / state_name / journal_name);
    }
}

/// Returns the marks with that of the capture.
Json Folder::claim(Json marks, const std::function<void()>& capture) {
    {
        const OutputFolder out(path());
        out.reserve(csv_name);
        out.reserve(json_name);
    }
    constexpr std::string_view advice = "choose another --out folder, or remove this one";
    // A sweep that got nowhere, as for a fault in its workload, is no loss.
    const bool resumes = fs::exists(state() / inputs_name) && (options_.is_shared || has_finished_points(path()) ||
                                                               !first_difference(marks, marks_in(path())));
    if (resumes) {
        require_same(marks, path(), advice);
    } else if (recording_) {
        fs::remove(state() / inputs_name);
        capture();
    }
    if (recording_) {
        marks.add("the capture of the program", content_mark(*recording_));
    }
    if (resumes) {
        require_same(marks, path(), advice);
    } else {
        const std::string text = json_text(Json::object().add("format", inputs_format).add("inputs", marks));
        replace_file(state() / inputs_name, bytes_of(text), inputs_name);
    }
    return marks;
}

fs::path Folder::state() const {
    return path() / state_name;
}

Results Folder::publish(const std::function<Results()>& collect) {
    const Turn turn(state());
    journal_->read();
    Results results = collect();
    OutputFolder out(path());
    write_results_csv(out.staging() / csv_name, results);
    write_results_json(out.staging() / json_name, results);
    out.commit();
    return results;
}

}  // namespace tracefab::sweep
