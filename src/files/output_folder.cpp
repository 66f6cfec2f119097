// A commit happens at one instant: when the new manifest gets its name in the work folder. Before that, the work
// folder is rubbish to be cleared. After it, install() can be run again from any point at which it was killed.
#include "files/output_folder.hpp"

#include <unistd.h>

#include <cerrno>
#include <utility>
#include <vector>

#include "config/input_error.hpp"
#include "files/folders.hpp"

namespace tracefab {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view manifest_name = ".tracefab-manifest";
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

void move_file(const fs::path& from, const fs::path& to) {
    std::error_code failure;
    fs::rename(from, to, failure);
    require_success(failure, to, "written");
}

void remove_file(const fs::path& file) {
    std::error_code failure;
    fs::remove(file, failure);
    require_success(failure, file, "removed");
}

void remove_work_folder(const fs::path& work) {
    std::error_code failure;
    fs::remove_all(work, failure);
    require_success(failure, work, "removed");
}

/// A commit must not fail halfway for want of a permission.
void require_writable(const fs::path& folder) {
    if (access(folder.c_str(), W_OK | X_OK) != 0 && errno != ENOENT) {
        require_success({errno, std::generic_category()}, folder, "written");
    }
}

}  // namespace

OutputFolder::OutputFolder(fs::path folder) : folder_(std::move(folder)), lock_(folder_) {
    require_writable(folder_);
    recover();
    load_previous();
    try {
        create_folders(staging());
    } catch (const InputError&) {
        rmdir((folder_ / work_name).c_str());
        throw;
    }
}

OutputFolder::~OutputFolder() {
    std::error_code ignored;
    if (!fs::exists(folder_ / work_name / next_manifest_name, ignored)) {
        fs::remove_all(folder_ / work_name, ignored);
    }
}

fs::path OutputFolder::staging() const {
    return folder_ / work_name / staged_name;
}

void OutputFolder::recover() {
    const fs::path work = folder_ / work_name;
    if (!holds(work, fs::file_type::directory)) {
        return;
    }
    for (const fs::path& name : names_in(work)) {
        if (name != staged_name && name != draft_manifest_name && name != next_manifest_name) {
            throw in_the_way(work / name);
        }
    }
    if (holds(work / next_manifest_name, fs::file_type::regular)) {
        Manifest unmoved = read_manifest(work / next_manifest_name);
        std::erase_if(unmoved, [&work](const auto& entry) { return !holds_file(work, staged_name / entry.first); });
        require_room(unmoved);
        install(unmoved);
    }
    remove_work_folder(work);
}

void OutputFolder::load_previous() {
    const fs::path manifest = folder_ / manifest_name;
    previous_ = holds(manifest, fs::file_type::regular) ? read_manifest(manifest) : Manifest{};
    for (const auto& [name, fingerprint] : previous_) {
        const fs::path file = folder_ / name;
        if (*name.begin() == work_name || *name.begin() == manifest_name) {
            throw in_the_way(manifest);
        }
        if (holds_file(folder_, name) && fingerprint_of(file) != fingerprint) {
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
    for (const fs::path& entry : names_in(folder_ / name)) {
        if (!goes_with_previous(name / entry)) {
            return false;
        }
    }
    return true;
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
    const fs::path work = folder_ / work_name;
    Manifest next;
    list_staged(staging(), {}, next);
    require_room(next);
    write_manifest(work / draft_manifest_name, next);
    move_file(work / draft_manifest_name, work / next_manifest_name);
    install(next);
    remove_work_folder(work);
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
        move_file(staging() / name, folder_ / name);
    }
    move_file(folder_ / work_name / next_manifest_name, folder_ / manifest_name);
}

}  // namespace tracefab
