#include "files/perf/image_finder.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <utility>

#include "files/elf/build_id.hpp"
#include "files/elf/elf.hpp"
#include "files/elf/symbol_address.hpp"
#include "files/perf/layout.hpp"
#include "files/perf/symfs.hpp"
#include "host/folders.hpp"

namespace tracefab::perf {
namespace {

namespace fs = std::filesystem;

/// As long as a recording's field, which cuts longer IDs, and which older tools pad.
std::string padded_id(std::string id) {
    id.resize(2 * layout::longest_build_id, '0');
    return id;
}

/// Where perf record and perf archive put their copies. Empty if the user has no home.
fs::path users_build_id_cache() {
    if (const char* chosen = std::getenv("PERF_BUILDID_DIR")) {
        return chosen;
    }
    const char* home = std::getenv("HOME");
    return home != nullptr ? fs::path(home) / ".debug" : fs::path();
}

}  // namespace

ImageFinder::ImageFinder(fs::path symfs, std::map<std::string, std::string> build_ids)
    : symfs_(std::move(symfs)), build_ids_(std::move(build_ids)) {
    if (!is_file(symfs_ / "build_id_list")) {
        return;
    }
    std::ifstream lines(symfs_ / "build_id_list");
    for (std::string line; std::getline(lines, line);) {
        if (const std::size_t equals = line.find('='); line.starts_with("0x") && equals != std::string::npos) {
            listed_[padded_id(line.substr(2, equals - 2))] = line.substr(equals + 1);
        }
    }
}

std::string ImageFinder::recorded_id(const std::string& path, const std::string& in_record) const {
    const auto listed = build_ids_.find(path);
    return in_record.empty() && listed != build_ids_.end() ? listed->second : in_record;
}

std::shared_ptr<const Bytes> ImageFinder::image_of(const Mmap2& record) {
    const bool is_vdso = record.path == layout::vdso_name;
    if (!is_vdso && (!record.path.starts_with('/') || record.path.starts_with("//"))) {
        return nullptr;
    }
    const fs::path file = find(record.path, recorded_id(record.path, record.build_id), is_vdso ? "vdso" : "elf");
    return file.empty() ? nullptr : images_.load(file);
}

std::vector<Mapping> ImageFinder::code_of(const KernelMmap& record) {
    const fs::path file =
        find(kernel_image_path, recorded_id(std::string(layout::kernel_name), record.build_id), "elf");
    if (file.empty()) {
        return {};
    }
    const ElfFile kernel = read_elf(file);
    const std::optional<Address> linked = address_of_symbol(*kernel.content, record.symbol);
    const bool is_known = linked && record.start != Address{};  // It is zero for a user who may not know it.
    return kernel.code_mappings(is_known ? record.start + record.symbol_offset - *linked : 0, kernel_image_path);
}

std::vector<fs::path> ImageFinder::places_by_id(const std::string& path, const std::string& id,
                                                const char* cached_name) const {
    std::vector<fs::path> places;
    if (const auto listed = listed_.find(padded_id(id)); listed != listed_.end()) {
        places.push_back(symfs_file(symfs_, listed->second));
    }
    places.push_back(symfs_ / image_path(path).filename());
    for (const fs::path& cache : {symfs_ / ".debug", symfs_, users_build_id_cache()}) {
        for (const std::string& name : {id, padded_id(id)}) {
            // In a cache of an old perf the entry is the file itself.
            const fs::path entry = cache / ".build-id" / name.substr(0, 2) / name.substr(2);
            places.insert(places.end(), {entry / cached_name, entry});
        }
    }
    return places;
}

fs::path ImageFinder::find(const std::string& path, const std::string& id, const char* cached_name) {
    const auto [entry, is_new] = found_.try_emplace({path, id});
    fs::path& found = entry->second;
    if (!is_new) {
        return found;
    }
    const auto id_of = [this](const fs::path& file) { return build_id_of(*images_.load(file)); };
    const fs::path named = symfs_file(symfs_, path);
    const std::string its_id = is_file(named) && !id.empty() ? id_of(named) : "";
    if (is_file(named) && (its_id.empty() || padded_id(its_id) == padded_id(id))) {
        found = named;
    } else if (!id.empty()) {
        const std::vector<fs::path> places = places_by_id(path, id, cached_name);
        const auto place = std::ranges::find_if(
            places, [&](const fs::path& file) { return is_file(file) && padded_id(id_of(file)) == padded_id(id); });
        found = place != places.end() ? *place : fs::path();
    }
    if (found.empty()) {
        missing_.insert(is_file(named) ? path + " with build ID " + id : path);
    }
    has_found_any_ |= !found.empty();
    return found;
}

void ImageFinder::require_some() const {
    const auto program =
        std::ranges::find_if(missing_, [](const std::string& path) { return path != kernel_image_path; });
    if (std::error_code ignored; !has_found_any_ && program != missing_.end() && !fs::is_directory(symfs_, ignored)) {
        throw InputError(symfs_file(symfs_, *program).string(),
                         "cannot be read: there is no such symfs folder; name the one with the programs in --symfs");
    }
}

}  // namespace tracefab::perf
