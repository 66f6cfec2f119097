#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "software/linux/coresight/source_driver.hpp"
#include "tracefab/etm4/etm4_registers.hpp"
#include "tracefab/formats/armv9_cores.hpp"

namespace tracefab::os {

/// It drives an ETE too.
class Etm4Driver final : public SourceDriver {
public:
    using SourceDriver::SourceDriver;

    void probe(Processor& cpu) override;
    bool enable(Processor& cpu, const TraceOptions& options, TraceId id) override;
    void disable(Processor& cpu) override;
    void pause(Processor& cpu) override;
    void resume(Processor& cpu) override;
    bool is_saved_in_idle() const override;
    bool save_for_idle(Processor& cpu) override;
    void restore_after_idle(Processor& cpu) override;
    void save_core(Processor& cpu) override;
    void restore_core(Processor& cpu) override;
    TraceSource describe(const TraceOptions& options, TraceId id) const override;
    std::string_view kind() const override { return "ETM"; }

private:
    bool is_ete() const { return description().type->has_system_registers; }
    bool has_power_control() const { return description().find_parameter("skip_power_up") == 0U; }
    bool is_linux_73() const { return machine().driver.version >= DriverParams::Version::Linux73; }
    std::vector<Register> saved_registers() const;
    void read_features(Processor& cpu);
    void set_os_lock(Processor& cpu, bool locked);
    void keep_powered(Processor& cpu, bool keeps);
    std::uint32_t filter_for(const TraceOptions& options) const;
    void write_filter(Processor& cpu, std::uint32_t own, std::uint32_t of_virtual_machines) const;
    bool start_unit(Processor& cpu);
    void stop_unit(Processor& cpu);
    std::uint32_t cycle_threshold_for(const TraceOptions& options) const;
    void program(Processor& cpu, const TraceOptions& options, TraceId id);
    void program_view(Processor& cpu, const TraceOptions& options, std::uint32_t view_event);
    void program_comparators(Processor& cpu, const TraceOptions& options);
    void program_event(Processor& cpu, Address address);
    void clear(Processor& cpu, std::initializer_list<Register> registers);

    std::array<std::uint32_t, etm4::idr.count> features_{};
    std::uint32_t speculation_depth_ = 0;
    std::uint32_t authentication_ = 0;
    std::uint32_t architecture_ = 0;  ///< Of an ETE, as are the next two.
    std::uint32_t filter_ = 0;
    armv9::TrbeErrata errata_;

    struct Context {
        std::vector<std::pair<Register, std::uint64_t>> registers;
        std::uint32_t claim_tags = 0;
        std::uint32_t power_request = 0;
        std::uint64_t filter = 0;
    } saved_;
    bool is_paused_ = false;

    EventFilters* start_stop_ = nullptr;  ///< Those of the running event, if they start and stop the trace.
    bool is_for_perf_ = false;
    bool is_strobing_ = false;
    bool has_strobed_ = false;
    /// As in Linux, they belong to the ETM and not to an event, and outlast a session.
    std::array<std::uint32_t, etm4::cntvr.count> strobe_counts_{};
};

}  // namespace tracefab::os
