#pragma once

#include <optional>

#include "machine/buffer.hpp"
#include "machine/trace_memory.hpp"
#include "tracefab/formats/translation_tables.hpp"

namespace tracefab::os {

/// The kernel's page tables, in simulated memory. They hold only what is mapped here, and are made on first use.
class KernelMap {
public:
    KernelMap(TraceMemory& memory, std::uint64_t page_size) : memory_(memory), page_size_(page_size) {}

    /// These two give nothing if memory is short.
    std::optional<vmsa::Regime> regime();
    /// Gives the buffer's pages consecutive addresses, with a page after them that is not mapped.
    std::optional<Address> map(const Buffer& buffer);
    void unmap(Address start, std::uint64_t size);

private:
    /// In the table of the last level, which is made if need be.
    std::optional<Address> entry_for(Address address);

    TraceMemory& memory_;
    std::uint64_t page_size_;
    std::optional<vmsa::Regime> regime_;
    Address next_free_{0xFFFF'8000'8000'0000};
};

}  // namespace tracefab::os
