#include "software/guest/collector.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "files/elf/build_id.hpp"
#include "files/elf/elf.hpp"
#include "files/perf/layout.hpp"
#include "files/perf/reader.hpp"
#include "files/perf/symfs.hpp"

namespace tracefab::guest {
namespace {

namespace fs = std::filesystem;

/// Empty for a path that is not beneath the command's folder.
fs::path name_in_working_folder(const fs::path& path) {
    const bool is_beneath = path.has_parent_path() && *path.begin() == BootFiles::working_folder;
    return is_beneath ? path.lexically_relative(BootFiles::working_folder) : fs::path();
}

bool has_content(FileReader file, cpio::Reader& archive, const cpio::Entry& entry) {
    bool is_same = file.size() == entry.size;
    if (is_same) {
        archive.read_content([&](ByteView piece) { is_same &= std::ranges::equal(piece, file.read(piece.size())); });
    }
    return is_same;
}

void write_image(const fs::path& file, ByteView content) {
    fs::create_directories(file.parent_path());
    write_whole_file(file, content);
}

/// Of a file that cannot be read, those that came before the error. The verdict reports that.
std::set<std::string> mapped_paths(const fs::path& recording) {
    std::set<std::string> paths;
    try {
        perf::Reader reader(recording, [](const InputError& /*error*/) {});
        while (const std::optional<perf::Record> record = reader.next()) {
            if (const auto* mapping = std::get_if<perf::Mmap2>(&*record)) {
                paths.insert(mapping->path);
            }
        }
    } catch (const InputError&) {
        return paths;
    }
    return paths;
}

}  // namespace

Collector::Collector(const TemporaryFile& channel, const BootFiles& boot, fs::path folder, std::set<fs::path> ours)
    : channel_(channel), folder_(std::move(folder)), ours_(std::move(ours)), collected_{.guest_files = boot.root} {
    ours_.insert("registers.csv");  // So that it is never taken for the log.
}

std::vector<fs::path> Collector::take_new() {
    const std::uint64_t size = fs::file_size(channel_.path());
    if (size == taken_) {
        return {};
    }
    std::vector<fs::path>& saved = collected_.saved;
    const std::ptrdiff_t saved_before = std::ssize(saved);
    cpio::Reader archive(channel_.path(), std::exchange(taken_, size));
    while (const std::optional<cpio::Entry> entry = archive.next()) {
        take(archive, *entry);
    }
    for (const auto& [inode, paths] : std::exchange(paths_of_inode_, {})) {
        for (const fs::path& path : paths) {
            keep(archive, path, {.mode = S_IRUSR | S_IWUSR});
        }
    }
    fallocate(channel_.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(taken_));

    std::vector<fs::path> added(saved.begin() + saved_before, saved.end());
    for (const fs::path& name : added) {
        if (perf::is_perf_data(folder_ / name)) {
            add_code_named_in(folder_ / name);
            add_code_mapped_in(folder_ / name);
            add_vdso();
        }
    }
    std::ranges::sort(saved);
    return added;
}

void Collector::take(cpio::Reader& archive, const cpio::Entry& entry) {
    // The guest is not trusted to stay inside the folder.
    const fs::path path = image_path(entry.name).relative_path();
    if (S_ISDIR(entry.mode) || is_users_link(archive, path, entry)) {
        return;
    }
    if (!S_ISREG(entry.mode) || !path.has_filename()) {
        collected_.warnings.push_back(fmt::format("the guest's {} is no regular file, and was left behind",
                                                  name_in_working_folder(path).string()));
        return;
    }
    std::vector<fs::path>& paths = paths_of_inode_[entry.inode];
    paths.push_back(path);
    if (paths.size() >= entry.links || entry.size != 0) {
        for (const fs::path& each : std::exchange(paths, {})) {
            keep(archive, each, entry);
        }
    }
}

bool Collector::is_users_link(cpio::Reader& archive, const fs::path& path, const cpio::Entry& entry) {
    const auto known = collected_.guest_files.find(path);
    if (!S_ISLNK(entry.mode) || known == collected_.guest_files.end() || !fs::is_symlink(known->second)) {
        return false;
    }
    std::string target;
    archive.read_content([&target](ByteView piece) { target.append(piece.begin(), piece.end()); });
    return fs::read_symlink(known->second) == target;
}

void Collector::keep(cpio::Reader& archive, const fs::path& path, const cpio::Entry& entry) {
    const fs::path& known = collected_.guest_files[path];
    if (fs::is_regular_file(known) && has_content(FileReader(known), archive, entry)) {
        return;
    }
    in_symfs_.erase(path);
    if (const fs::path name = name_in_working_folder(path); !name.empty()) {
        save(archive, name, entry);
    } else {
        keep_code(archive, path);
    }
}

void Collector::save(cpio::Reader& archive, fs::path name, const cpio::Entry& entry) {
    fs::path& known = collected_.guest_files[BootFiles::working_folder / name];
    if (const fs::path top = *name.begin(); ours_.contains(top) || top.string().starts_with(".tracefab")) {
        collected_.warnings.push_back(fmt::format("the guest's {0} is saved as guest-{0}", name.string()));
        name = "guest-" + name.string();
    }
    // A name that was changed may be one that the guest has too.
    if (fs::exists(folder_ / name) || fs::is_regular_file(folder_ / *name.begin())) {
        collected_.warnings.push_back(
            fmt::format("the guest's file for {} was left behind, since another has that name", name.string()));
        return;
    }
    known = folder_ / name;
    fs::create_directories(known.parent_path());
    FileWriter file(known);
    archive.read_content([&file](ByteView piece) { file.write(piece); });
    file.close();
    if ((entry.mode & S_IXUSR) != 0) {
        fs::permissions(known, fs::perms::owner_exec, fs::perm_options::add);
    }
    collected_.saved.push_back(name);
}

void Collector::keep_code(cpio::Reader& archive, const fs::path& path) {
    constexpr std::size_t most_files = 256;  // Each takes a descriptor.
    if (code_from_elsewhere_.size() == most_files) {
        return;
    }
    const TemporaryFile& file = code_from_elsewhere_.emplace_back(TemporaryFile::Kind::OnDisk);
    archive.read_content([&file](ByteView piece) { file.append(std::as_bytes(piece)); });
    if (is_elf_file(file.path())) {
        collected_.guest_files[path] = file.path();
    } else {
        code_from_elsewhere_.pop_back();
    }
}

void Collector::add_code_named_in(const fs::path& recording) {
    constexpr std::uint64_t longest_path = 4 * kibibyte;
    FileReader file(recording);
    for (std::uint64_t start = 0; start < file.size(); start += mebibyte) {
        file.seek(start);
        const Bytes piece = file.read(std::min(file.remaining(), mebibyte + longest_path));
        for (auto at = piece.begin(); (at = std::find(at, piece.end(), '/')) != piece.end();) {
            const auto end = std::find(++at, piece.end(), 0);
            // A longer run of bytes without a null is trace.
            if (static_cast<std::uint64_t>(end - at) > longest_path) {
                at = end - longest_path;
            } else {
                add_code(std::string(at, end));
            }
        }
    }
}

// In compressed records a path need not show as text.
void Collector::add_code_mapped_in(const fs::path& recording) {
    for (const std::string& path : mapped_paths(recording)) {
        add_code(fs::path(path).relative_path());
    }
}

void Collector::add_code(const fs::path& path) {
    if (const auto named = collected_.guest_files.find(path);
        named != collected_.guest_files.end() && fs::is_regular_file(named->second) && in_symfs_.insert(path).second) {
        write_image(symfs_file(folder_ / "symfs", path), read_whole_file(named->second));
    }
}

// The host's perf would take its own for the guest's.
void Collector::add_vdso() {
    const auto vdso = collected_.guest_files.find("vdso");
    if (vdso == collected_.guest_files.end() || !is_elf_file(vdso->second)) {
        return;
    }
    const Bytes image = read_whole_file(vdso->second);
    // A compressed or piped recording has no build IDs, and knows it only by name.
    write_image(symfs_file(folder_ / "symfs", std::string(perf::layout::vdso_name)), image);
    if (const std::string id = build_id_of(image); !id.empty()) {
        write_image(vdso_file(folder_ / "symfs", id), image);
    }
}

}  // namespace tracefab::guest
