// Tells the model what a Linux guest runs, and what it does to the registers. It also keeps the guest's time.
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
#include <tuple>
#include <utility>
#include <vector>

#include "qemu/arm64_patterns.hpp"
#include "qemu/guest_clock.hpp"
#include "qemu/guest_turns.hpp"
#include "qemu/guest_uart.hpp"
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
    enum class End : std::uint8_t { Plain, UsesClock, Spins, Sleeps };

    News news;
    End end = End::Plain;
    const std::uint8_t* code = nullptr;  ///< In QEMU's own mapping of the RAM.
    CodePage* page = nullptr;            ///< Looked up when it is first traced.
};

struct Plugin {
    std::uint8_t* ram = nullptr;
    GuestBoard* board = nullptr;
    NewsChunk* chunk = nullptr;
    std::size_t chunks_sent = 0;

    Time step;
    std::optional<Turns> turns;  ///< QEMU has no clock before its first translation.
    std::optional<SlowUart> uart;
    unsigned running = 0;
    std::int64_t instructions_left = 0;  ///< Of this turn.
    bool has_given_way = false;          ///< The turn is over, and the next may overlap it.
    bool has_slept = false;
    unsigned readings_since_timer = 0;
    Time finest_until;
    Time clock;  ///< As last read.
    Time told_clock;
    std::uint64_t told_rounds = 0;
    bool has_jumped = false;  ///< The model could not reckon the time from the instructions since it was told.

    std::uint64_t unwatched = 0;
    std::optional<std::pair<std::uint64_t, Time>> at_firmware_call;  ///< `unwatched` and `clock`.
    std::uint64_t kernel_image = 0;
    std::uint64_t vectors = 0;
    std::uint64_t context_id_load = 0;  ///< A timer or a breakpoint can make QEMU part it from its `msr`.
    std::array<bool, most_guest_cpus> was_in_user{};
    std::array<std::uint32_t, most_guest_cpus> tasks{};
    std::array<std::uint64_t, most_guest_cpus> untraced_in_user{};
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

void put_passed() {
    plugin.at_firmware_call.reset();
    if (plugin.unwatched != 0) {
        put({.value = std::exchange(plugin.unwatched, 0), .kind = Kind::Passed}, 0);
    }
}

void put_clock(Time time, unsigned cpu) {
    put_passed();
    const bool is_new_round = std::exchange(plugin.told_rounds, plugin.turns->rounds()) != plugin.turns->rounds();
    put({.value = time.count(), .count = static_cast<std::uint16_t>(is_new_round), .kind = Kind::Clock}, cpu);
    plugin.told_clock = time;
    plugin.has_jumped = false;
}

Time read_clock() {
    return plugin.clock = VirtualClock::now();
}

/// From the time that was last read.
void set_clock(Time time) {
    plugin.has_jumped |= time != plugin.clock;
    VirtualClock::move(std::exchange(plugin.clock, time), time);
}

void count_what_is_left() {
    if (plugin.clock < plugin.turns->end()) {
        plugin.instructions_left =
            static_cast<std::int64_t>((plugin.turns->end() - plugin.clock).count() / plugin.step.count());
    } else {
        plugin.instructions_left = 0;
        plugin.has_given_way = true;
        VirtualClock::end_turn();
    }
}

/// The kernel's log counts from the moment at which it sets up its clock, a few readings after it first sets a timer.
/// The clock starts again at each of those, so that the log has the model's time.
bool is_clock_final() {
    constexpr unsigned early_readings = 100;
    return plugin.readings_since_timer >= early_readings;
}

void restart_clock() {
    constexpr Time first_count = nanoseconds(16);  // Linux takes a counter that reads 0 for none at all.
    set_clock(first_count);
    plugin.turns.emplace(plugin.step, plugin.board->setup.seed);
}

Turns::Grain grain_at(Time time) {
    using enum Turns::Grain;
    if (time < plugin.finest_until) {
        return Finest;
    }
    if (plugin.uart->is_busy()) {
        return Fine;
    }
    return plugin.board->traced_cpus != 0 ? Medium : Coarse;
}

void begin_turn(unsigned cpu, Time length_of_block) {
    constexpr std::uint64_t most_untold = 16'384;
    const Time last_end = plugin.clock - std::min(plugin.clock, length_of_block);
    // Otherwise a timer may have fired, whose interrupt must not come early.
    if (!std::exchange(plugin.has_given_way, false)) {
        plugin.turns->note_seen(last_end);
    }
    const Time start = plugin.turns->begin(cpu, last_end, grain_at(last_end));
    set_clock(start + length_of_block);
    plugin.has_jumped |= std::exchange(plugin.running, cpu) != cpu;
    plugin.has_jumped |=
        std::exchange(plugin.has_slept, false) || start > plugin.told_clock + plugin.step * most_untold;
}

[[gnu::noinline]] void keep_time(const Translation& block, unsigned cpu) {
    const Time length = plugin.step * block.news.count;
    read_clock();
    if (cpu != plugin.running || plugin.has_given_way || plugin.has_slept) {
        begin_turn(cpu, length);
    }
    plugin.uart->update(plugin.clock);
    if (plugin.has_jumped && plugin.board->is_traced[cpu]) {
        put_clock(plugin.clock - length, cpu);
    }
    switch (block.end) {
        case Translation::End::Plain: break;
        case Translation::End::UsesClock:
            if (!is_clock_final() && (plugin.readings_since_timer != 0 || arm64::sets_timer(block.news.detail))) {
                ++plugin.readings_since_timer;
                restart_clock();
            }
            plugin.turns->note_seen(plugin.clock);
            break;
        case Translation::End::Spins:
            // Every round of a loop that waits for a character would cost the host a hundred times as long.
            if (plugin.uart->is_busy()) {
                plugin.turns->shorten(plugin.clock, Turns::Grain::Fine);
                set_clock(std::max(plugin.clock, plugin.turns->end()));
            }
            plugin.has_given_way = true;
            plugin.instructions_left = 0;
            return;
        case Translation::End::Sleeps:
            plugin.has_slept = true;
            plugin.instructions_left = 0;
            return;
    }
    count_what_is_left();
}

/// The model has one time, so what it is asked to do comes after all that any CPU has run.
void meet_model(const News& news, unsigned cpu) {
    read_clock();
    if (!is_clock_final()) {
        restart_clock();
    }
    set_clock(plugin.turns->reach(plugin.clock));
    put_clock(plugin.clock, cpu);
    put(news, cpu);
}

void go_on_at(Time time) {
    set_clock(std::max(plugin.clock, nanoseconds(whole_nanoseconds(time + nanoseconds(1) - Time{1}))));
    plugin.turns->note_seen(plugin.clock);
    // The next block tells the model its time, and sees what is left of the turn.
    plugin.has_jumped = true;
    plugin.instructions_left = 0;
}

void ask(const News& news, unsigned cpu) {
    meet_model(news, cpu);
    send_chunk();
    take(plugin.board->answered);
    go_on_at(plugin.board->model_time);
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

/// Call it before the CPU changes its task, and before it may enable its tracer.
void put_untraced(unsigned cpu) {
    for (std::uint64_t& left = plugin.untraced_in_user[cpu]; left != 0;) {
        const auto count = static_cast<std::uint32_t>(std::min<std::uint64_t>(left, UINT32_MAX));
        put({plugin.clock.count(), count, 0, Kind::Untraced}, cpu);
        left -= count;
    }
}

void on_block(unsigned cpu, void* user) {
    constexpr std::uint64_t longest_silence = 1U << 21U;
    Translation& translation = *static_cast<Translation*>(user);
    News block = translation.news;
    if ((plugin.instructions_left -= block.count) <= 0 || cpu != plugin.running ||
        translation.end != Translation::End::Plain || plugin.uart->has_character()) [[unlikely]] {
        keep_time(translation, cpu);
    }
    const bool is_in_user = !arm64::is_kernel_address(block.value);
    if (std::exchange(plugin.was_in_user[cpu], is_in_user) && !is_in_user) [[unlikely]] {
        const std::uint64_t vector = block.value % arm64::vector_table_size;
        if (vector == arm64::user_trap_vector || vector == arm64::user_interrupt_vector) {
            plugin.vectors = block.value - vector;
        }
    }
    if (!plugin.board->is_traced[cpu]) {
        plugin.untraced_in_user[cpu] += is_in_user ? block.count : 0;
        if ((plugin.unwatched += block.count) > longest_silence) [[unlikely]] {
            put_clock(read_clock(), cpu);
            send_chunk();
        }
        return;
    }
    // QEMU does not show an instruction that it runs again for an access to a device, and that may be a vector's first.
    const bool is_vector = !is_in_user && block.value - plugin.vectors < arm64::vector_table_size &&
                           block.value % arm64::vector_size <= sizeof(std::uint32_t);
    block.kind = is_vector ? Kind::Vector : Kind::Block;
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
    if (offset < window_offset || offset >= uart_offset) {
        target = target == Site::Target::NotYetSeen ? Site::Target::Memory : target;
        return;
    }
    target = Site::Target::Registers;
    const auto size = static_cast<std::uint16_t>(1U << qemu_plugin_mem_size_shift(access));
    const auto in_window = static_cast<std::uint32_t>(offset - window_offset);
    if (qemu_plugin_mem_is_store(access)) {
        put_untraced(cpu);
        ask({peek(offset, size), in_window, size, Kind::Store}, cpu);
    } else {
        const GuestBoard::Setup& setup = plugin.board->setup;
        meet_model({0, in_window, size, Kind::Load}, cpu);
        go_on_at(plugin.clock + (size > sizeof(std::uint32_t) ? setup.pair_access_time : setup.word_access_time));
    }
    // The drivers' races lie between accesses, and their polls yield to the other CPUs.
    constexpr std::uint64_t instructions_nearby = 4000;
    plugin.finest_until = plugin.clock + plugin.step * instructions_nearby;
    plugin.turns->shorten(plugin.clock, Turns::Grain::Finest);
}

void after_saving_return_address(unsigned cpu, MemoryAccess access, std::uint64_t address, void* /*user*/) {
    // It is the first of a pair, on a stack that is aligned to the two.
    if (plugin.board->is_traced[cpu] && address % (2 * sizeof(address)) == 0) {
        put({.value = peek(offset_of(access, address), sizeof(address)), .kind = Kind::ReturnAddress}, cpu);
    }
}

void after_loading_context_id(unsigned cpu, MemoryAccess access, std::uint64_t address, void* /*user*/) {
    // The task that leaves may go on elsewhere, and must do so later.
    plugin.turns->note_seen(read_clock());
    put_untraced(cpu);
    plugin.tasks[cpu] = static_cast<std::uint32_t>(peek(offset_of(access, address), sizeof(std::uint32_t)));
    put({.value = plugin.tasks[cpu], .kind = Kind::ContextId}, cpu);
}

void before_firmware_call(unsigned /*cpu*/, void* /*user*/) {
    plugin.at_firmware_call = {plugin.unwatched, read_clock()};
}

void watch_kernel_code(TranslationBlock* block, std::uint64_t start, std::span<const std::uint32_t> opcodes) {
    // Without KASLR the modules lie below the image, which is what runs first and begins on such a boundary.
    constexpr std::uint64_t image_alignment = 128 * mebibyte;
    plugin.kernel_image = plugin.kernel_image != 0 ? plugin.kernel_image : round_down(start, image_alignment);
    const bool may_be_driver = plugin.board->setup.watches_whole_kernel || start < plugin.kernel_image;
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

Translation::End end_of_block(std::uint32_t opcode) {
    using enum Translation::End;
    return arm64::uses_clock(opcode) ? UsesClock
           : arm64::spins(opcode)    ? Spins
           : arm64::sleeps(opcode)   ? Sleeps
                                     : Plain;
}

void take_over_clock() {
    if (!VirtualClock::can_move()) {
        std::fputs("tracefab: this QEMU does not keep its clock as 7.2 does\n", stderr);
        _exit(EXIT_FAILURE);
    }
    plugin.step = VirtualClock::instruction_time();
    plugin.turns.emplace(plugin.step, plugin.board->setup.seed);
}

void on_translation(TranslationBlock* block) {
    if (!plugin.turns) {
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
    Translation& translation = plugin.blocks.emplace_back(
        Translation{{start, opcodes.back(), static_cast<std::uint16_t>(opcodes.size()), Kind::Block},
                    end_of_block(opcodes.back()),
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
    if (plugin.turns) {
        std::tie(plugin.unwatched, plugin.clock) =
            plugin.at_firmware_call.value_or(std::pair{plugin.unwatched, plugin.clock});
        put_clock(plugin.clock, plugin.running);
    }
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
    plugin.uart.emplace(plugin.ram + uart_offset, plugin.board->setup.character_time);
    std::thread(die_with_the_model, descriptor(lifeline_argument)).detach();
    watch_translations<on_translation>();
    watch_flushes<on_flush>();
    watch_exit<on_power_off>();
    return true;
}

}  // namespace tracefab::qemu
