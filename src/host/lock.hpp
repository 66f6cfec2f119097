#pragma once

#include <cstdint>
#include <filesystem>

#include "host/descriptor.hpp"

namespace tracefab {

/// A lock between processes, which goes with this object or with its process. Every failure is an InputError.
class Lock {
public:
    /// A file is created if need be. Locking a folder leaves no file behind, but NFS cannot do it.
    enum class On : std::uint8_t { File, Folder };

    explicit Lock(std::filesystem::path path, On on = On::File);

    /// Waits until no other holds it.
    void take_turn() const;
    /// False if another holds it, or has removed what it is on.
    bool try_alone() const;
    /// Holds it beside any others. Returns whether there are none.
    bool join() const;

private:
    std::filesystem::path path_;
    Descriptor descriptor_;
};

}  // namespace tracefab
