// A RAM sink with a memory, programmed by the offsets in the specification.
#pragma once

#include "models/riscv/links/message_bench.hpp"
#include "tracefab/riscv/ram_sink.hpp"
#include "tracefab/system/memory.hpp"

namespace tracefab::test {

inline constexpr std::uint32_t ram_start = 0x010;
inline constexpr std::uint32_t ram_limit = 0x018;
inline constexpr std::uint32_t ram_wp = 0x020;
inline constexpr std::uint32_t ram_rp = 0x028;
inline constexpr std::uint32_t ram_data = 0x040;
inline constexpr std::uint32_t in_memory = 0x10;
inline constexpr std::uint32_t stop_on_wrap = 0x100;

inline constexpr std::uint64_t memory_base = 0x8'8000'0000;
inline constexpr std::uint64_t memory_size = 64 * kibibyte;

struct RamSinkBench : MessageBench {
    RamSinkBench(const SchedulerParams& pace, const RvRamSinkParams& params, Time latency = nanoseconds(20))
        : MessageBench(pace),
          sink("sink", params, clock),
          memory("memory", {Address{memory_base}, memory_size, latency}, clock) {}

    void write_wide(std::uint32_t offset, std::uint64_t value) {
        write(sink, offset, static_cast<std::uint32_t>(value));
        write(sink, offset + 4, static_cast<std::uint32_t>(value >> 32U));
    }
    std::uint64_t read_wide(std::uint32_t offset) {
        return std::uint64_t{read(sink, offset + 4)} << 32U | read(sink, offset);
    }
    /// A base of 0 means SRAM.
    void start(std::uint64_t base, std::uint64_t size, std::uint32_t options = 0) {
        buffer_base = base;
        mode = options | (base != 0 ? in_memory : 0);
        write(sink, 0, is_active | mode);
        write_wide(ram_start, base);
        write_wide(ram_limit, base + size - 4);
        write_wide(ram_wp, base);
        write(sink, 0, is_enabled | mode);
    }
    /// Returns whether Empty rose.
    bool stop(std::uint64_t patience = 20'000) {
        write(sink, 0, is_active | mode);
        for (; patience != 0 && (read(sink, 0) & is_empty) == 0; --patience) {
            run_for(one_cycle);
        }
        return patience != 0;
    }
    /// Reads a circular buffer of `size` bytes, from `oldest`.
    Bytes contents(std::uint64_t size, std::uint32_t oldest = 0) {
        Bytes bytes(size);
        if (buffer_base != 0) {
            memory.contents().read(Address{buffer_base}, bytes);
            std::rotate(bytes.begin(), bytes.begin() + oldest, bytes.end());
            return bytes;
        }
        write(sink, ram_rp, oldest);
        std::uint32_t word = 0;
        for (std::size_t index = 0; index < size; ++index) {
            word = index % 4 == 0 ? read(sink, ram_data) : word >> 8U;
            bytes[index] = static_cast<std::uint8_t>(word);
        }
        return bytes;
    }

    RvRamSink sink;
    Memory memory;
    std::uint64_t buffer_base = 0;
    std::uint32_t mode = 0;
};

}  // namespace tracefab::test
