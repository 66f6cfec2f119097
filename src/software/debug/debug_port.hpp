#pragma once

#include <array>
#include <cstdint>

#include "platform/description/description.hpp"
#include "software/debug/mem_ap.hpp"

namespace tracefab::debug {

/// An ADIv5 JTAG debug port behind its scan chains. AP 0 is on the debug bus, and AP 1 leads into the system.
/// An access is over by the next scan, so the port never answers WAIT.
class DebugPort {
public:
    /// The chains that carry an access.
    enum class Chain : std::uint8_t { Abort, DebugPort, AccessPort };
    static constexpr unsigned chain_length = 35;

    DebugPort(Target& target, const PlatformDescription& platform);

    /// What a scan shifts out: the acknowledgement, and the result of the last read.
    std::uint64_t capture() const;
    /// Does what a scan has shifted in.
    void update(Chain chain, std::uint64_t shifted_in);

private:
    std::uint32_t read_own(std::uint32_t offset) const;
    void write_own(std::uint32_t offset, std::uint32_t value);
    void access_ap(bool is_read, std::uint32_t offset_in_bank, std::uint32_t value);

    std::array<MemAp, 2> ports_;
    std::uint32_t control_ = 0;
    std::uint32_t select_ = 0;
    std::uint32_t read_result_ = 0;
    bool has_error_ = false;
};

}  // namespace tracefab::debug
