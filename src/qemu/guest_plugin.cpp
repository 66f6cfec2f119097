// Tells the model what a Linux guest runs, and what it does to the registers. It decides nothing itself.
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "qemu/arm64_patterns.hpp"
#include "qemu/guest_wire.hpp"
#include "qemu/plugin_api.hpp"

namespace tracefab::qemu {
namespace {

using Kind = News::Kind;

/// An instruction that may access a register.
struct Site {
    enum class Target : std::uint8_t { NotYetSeen, Memory, Registers };

    Target target = Target::NotYetSeen;
};

/// Code as it lay at one address.
struct CodePage {
    std::uint32_t number = 0;
    std::uint32_t last_user = 0;  ///< For whom the model was last told of it.
};

struct Translation {
    News news;
    const std::uint8_t* code = nullptr;  ///< In QEMU's own mapping of the RAM.
    CodePage* page = nullptr;            ///< Looked up when it is first traced.
};

struct Plugin {
    std::uint8_t* ram = nullptr;
    GuestBoard* board = nullptr;
    NewsChunk* chunk = nullptr;
    std::size_t chunks_sent = 0;

    std::uint64_t unwatched = 0;
    std::optional<std::uint64_t> unwatched_at_firmware_call;
    std::uint64_t clock = 0;
    std::uint64_t kernel_image = 0;
    std::uint64_t vectors = 0;
    std::uint64_t context_id_load = 0;  ///< A timer or a breakpoint can make QEMU part it from its `msr`.
    std::array<bool, most_guest_cpus> was_in_user{};
    std::array<std::uint32_t, most_guest_cpus> tasks{};
    std::map<std::size_t, std::uint32_t> page_numbers;                  ///< By the hash of their content.
    std::map<std::pair<std::uint64_t, std::uint32_t>, CodePage> pages;  ///< By address and number.

    // They last as long as the translations that point to them.
    std::deque<Translation> blocks;
    std::deque<Site> sites;
};

// QEMU's callbacks have no other way to it, and may come while the process exits.
Plugin& plugin = *new Plugin;

void take(sem_t& semaphore) {
    if (!takes_soon(semaphore)) {
        while (sem_wait(&semaphore) != 0) {
        }
    }
}

[[gnu::noinline]] void send_chunk() {
    sem_post(&plugin.board->filled);
    take(plugin.board->emptied);
    plugin.chunk = &plugin.board->chunks[++plugin.chunks_sent % plugin.board->chunks.size()];
    plugin.chunk->size = 0;
}

void put(News news, unsigned cpu) {
    news.cpu = static_cast<std::uint8_t>(cpu);
    plugin.chunk->news[plugin.chunk->size++] = news;
    if (plugin.chunk->size == plugin.chunk->news.size()) {
        send_chunk();
    }
}

std::uint64_t peek(std::uint64_t offset, std::size_t size) {
    std::uint64_t value = 0;
    if (offset <= guest_ram_size - size) {
        std::memcpy(&value, plugin.ram + offset, size);
    }
    return value;
}

[[gnu::noinline]] void put_time() {
    plugin.unwatched_at_firmware_call.reset();
    if (plugin.unwatched != 0) {
        put({.value = std::exchange(plugin.unwatched, 0), .kind = Kind::Passed}, 0);
    }
    const std::uint64_t offset = plugin.board->clock_offset;
    if (const std::uint64_t clock = offset != 0 ? peek(offset, sizeof(clock)) : 0; clock != plugin.clock) {
        put({.value = plugin.clock = clock, .kind = Kind::Clock}, 0);
    }
}

void ask(const News& news, unsigned cpu) {
    put_time();
    put(news, cpu);
    send_chunk();
    take(plugin.board->answered);
}

CodePage& page_of(const Translation& block, unsigned cpu) {
    const std::uint64_t lead = block.news.value % code_page_size;
    const std::string_view content(reinterpret_cast<const char*>(block.code - lead), code_page_size);
    const auto [known, is_new] =
        plugin.page_numbers.try_emplace(std::hash<std::string_view>{}(content), plugin.page_numbers.size());
    for (std::size_t done = 0; is_new && done < content.size(); done += sizeof(std::uint64_t)) {
        News word{.kind = Kind::CodeWord};
        std::memcpy(&word.value, &content[done], sizeof(word.value));
        put(word, cpu);
    }
    return plugin.pages.try_emplace({block.news.value - lead, known->second}, CodePage{known->second}).first->second;
}

[[gnu::noinline]] void put_page(Translation& block, std::uint32_t user, unsigned cpu) {
    if (block.code != nullptr) {
        block.page = block.page != nullptr ? block.page : &page_of(block, cpu);
        block.page->last_user = user;
        put({block.news.value, block.page->number, block.news.count, Kind::Code}, cpu);
    }
}

void on_block(unsigned cpu, void* user) {
    constexpr std::uint64_t longest_silence = 1U << 21U;
    Translation& translation = *static_cast<Translation*>(user);
    News block = translation.news;
    const bool is_in_user = !arm64::is_kernel_address(block.value);
    if (std::exchange(plugin.was_in_user[cpu], is_in_user) && !is_in_user) [[unlikely]] {
        const std::uint64_t vector = block.value % arm64::vector_table_size;
        if (vector == arm64::user_trap_vector || vector == arm64::user_interrupt_vector) {
            plugin.vectors = block.value - vector;
        }
    }
    if (!plugin.board->is_traced[cpu]) {
        if ((plugin.unwatched += block.count) > longest_silence) [[unlikely]] {
            put_time();
            send_chunk();
        }
        return;
    }
    // QEMU does not show an instruction that it runs again for an access to a device, and that may be a vector's first.
    const bool is_vector = !is_in_user && block.value - plugin.vectors < arm64::vector_table_size &&
                           block.value % arm64::vector_size <= sizeof(std::uint32_t);
    if (plugin.unwatched != 0 || is_vector) [[unlikely]] {
        put_time();
        block.kind = is_vector ? Kind::Vector : Kind::Block;
    }
    if (const std::uint32_t runner = is_in_user ? plugin.tasks[cpu] : plugin.board->enables;
        translation.page == nullptr || translation.page->last_user != runner) [[unlikely]] {
        put_page(translation, runner, cpu);
    }
    put(block, cpu);
}

/// In RAM; or beyond it, for a device.
std::uint64_t offset_of(MemoryAccess access, std::uint64_t address) {
    const HardwareAddress* where = qemu_plugin_get_hwaddr(access, address);
    const bool is_in_ram = where != nullptr && !qemu_plugin_hwaddr_is_io(where);
    return is_in_ram ? qemu_plugin_hwaddr_phys_addr(where) - raw(guest_ram_base) : guest_ram_size;
}

void before_load(unsigned cpu, void* user) {
    if (static_cast<const Site*>(user)->target != Site::Target::Memory) {
        ask({.kind = Kind::BeforeLoad}, cpu);
    }
}

void after_access(unsigned cpu, MemoryAccess access, std::uint64_t address, void* user) {
    Site::Target& target = static_cast<Site*>(user)->target;
    const std::uint64_t offset = offset_of(access, address);
    if (offset - window_offset >= window_size) {
        target = target == Site::Target::NotYetSeen ? Site::Target::Memory : target;
        return;
    }
    target = Site::Target::Registers;
    const auto size = static_cast<std::uint16_t>(1U << qemu_plugin_mem_size_shift(access));
    const auto in_window = static_cast<std::uint32_t>(offset - window_offset);
    if (qemu_plugin_mem_is_store(access)) {
        ask({peek(offset, size), in_window, size, Kind::Store}, cpu);
    } else {
        put_time();
        put({0, in_window, size, Kind::Load}, cpu);
    }
}

void after_saving_return_address(unsigned cpu, MemoryAccess access, std::uint64_t address, void* /*user*/) {
    // It is the first of a pair, on a stack that is aligned to the two.
    if (plugin.board->is_traced[cpu] && address % (2 * sizeof(address)) == 0) {
        put({.value = peek(offset_of(access, address), sizeof(address)), .kind = Kind::ReturnAddress}, cpu);
    }
}

void after_loading_context_id(unsigned cpu, MemoryAccess access, std::uint64_t address, void* /*user*/) {
    plugin.tasks[cpu] = static_cast<std::uint32_t>(peek(offset_of(access, address), sizeof(std::uint32_t)));
    put({.value = plugin.tasks[cpu], .kind = Kind::ContextId}, cpu);
}

void before_firmware_call(unsigned /*cpu*/, void* /*user*/) {
    plugin.unwatched_at_firmware_call = plugin.unwatched;
}

void watch_kernel_code(TranslationBlock* block, std::uint64_t start, std::span<const std::uint32_t> opcodes) {
    // Without KASLR the modules lie below the image, which is what runs first and begins on such a boundary.
    constexpr std::uint64_t image_alignment = 128 * mebibyte;
    plugin.kernel_image = plugin.kernel_image != 0 ? plugin.kernel_image : round_down(start, image_alignment);
    const bool may_be_driver = plugin.board->watches_whole_kernel || start < plugin.kernel_image;
    const auto watch = [block](std::size_t index, MemoryCallback callback, void* user) {
        qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(block, index), callback, reads_no_registers,
                                         loads_and_stores, user);
    };
    for (std::size_t index = 0; index < opcodes.size(); ++index) {
        if (may_be_driver && arm64::may_access_register(opcodes[index])) {
            Site* site = &plugin.sites.emplace_back();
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
            plugin.context_id_load = start + *load * sizeof(std::uint32_t);
        }
    }
    if (const std::uint64_t offset = plugin.context_id_load - start; offset < opcodes.size_bytes()) {
        watch(offset / sizeof(std::uint32_t), after_loading_context_id, nullptr);
    }
}

void on_translation(TranslationBlock* block) {
    std::vector<std::uint32_t> opcodes(qemu_plugin_tb_n_insns(block));
    if (opcodes.empty()) {
        return;
    }
    for (std::size_t index = 0; index < opcodes.size(); ++index) {
        copy_code(qemu_plugin_tb_get_insn(block, index), &opcodes[index], sizeof(std::uint32_t));
    }
    const std::uint64_t start = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(block, 0));
    Translation& translation = plugin.blocks.emplace_back(
        Translation{{start, opcodes.back(), static_cast<std::uint16_t>(opcodes.size()), Kind::Block},
                    static_cast<const std::uint8_t*>(qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(block, 0)))});
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, reads_no_registers, &translation);
    if (arm64::is_kernel_address(start)) {
        watch_kernel_code(block, start, opcodes);
    }
}

void on_flush() {
    plugin.blocks.clear();
    plugin.sites.clear();
}

void on_power_off() {
    // How much runs between the call to power off and QEMU's end depends on the host.
    plugin.unwatched = plugin.unwatched_at_firmware_call.value_or(plugin.unwatched);
    put_time();
    sem_post(&plugin.board->filled);
}

[[noreturn]] void die_with_the_model(int lifeline) {
    for (char nothing = 0; read(lifeline, &nothing, 1) < 0 && errno == EINTR;) {
    }
    std::fputs("tracefab: the model's process has died, so its guest is stopped\n", stderr);
    _exit(EXIT_FAILURE);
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
    plugin.ram = static_cast<std::uint8_t*>(memory);
    plugin.board = reinterpret_cast<GuestBoard*>(plugin.ram + guest_ram_size);
    plugin.chunk = plugin.board->chunks.data();
    std::thread(die_with_the_model, descriptor(lifeline_argument)).detach();
    watch_translations<on_translation>();
    watch_flushes<on_flush>();
    watch_exit<on_power_off>();
    return true;
}

}  // namespace tracefab::qemu
