#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>

#include "files/elf/address_space.hpp"
#include "files/snapshot/memory_space.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab::decode {

/// What a CPU can run. Either is null if none is known.
struct Code {
    const AddressSpace* user = nullptr;
    const AddressSpace* kernel = nullptr;  ///< Or in a snapshot, the other cores' dumps where `user` has a core's own.
    /// The task has this code at every timestamp from the one that was asked about to just before this.
    std::uint64_t good_until = std::numeric_limits<std::uint64_t>::max();
    std::string_view task_name;  ///< Linux's "comm". Only perf.data has it.
    const Isa* isa = nullptr;    ///< Set by the decoder that hands this to a visitor.

    /// Null if neither has code there.
    const Mapping* mapping_at(Address address) const {
        const Mapping* mapping = user != nullptr ? user->mapping_at(address) : nullptr;
        return mapping == nullptr && kernel != nullptr ? kernel->mapping_at(address) : mapping;
    }
    ByteView bytes_at(Address address) const {
        const ByteView bytes = user != nullptr ? user->bytes_at(address) : ByteView{};
        return bytes.empty() && kernel != nullptr ? kernel->bytes_at(address) : bytes;
    }
};

/// What a decoder knows of a CPU when it asks for its code.
struct CpuState {
    CpuId cpu{};
    TaskId task{};
    std::optional<std::uint64_t> timestamp;  ///< The latest of its stream, if there has been one.
    MemorySpace space = MemorySpace::Any;
};

using CodeOfTask = std::function<Code(const CpuState&)>;

inline CodeOfTask same_for_all_tasks(const AddressSpace& code) {
    return [&code](const CpuState& /*state*/) { return Code{&code}; };
}

}  // namespace tracefab::decode
