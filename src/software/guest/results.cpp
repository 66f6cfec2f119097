#include "software/guest/results.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "files/perf/reader.hpp"
#include "files/perf/symfs.hpp"
#include "software/guest/cpio.hpp"

namespace tracefab::guest {
namespace {

namespace fs = std::filesystem;

/// The rest of the first line that has `start`.
std::optional<std::string> line_from(const std::string& text, std::string_view start) {
    const std::size_t found = text.find(start);
    return found != std::string::npos ? std::optional(text.substr(found, text.find_first_of("\r\n", found) - found))
                                      : std::nullopt;
}

std::optional<std::string> first_fault(const std::string& console) {
    for (const char* start : {"tracefab: ", "Unable to handle", "kernel BUG at", "Internal error:", "Kernel panic"}) {
        if (auto line = line_from(console, start)) {
            return line;
        }
    }
    return std::nullopt;
}

class Collector {
public:
    Collector(cpio::Reader& archive, const BootFiles& boot, fs::path folder, std::set<fs::path> ours)
        : archive_(archive), code_(boot.root), folder_(std::move(folder)), ours_(std::move(ours)) {}

    void take(const cpio::Entry& entry) {
        // The guest is not trusted to stay inside the folder.
        const fs::path name = image_path(entry.name).relative_path();
        if (S_ISDIR(entry.mode) || is_users_link(name, entry)) {
            return;
        }
        if (!S_ISREG(entry.mode) || name.empty()) {
            collected.warnings.push_back(
                fmt::format("the guest's {} is no regular file, and was left behind", name.string()));
            return;
        }
        std::vector<fs::path>& names = names_of_inode_[entry.inode];
        names.push_back(name);
        if (names.size() >= entry.links || entry.size != 0) {
            for (const fs::path& each : std::exchange(names, {})) {
                save(each, entry);
            }
        }
    }

    void finish() {
        for (const auto& [inode, names] : names_of_inode_) {
            for (const fs::path& name : names) {
                save(name, {.mode = S_IRUSR | S_IWUSR});
            }
        }
        for (const fs::path& name : collected.saved) {
            if (perf::is_perf_data(folder_ / name)) {
                add_code_named_in(folder_ / name);
            }
        }
        std::ranges::sort(collected.saved);
        collected.guest_files = std::move(code_);
    }

    Collected collected;

private:
    bool has_content(FileReader file, const cpio::Entry& entry) {
        bool is_same = file.size() == entry.size;
        if (is_same) {
            archive_.read_content(
                [&](ByteView piece) { is_same &= std::ranges::equal(piece, file.read(piece.size())); });
        }
        return is_same;
    }

    bool is_users_link(const fs::path& name, const cpio::Entry& entry) {
        const auto known = code_.find(BootFiles::working_folder / name);
        if (!S_ISLNK(entry.mode) || known == code_.end() || !fs::is_symlink(known->second)) {
            return false;
        }
        std::string target;
        archive_.read_content([&target](ByteView piece) { target.append(piece.begin(), piece.end()); });
        return fs::read_symlink(known->second) == target;
    }

    /// A name that was changed may be one that the guest has too.
    bool clashes(const fs::path& name) const {
        return fs::exists(folder_ / name) || fs::is_regular_file(folder_ / *name.begin());
    }

    void save(fs::path name, const cpio::Entry& entry) {
        fs::path& known = code_[BootFiles::working_folder / name];
        if (fs::is_regular_file(known) && has_content(FileReader(known), entry)) {
            return;
        }
        if (const fs::path top = *name.begin(); ours_.contains(top) || top.string().starts_with(".tracefab")) {
            collected.warnings.push_back(fmt::format("the guest's {0} is saved as guest-{0}", name.string()));
            name = "guest-" + name.string();
        }
        if (clashes(name)) {
            collected.warnings.push_back(
                fmt::format("the guest's file for {} was left behind, since another has that name", name.string()));
            return;
        }
        known = folder_ / name;
        fs::create_directories(known.parent_path());
        FileWriter file(known);
        archive_.read_content([&file](ByteView piece) { file.write(piece); });
        file.close();
        if ((entry.mode & S_IXUSR) != 0) {
            fs::permissions(known, fs::perms::owner_exec, fs::perm_options::add);
        }
        collected.saved.push_back(name);
    }

    void add_code_named_in(const fs::path& recording) {
        constexpr std::uint64_t longest_path = 4 * kibibyte;
        std::map<std::string, fs::path> unnamed = code_;
        FileReader file(recording);
        for (std::uint64_t start = 0; start < file.size(); start += mebibyte) {
            file.seek(start);
            const Bytes piece = file.read(std::min(file.remaining(), mebibyte + longest_path));
            for (auto at = piece.begin(); (at = std::find(at, piece.end(), '/')) != piece.end();) {
                const auto end = std::find(++at, piece.end(), 0);
                // A longer run of bytes without a null is trace.
                if (static_cast<std::uint64_t>(end - at) > longest_path) {
                    at = end - longest_path;
                } else if (const auto named = unnamed.extract(std::string(at, end));
                           named && fs::is_regular_file(named.mapped())) {
                    const fs::path image = symfs_file(folder_ / "symfs", named.key());
                    fs::create_directories(image.parent_path());
                    write_whole_file(image, read_whole_file(named.mapped()));
                }
            }
        }
    }

    cpio::Reader& archive_;
    std::map<std::string, fs::path> code_;
    fs::path folder_;
    std::set<fs::path> ours_;
    std::map<std::uint32_t, std::vector<fs::path>> names_of_inode_;
};

}  // namespace

bool has_booted(QemuSystem& qemu) {
    return qemu.channel(Channel::Status).text().starts_with("init");
}

Ending judge_ending(QemuSystem& qemu, const std::string& why_stopped) {
    using enum Ending::Kind;
    const std::string status = qemu.channel(Channel::Status).text();
    const std::optional<std::string> fault = first_fault(qemu.channel(Channel::Console).text());
    const ChildProcess::Ending end = qemu.status().value();
    const std::string how_qemu_ended =
        fmt::format("QEMU {} {}", end.by_signal ? "was killed by signal" : "exited with status", end.number);
    if (const auto refusal = line_from(status, "refused ")) {
        return {NotBooted, "the kernel " + *refusal + "; see dmesg.txt"};
    }
    if (!has_booted(qemu)) {
        return {NotBooted, fault.value_or(why_stopped.empty() ? how_qemu_ended : why_stopped)};
    }
    if (fault && line_from(qemu.channel(Channel::Console).text(), "Kernel panic")) {
        return {Oops, *fault};
    }
    if (const auto exit = line_from(status, "exit ")) {
        return {Exited, "", std::atoi(exit->substr(exit->find(' ')).c_str())};
    }
    if (!why_stopped.empty()) {
        return {Stopped, why_stopped};
    }
    return end.is_success() ? Ending{PoweredOff, "it was shut down before the command ended"}
                            : Ending{QemuDied, how_qemu_ended};
}

std::string kernel_log_of(QemuSystem& qemu) {
    std::string log = qemu.channel(Channel::Log).text();
    std::string console = qemu.channel(Channel::Console).text();
    std::erase(console, '\r');
    return log.empty() || line_from(console, "Kernel panic") ? console : log;
}

Collected collect_files(const fs::path& archive, const BootFiles& boot, const fs::path& folder,
                        std::set<fs::path> ours) {
    cpio::Reader reader(archive);
    Collector collector(reader, boot, folder, std::move(ours));
    while (const std::optional<cpio::Entry> entry = reader.next()) {
        collector.take(*entry);
    }
    collector.finish();
    return std::move(collector.collected);
}

}  // namespace tracefab::guest
