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
using MemoryAccess = std::uint32_t;
using MemoryCallback = void (*)(unsigned vcpu, MemoryAccess access, std::uint64_t address, void* user);
struct HardwareAddress;

inline constexpr int loads_and_stores = 3;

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

// For whole systems.
void qemu_plugin_register_atexit_cb(PluginId id, void (*callback)(PluginId, void*), void* user);
void qemu_plugin_register_vcpu_tb_exec_cb(TranslationBlock* block, ExecutionCallback callback, int flags, void* user);
/// The callback follows the access.
void qemu_plugin_register_vcpu_mem_cb(GuestInstruction* instruction, MemoryCallback callback, int flags, int kinds,
                                      void* user);
const void* qemu_plugin_insn_data(const GuestInstruction* instruction);
HardwareAddress* qemu_plugin_get_hwaddr(MemoryAccess access, std::uint64_t address);
bool qemu_plugin_hwaddr_is_io(const HardwareAddress* address);
std::uint64_t qemu_plugin_hwaddr_phys_addr(const HardwareAddress* address);
unsigned qemu_plugin_mem_size_shift(MemoryAccess access);
bool qemu_plugin_mem_is_store(MemoryAccess access);
}

}  // namespace tracefab::qemu
