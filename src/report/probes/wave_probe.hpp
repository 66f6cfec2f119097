#pragma once

#include <array>
#include <deque>
#include <exception>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "platform/platform.hpp"
#include "report/probes/vcd_writer.hpp"
#include "report/probes/wave_plan.hpp"
#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/bus/axi.hpp"

namespace tracefab {

/// Writes the handshakes, states and levels of some components at every edge of their clocks.
class WaveProbe final : public Probe, private ClockWatcher {
public:
    static constexpr std::uint64_t largest_file = 4 * gibibyte;

    WaveProbe(const std::filesystem::path& file, const WavePlan& plan, const Platform& platform, Scheduler& scheduler);

    Time look(Time time, Time quiet_until) override;
    /// Closes the file. Returns a warning if it holds less than was asked for.
    std::optional<std::string> finish(Time now);

private:
    using Signal = VcdWriter::Signal;

    struct FollowedClock {
        const ClockDomain* clock;
        Time next_edge;        ///< After the last look. The first look finds an edge on every clock.
        bool has_edge = true;  ///< Since the look before.
    };
    struct StateSignal {
        const Component* component;
        Signal state;
    };
    struct FillSignal {
        const Component* component;
        Signal level;
    };
    /// A link shows at both of its ends, and is read once. Its wires change only at edges.
    struct AtbLink {
        const AtbOutput* port;
        const FollowedClock* clock;
        std::optional<ChannelWires<Beat>> wires;  ///< If this look has read them.
    };
    struct AxiLink {
        static constexpr std::size_t channels = 5;

        const AxiInitiator* port;
        const FollowedClock* clock;
        const FollowedClock* target_clock;
        std::optional<std::array<ChannelWires<AxiTransfer>, channels>> wires;
    };
    struct AtbSignals {
        const AtbLink* link;
        Signal valid, ready, id, bytes, data, flush;
    };
    struct AxiSignals {
        const AxiLink* link;
        AxiChannel channel;
        Signal valid, ready;
        std::optional<Signal> address;
    };

    void after_clock_change() override;
    void add_component(std::size_t index);
    void add_port(const WiredLink& link, const std::string& name);
    void add_atb(const AtbOutput& port, unsigned bits);
    void add_axi(const AxiInitiator& port, const ClockDomain& target_clock);
    void follow_clocks(std::size_t component);
    const FollowedClock* follow(const ClockDomain& clock);
    Time first_edge_from(Time time) const;
    void read_links();
    void sample(const StateSignal& signal);
    void sample(const FillSignal& signal);
    void sample(const AtbSignals& signals);
    void sample(const AxiSignals& signals);

    const Platform& platform_;
    Scheduler& scheduler_;
    VcdWriter vcd_;
    Time from_;
    Time to_;
    std::vector<std::variant<StateSignal, FillSignal, AtbSignals, AxiSignals>> signals_;  ///< In the order of the file.
    std::deque<FollowedClock> clocks_;
    std::deque<AtbLink> atb_links_;
    std::deque<AxiLink> axi_links_;
    std::vector<const Cpu*> traced_cpus_;
    Time longest_period_;
    Time quiet_until_;
    Time settled_at_;
    bool is_cut_ = false;
    std::exception_ptr failure_;
};

}  // namespace tracefab
