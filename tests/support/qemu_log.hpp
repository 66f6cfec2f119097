// QEMU's single-step log: a witness of what a program executes that owes nothing to our plugin.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tracefab/formats/isa/isa.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::test {

/// The path of a program built from traces/NAME.cpp by the target `workloads`: NAME for Armv8.0, armv9/NAME and
/// rv64/NAME.
std::filesystem::path workload(const std::string& name);

/// Debian 12's, which is installed or else prepared.
std::filesystem::path qemu_user(const Isa& isa);

/// The address of every instruction that starts, one that faults included, when `command` runs as a capture runs it:
///
///     env -i qemu-aarch64 -cpu cortex-a53 -seed 1 -L /usr/aarch64-linux-gnu -singlestep -d exec,nochain -D LOG -- ...
///
/// or, if its ELF header says RISC-V, with qemu-riscv64, sifive-u54 and /usr/riscv64-linux-gnu. One in a folder
/// `armv9` gets the CPU `max`.
/// A glibc program takes the same path only if it is named by the same text, and its standard streams are of the same
/// kinds. Here they are as shell() makes them: `input` is read, and output goes to regular files.
/// About 400,000 instructions a second.
std::vector<Address> single_step(const std::vector<std::string>& command,
                                 const std::filesystem::path& input = "/dev/null");

/// The same without RISC-V's ECALLs, which do not retire. An AArch64 program loses nothing.
std::vector<Address> single_step_less_ecalls(const std::vector<std::string>& command,
                                             const std::filesystem::path& input = "/dev/null");

/// An instruction that retires, and two registers as it finds them.
struct StackStep {
    Address pc{};
    Address stack{};
    Address link{};
};

/// The same again with the registers from `-d cpu`, for a single task. About 50,000 instructions a second.
std::vector<StackStep> single_step_stack(const std::vector<std::string>& command);

}  // namespace tracefab::test
