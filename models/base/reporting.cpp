#include "tracefab/base/reporting.hpp"

namespace tracefab::reporting {

std::string type_of(MisuseKind kind) {
    return std::string("tracefab/misuse/").append(misuse_names.at(raw(kind)));
}

std::string type_of(Loss cause) {
    return std::string("tracefab/loss/").append(loss_causes.at(raw(cause)).name);
}

void set_actions(sc_core::sc_actions actions) {
    sc_core::sc_report_handler::set_actions(overflow, actions);
    sc_core::sc_report_handler::set_actions(atb_violation, actions);
    for (std::size_t kind = 0; kind < misuse_names.size(); ++kind) {
        sc_core::sc_report_handler::set_actions(type_of(static_cast<MisuseKind>(kind)).c_str(), actions);
    }
    for (std::size_t cause = 0; cause < loss_causes.size(); ++cause) {
        sc_core::sc_report_handler::set_actions(type_of(static_cast<Loss>(cause)).c_str(), actions);
    }
}

void send(sc_core::sc_severity severity, const std::string& type, Scheduler& scheduler,
          const sc_core::sc_object& source, std::string_view text) {
    // The handler may stop the simulation.
    scheduler.end_run_ahead();
    std::string whole = source.name();
    whole.append(" at ").append(std::to_string(scheduler.now().count())).append(" ps: ").append(text);
    sc_core::sc_report_handler::report(severity, type.c_str(), whole.c_str(), __FILE__, __LINE__);
}

}  // namespace tracefab::reporting
