// The part of QEMU's plugin interface that we use, and all that differs between its versions 1 (QEMU 7.2) and 7 (11.1).
// Debian ships no header for it. A plugin includes this once, and defines install().
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

#include "qemu/plugin_options.hpp"

namespace tracefab::qemu {

inline constexpr int reads_no_registers = 0;
inline constexpr int loads_and_stores = 3;

using PluginId = std::uint64_t;
struct TranslationBlock;
struct GuestInstruction;
struct HardwareAddress;
using MemoryAccess = std::uint32_t;

using ExecutionCallback = void (*)(unsigned vcpu, void* user);
using MemoryCallback = void (*)(unsigned vcpu, MemoryAccess access, std::uint64_t address, void* user);

/// Gets the plugin's own arguments. False if they will not do.
bool install(std::span<char*> arguments);

// These are the same in every version.
extern "C" {

void qemu_plugin_register_vcpu_insn_exec_cb(GuestInstruction* instruction, ExecutionCallback callback, int flags,
                                            void* user);
std::size_t qemu_plugin_tb_n_insns(const TranslationBlock* block);
GuestInstruction* qemu_plugin_tb_get_insn(const TranslationBlock* block, std::size_t index);
std::uint64_t qemu_plugin_insn_vaddr(const GuestInstruction* instruction);
std::size_t qemu_plugin_insn_size(const GuestInstruction* instruction);
void* qemu_plugin_insn_haddr(const GuestInstruction* instruction);
/// Where the program's lowest code segment was loaded.
std::uint64_t qemu_plugin_start_code();

// For whole systems.
void qemu_plugin_register_vcpu_tb_exec_cb(TranslationBlock* block, ExecutionCallback callback, int flags, void* user);
/// The callback follows the access.
void qemu_plugin_register_vcpu_mem_cb(GuestInstruction* instruction, MemoryCallback callback, int flags, int kinds,
                                      void* user);
HardwareAddress* qemu_plugin_get_hwaddr(MemoryAccess access, std::uint64_t address);
bool qemu_plugin_hwaddr_is_io(const HardwareAddress* address);
std::uint64_t qemu_plugin_hwaddr_phys_addr(const HardwareAddress* address);
unsigned qemu_plugin_mem_size_shift(MemoryAccess access);
bool qemu_plugin_mem_is_store(MemoryAccess access);
}

namespace versioned {

inline constexpr int copies_code = 3;
inline constexpr int passes_user_pointers = 7;  ///< After the other arguments, in place of the ID before them.
inline constexpr int newest = 7;

/// The start of what QEMU tells a plugin of itself.
struct Info {
    const char* target;
    int oldest_version;
    int version;
};

inline int version = 0;
inline PluginId id = 0;
inline std::string_view target;

// Their true types depend on the version.
extern "C" {
void qemu_plugin_register_vcpu_tb_trans_cb();
void qemu_plugin_register_vcpu_syscall_cb();
void qemu_plugin_register_vcpu_syscall_ret_cb();
void qemu_plugin_register_flush_cb();
void qemu_plugin_register_atexit_cb();
void qemu_plugin_insn_data();
}

/// Has QEMU call `handler` with the arguments that all versions pass.
template <auto handler, class... Argument>
void subscribe(void (*registrar)(), void (* /*handler*/)(Argument...)) {
    using Old = void (*)(PluginId, Argument...);
    using New = void (*)(Argument..., void*);
    if (version < passes_user_pointers) {
        reinterpret_cast<void (*)(PluginId, Old, void*)>(registrar)(
            id, [](PluginId /*id*/, Argument... arguments) { handler(arguments...); }, nullptr);
    } else {
        reinterpret_cast<void (*)(PluginId, New, void*)>(registrar)(
            id, [](Argument... arguments, void* /*user*/) { handler(arguments...); }, nullptr);
    }
}

}  // namespace versioned

/// QEMU's name for the guest's instruction set. Only during install().
inline std::string_view target_name() {
    return versioned::target;
}

template <void (*handler)(TranslationBlock*)>
void watch_translations() {
    versioned::subscribe<handler>(versioned::qemu_plugin_register_vcpu_tb_trans_cb, handler);
}

/// The handler is called when QEMU has dropped every translation.
template <void (*handler)()>
void watch_flushes() {
    versioned::subscribe<handler>(versioned::qemu_plugin_register_flush_cb, handler);
}

template <void (*handler)()>
void watch_exit() {
    versioned::subscribe<handler>(versioned::qemu_plugin_register_atexit_cb, handler);
}

/// `call` gets the CPU, the number and eight arguments; `back` the CPU, the number and the result.
template <auto call, auto back>
void watch_system_calls() {
    versioned::subscribe<call>(versioned::qemu_plugin_register_vcpu_syscall_cb, call);
    versioned::subscribe<back>(versioned::qemu_plugin_register_vcpu_syscall_ret_cb, back);
}

/// As much of the instruction as there is room for. Only during its translation.
inline void copy_code(const GuestInstruction* instruction, void* to, std::size_t room) {
    void (*const function)() = versioned::qemu_plugin_insn_data;
    const std::size_t size = std::min(room, qemu_plugin_insn_size(instruction));
    if (versioned::version < versioned::copies_code) {
        std::memcpy(to, reinterpret_cast<const void* (*)(const GuestInstruction*)>(function)(instruction), size);
    } else {
        reinterpret_cast<std::size_t (*)(const GuestInstruction*, void*, std::size_t)>(function)(instruction, to, size);
    }
}

// NOLINTBEGIN(misc-definitions-in-headers): each plugin is one translation unit
extern "C" {

[[gnu::visibility("default")]] int qemu_plugin_version = 1;

[[gnu::visibility("default")]] int qemu_plugin_install(PluginId id, const versioned::Info* info, int argc,
                                                       char** argv) {
    versioned::id = id;
    versioned::version = info->version;
    versioned::target = info->target;
    const std::span arguments(argv, argc);
    if (argument_in(arguments, trial_argument) != nullptr) {
        _exit(info->version <= versioned::newest ? trial_passed : trial_too_new);
    }
    return install(arguments) ? 0 : -1;
}
}

/// No version suits every QEMU, which reads ours before it passes any argument. But glibc gives its whole command to
/// this.
[[gnu::constructor]] inline void declare_version(int argc, char** argv) {
    char** const option = std::find(argv, argv + argc, std::string_view("-plugin"));
    if (argv + argc - option > 1) {
        const std::string_view text = option[1];
        const std::size_t at = text.rfind(version_argument);
        qemu_plugin_version =
            at != std::string_view::npos ? std::atoi(&text[at] + version_argument.size()) : qemu_plugin_version;
    }
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace tracefab::qemu
