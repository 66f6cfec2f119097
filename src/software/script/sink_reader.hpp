#pragma once

#include <functional>

#include "software/linux/coresight/sink.hpp"
#include "software/script/address_map.hpp"

namespace tracefab::script {

/// Whether a dump knows the sink's registers.
bool can_dump(const ComponentType& sink);

/// Gets at a sink's trace as a driver does, but for an ETR's in memory, which takes a BufferFinder. Throws StepError
/// where the registers make no sense.
class SinkReader {
public:
    struct Bus {
        std::function<std::uint64_t(const Register&)> read;
        std::function<void(const Register&, std::uint64_t)> write;
    };
    struct ReadOut {
        Bytes bytes;  ///< Oldest first.
        bool has_wrapped = false;
    };

    SinkReader(const ComponentDescription& sink, const AddressMap& map, Bus bus)
        : sink_(sink), map_(map), bus_(std::move(bus)) {}

    /// The trace of a TRBE, or of a RAM sink that writes to memory. Nothing if it must be read out.
    std::optional<os::Harvest> find_in_memory() const;
    /// Through the sink's data register.
    ReadOut read_out() const;

private:
    std::uint32_t word(const Register& which) const { return static_cast<std::uint32_t>(bus_.read(which)); }
    std::uint64_t pair(const Register& low, const Register& high) const;
    /// Of a circular buffer, from where it is and where its next byte would go.
    os::Harvest extent(const Buffer& buffer, Address next, bool has_wrapped) const;
    os::Harvest extent_of_trbe() const;
    os::Harvest extent_of_ram_sink() const;
    ReadOut read_tmc() const;
    ReadOut read_etb10() const;
    ReadOut read_words(const Register& data, const os::Harvest& held) const;

    const ComponentDescription& sink_;
    const AddressMap& map_;
    Bus bus_;
};

}  // namespace tracefab::script
