#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "host/descriptor.hpp"

namespace tracefab {

/// A file that has no name in any folder, so that nothing is left of it however the processes end.
class TemporaryFile {
public:
    enum class Kind : std::uint8_t {
        Inherited,  ///< In memory, and open in the programs that we start.
        InMemory,
        OnDisk,  ///< In $TMPDIR.
    };

    explicit TemporaryFile(Kind kind = Kind::Inherited);
    ~TemporaryFile();
    TemporaryFile(const TemporaryFile&) = delete;
    TemporaryFile& operator=(const TemporaryFile&) = delete;

    int descriptor() const { return descriptor_.number(); }
    /// It is right in this process and in those that inherit the file.
    std::filesystem::path path() const { return "/proc/self/fd/" + std::to_string(descriptor()); }

    /// Returns where the bytes lie. A failure of either is an InputError.
    off_t append(std::span<const std::byte> bytes) const;
    void read(off_t position, std::span<std::byte> bytes) const;
    std::string text() const { return text_from(0); }
    /// What has been written since the last call. Its room is given back, since a command may print without end.
    std::string take_new();
    /// Gives the file this size, and maps it for as long as this object lives. Call it once. `name` is for errors.
    std::uint8_t* share(std::size_t size, const std::string& name);

private:
    std::string text_from(std::size_t offset) const;

    Descriptor descriptor_;
    std::size_t taken_ = 0;
    std::span<std::uint8_t> mapped_;
};

}  // namespace tracefab
