// ETMv4 packets as OpenCSD parses them, and how far two series of them differ.
#pragma once

#include <opencsd/c_api/opencsd_c_api.h>

#include <cstdint>
#include <vector>

#include "files/trace_source.hpp"
#include "host/binary_file.hpp"

namespace tracefab::test {

struct Packet {
    std::uint64_t offset = 0;
    Bytes bytes;
    ocsd_etmv4_i_pkt fields{};
};

/// The whole packets from the first A-sync on.
std::vector<Packet> parse_packets(ByteView stream, const Etm4Registers& registers);

struct Comparison {
    std::size_t packets = 0;
    std::size_t differences = 0;
};

/// Compares the packets between syncs, of which both must have as many. A sync is an A-sync, a Trace Info and the next
/// address with context. In each period, all from the first difference to the last counts as different.
Comparison compare_between_syncs(const std::vector<Packet>& silicon, const std::vector<Packet>& ours);

}  // namespace tracefab::test
