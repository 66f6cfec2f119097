#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "tracefab/riscv/etrace_packets.hpp"
#include "tracefab/riscv/generator.hpp"

namespace tracefab::etrace {

/// The specification's reference algorithm, a block at a time. The packet for the last instruction is held until the
/// next event, on which it depends.
///
/// E-Trace counts no instructions, so an address is ambiguous if it has been passed twice since the last branch. The
/// generator remembers that stretch, and leads a decoder through it with notifications where it must.
class Generator final : public riscv::Generator {
public:
    /// An alignment sequence precedes the first sync, and then the first after each `alignment_period` bytes.
    /// With a period of zero there are none.
    Generator(const Settings& settings, Packets& out, const riscv::Timebase& timebase, const Progress& progress = {},
              std::uint64_t alignment_period = 0);

    void flush(Cycle cycle) override;
    void disable(Cycle cycle) override;
    void request_sync() override;

private:
    /// The packet that an instruction calls for in its own right, until that is sent.
    enum class Report : std::uint8_t { None, Target, Sync, Sent };
    /// How execution left an instruction.
    enum class Exit : std::uint8_t { FellThrough, Inferable, Uninferable, TrapReturn, Mispredicted };

    /// Consecutive instructions, by the addresses of the first and the last.
    struct Stretch {
        Address first{};
        Address last{};
    };

    static constexpr std::uint32_t longest_path = 16;

    void take(const Block& block) override;
    bool take_trap(TrapKind kind) override;
    void send_close() override;
    void send_loss() override;

    /// Sends the held instruction's packets, and says what the next one, at `address`, needs.
    Report lead_up_to(Address address);
    [[gnu::noinline]] void lead_up_to_sync();
    bool is_resync_due() const;
    void follow(const Block& block, Address end);
    void follow_calls(BranchKind kind, Address end);
    void extend_path(Stretch stretch);
    std::uint32_t visits_to(Address address) const;

    /// Reports the held instruction, if no packet has.
    void send_held(bool before_format3);
    /// The same where it is no jump's target: once for each time that a decoder will pass its address.
    [[gnu::noinline]] void send_visits(bool notify);
    [[gnu::noinline]] void send_address(const Remarks& remarks, std::uint64_t traced);
    [[gnu::noinline]] void send_full_map();
    [[gnu::noinline]] void send_sync(Address address, bool taken_branch);
    void send_trap_alone(const PendingTrap& trap);
    void send_support(Qualification status);
    void send(Payload payload, std::uint64_t traced, bool with_time = false);
    bool is_alignment_due() const { return out_->bytes.produced() >= align_at_; }
    Place place_of(Address address, const Context& context) const;

    std::uint64_t alignment_period_;
    std::uint64_t align_at_ = 0;
    bool said_enabled_ = false;

    Address held_{};
    Report report_ = Report::Sent;
    Exit exit_ = Exit::FellThrough;
    std::optional<std::uint32_t> irdepth_;  ///< If the held instruction is a mispredicted return's target.
    BranchMap map_;
    Address last_address_{};

    /// What has retired since the last branch or address packet.
    std::array<Stretch, longest_path> path_{};
    std::uint32_t path_size_ = 0;
};

}  // namespace tracefab::etrace
