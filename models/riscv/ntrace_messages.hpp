// The codes of N-Trace 1.0, and the packing of fields into bytes.
#pragma once

#include <cstdint>
#include <vector>

#include "tracefab/formats/riscv/trace_settings.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::ntrace {

enum class Tcode : std::uint8_t {
    Ownership = 2,
    DirectBranch = 3,
    IndirectBranch = 4,
    Error = 8,
    ProgTraceSync = 9,
    DirectBranchSync = 11,
    IndirectBranchSync = 12,
    ResourceFull = 27,
    IndirectBranchHist = 28,
    IndirectBranchHistSync = 29,
    RepeatBranch = 30,
    ProgTraceCorrelation = 33,
};

enum class SyncReason : std::uint8_t { Reset = 1, Periodic = 2, DebugExit = 3, Enabled = 5, Overflow = 7 };
enum class BranchType : std::uint8_t { Jump = 0, Exception = 2, Interrupt = 3 };
enum class Resource : std::uint8_t { Count, History, RepeatedHistory };
enum class StopReason : std::uint8_t { DebugEntry = 0, Disabled = 4 };
/// CDF: what follows the count in a ProgTraceCorrelation.
enum class StopData : std::uint8_t { None, History };
enum class ErrorType : std::uint8_t { Overflow };

/// Appends one message. Give it the fields in order, of which the last is variable, and then call end().
class MessageWriter {
public:
    /// Starts with TCODE and SRC.
    MessageWriter(std::vector<std::uint8_t>& out, Tcode code, const riscv::TraceSettings& settings);

    MessageWriter& fixed(SyncReason reason) { return bits(raw(reason), 4); }
    MessageWriter& fixed(BranchType type) { return bits(raw(type), 2); }
    MessageWriter& fixed(Resource resource) { return bits(raw(resource), 4); }
    MessageWriter& fixed(StopReason reason) { return bits(raw(reason), 4); }
    MessageWriter& fixed(StopData data) { return bits(raw(data), 2); }
    MessageWriter& fixed(ErrorType type) { return bits(raw(type), 4); }
    MessageWriter& variable(std::uint64_t value);
    /// U-ADDR, or F-ADDR if there is no reference. It follows a variable field.
    MessageWriter& address(Address target, Address reference = {});
    void end();

private:
    MessageWriter& bits(std::uint32_t value, std::uint32_t width);
    /// Writes the fixed fields that wait, and then `width` bits of the value, up to the end of a byte.
    MessageWriter& field(std::uint64_t value, std::uint32_t width);

    std::vector<std::uint8_t>& out_;
    std::uint8_t* next_;  ///< In room at the end of out_, which end() trims.
    bool extends_;
    std::uint64_t partial_ = 0;
    std::uint32_t partial_bits_ = 0;
};

}  // namespace tracefab::ntrace
