// Takes N-Trace 1.0 messages apart.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "files/riscv/message.hpp"
#include "tracefab/formats/field.hpp"

namespace tracefab {

struct NTraceMessage {
    /// TCODE. Any other value is a vendor's or reserved.
    enum class Code : std::uint8_t {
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
    enum class BranchType : std::uint8_t { Jump, Trap, Exception, Interrupt };
    /// RCODE. The last two are SiFive's, and count branches in a row. Any other value is a vendor's or reserved.
    enum class Resource : std::uint8_t { Count, History, RepeatedHistory, NotTakenCount = 8, TakenCount };

    static constexpr unsigned count_bits = 22;

    Code code{};
    BranchType branch_type = BranchType::Jump;
    std::uint8_t reason = 0;               ///< SYNC, RCODE, ETYPE or EVCODE.
    std::uint32_t count = 0;               ///< I-CNT, in half-words.
    std::optional<std::uint32_t> history;  ///< HIST, with its stop bit. For a count of branches, that of one.
    std::uint32_t repeats = 1;             ///< B-CNT, HREPEAT or a count of branches.
    std::uint64_t address = 0;             ///< F-ADDR or U-ADDR, extended and in bytes.
    std::uint64_t data = 0;                ///< PROCESS, ECODE, or an RDATA of unknown meaning.
    std::optional<std::uint64_t> timestamp;

    /// Whether it is a sync that follows a pause, so that it describes nothing before itself.
    bool starts_tracing() const;
    /// Whether it is a sync of the kind that an encoder sends unprompted.
    bool is_routine_sync() const;
    /// Whether it is a sync with which SiFive's encoders sample the PC, and which starts no trace.
    bool is_sifive_sample() const;
    /// Whether it is the sync with which an encoder resumes after an overflow.
    bool follows_overflow() const;
    /// Whether it is a ResourceFull whose RDATA has a known meaning.
    bool has_known_resource() const;
    /// Whether it is an Error that tells of lost messages which the flow depends on.
    bool tells_of_loss() const;
    /// Of an Ownership message, if it has one.
    std::optional<std::uint64_t> supervisor_context() const;
};

/// The parts of each byte.
namespace ntrace_byte {
inline constexpr Field mseo{0, 2};
inline constexpr Field mdo{2, 6};
inline constexpr std::uint32_t more_follows = 0;
inline constexpr std::uint32_t field_ends = 1;
inline constexpr std::uint32_t reserved = 2;
inline constexpr std::uint32_t message_ends = 3;
inline constexpr std::uint8_t idle = 0xFF;
}  // namespace ntrace_byte

constexpr NTraceMessage::Code ntrace_code(ByteView message) {
    return static_cast<NTraceMessage::Code>(ntrace_byte::mdo.get(message.front()));
}

constexpr bool is_sync(NTraceMessage::Code code) {
    using enum NTraceMessage::Code;
    return code == ProgTraceSync || code == DirectBranchSync || code == IndirectBranchSync ||
           code == IndirectBranchHistSync;
}

/// Throws BadTrace if the message's fields are not those of its TCODE.
NTraceMessage read_ntrace(ByteView bytes, const riscv::TraceSettings& settings);

/// A message of a SiFive encoder that is not about the flow: a program's own output, or an event.
struct SifiveAside {
    bool is_sync = false;       ///< Its address and its time are absolute.
    bool is_understood = true;  ///< If not, it may hold addresses that later ones are relative to.
    std::optional<std::uint64_t> address;
    std::optional<std::uint64_t> timestamp;
};

/// None if the message is of another kind. Throws BadTrace if it lacks fields.
std::optional<SifiveAside> read_sifive_aside(ByteView bytes, const riscv::TraceSettings& settings);

/// Its name and its fields, as the specification calls them.
std::string describe(const NTraceMessage& message);

}  // namespace tracefab
