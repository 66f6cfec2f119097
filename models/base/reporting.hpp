// What the models tell SystemC's report handler, with which an embedder can filter it, log it or stop on it.
#pragma once

#include <string>
#include <string_view>
#include <systemc>

#include "tracefab/base/ledger/loss.hpp"
#include "tracefab/base/registers/misuse.hpp"
#include "tracefab/base/time/scheduler.hpp"

namespace tracefab::reporting {

/// A warning for an encoder's first overflow.
inline constexpr const char* overflow = "tracefab/overflow";
/// A warning for each violation that an AtbChecker keeps.
inline constexpr const char* atb_violation = "tracefab/atb_violation";
/// "tracefab/misuse/KIND": a warning for each misuse.
std::string type_of(MisuseKind kind);
/// "tracefab/loss/CAUSE": information, the first time that a component destroys trace for that cause.
std::string type_of(Loss cause);

/// Calls sc_report_handler::set_actions for every type.
void set_actions(sc_core::sc_actions actions);

/// Puts the source's name and the model's time before the text, since SystemC's time may lag behind.
void send(sc_core::sc_severity severity, const std::string& type, Scheduler& scheduler,
          const sc_core::sc_object& source, std::string_view text);

}  // namespace tracefab::reporting
