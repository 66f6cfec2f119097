#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <span>

#include "host/binary_file.hpp"

namespace tracefab {

/// A nameless temporary file, made on first use. All writes come before any read. A failure is an InputError.
class SpillFile {
public:
    /// Returns where the bytes lie.
    long append(std::span<const std::byte> bytes);
    void read(long position, std::span<std::byte> bytes);

private:
    std::unique_ptr<std::FILE, FileCloser> file_;
};

}  // namespace tracefab
