#include "run/testbed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "platform/description/riscv_paths.hpp"
#include "text/wording.hpp"
#include "tracefab/base/tracer.hpp"
#include "tracefab/stm/stm.hpp"

namespace tracefab {

Testbed::Testbed(const RunConfig& config, const RunPlan& plan, const std::filesystem::path& folder)
    : Hardware(plan.platform, plan.model.driver, plan.model.os,
               {.pace = config.lockstep ? Pace::Lockstep : Pace::RunAhead, .shuffle_seed = config.shuffle_seed},
               folder / "dmesg.txt") {
    if (config.register_log) {
        register_log_.emplace(folder / "registers.csv", platform);
    }
    if (plan.waves) {
        waves_.emplace(folder / "waves.vcd", *plan.waves, platform, scheduler);
    }
    if (config.timeline) {
        constexpr std::size_t most_for_perfetto = 1'000'000;
        machine.records.slices.most = most_for_perfetto;
    }
    if (config.truth) {
        watch_cpus();
    }
    watch_stms();
}

void Testbed::watch_cpus() {
    machine.retirements.resize(platform.cpus().size());
    for (CpuId id{}; raw(id) < platform.cpus().size(); id = CpuId{raw(id) + 1}) {
        retirement_probes_.emplace_back(platform.cpu(id), platform.encoder(id), machine.retirements[raw(id)]);
    }
}

void Testbed::watch_stms() {
    for (const ComponentDescription* source : platform.description().with_role(Role::SystemSource)) {
        Stm& stm = *platform.stm(*source);
        machine.memory.note_stm(stm.encoder());
        stm.on_message = [&log = books_.messages[stm.encoder()]](const stp::PlacedMessage& each) {
            log.push_back(each);
        };
    }
}

void Testbed::read_stms() {
    MessageCounts& all = report_.messages;
    for (const ComponentDescription* source : platform.description().with_role(Role::SystemSource)) {
        const Stm& stm = *platform.stm(*source);
        all.traced += stm.counts().messages;
        all.dropped += stm.counts().dropped;
        all.ignored += stm.counts().ignored;
        all.stalls += stm.stall_time();
        all.bytes += ledger.end_of(stm.encoder()).offset;
    }
}

Testbed::~Testbed() {
    if (recording_) {
        recording_->on_first_read = nullptr;
    }
}

void Testbed::watch(const std::shared_ptr<RecordingReader>& recording) {
    recording_ = recording;
    if (recording_) {
        recording_->on_first_read = std::bind_front(&ImageCheck::look_at, &machine.images);
    }
}

void Testbed::finish(Findings& findings) {
    read_hardware();
    read_stms();
    std::ranges::for_each(retirement_probes_, &RetirementProbe::finish);
    machine.records.slices.end_all(report_.time);
    report_.activity = activity_.finish(report_.time);
    if (const std::optional<std::string> warning = waves_ ? waves_->finish(report_.time) : std::nullopt) {
        findings.warnings.push_back(*warning);
    }
    const auto& schedule = platform.description().schedule;
    if (const auto missed = schedule.lower_bound(report_.time); missed != schedule.end()) {
        findings.warnings.push_back(fmt::format("the run ended after {}, so nothing was switched from {} on",
                                                rounded_time(report_.time), rounded_time(missed->first)));
    }
    await_late_conditions();
    machine.log.close();
    machine.tables.close();
    if (register_log_) {
        register_log_->close();
    }
    report_.records = std::move(machine.records);
    report_.misuse = platform.misuse().entries();
    findings.hang = machine.hangs.diagnosis() ? machine.hangs.diagnosis() : findings.hang;
    findings.outcome = findings.hang && findings.outcome != Outcome::Abort ? Outcome::Hang : findings.outcome;
}

SimulationResult Testbed::result(Findings findings) {
    static_cast<Findings&>(report_) = std::move(findings);
    return {std::move(report_), std::move(books_), std::move(machine.retirements)};
}

void Testbed::await_late_conditions() {
    // Competing traffic never lets the bus sleep, so each simulated millisecond costs.
    const bool has_traffic = std::ranges::any_of(platform.description().components, [](const auto& component) {
        return component.type->role == Role::Interconnect && component.parameter("traffic_period") != 0;
    });
    // After a reset a condition may never come, with no hang to show that, and lockstep would take hours to find out.
    const bool had_reset = std::ranges::any_of(
        platform.components(), [](const auto& component) { return component->last_reset() == Loss::Reset; });
    const Time longest = has_traffic || had_reset ? milliseconds(5) : seconds(1);
    machine.hangs.on_lasting_hang = nullptr;
    for (Time step = microseconds(10); !machine.hangs.look() && machine.poller.is_watching() && step < longest;
         step = step * 2) {
        scheduler.fence(scheduler.kernel_time() + step);
        sc_core::sc_start(scheduler.to_kernel(step));
    }
    machine.poller.give_up();
}

void Testbed::read_hardware() {
    report_.time = scheduler.kernel_time();
    report_.platform = platform.description().name;
    report_.is_riscv = has_riscv_encoders(platform.description());
    books_.strays = machine.images.strays();
    report_.bytes = ledger.audit();
    for (const auto& component : platform.components()) {
        report_.components.push_back({component->name(), component->counters()});
        report_.messages.is_damaged |= std::ranges::any_of(report_.components.back().counters, [](const Counter& each) {
            return each.name == "damaged_frames" && each.value != 0;
        });
        if (component->has_lost_to(Loss::PortClosed)) {
            report_.closed_ports.emplace_back(component->name());
        }
    }
    for (CpuId id{}; raw(id) < platform.cpus().size(); id = CpuId{raw(id) + 1}) {
        report_.instructions.retired += platform.cpu(id).retired();
        if (const TraceEncoder* tracer = platform.encoder(id)) {
            Decodability decodable = ledger.decodability(tracer->encoder());
            report_.instructions.traced += tracer->traced_instructions();
            report_.instructions.dropped += tracer->dropped_instructions();
            report_.instructions.delivered += decodable.delivered_instructions;
            report_.instructions.missing += decodable.missing_instructions;
            report_.overflows += tracer->overflows();
            report_.undecodable_bytes += decodable.undecodable_bytes;
            books_.cpus[tracer->encoder()] = id;
            books_.spans[id] = std::move(decodable.spans);
            if (!tracer->lapses().all().empty()) {
                books_.lapses[id] = tracer->lapses().all();
            }
        }
    }
}

}  // namespace tracefab
