#pragma once

#include <cstddef>

#include "files/trace_source.hpp"
#include "host/binary_file.hpp"

namespace tracefab {

/// How many of an ETM's bytes, which begin with an A-sync, come before the packet in which they break off. An exception
/// and its address count as one packet.
std::size_t size_of_whole_packets(ByteView packets, const Etm4Registers& registers);

}  // namespace tracefab
