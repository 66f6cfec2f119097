// How the plugin in a Linux guest's QEMU reports to the model. Both ends come from one build, so this may change
// freely.
//
// The shared memory is the guest's RAM and then a GuestBoard. The top of the RAM is hidden from the kernel, and holds
// an image of the registers, since QEMU lets a plugin neither add a device nor change what a load returns.
#pragma once

#include <semaphore.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "tracefab/formats/types.hpp"

namespace tracefab::qemu {

// The plugin's arguments, which are descriptors: of the shared memory, and of a pipe that closes when the model ends.
inline constexpr std::string_view memory_argument = "memory=";
inline constexpr std::string_view lifeline_argument = "lifeline=";

inline constexpr Address guest_ram_base{0x4000'0000};  ///< Of QEMU's board "virt".
inline constexpr std::uint64_t guest_ram_size = gibibyte;
inline constexpr std::uint64_t window_size = 16 * mebibyte;
inline constexpr std::uint64_t window_offset = guest_ram_size - window_size;
inline constexpr std::uint64_t uart_offset = guest_ram_size - 4 * kibibyte;  ///< The window's last page.
inline constexpr Address stimulus_base{0x0C00'0000};  ///< The board keeps 32 MiB there for devices that are added.
inline constexpr std::uint64_t stimulus_size = 16 * mebibyte;  ///< For each STM.
inline constexpr std::size_t most_guest_stms = 2;
inline constexpr std::size_t most_guest_cpus = 128;
inline constexpr std::size_t code_page_size = 4 * kibibyte;  ///< No block crosses one, whatever the kernel's pages.
inline constexpr Frequency counter_clock{62'500'000};        ///< Of the CPUs' timers.
inline constexpr unsigned trbe_interrupt = 31;               ///< The last of a CPU's private ones.

struct TranslationControls {
    std::uint64_t low_tables = 0;
    std::uint64_t high_tables = 0;
    std::uint64_t control = 0;
};

/// QEMU runs the CPUs in turn on one thread, so the news of all of them is one sequence.
struct News {
    enum class Kind : std::uint8_t {
        Block,   ///< `count` instructions start at `value`, and the last is `detail`. A fault may cut them short.
        Vector,  ///< The same, at the start of an exception's handler.
        ReturnAddress,  ///< That handler has saved ELR_EL1, which is `value`.
        ContextId,      ///< `value` is about to be written to CONTEXTIDR_EL1.
        CodeWord,       ///< The next 8 bytes of a page of code that is new to the model. Such pages count from 0.
        /// `count` instructions at `value` are about to be traced, in the page numbered `detail`. It comes once for
        /// each block, and again for each page when another task runs it or, in the kernel, after `enables` has grown.
        Code,
        Passed,    ///< `value` instructions have run that no ETM watched.
        Untraced,  ///< By `value` picoseconds, the task has run `detail` more of those in user space.
        /// This CPU goes on at `value` picoseconds. It may be behind the others, but not if `count` is 1, and no later
        /// news is then earlier.
        Clock,
        Load,        ///< `count` bytes were loaded from the window at offset `detail`.
        Store,       ///< The same of a store of `value`. The guest waits for an answer.
        BeforeLoad,  ///< A load may come. The guest waits for an answer, with the image brought up to date.
        // The guest waits for an answer to each of these too.
        Stimulus,     ///< A store of `value`, in `count` bytes, at the offset `detail` from `stimulus_base`.
        SystemRead,   ///< Of the system register `detail`.
        SystemWrite,  ///< Of `value` to it.
        Barrier,      ///< `detail` is a Barrier.
        /// The CPU has run the blocks that it was granted; or if `count` is 1, it is about to sleep.
        Checkpoint,
        PowerOff,  ///< The CPU asks firmware to suspend it, or to switch it off.
        PowerOn,
    };

    std::uint64_t value = 0;
    std::uint32_t detail = 0;
    std::uint16_t count = 0;
    Kind kind = Kind::Passed;
    std::uint8_t cpu = 0;
};

struct NewsChunk {
    std::size_t size;
    std::array<News, 4096> news;
};

/// In the order of the model's.
enum class Barrier : std::uint8_t { Instruction, Data, Trace };

struct GuestBoard {
    struct CoreSetup {
        bool has_trace_buffer = false;
        bool is_at_el2 = false;  ///< The kernel.
        std::size_t register_count = 0;
        std::array<std::uint16_t, 1024> registers{};  ///< The system registers that the model has.
    };
    struct Setup {
        bool watches_whole_kernel = false;  ///< For accesses to registers; otherwise only its modules.
        bool has_stm = false;
        std::uint32_t seed = 0;  ///< Of the lengths of the CPUs' turns.
        Time character_time;     ///< On the console.
        Time word_access_time;   ///< Of a register of 32 bits.
        Time pair_access_time;
        CoreSetup cores{};
        bool has_idle_state = false;
    } setup;

    // The model changes these only while the guest waits for an answer.
    std::array<bool, most_guest_cpus> is_traced;
    std::uint32_t enables;  ///< How often a tracer has been enabled.
    std::uint32_t traced_cpus;
    Time model_time;
    std::uint64_t system_value;  ///< That a SystemRead gives.
    std::array<bool, most_guest_cpus> is_interrupted;
    /// Traced blocks that cannot fill its TRBE. The plugin counts them down.
    std::array<std::int64_t, most_guest_cpus> blocks_granted;

    TranslationControls translation;  ///< Of the CPU that makes a SystemWrite.

    sem_t filled;  ///< Chunks, which are used in turn.
    sem_t emptied;
    sem_t answered;
    std::array<NewsChunk, 16> chunks;
};

inline constexpr std::uint64_t guest_memory_size = guest_ram_size + sizeof(GuestBoard);

/// An answer usually comes sooner than a sleeping process could be woken.
inline bool takes_soon(sem_t& semaphore) {
    constexpr int tries = 4000;
    for (int done = 0; done < tries; ++done) {
        if (sem_trywait(&semaphore) == 0) {
            return true;
        }
    }
    return false;
}

}  // namespace tracefab::qemu
