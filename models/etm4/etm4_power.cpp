// The ETM's reset, and the registers through which software watches and holds its power.
#include "tracefab/etm4/etm4.hpp"

namespace tracefab {

void Etm4::add_power_registers() {
    using namespace etm4;
    registers_.add(pdcr).for_management().on_write([this](std::uint32_t /*value*/) {
        if (on_power_request) {
            on_power_request();
        }
    });
    registers_.add(pdsr)
        .for_management()
        .value([this] {
            return powered.when(!is_off()) | power_was_lost.when(has_lost_power_) |
                   status_os_locked.when(registers_[oslar] != 0);
        })
        .after_read([this] { has_lost_power_ = is_off(); });
    registers_.shut_out_debugger_while([this] { return registers_[oslar] != 0; });
}

bool Etm4::holds_power() const {
    return params_.power_request == Etm4Params::PowerRequest::Honoured &&
           etm4::keep_powered.is_set(registers_[etm4::pdcr]);
}

void Etm4::on_reset(Loss cause) {
    conclude_plan();
    end_silence();
    if (may_trace()) {
        lapse_log().begin(position() - generator_.unreported(), cause);
        lapsed_levels_ = generator_.levels_in_view();
    }
    enabled_ = false;
    generator_.stop();
    admit_all();
    mark_flush();
    cease_stalling();
    drop_fifo(cause);

    generator_.report_waypoints_with({design_.source_addresses, params_.speculation_depth, params_.seed});
    view_ = {};
    pins_.reset();
    trigger_after_.reset();
    has_lost_power_ = true;
}

}  // namespace tracefab
