#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "files/elf/mapping.hpp"
#include "host/binary_file.hpp"
#include "qemu/capture/wire.hpp"
#include "workload/capture/mark.hpp"
#include "workload/capture/program.hpp"
#include "workload/capture/warnings.hpp"

namespace tracefab {

/// Holds one copy of each file that any task maps as code, under the name that the guest knows it by.
class CapturedFiles {
public:
    explicit CapturedFiles(CaptureWarnings& warnings) : warnings_(warnings) {}

    /// Also replaces `content` with an equal copy that is already held.
    std::string name_of(const std::filesystem::path& file, const std::optional<std::filesystem::path>& sysroot,
                        std::shared_ptr<const Bytes>& content);

private:
    CaptureWarnings& warnings_;
    std::map<std::string, std::shared_ptr<const Bytes>> files_;
};

/// The code in one address space. A fork copies it.
class CapturedImages {
public:
    struct Entry {
        Mapping mapping;
        std::optional<Mark> added_by;  ///< None if it came with the program.
    };

    /// The program and its loader. `exec` is the trap that loaded them; its task is zero for the first program.
    CapturedImages(CapturedFiles& files, const CapturedProgram& guest, const qemu::Loaded& loaded, Milestone exec);

    const Isa& isa() const { return *isa_; }
    Milestone exec() const { return exec_; }
    std::vector<Mapping> mappings() const;

    /// None if the place in the file cannot be read, as with a device or a deleted file.
    std::optional<Mapping> map(const std::filesystem::path& file, Address start, std::uint64_t size,
                               std::uint64_t file_offset, const Mark& by);
    /// Makes up an image for `code` if it is what signal handlers return to.
    std::optional<Mapping> map_if_trampoline(Address start, ByteView code);
    /// Where a decoder that has only the mappings finds `code` at `start`. Null if it does not.
    const Entry* find(Address start, ByteView code) const;

private:
    void add_image(const CapturedProgram::Image& image, std::uint64_t bias);

    CapturedFiles* files_;
    const Isa* isa_;
    std::optional<std::filesystem::path> sysroot_;
    Milestone exec_;
    std::vector<Entry> entries_;  ///< Oldest first.
};

}  // namespace tracefab
