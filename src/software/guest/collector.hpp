// The files that a guest sends.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "host/temporary_file.hpp"
#include "software/guest/boot_files.hpp"
#include "software/guest/cpio.hpp"

namespace tracefab::guest {

struct Collected {
    std::vector<std::filesystem::path> saved;  ///< Within the folder, in order.
    /// As BootFiles::root, with those that were sent. Some last only as long as the collector.
    std::map<std::string, std::filesystem::path> guest_files;
    std::vector<std::string> warnings;
};

/// Puts into a folder what the command made or changed in its own, and under symfs/ the code that its recordings name.
class Collector {
public:
    /// The guest writes cpio archives to `channel`. A file that has one of the names `ours` is renamed.
    Collector(const TemporaryFile& channel, const BootFiles& boot, std::filesystem::path folder,
              std::set<std::filesystem::path> ours);

    /// Takes the archive that has come since the last call, if one has. Returns the names that it added to `saved`.
    std::vector<std::filesystem::path> take_new();

    const Collected& collected() const { return collected_; }

private:
    void take(cpio::Reader& archive, const cpio::Entry& entry);
    bool is_users_link(cpio::Reader& archive, const std::filesystem::path& path, const cpio::Entry& entry);
    void keep(cpio::Reader& archive, const std::filesystem::path& path, const cpio::Entry& entry);
    void save(cpio::Reader& archive, std::filesystem::path name, const cpio::Entry& entry);
    void keep_code(cpio::Reader& archive, const std::filesystem::path& path);
    void add_code_named_in(const std::filesystem::path& recording);
    void add_code_mapped_in(const std::filesystem::path& recording);
    /// The guest's file of that path, which has no leading slash.
    void add_code(const std::filesystem::path& path);
    void add_vdso();

    const TemporaryFile& channel_;
    std::filesystem::path folder_;
    std::set<std::filesystem::path> ours_;
    Collected collected_;
    std::uint64_t taken_ = 0;
    std::map<std::uint32_t, std::vector<std::filesystem::path>> paths_of_inode_;
    std::deque<TemporaryFile> code_from_elsewhere_;
    std::set<std::string> in_symfs_;
};

}  // namespace tracefab::guest
