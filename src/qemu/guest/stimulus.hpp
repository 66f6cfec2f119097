// The stimulus ports of a guest's STMs, as a device of QEMU's. An image in RAM would not do, since any program may map
// them, and to watch all of its stores would slow every guest. All that this takes from the internals of QEMU 7.2 is
// here.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "qemu/guest/clock.hpp"
#include "qemu/guest/wire.hpp"

namespace tracefab::qemu {
namespace internal {

/// Larger than QEMU's, which only QEMU looks into.
struct alignas(64) MemoryRegion {
    std::array<std::byte, 2048> opaque{};
};

struct MemoryRegionOps {
    struct Sizes {
        unsigned least = 1;
        unsigned most = sizeof(std::uint64_t);
        bool may_be_unaligned = false;
        void* unused = nullptr;
    };

    std::uint64_t (*read)(void*, std::uint64_t offset, unsigned bytes);
    void (*write)(void*, std::uint64_t offset, std::uint64_t value, unsigned bytes);
    std::array<void*, 2> with_attributes{};
    int endianness = 0;  ///< The guest's own.
    Sizes valid{};
    Sizes implemented{};
};

extern "C" {
MemoryRegion* get_system_memory();
void memory_region_init_io(MemoryRegion* region, void* owner, const MemoryRegionOps* operations, void* user,
                           const char* name, std::uint64_t size);
void memory_region_add_subregion_overlap(MemoryRegion* parent, std::uint64_t offset, MemoryRegion* region,
                                         int priority);
}

}  // namespace internal

/// Call it once the board is built. `store` is called on behalf of the running CPU, at the end of a block.
template <void (*store)(std::uint32_t offset, std::uint64_t value, unsigned bytes)>
void add_stimulus_ports() {
    static internal::MemoryRegion region;
    static constexpr internal::MemoryRegionOps operations{
        .read = [](void* /*user*/, std::uint64_t /*offset*/, unsigned /*bytes*/) { return std::uint64_t{0}; },
        .write =
            [](void* /*user*/, std::uint64_t offset, std::uint64_t value, unsigned bytes) {
                // A debugger's store is no CPU's.
                if (internal::current_cpu != nullptr) {
                    store(static_cast<std::uint32_t>(offset), value, bytes);
                }
            }};
    internal::memory_region_init_io(&region, nullptr, &operations, nullptr, "tracefab-stimulus",
                                    most_guest_stms * stimulus_size);
    internal::memory_region_add_subregion_overlap(internal::get_system_memory(), raw(stimulus_base), &region, 1);
}

}  // namespace tracefab::qemu
