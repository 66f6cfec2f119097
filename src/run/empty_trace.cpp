#include "run/empty_trace.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tracefab/base/management.hpp"
#include "tracefab/base/tracer.hpp"
#include "tracefab/etm4/etm4_registers.hpp"
#include "tracefab/formats/frame.hpp"
#include "tracefab/riscv/encoder_registers.hpp"
#include "tracefab/tmc/tmc_registers.hpp"

namespace tracefab {
namespace {

constexpr LossInfo unformatted_cause{"unformatted",
                                     "delivered without trace IDs, since the sink's formatter is off; see its FFCR"};
constexpr LossInfo reserved_id_cause{"reserved_id",
                                     "delivered with a reserved ID; TRCTRACEIDR must be from 0x01 to 0x6F"};

std::string all_missing(const std::vector<MissingCount>& by_cause) {
    const MissingCount& most = *std::ranges::max_element(by_cause, {}, &MissingCount::instructions);
    return fmt::format("all that it asked for is missing{}: {}",
                       by_cause.size() > 1 ? ", above all for this cause" : "", most.cause.meaning);
}

std::string why_perf_asked_for_nothing(const os::PerfPlan& plan, const ExecutionLog& log) {
    if (log.has_hidden && !plan.filters.empty()) {
        return "the address filters let through nothing that ran";
    }
    if (log.has_hidden) {
        return "no branch retired within a strobe window";
    }
    if (plan.options.exclude_user && plan.options.exclude_kernel) {
        return "the event excludes both user code and the kernel";
    }
    if (plan.options.starts_paused) {
        return "the event began paused, and nothing ran after a resume; see its resuming event and that event's period";
    }
    if (plan.options.exclude_user) {
        return "the event excludes user code, and the kernel never ran while the event did";
    }
    return "no task ran on the session's CPUs while the event did";
}

std::uint64_t counter_of(const Component& component, std::string_view name) {
    const std::vector<Counter> counters = component.counters();
    const auto found = std::ranges::find(counters, name, &Counter::name);
    return found != counters.end() ? found->value : 0;
}

std::string why_etm_never_started(const RegisterFile& registers) {
    if (management::lock_closed.is_set(registers.peek(management::lsr.offset))) {
        return "never started, and its software lock is set, so it ignores writes; write the key to LAR";
    }
    if (etm4::os_locked.is_set(registers.peek(etm4::oslsr.offset))) {
        return "never started, and its OS lock is set; write 0 to TRCOSLAR";
    }
    return "was never enabled; set TRCPRGCTLR.EN";
}

std::string why_etm_saw_nothing(const RegisterFile& registers) {
    const std::uint32_t view = registers.peek(etm4::victlr.offset);
    if (etm4::exclude_el0.is_set(view)) {
        return "excludes EL0, where the workload runs; see TRCVICTLR";
    }
    return "was enabled, but no branch retired while it was and ViewInst held; see when the workload runs, TRCVICTLR "
           "and the address filters";
}

std::string why_encoder_gave_nothing(const RegisterFile& registers, bool has_started) {
    if (riscv::use_filter0.is_set(registers.peek(riscv::tr_te_inst_filters.offset))) {
        return "has a filter that let through nothing that ran; see trTeInstFilters";
    }
    return has_started
               ? "was enabled, but nothing retired while it was"
               : "traced at no time when its hart ran; set Active, Enable, InstTracing and InstMode in trTeControl";
}

std::string why_tracer_gave_nothing(Component& tracer, RegisterMap map) {
    const RegisterFile& registers = *tracer.registers();
    const bool has_started = counter_of(tracer, "bytes") != 0;
    if (map == RegisterMap::Own) {
        return "traced nothing";
    }
    if (map == RegisterMap::RiscvEncoder) {
        return why_encoder_gave_nothing(registers, has_started);
    }
    return has_started ? why_etm_saw_nothing(registers) : why_etm_never_started(registers);
}

}  // namespace

std::string why_session_gave_nothing(const SessionPlan& plan, const ExecutionLog& log, const SpansOfCpu& spans,
                                     bool has_run) {
    if (const std::vector<MissingCount> missing = missing_by_cause(log, spans); !missing.empty()) {
        return all_missing(missing);
    }
    if (!log.segments.empty()) {
        return "its trace went to the sink of another session";
    }
    if (!has_run) {
        return "the workload ran no instruction";
    }
    const auto* perf = std::get_if<os::PerfPlan>(&plan);
    return perf != nullptr ? why_perf_asked_for_nothing(*perf, log) : "no task ran on the CPUs of its sources";
}

const LossInfo* why_no_source_shows(const Platform& platform, const std::string& sink) {
    for (const ComponentDescription& component : platform.description().components) {
        const auto peek = [&](const Register& which) {
            return platform.find(component.name)->registers()->peek(which.offset);
        };
        const bool is_read = component.name == sink || (sink == Ledger::system_memory && component.type->is_etr());
        // A TPIU and an ETB10 have these two bits in the same place.
        if (is_read && (peek(tmc::ffcr) & mask_of(tmc::enable_formatting, tmc::enable_trigger_insertion)) == 0) {
            return &unformatted_cause;
        }
        if (component.type->registers == RegisterMap::Etm4 &&
            platform.encoder(*component.cpu)->traced_instructions() != 0 &&
            !is_source_id(static_cast<TraceId>(peek(etm4::traceidr)))) {
            return &reserved_id_cause;
        }
    }
    return nullptr;
}

std::string why_hardware_gave_nothing(const Platform& platform, const InstructionCounts& counts) {
    if (!counts.missing_by_cause.empty()) {
        return all_missing(counts.missing_by_cause);
    }
    if (counts.dropped != 0) {
        return "the tracer's FIFO overflowed before it had traced an instruction";
    }
    if (counts.retired == 0) {
        return "the workload ran no instruction";
    }
    for (const ComponentDescription* source : platform.description().with_role(Role::Source)) {
        if (platform.cpu(*source->cpu).retired() != 0) {
            return source->name + " " + why_tracer_gave_nothing(*platform.find(source->name), source->type->registers);
        }
    }
    return "no CPU that ran has a tracer";
}

}  // namespace tracefab
