#include "files/perf/symfs.hpp"

#include <map>

#include "host/binary_file.hpp"
#include "host/folders.hpp"

namespace tracefab {

std::filesystem::path image_path(const std::string& path) {
    // The system would stop reading the name at a null, so what follows one must not cancel what precedes it.
    const std::filesystem::path name = path.substr(0, path.find('\0'));
    return ("/" / name.relative_path()).lexically_normal();
}

std::filesystem::path symfs_file(const std::filesystem::path& symfs, const std::string& path) {
    return symfs / image_path(path).relative_path();
}

std::filesystem::path vdso_file(const std::filesystem::path& symfs, const std::string& id) {
    const std::size_t lead = std::min<std::size_t>(id.size(), 2);
    return symfs / ".debug/.build-id" / id.substr(0, lead) / id.substr(lead) / "vdso";
}

void write_symfs(const std::filesystem::path& symfs, std::span<const Mapping> mappings) {
    create_folders(symfs);
    std::map<std::filesystem::path, const Bytes*> images;
    for (const Mapping& mapping : mappings) {
        const Bytes* first = images.emplace(image_path(mapping.path), mapping.file.get()).first->second;
        if (first != mapping.file.get() && *first != *mapping.file) {
            throw InputError(mapping.path, "two different images have this path; give each a name of its own");
        }
    }
    for (const auto& [name, content] : images) {
        std::filesystem::path file = symfs;
        for (const std::filesystem::path& part : name.relative_path()) {
            file /= part;
            if (type_at(file) == std::filesystem::file_type::symlink) {
                throw InputError(file.string(), "is a symbolic link, which may lead out of the folder; remove it");
            }
        }
        create_folders(file.parent_path());
        write_whole_file(file, *content);
    }
}

}  // namespace tracefab
