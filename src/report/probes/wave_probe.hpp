#pragma once

#include <exception>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "platform/platform.hpp"
#include "report/probes/vcd_writer.hpp"
#include "report/probes/wave_plan.hpp"

namespace tracefab {

/// Writes the handshakes, states and levels of some components at every edge of their clocks.
class WaveProbe final : public Probe {
public:
    static constexpr std::uint64_t largest_file = 4 * gibibyte;

    WaveProbe(const std::filesystem::path& file, const WavePlan& plan, const Platform& platform, Scheduler& scheduler);

    Time look(Time time, Time quiet_until) override;
    /// Closes the file. Returns a warning if it holds less than was asked for.
    std::optional<std::string> finish(Time now);

private:
    void add_component(std::size_t index);
    void add_port(const WiredLink& link, const std::string& name);
    void add_atb(const AtbOutput& port, unsigned bits);
    void add_axi(const AxiInitiator& port);
    void follow_clocks(std::size_t component);
    Time first_edge_from(Time time) const;

    const Platform& platform_;
    VcdWriter vcd_;
    Time from_;
    Time to_;
    std::vector<std::function<void()>> samplers_;
    std::vector<const ClockDomain*> clocks_;
    std::vector<const Cpu*> traced_cpus_;
    Time longest_period_;
    Time quiet_until_;
    Time settled_at_;
    bool is_cut_ = false;
    std::exception_ptr failure_;
};

}  // namespace tracefab
