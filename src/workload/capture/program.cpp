#include "workload/capture/program.hpp"

#include <elf.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "host/folders.hpp"
#include "host/host_process.hpp"

namespace tracefab {
namespace {

std::filesystem::path locate_program(const std::string& name, const std::optional<std::filesystem::path>& sysroot) {
    if (is_file(name)) {
        return name;
    }
    std::vector<std::filesystem::path> folders = search_folders();
    if (sysroot) {
        folders.insert(folders.begin(), {*sysroot / "usr/bin", *sysroot / "bin"});
    }
    for (const std::filesystem::path& folder : folders) {
        if (name.find('/') == std::string::npos && is_executable(folder / name)) {
            return folder / name;
        }
    }
    throw InputError(name, "there is no such program; give the path of an executable file");
}

std::string describe_machine(const ElfFile& elf) {
    switch (elf.machine) {
        case EM_X86_64: return "x86-64";
        case EM_386: return "32-bit x86";
        case EM_ARM: return "32-bit Arm";
        case EM_RISCV: return "32-bit or big-endian RISC-V";
        default:
            return fmt::format("ELF machine {}{}", elf.machine, elf.little_endian_64 ? "" : ", 32-bit or big-endian");
    }
}

InputError wrong_architecture(const CapturedProgram::Image& image) {
    std::string choices;
    for (const Isa* isa : known_isas()) {
        choices += fmt::format("{}{} with {}-gcc", choices.empty() ? "" : " or ", isa->name, isa->triplet);
    }
    return {image.path.string(), fmt::format("the program is for the wrong architecture ({}); build it for {}",
                                             describe_machine(image.elf), choices)};
}

CapturedProgram::Image read_program(const std::filesystem::path& path) {
    FileReader file(path);
    const ByteView script_marker = bytes_of("#!");
    const Bytes start = file.read(std::min(file.size(), script_marker.size()));
    if (std::equal(start.begin(), start.end(), script_marker.begin(), script_marker.end())) {
        throw InputError(path.string(), "this is a script; name the compiled program that it runs");
    }
    CapturedProgram::Image image{path, read_elf(path)};
    if (isa_of_elf_machine(image.elf.machine) == nullptr || !image.elf.little_endian_64) {
        throw wrong_architecture(image);
    }
    if (image.elf.code.empty() || image.elf.entry == Address{}) {
        throw InputError(path.string(), "this is an object file or a library; name a linked program");
    }
    if (access(path.c_str(), X_OK) != 0) {
        throw InputError(path.string(), "the program is not executable; run chmod +x on it");
    }
    return image;
}

/// QEMU prefers the file in the sysroot, and falls back on the host's own.
CapturedProgram::Image find_loader(const CapturedProgram& guest, const std::filesystem::path& sysroot) {
    const std::filesystem::path name = *guest.program.elf.interpreter;
    for (const std::filesystem::path& path : {sysroot / name.relative_path(), name}) {
        if (!is_file(path)) {
            continue;
        }
        CapturedProgram::Image loader{path, read_elf(path)};
        if (loader.elf.machine != guest.isa->elf_machine) {
            throw InputError(path.string(), fmt::format("this loader is not for {}; give --sysroot a folder that is",
                                                        guest.isa->name));
        }
        return loader;
    }
    throw InputError(guest.program.path.string(),
                     fmt::format("its loader {} is not in {}; give --sysroot the folder that has it, install g++-{}, "
                                 "or link with -static",
                                 name.string(), sysroot.string(), guest.isa->triplet));
}

}  // namespace

CapturedProgram find_guest_program(const std::string& name, const std::optional<std::filesystem::path>& sysroot) {
    CapturedProgram guest{.program = read_program(locate_program(name, sysroot)), .sysroot = sysroot};
    guest.isa = isa_of_elf_machine(guest.program.elf.machine);
    std::error_code ignored;
    if (sysroot && !std::filesystem::is_directory(*sysroot, ignored)) {
        throw InputError(sysroot->string(), "the sysroot is not a folder; name the one that holds the program's lib/");
    }
    if (guest.program.elf.interpreter) {
        guest.sysroot = sysroot.value_or(std::filesystem::path("/usr") / guest.isa->triplet);
        guest.loader = find_loader(guest, *guest.sysroot);
    }
    if (guest.sysroot) {
        guest.sysroot = std::filesystem::weakly_canonical(*guest.sysroot);
    }
    return guest;
}

}  // namespace tracefab
