// The part of QEMU's plugin interface, version 1 (QEMU 7.2), that we use. Debian ships no header for it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tracefab::qemu {

inline constexpr int plugin_api_version = 1;
inline constexpr int reads_no_registers = 0;

using PluginId = std::uint64_t;
struct TranslationBlock;
struct GuestInstruction;

using ExecutionCallback = void (*)(unsigned vcpu, void* user);
using SystemCallCallback = void (*)(PluginId, unsigned vcpu, std::int64_t number, std::uint64_t, std::uint64_t,
                                    std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t,
                                    std::uint64_t);
using ReturnCallback = void (*)(PluginId, unsigned vcpu, std::int64_t number, std::int64_t result);

extern "C" {

void qemu_plugin_register_vcpu_tb_trans_cb(PluginId id, void (*callback)(PluginId, TranslationBlock*));
void qemu_plugin_register_vcpu_insn_exec_cb(GuestInstruction* instruction, ExecutionCallback callback, int flags,
                                            void* user);
void qemu_plugin_register_vcpu_syscall_cb(PluginId id, SystemCallCallback callback);
void qemu_plugin_register_vcpu_syscall_ret_cb(PluginId id, ReturnCallback callback);
/// Called when QEMU has dropped every translation.
void qemu_plugin_register_flush_cb(PluginId id, void (*callback)(PluginId));

std::size_t qemu_plugin_tb_n_insns(const TranslationBlock* block);
GuestInstruction* qemu_plugin_tb_get_insn(const TranslationBlock* block, std::size_t index);
std::uint64_t qemu_plugin_insn_vaddr(const GuestInstruction* instruction);
std::size_t qemu_plugin_insn_size(const GuestInstruction* instruction);
void* qemu_plugin_insn_haddr(const GuestInstruction* instruction);
/// Where the program's lowest code segment was loaded.
std::uint64_t qemu_plugin_start_code();
}

}  // namespace tracefab::qemu
