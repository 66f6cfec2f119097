#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "tracefab/base/arrivals.hpp"
#include "tracefab/formats/etm4/packets.hpp"
#include "tracefab/formats/packet_fifo.hpp"

namespace tracefab::etm4 {

/// Decides which packets describe an execution. It knows no FIFO and no bus.
///
/// A decoder learns of instructions only at the waypoint or exception that follows them, so only then do they count
/// as traced, and only there can a sync be inserted. A branch's target is sent when the next event arrives, which
/// lets it share a packet with a new context.
class Generator {
public:
    struct Settings {
        bool trace_user = false;
        bool trace_kernel = false;
        bool branch_broadcast = false;
        bool return_stack = false;
        bool context_id = false;
        std::uint8_t vmid_bytes = 0;  ///< Zero if it is not traced.
        bool timestamps = false;
        bool opens_with_address = false;  ///< The first Trace On follows an address, as on a Cortex-A53.
        std::optional<Cycle> cycle_threshold;
        std::optional<std::uint64_t> sync_period;  ///< In bytes.
        KernelLevel kernel_level = KernelLevel::El1;
        bool vmid_is_el2_context = false;
        bool exception_returns = true;  ///< ETE has no such packet.
        bool waits_are_waypoints = false;
        bool timestamp_markers = false;
        bool hides_pop_at_fault = false;  ///< An erratum.
    };

    /// What the core lets a tracer see, whatever its settings. Of a level that is prohibited, it says nothing at all.
    struct Allowance {
        bool user = true;
        bool kernel = true;
        bool el2_context = true;

        bool has_any_level() const { return user || kernel; }
    };

    /// What the generator needs from the ETM around it.
    class Host {
    public:
        virtual ~Host() = default;
        /// An A-sync is about to be appended.
        virtual void note_sync() = 0;
        virtual std::uint64_t timestamp() const = 0;
        /// When the next timestamp is wanted, if one is sent now.
        virtual Cycle next_timestamp(Cycle cycle) = 0;

        /// Whether it can answer for the blocks of a plan too, in a way that needs no undoing if they never retire.
        virtual bool answers_ahead() const { return false; }
        virtual std::uint64_t timestamp_on(Cycle /*cycle*/) const { return timestamp(); }
    };

    Generator(PacketFifo& out, Host& host) : out_(&out), writer_(out.tail()), host_(&host) {}

    void configure(const Settings& settings) {
        settings_ = settings;
        owes_opening_address_ = settings.opens_with_address;
    }
    void report_waypoints_with(const WaypointOptions::Settings& options) {
        writer_.options() = WaypointOptions(options);
    }
    /// If that takes the present level out of view, pause() must follow.
    void allow(const Allowance& allowance);
    const Allowance& allowance() const { return allowance_; }
    /// Begins, or begins again, with a sync.
    void start();
    /// Sends the atoms that it holds, and forgets where execution is.
    void stop();
    /// The same where execution leaves the view, and so after the target of the last branch.
    void pause();
    /// Whether it has been stopped or paused, and traced nothing since.
    bool is_at_rest() const { return !flowing_; }
    void send_atoms() { writer_.flush_atoms(); }
    void report_events(std::uint32_t fired);
    void broadcast_branches(bool on) { settings_.branch_broadcast = on; }
    void expect_timestamp(Cycle cycle) { timestamp_at_ = cycle; }
    void report_overflow() {
        writer_.overflow();
        owes_opening_address_ = false;
    }
    void request_sync() { sync_at_ = 0; }
    /// Sends the atoms that it holds, and a timestamp if they are on.
    void flush(Cycle cycle);

    void change_context(const Context& context);
    void retire(const Block& block, Cycle cycle);
    /// Encodes the plan up to its first block that does not follow on, or that needs a sync or a timestamp from a host
    /// that does not answer ahead.
    Planned encode_ahead(Plan plan, Arrivals& arrivals);
    void trap(const Trap& trap, Address handler, Cycle cycle);

    const Context& context() const { return context_; }
    bool in_view() const {
        return context_.privilege == Privilege::User ? settings_.trace_user && allowance_.user
                                                     : settings_.trace_kernel && allowance_.kernel;
    }
    Allowance levels_in_view() const {
        return {settings_.trace_user && allowance_.user, settings_.trace_kernel && allowance_.kernel};
    }
    bool sends_timestamps() const { return settings_.timestamps; }
    std::uint64_t traced() const { return flow_.traced; }
    std::uint64_t syncs() const { return syncs_; }
    /// While it encodes ahead: the instructions of the plan before the present block. Otherwise none.
    std::uint64_t planned() const { return planned_; }
    /// Instructions that have retired since the last waypoint.
    std::uint64_t unreported() const { return flow_.taken - flow_.traced; }
    /// Of A-sync and Trace Info, and of the addresses and the timestamp that they force.
    std::uint64_t sync_bytes() const { return sync_bytes_; }

private:
    /// What the decoder has yet to be told of the last branch's target, from least to most.
    enum class Target : std::uint8_t { Known, OwedUnlessStacked, Owed, OwedWithExceptionReturn };

    /// What changes with each block, apart from the compressor. A copy can live in the host's registers.
    struct Flow {
        Address pc{};
        Target target = Target::Known;
        std::uint64_t taken = 0;  ///< The instructions traced, and those since the last waypoint.
        std::uint64_t traced = 0;
    };

    /// Room for all that one block can make with no word with the host.
    static constexpr std::size_t most_for_a_block = 3 * Compressor::most_bytes;
    /// One fewer than a decoder keeps, so that it always has what we pop.
    static constexpr std::size_t return_stack_depth = 15;

    /// Sends what must come before the block's instructions. False if they are not traced.
    [[gnu::noinline]] bool lead_up_to(const Block& block, Cycle cycle);
    void send_target(bool may_pop);
    void resume_at(Address address, Cycle cycle);
    void synchronise();
    /// The same in the middle of flowing trace.
    void resynchronise(Cycle cycle);
    [[gnu::noinline]] void send_place();
    [[gnu::noinline]] void send_timestamp(Cycle cycle);
    /// How far it has got with a plan.
    struct Encoded : Planned {
        std::uint64_t work = 0;
    };
    /// Encodes the next block of a plan if a sync or a timestamp is all that keeps it from being routine.
    bool encode_with_host(const Plan& plan, Encoded& done, Plan::Count* counts);
    // These four write at `next`, and return the end. Without `options`, there is no return stack, broadcast or count,
    // and the blocks are not timed.
    template <bool options>
    std::uint8_t* encode_routine(const Plan& plan, Encoded& done, std::uint8_t* bytes, const std::uint8_t* limit,
                                 Plan::Count* counts);
    template <bool options>
    std::uint8_t* put_target(Flow& flow, Compressor& packets, std::uint8_t* next, bool may_pop);
    template <bool options>
    std::uint8_t* put_waypoint(Flow& flow, Compressor& packets, std::uint8_t* next, const Block& block, Cycle cycle);
    std::uint8_t* put_cycle_count(Compressor& packets, std::uint8_t* next, Cycle cycle);
    PacketContext packet_context() const;

    const PacketFifo* out_;
    PacketWriter writer_;
    Host* host_;
    Settings settings_;
    Allowance allowance_;

    Context context_;
    bool context_changed_ = false;
    bool owes_opening_address_ = false;
    bool flowing_ = false;  ///< The decoder can follow execution up to the flow's pc.
    Flow flow_;

    std::array<Address, return_stack_depth> returns_{};
    std::size_t return_top_ = 0;
    std::size_t return_count_ = 0;

    std::uint64_t sync_at_ = 0;
    std::uint64_t syncs_ = 0;
    std::uint64_t planned_ = 0;
    std::uint64_t sync_bytes_ = 0;
    std::uint8_t forced_address_bytes_ = 0;  ///< Of the next plain address, if a sync alone makes that a full one.
    Cycle timestamp_at_ = Cycle::never();
    Cycle counted_to_;
};

}  // namespace tracefab::etm4
