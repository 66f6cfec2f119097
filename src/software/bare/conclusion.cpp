#include "software/bare/conclusion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/lists.hpp"
#include "software/tracer_setup.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/base/registers/trace_filter.hpp"
#include "tracefab/base/tracer.hpp"
#include "tracefab/etm4/etm4_registers.hpp"
#include "tracefab/formats/frame.hpp"
#include "tracefab/riscv/encoder_registers.hpp"
#include "tracefab/tmc/tmc_registers.hpp"

namespace tracefab::bare {
namespace {

constexpr LossInfo unformatted{"unformatted",
                               "delivered without trace IDs, since the sink's formatter is off; see its FFCR"};
constexpr LossInfo reserved_id{"reserved_id", "delivered with a reserved ID; TRCTRACEIDR must be from 0x01 to 0x6F"};

ExecutionLog log_of_cpus(const Platform& platform) {
    ExecutionLog log{.counts_retired = true};
    for (CpuId cpu{}; raw(cpu) < platform.cpus().size(); cpu = CpuId{raw(cpu) + 1}) {
        Segment all{.count = platform.cpu(cpu).retired(), .goes_round = true};
        const TraceEncoder* tracer = platform.encoder(cpu);
        if (const auto hidden = tracer != nullptr ? tracer->hidden() : nullptr) {
            log.owned.insert(hidden);
            all.hidden = {.log = hidden.get(), .count = hidden->total()};
            all.count -= std::min(all.count, all.hidden.count);
        }
        log.segments[cpu].add(all, false);
    }
    return log;
}

std::string why_etm_never_started(const RegisterFile& registers) {
    if (management::lock_closed.is_set(registers.peek(management::lsr.offset))) {
        return "never started, and its software lock is set, so it ignores writes; write the key to LAR";
    }
    if (etm4::os_locked.is_set(registers.peek(etm4::oslsr.offset))) {
        return fmt::format("never started, and its OS lock is set; write 0 to {}",
                           setup_of(registers).is_ete() ? "OSLAR_EL1" : "TRCOSLAR");
    }
    return "was never enabled; set TRCPRGCTLR.EN";
}

std::string why_etm_saw_nothing(const RegisterFile& registers) {
    const std::uint32_t view = registers.peek(etm4::victlr.offset);
    if (setup_of(registers).is_ete() && !trace_filter::allow_user.is_set(registers.peek(trace_filter::trfcr.offset))) {
        return "may not trace EL0, where the workload runs; set E0TRE in TRFCR_EL1 before it runs";
    }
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
    if (map == RegisterMap::Own) {
        return "traced nothing";
    }
    const RegisterFile& registers = *tracer.registers();
    const bool has_started = std::ranges::any_of(
        tracer.counters(), [](const Counter& each) { return each.name == "bytes" && each.value != 0; });
    if (map == RegisterMap::RiscvEncoder) {
        return why_encoder_gave_nothing(registers, has_started);
    }
    return has_started ? why_etm_saw_nothing(registers) : why_etm_never_started(registers);
}

const LossInfo* why_no_source_shows(const Platform& platform, const std::string& sink) {
    for (const ComponentDescription& component : platform.description().components) {
        const auto peek = [&](const Register& which) {
            return platform.find(component.name)->registers()->peek(which.offset);
        };
        const bool is_read = sink == Ledger::system_memory ? component.type->is_etr() : component.name == sink;
        const bool has_formatter = !component.type->is_core_sink() && !component.type->takes_messages();
        // A TPIU and an ETB10 have these two bits in the same place.
        if (is_read && has_formatter &&
            (peek(tmc::ffcr) & mask_of(tmc::enable_formatting, tmc::enable_trigger_insertion)) == 0) {
            return &unformatted;
        }
        if (component.type->registers == RegisterMap::Etm4 &&
            platform.encoder(*component.cpu)->traced_instructions() != 0 &&
            !is_source_id(static_cast<TraceId>(peek(etm4::traceidr)))) {
            return &reserved_id;
        }
    }
    return nullptr;
}

/// From what the tracers counted, and how software left their registers.
std::string why_hardware_gave_nothing(const Platform& platform) {
    for (CpuId cpu{}; raw(cpu) < platform.cpus().size(); cpu = CpuId{raw(cpu) + 1}) {
        if (platform.encoder(cpu) != nullptr && platform.encoder(cpu)->dropped_instructions() != 0) {
            return "the tracer's FIFO overflowed before it had traced an instruction";
        }
    }
    if (sum_of(platform.cpus(), &Cpu::retired) == 0) {
        return "the workload ran no instruction";
    }
    for (const ComponentDescription* source : platform.description().with_role(Role::Source)) {
        if (platform.cpu(*source->cpu).retired() != 0) {
            return source->name + " " + why_tracer_gave_nothing(*platform.find(source->name), source->type->registers);
        }
    }
    return "no CPU that ran has a tracer";
}

}  // namespace

Findings conclude(Stage& stage, const Turns& turns, TraceFiles& files) {
    const Hardware& hardware = stage.hardware();
    Findings findings{.outcome = turns.ending() == Ending::Finished ? Outcome::Finished : Outcome::Limit,
                      .sink = files.sink()};
    findings.warnings = files.finish(hardware.machine.images);
    stage.finish(findings);
    SessionSummary& summary = findings.session_summaries.emplace_back();
    summary.has_trace = !files.for_decoder().folder.empty();
    summary.snapshots = files.for_decoder().snapshots;
    if (files.message_file()) {
        findings.message_files.push_back(*files.message_file());
    }
    if (stage.workload.reader) {
        ExecutionLog& log = findings.logs.emplace_back(log_of_cpus(hardware.platform));
        log.files = files.for_decoder();
        log.has_trace = !log.files.lanes.empty() || !files.message_file();
        findings.why_no_source = why_no_source_shows(hardware.platform, findings.sink);
        summary.why_empty = why_hardware_gave_nothing(hardware.platform);
    }
    return findings;
}

}  // namespace tracefab::bare
