#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "files/elf/elf.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

/// A program that QEMU can run, with everything that it needs on this machine.
struct CapturedProgram {
    struct Image {
        std::filesystem::path path;
        ElfFile elf;
    };

    const Isa* isa = nullptr;
    Image program;
    std::optional<Image> loader;
    std::optional<std::filesystem::path> sysroot;  ///< Canonical.
};

/// A name without a slash is looked up in the current folder, then in the sysroot, then in PATH.
/// Throws InputError with the fix.
CapturedProgram find_guest_program(const std::string& name, const std::optional<std::filesystem::path>& sysroot);

}  // namespace tracefab
