// Tells the model what a Linux guest runs, and what it does to the registers.
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <thread>
#include <utility>
#include <vector>

#include "qemu/guest/arm64_patterns.hpp"
#include "qemu/guest/clock.hpp"
#include "qemu/guest/code_pages.hpp"
#include "qemu/guest/cores.hpp"
#include "qemu/guest/firmware_calls.hpp"
#include "qemu/guest/news.hpp"
#include "qemu/guest/stimulus.hpp"
#include "qemu/guest/timekeeper.hpp"
#include "qemu/guest/when_built.hpp"
#include "qemu/guest/wire.hpp"
#include "qemu/plugin_api.hpp"

namespace tracefab::qemu {
namespace {

using Kind = News::Kind;

/// An instruction that may access a register.
struct Site {
    enum class Target : std::uint8_t { NotYetSeen, Memory, Registers };

    Target target = Target::NotYetSeen;
};

struct Translation {
    News news;
    BlockEnd end = BlockEnd::Plain;
    CodePages::Place place;
};

struct Plugin {
    explicit Plugin(std::uint8_t* memory) : ram(memory) {}

    std::uint8_t* ram;
    GuestBoard& board = *reinterpret_cast<GuestBoard*>(ram + guest_ram_size);
    NewsWriter news{board};
    Timekeeper time{board, news, ram + uart_offset};
    CodePages pages{news};
    Cores cores;
    FirmwareCalls firmware;

    std::uint64_t kernel_image = 0;
    std::uint64_t vectors = 0;
    std::uint64_t context_id_load = 0;  ///< A timer or a breakpoint can make QEMU part it from its `msr`.
    std::array<bool, most_guest_cpus> was_in_user{};
    std::array<std::uint32_t, most_guest_cpus> tasks{};
    std::array<std::uint64_t, most_guest_cpus> untraced_in_user{};
    std::array<bool, most_guest_cpus> is_interrupted{};
    std::array<FirmwareCalls::Call, most_guest_cpus> switched_off_by{};
    /// A kernel has very many barriers, and only the first few after a trace unit was used can matter to it.
    std::array<std::uint8_t, most_guest_cpus> barriers_to_report{};

    // They last as long as the translations that point to them.
    std::deque<Translation> blocks;
    std::deque<Site> sites;
};

// QEMU's callbacks have no other way to it, and may come while the process exits.
Plugin* plugin = nullptr;

std::uint64_t peek(std::uint64_t offset, std::size_t size) {
    std::uint64_t value = 0;
    if (offset <= guest_ram_size - size) {
        std::memcpy(&value, plugin->ram + offset, size);
    }
    return value;
}

/// Call it before the CPU changes its task, and before it may enable its tracer.
void put_untraced(unsigned cpu) {
    for (std::uint64_t& left = plugin->untraced_in_user[cpu]; left != 0;) {
        const auto count = static_cast<std::uint32_t>(std::min<std::uint64_t>(left, UINT32_MAX));
        plugin->news.put({plugin->time.last_read().count(), count, 0, Kind::Untraced}, cpu);
        left -= count;
    }
}

[[noreturn]] void give_up(const char* why) {
    std::fprintf(stderr, "tracefab: %s\n", why);
    _exit(EXIT_FAILURE);
}

/// A question whose answer may raise or lower the interrupt of any TRBE.
[[gnu::noinline]] void ask_cores(const News& question, unsigned cpu) {
    plugin->time.ask(question, cpu);
    for (unsigned each = 0; each < most_guest_cpus; ++each) {
        if (const bool level = plugin->board.is_interrupted[each];
            std::exchange(plugin->is_interrupted[each], level) != level) {
            plugin->cores.drive_interrupt(each, level);
        }
    }
}

[[gnu::noinline]] void wake_core(unsigned cpu, const News& block) {
    // A CPU that was switched off starts afresh, without its MMU.
    if (plugin->switched_off_by[cpu] == FirmwareCalls::Call::Suspend || !arm64::is_kernel_address(block.value)) {
        plugin->switched_off_by[cpu] = FirmwareCalls::Call::Other;
        ask_cores({.kind = Kind::PowerOn}, cpu);
    }
}

void on_block(unsigned cpu, void* user) {
    Translation& translation = *static_cast<Translation*>(user);
    News block = translation.news;
    plugin->time.begin_block(block, translation.end, cpu);
    if (plugin->switched_off_by[cpu] != FirmwareCalls::Call::Other) [[unlikely]] {
        wake_core(cpu, block);
    }
    const bool is_in_user = !arm64::is_kernel_address(block.value);
    if (std::exchange(plugin->was_in_user[cpu], is_in_user) && !is_in_user) [[unlikely]] {
        const std::uint64_t vector = block.value % arm64::vector_table_size;
        if (vector == arm64::user_trap_vector || vector == arm64::user_interrupt_vector) {
            plugin->vectors = block.value - vector;
        }
    }
    if (!plugin->board.is_traced[cpu]) {
        plugin->untraced_in_user[cpu] += is_in_user ? block.count : 0;
        plugin->time.pass(block.count, cpu);
        return;
    }
    // QEMU does not show an instruction that it runs again for an access to a device, and that may be a vector's first.
    const bool is_vector = !is_in_user && block.value - plugin->vectors < arm64::vector_table_size &&
                           block.value % arm64::vector_size <= sizeof(std::uint32_t);
    block.kind = is_vector ? Kind::Vector : Kind::Block;
    plugin->pages.note_use(block, translation.place, is_in_user ? plugin->tasks[cpu] : plugin->board.enables, cpu);
    plugin->news.put(block, cpu);
    if (plugin->board.setup.cores.has_trace_buffer) [[unlikely]] {
        if (const bool sleeps = translation.end == BlockEnd::Sleeps;
            --plugin->board.blocks_granted[cpu] <= 0 || sleeps) {
            ask_cores({.count = static_cast<std::uint16_t>(sleeps), .kind = Kind::Checkpoint}, cpu);
        }
    }
}

void access_system_register(const News& access) {
    const unsigned cpu = plugin->time.running_cpu();
    plugin->barriers_to_report[cpu] = 2;
    put_untraced(cpu);
    ask_cores(access, cpu);
    plugin->time.note_register_access();
}

std::uint64_t read_system_register(const std::byte* /*state*/, std::uint16_t encoding) {
    access_system_register({.detail = encoding, .kind = Kind::SystemRead});
    return plugin->board.system_value;
}

void write_system_register(const std::byte* state, std::uint16_t encoding, std::uint64_t value) {
    if (!Cores::knows_layout_of(state)) {
        give_up("this QEMU does not keep a CPU's registers as 7.2 does, so a guest cannot have an ETE");
    }
    plugin->board.translation = Cores::translation_of(state, plugin->board.setup.cores.is_at_el2);
    access_system_register({.value = value, .detail = encoding, .kind = Kind::SystemWrite});
}

/// ID_AA64DFR0_EL1, in which QEMU denies all trace.
std::uint64_t read_debug_features(const std::byte* /*state*/, std::uint16_t /*encoding*/) {
    // With an idle state the CPU is an older one, whose PMU lacks some registers.
    const std::uint64_t of_qemu = plugin->board.setup.has_idle_state ? 0x1030'5408 : 0x1030'5609;
    constexpr std::uint64_t trace_unit = 1ULL << 4U;
    constexpr std::uint64_t trace_filter = 1ULL << 40U;
    constexpr std::uint64_t trace_buffer = 1ULL << 44U;
    return of_qemu | trace_unit | trace_filter | (plugin->board.setup.cores.has_trace_buffer ? trace_buffer : 0);
}

void ignore_write(const std::byte* /*state*/, std::uint16_t /*encoding*/, std::uint64_t /*value*/) {}

void define_system_registers() {
    constexpr std::uint16_t debug_features = 0xC028;
    const GuestBoard::CoreSetup& setup = plugin->board.setup.cores;
    for (const std::uint16_t encoding : std::span(setup.registers).first(setup.register_count)) {
        plugin->cores.define<read_system_register, write_system_register>(encoding);
    }
    plugin->cores.define<read_debug_features, ignore_write>(debug_features);
}

template <Barrier barrier>
void before_barrier(unsigned cpu, void* /*user*/) {
    std::uint8_t& left = plugin->barriers_to_report[cpu];
    if (barrier == Barrier::Trace || left != 0) {
        left = barrier == Barrier::Trace ? 2 : left - 1;
        ask_cores({.detail = raw(barrier), .kind = Kind::Barrier}, cpu);
    }
}

void watch_barriers(TranslationBlock* block, std::span<const std::uint32_t> opcodes) {
    for (std::size_t index = 0; index < opcodes.size(); ++index) {
        const std::uint32_t opcode = opcodes[index];
        const auto callback = arm64::synchronises_trace(opcode)          ? before_barrier<Barrier::Trace>
                              : arm64::synchronises_data(opcode)         ? before_barrier<Barrier::Data>
                              : arm64::synchronises_instructions(opcode) ? before_barrier<Barrier::Instruction>
                                                                         : nullptr;
        if (callback != nullptr) {
            qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(block, index), callback, reads_no_registers,
                                                   nullptr);
        }
    }
}

/// In RAM; or beyond it, for a device.
std::uint64_t offset_of(MemoryAccess access, std::uint64_t address) {
    const HardwareAddress* where = qemu_plugin_get_hwaddr(access, address);
    const bool is_in_ram = where != nullptr && !qemu_plugin_hwaddr_is_io(where);
    return is_in_ram ? qemu_plugin_hwaddr_phys_addr(where) - raw(guest_ram_base) : guest_ram_size;
}

void before_load(unsigned cpu, void* user) {
    if (static_cast<const Site*>(user)->target != Site::Target::Memory) {
        plugin->time.ask({.kind = Kind::BeforeLoad}, cpu);
    }
}

void after_access(unsigned cpu, MemoryAccess access, std::uint64_t address, void* user) {
    Site::Target& target = static_cast<Site*>(user)->target;
    const std::uint64_t offset = offset_of(access, address);
    if (offset < window_offset || offset >= uart_offset) {
        target = target == Site::Target::NotYetSeen ? Site::Target::Memory : target;
        return;
    }
    target = Site::Target::Registers;
    const auto size = static_cast<std::uint16_t>(1U << qemu_plugin_mem_size_shift(access));
    const auto in_window = static_cast<std::uint32_t>(offset - window_offset);
    if (qemu_plugin_mem_is_store(access)) {
        put_untraced(cpu);
        plugin->time.ask({peek(offset, size), in_window, size, Kind::Store}, cpu);
    } else {
        const GuestBoard::Setup& setup = plugin->board.setup;
        plugin->time.tell({0, in_window, size, Kind::Load},
                          size > sizeof(std::uint32_t) ? setup.pair_access_time : setup.word_access_time, cpu);
    }
    plugin->time.note_register_access();
}

void store_stimulus(std::uint32_t offset, std::uint64_t value, unsigned bytes) {
    plugin->time.ask({value, offset, static_cast<std::uint16_t>(bytes), Kind::Stimulus}, plugin->time.running_cpu());
}

void after_saving_return_address(unsigned cpu, MemoryAccess access, std::uint64_t address, void* /*user*/) {
    // It is the first of a pair, on a stack that is aligned to the two.
    if (plugin->board.is_traced[cpu] && address % (2 * sizeof(address)) == 0) {
        plugin->news.put({.value = peek(offset_of(access, address), sizeof(address)), .kind = Kind::ReturnAddress},
                         cpu);
    }
}

void after_loading_context_id(unsigned cpu, MemoryAccess access, std::uint64_t address, void* /*user*/) {
    plugin->time.note_task_switch();
    put_untraced(cpu);
    plugin->tasks[cpu] = static_cast<std::uint32_t>(peek(offset_of(access, address), sizeof(std::uint32_t)));
    plugin->news.put({.value = plugin->tasks[cpu], .kind = Kind::ContextId}, cpu);
}

void before_firmware_call(unsigned cpu, void* /*user*/) {
    plugin->switched_off_by[cpu] = plugin->firmware.next_of(cpu);
    if (plugin->switched_off_by[cpu] != FirmwareCalls::Call::Other) {
        put_untraced(cpu);
        ask_cores({.kind = Kind::PowerOff}, cpu);
        plugin->time.note_sleep();
    }
    plugin->time.note_firmware_call();
}

void watch_kernel_code(TranslationBlock* block, std::uint64_t start, std::span<const std::uint32_t> opcodes) {
    // Without KASLR the modules lie below the image, which is what runs first and begins on such a boundary.
    constexpr std::uint64_t image_alignment = 128 * mebibyte;
    plugin->kernel_image = plugin->kernel_image != 0 ? plugin->kernel_image : round_down(start, image_alignment);
    const bool may_be_driver = plugin->board.setup.watches_whole_kernel || start < plugin->kernel_image;
    const auto watch = [block](std::size_t index, MemoryCallback callback, void* user) {
        qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(block, index), callback, reads_no_registers,
                                         loads_and_stores, user);
    };
    for (std::size_t index = 0; index < opcodes.size(); ++index) {
        if (may_be_driver && arm64::may_access_register(opcodes[index])) {
            Site* site = &plugin->sites.emplace_back();
            watch(index, after_access, site);
            if (arm64::may_read_register(opcodes[index])) {
                qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(block, index), before_load,
                                                       reads_no_registers, site);
            }
        } else if (arm64::saves_return_address(opcodes[index])) {
            watch(index, after_saving_return_address, nullptr);
        } else if (arm64::calls_firmware(opcodes[index])) {
            qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(block, index), before_firmware_call,
                                                   reads_no_registers, nullptr);
        } else if (const auto load = arm64::load_of_context_id(opcodes.first(index + 1))) {
            plugin->context_id_load = start + *load * sizeof(std::uint32_t);
        }
    }
    if (const std::uint64_t offset = plugin->context_id_load - start; offset < opcodes.size_bytes()) {
        watch(offset / sizeof(std::uint32_t), after_loading_context_id, nullptr);
    }
}

void take_over_clock() {
    if (!VirtualClock::can_move()) {
        give_up("this QEMU does not keep its clock as 7.2 does");
    }
    plugin->time.start();
}

void on_translation(TranslationBlock* block) {
    if (!plugin->time.has_started()) {
        take_over_clock();
    }
    std::vector<std::uint32_t> opcodes(qemu_plugin_tb_n_insns(block));
    if (opcodes.empty()) {
        return;
    }
    for (std::size_t index = 0; index < opcodes.size(); ++index) {
        copy_code(qemu_plugin_tb_get_insn(block, index), &opcodes[index], sizeof(std::uint32_t));
    }
    const std::uint64_t start = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(block, 0));
    Translation& translation = plugin->blocks.emplace_back(
        Translation{{start, opcodes.back(), static_cast<std::uint16_t>(opcodes.size()), Kind::Block},
                    end_of_block(opcodes.back()),
                    {static_cast<const std::uint8_t*>(qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(block, 0)))}});
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, reads_no_registers, &translation);
    if (arm64::is_kernel_address(start)) {
        watch_kernel_code(block, start, opcodes);
        if (plugin->board.setup.cores.has_trace_buffer) {
            watch_barriers(block, opcodes);
        }
    }
}

void on_flush() {
    plugin->blocks.clear();
    plugin->sites.clear();
}

void on_power_off() {
    if (plugin->time.has_started()) {
        plugin->time.finish();
    }
    plugin->news.send_last();
}

[[noreturn]] void die_with_the_model(int lifeline) {
    for (char nothing = 0; read(lifeline, &nothing, 1) < 0 && errno == EINTR;) {
    }
    give_up("the model's process has died, so its guest is stopped");
}

}  // namespace

bool install(std::span<char*> arguments) {
    const auto descriptor = [arguments](std::string_view name) {
        const char* const number = argument_in(arguments, name);
        return number != nullptr ? std::atoi(number) : -1;
    };
    void* memory = mmap(nullptr, guest_memory_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor(memory_argument), 0);
    if (memory == MAP_FAILED) {
        return false;
    }
    plugin = new Plugin(static_cast<std::uint8_t*>(memory));
    if (plugin->board.setup.cores.register_count != 0) {
        if (const char* missing = plugin->cores.look_up()) {
            std::fprintf(stderr,
                         "tracefab: this QEMU does not export %s, so a guest cannot have an ETE; Debian 12's does\n",
                         missing);
            return false;
        }
        when_built<define_system_registers>();
    }
    if (plugin->board.setup.has_stm) {
        when_built<add_stimulus_ports<store_stimulus>>();
    }
    if (plugin->board.setup.has_idle_state && !plugin->firmware.can_tell()) {
        std::fputs("tracefab: this QEMU hides a CPU's registers, so a guest cannot have an idle state\n", stderr);
        return false;
    }
    std::thread(die_with_the_model, descriptor(lifeline_argument)).detach();
    watch_translations<on_translation>();
    watch_flushes<on_flush>();
    watch_exit<on_power_off>();
    return true;
}

}  // namespace tracefab::qemu
