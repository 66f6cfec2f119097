#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "files/elf/image_cache.hpp"
#include "files/elf/mapping.hpp"
#include "files/perf/records.hpp"

namespace tracefab::perf {

/// Finds the files that a recording names: by their paths in a symfs folder, or by their build IDs in a cache.
/// A file with another build ID than the recorded one would decode to what did not run, so it counts as missing.
class ImageFinder {
public:
    /// `build_ids` are the recording's, by path.
    ImageFinder(std::filesystem::path symfs, std::map<std::string, std::string> build_ids);

    /// Null if the mapping is of no file, or of one that is missing.
    std::shared_ptr<const Bytes> image_of(const Mmap2& record);
    /// At the addresses where it ran. None if it is missing.
    std::vector<Mapping> code_of(const KernelMmap& record);

    /// Their paths, with a remark where another build was found.
    const std::set<std::string>& missing() const { return missing_; }
    /// Throws if files are missing, none was found and there is no symfs folder: that is more use than a trace of gaps.
    void require_some() const;

private:
    /// Empty if it is missing. `cached_name` is what perf's cache calls such a file.
    std::filesystem::path find(const std::string& path, const std::string& id, const char* cached_name);
    std::vector<std::filesystem::path> places_by_id(const std::string& path, const std::string& id,
                                                    const char* cached_name) const;
    std::string recorded_id(const std::string& path, const std::string& in_record) const;

    std::filesystem::path symfs_;
    std::map<std::string, std::string> build_ids_;
    std::map<std::string, std::string> listed_;  ///< The paths in simpleperf's build_id_list, by build ID.
    std::map<std::pair<std::string, std::string>, std::filesystem::path> found_;  ///< By path and build ID.
    std::set<std::string> missing_;
    bool has_found_any_ = false;
    ImageCache images_;
};

}  // namespace tracefab::perf
