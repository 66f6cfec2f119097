#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "files/binary_file.hpp"
#include "files/mapping.hpp"
#include "qemu/wire.hpp"
#include "workload/guest_program.hpp"

namespace tracefab {

/// The files that a running guest has mapped as code, under the names that it knows them by.
class GuestImages {
public:
    explicit GuestImages(const GuestProgram& guest) : guest_(guest) {}

    /// The program and its loader.
    std::vector<Mapping> load(const qemu::Loaded& loaded);
    /// None if the place in the file cannot be read, as with a device or a deleted file.
    std::optional<Mapping> map(const std::filesystem::path& file, Address start, std::uint64_t size,
                               std::uint64_t file_offset);
    /// Makes up an image for `code` if it is what signal handlers return to.
    std::optional<Mapping> map_if_trampoline(Address start, ByteView code);
    /// Whether a decoder that has only the mappings finds `code` at `start`.
    bool holds(Address start, ByteView code) const;

private:
    void add_image(const GuestProgram::Image& image, std::uint64_t bias);
    std::string name_of(const std::filesystem::path& file, std::shared_ptr<const Bytes>& content);

    const GuestProgram& guest_;
    std::map<std::string, std::shared_ptr<const Bytes>> files_;
    std::vector<Mapping> mappings_;  ///< Oldest first.
};

}  // namespace tracefab
