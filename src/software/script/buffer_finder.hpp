#pragma once

#include <functional>

#include "software/linux/coresight/sink.hpp"
#include "software/script/address_map.hpp"

namespace tracefab::script {

/// Finds the trace that an ETR has written, as a driver does: from its registers and its CATU's, and through the
/// table that they name. Throws StepError where those make no sense.
class BufferFinder {
public:
    /// Gives a word of memory, from its address and its size.
    using ReadWord = std::function<std::uint64_t(Address, unsigned)>;

    BufferFinder(Processor& cpu, const AddressMap& map, ReadWord read_word)
        : cpu_(cpu), map_(map), read_word_(std::move(read_word)) {}

    /// Oldest first.
    os::Harvest find(const ComponentDescription& etr) const;

private:
    std::uint32_t read(const ComponentDescription& component, const Register& which) const;
    Address read_pair(const ComponentDescription& component, const Register& low, const Register& high) const;
    Buffer walk_scatter_gather(Address first_entry) const;
    Buffer walk_catu(const ComponentDescription& catu, Address base, std::uint64_t size) const;

    Processor& cpu_;
    const AddressMap& map_;
    ReadWord read_word_;
};

}  // namespace tracefab::script
