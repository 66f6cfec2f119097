// A commit happens at one instant: when the new manifest gets its name in the work folder. Before that, the work
// folder is rubbish to be cleared. After it, install() can be run again from any point at which it was killed.
#include "files/output_folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <utility>
#include <vector>

#include "host/folders.hpp"
#include "host/input_error.hpp"
#include "host/replacement.hpp"

namespace tracefab {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view work_name = ".tracefab-staging";
// In the work folder.
constexpr std::string_view staged_name = "new-files";
constexpr std::string_view draft_manifest_name = "draft-manifest";
constexpr std::string_view next_manifest_name = "next-manifest";

InputError in_the_way(const fs::path& path) {
    return {path.string(),
            "is in the way, and is not what tracefab wrote there; move it, or choose another --out folder"};
}

std::vector<fs::path> names_in(const fs::path& folder) {
    std::vector<fs::path> names;
    std::error_code failure;
    for (fs::directory_iterator entry(folder, failure); !failure && entry != fs::directory_iterator();
         entry.increment(failure)) {
        names.push_back(entry->path().filename());
    }
    require_success(failure, folder, "listed");
    return names;
}

/// Whether there is something of this type at `path`. Anything else there is in the way.
bool holds(const fs::path& path, fs::file_type expected) {
    const fs::file_type type = type_at(path);
    if (type != expected && type != fs::file_type::not_found) {
        throw in_the_way(path);
    }
    return type == expected;
}

/// Whether `name` is a regular file below `root`, with no link on the way to it.
bool holds_file(const fs::path& root, const fs::path& name) {
    fs::path path = root;
    for (const fs::path& part : name) {
        if (path != root && !holds(path, fs::file_type::directory)) {
            return false;
        }
        path /= part;
    }
    return holds(path, fs::file_type::regular);
}

void list_staged(const fs::path& root, const fs::path& folder, Manifest& manifest) {
    for (const fs::path& entry : names_in(root / folder)) {
        const fs::path name = folder / entry;
        if (type_at(root / name) == fs::file_type::directory) {
            list_staged(root, name, manifest);
        } else if (holds(root / name, fs::file_type::regular)) {
            manifest[name] = fingerprint_of(root / name);
        }
    }
}

void remove_work_folder(const fs::path& work) {
    std::error_code failure;
    fs::remove_all(work, failure);
    require_success(failure, work, "removed");
}

/// A commit must not fail halfway for want of a permission.
void require_writable(const fs::path& folder) {
    require_call(access(folder.c_str(), W_OK | X_OK) == 0 || errno == ENOENT, folder, "written");
}

/// As fs::remove_all(), but it allocates nothing.
void remove_tree_at(int parent, const char* name) {
    const Descriptor folder(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
    if (!folder) {
        unlinkat(parent, name, 0);
        return;
    }
    alignas(dirent64) std::array<char, 2 * sizeof(dirent64)> entries{};
    for (ssize_t size = 0; (size = getdents64(folder.number(), entries.data(), entries.size())) > 0;) {
        for (ssize_t offset = 0; offset < size;) {
            const auto* entry = reinterpret_cast<const dirent64*>(&entries[offset]);
            if (const std::string_view inner = entry->d_name; inner != "." && inner != "..") {
                remove_tree_at(folder.number(), entry->d_name);
            }
            offset += entry->d_reclen;
        }
    }
    unlinkat(parent, name, AT_REMOVEDIR);
}

/// Holds back every signal that can be.
class Undisturbed {
public:
    Undisturbed() {
        sigset_t all{};
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, &old_mask_);
    }
    ~Undisturbed() { sigprocmask(SIG_SETMASK, &old_mask_, nullptr); }
    Undisturbed(const Undisturbed&) = delete;
    Undisturbed& operator=(const Undisturbed&) = delete;

private:
    sigset_t old_mask_{};
};

}  // namespace

OutputFolder::OutputFolder(fs::path folder) : folder_(std::move(folder)), work_(folder_ / work_name) {
    bool is_staging = false;
    try {
        take_folder();
        require_writable(folder_);
        recover();
        is_staging = true;
        create_folders(staging());
        staging_when_new_ = version_of(staging());
        load_previous();
    } catch (...) {
        if (is_staging) {
            rmdir(staging().c_str());
            rmdir(work_.c_str());
        }
        remove_new_folders();
        throw;
    }
}

OutputFolder::~OutputFolder() {
    std::error_code ignored;
    if (!fs::exists(work_ / next_manifest_name, ignored)) {
        fs::remove_all(work_, ignored);
    }
    remove_new_folders();
}

void OutputFolder::discard_from_signal_handler() const {
    const Descriptor work(open(work_.c_str(), O_RDONLY | O_DIRECTORY));
    if (faccessat(work.number(), next_manifest_name.data(), F_OK, 0) != 0) {
        remove_tree_at(AT_FDCWD, work_.c_str());
    }
    remove_new_folders();
}

void OutputFolder::take_folder() {
    if (folder_.empty()) {
        throw InputError("--out", "the name is empty; name a folder");
    }
    fs::path partial;
    for (const fs::path& part : folder_) {
        partial /= part;
        std::error_code failure;
        if (fs::create_directory(partial, failure)) {
            new_folders_.insert(new_folders_.begin(), partial);
        }
        if (failure == std::errc::file_exists) {
            throw InputError(partial.string(), "is not a folder; choose another --out folder");
        }
        require_success(failure, partial, "created");
    }
    if (!lock_.emplace(folder_, Lock::On::Folder).try_alone()) {
        new_folders_.clear();  // They are the other run's now.
        throw InputError(folder_.string(), "another run is writing here; wait for it, or choose another --out folder");
    }
}

/// Only those that are still empty go.
void OutputFolder::remove_new_folders() const {
    for (const fs::path& folder : new_folders_) {
        rmdir(folder.c_str());
    }
}

fs::path OutputFolder::staging() const {
    return work_ / staged_name;
}

void OutputFolder::recover() {
    if (!holds(work_, fs::file_type::directory)) {
        return;
    }
    for (const fs::path& name : names_in(work_)) {
        if (name != staged_name && name != draft_manifest_name && name != next_manifest_name) {
            throw in_the_way(work_ / name);
        }
    }
    if (holds(work_ / next_manifest_name, fs::file_type::regular)) {
        Manifest unmoved = read_manifest(work_ / next_manifest_name);
        std::erase_if(unmoved, [this](const auto& entry) { return !holds_file(work_, staged_name / entry.first); });
        require_room(unmoved);
        install(unmoved);
    }
    remove_work_folder(work_);
}

OutputFolder::Version OutputFolder::version_of(const fs::path& path) {
    struct stat status {};
    require_call(lstat(path.c_str(), &status) == 0, path, "examined");
    return {status.st_dev, status.st_ino,
            std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec)};
}

bool OutputFolder::matches(const fs::path& file, const Fingerprint& fingerprint) {
    const std::pair now(version_of(file), fingerprint);
    if (const auto before = matched_.find(file); before != matched_.end() && before->second == now) {
        return true;
    }
    if (fingerprint_of(file) != fingerprint) {
        return false;
    }
    // A file system's clock moves in steps, so a change shows in the time only if the one before was a step earlier.
    if (now.first.device == staging_when_new_.device && now.first.changed < staging_when_new_.changed) {
        matched_.insert_or_assign(file, now);
    }
    return true;
}

void OutputFolder::load_previous() {
    const fs::path manifest = folder_ / manifest_name;
    previous_ = holds(manifest, fs::file_type::regular) ? read_manifest(manifest) : Manifest{};
    for (const auto& [name, fingerprint] : previous_) {
        const fs::path file = folder_ / name;
        if (*name.begin() == work_name || *name.begin() == manifest_name) {
            throw in_the_way(manifest);
        }
        if (holds_file(folder_, name) && !matches(file, fingerprint)) {
            throw in_the_way(file);
        }
        require_writable(file.parent_path());
    }
}

bool OutputFolder::goes_with_previous(const fs::path& name) const {
    if (type_at(folder_ / name) != fs::file_type::directory) {
        return previous_.contains(name);
    }
    const auto first_inside = previous_.upper_bound(name);
    if (first_inside == previous_.end() || !first_inside->first.native().starts_with((name / "").native())) {
        return false;
    }
    return std::ranges::all_of(names_in(folder_ / name),
                               [&](const fs::path& entry) { return goes_with_previous(name / entry); });
}

void OutputFolder::reserve(const fs::path& name) const {
    fs::path partial;
    for (const fs::path& part : name) {
        require_writable(folder_ / partial);
        partial /= part;
        const fs::file_type type = type_at(folder_ / partial);
        if (type == fs::file_type::directory && partial != name) {
            continue;
        }
        if (type != fs::file_type::not_found && !goes_with_previous(partial)) {
            throw in_the_way(folder_ / partial);
        }
        return;
    }
}

void OutputFolder::require_room(const Manifest& next) {
    load_previous();
    for (const auto& [name, fingerprint] : next) {
        reserve(name);
    }
}

void OutputFolder::commit() {
    Manifest next;
    list_staged(staging(), {}, next);
    require_room(next);
    write_manifest(work_ / draft_manifest_name, next);
    const Undisturbed undisturbed;
    move_into_place(work_ / draft_manifest_name, work_ / next_manifest_name);
    install(next);
    remove_work_folder(work_);
}

// Every old file goes before any new one comes, so the folder never holds files of two runs.
void OutputFolder::install(const Manifest& next) {
    for (const auto& [name, fingerprint] : previous_) {
        remove_file(folder_ / name);
        for (fs::path parent = name.parent_path(); !parent.empty(); parent = parent.parent_path()) {
            rmdir((folder_ / parent).c_str());  // Fails, as it should, while anything is left in it.
        }
    }
    remove_file(folder_ / manifest_name);
    for (const auto& [name, fingerprint] : next) {
        create_folders((folder_ / name).parent_path());
        move_into_place(staging() / name, folder_ / name);
    }
    move_into_place(work_ / next_manifest_name, folder_ / manifest_name);
}

}  // namespace tracefab
