#include "software/linux/perf/sampler.hpp"

#include <algorithm>
#include <utility>

#include "software/linux/perf/call_chains.hpp"
#include "workload/cycle_walk.hpp"

namespace tracefab::os {
namespace {

constexpr std::uint64_t thousand = 1000;

/// How many of its events a thousand busy cycles make.
std::uint64_t rate_of(const perf::SampledEvent& event, const Processor& cpu) {
    return event.counts == perf::SampledEvent::Counts::Cycles ? thousand : cpu.cpu().params().ipc.count();
}

Cycle cycles_for(std::int64_t events, std::uint64_t rate) {
    return Cycle{divide_up(static_cast<std::uint64_t>(events) * thousand, rate)};
}

std::int64_t events_in(Cycle cycles, std::uint64_t rate) {
    return static_cast<std::int64_t>(cycles.count() * rate / thousand);
}

Cycle present_edge(const Processor& cpu) {
    return cpu.cpu().clock().edge_at(cpu.now());
}

SampleTally& tally_in(LinuxMachine& machine) {
    std::optional<SampleTally>& tally = machine.records.samples;
    return tally ? *tally : tally.emplace(SampleTally{.rule = machine.os.callchain});
}

}  // namespace

Sampler::Sampler(LinuxMachine& machine, const SamplePlan& plan, bool per_cpu,
                 std::shared_ptr<RecordingReader> recording, Output output)
    : machine_(machine),
      plan_(plan),
      per_cpu_(per_cpu),
      output_(std::move(output)),
      tally_(tally_in(machine)),
      recording_(std::move(recording)),
      stretches_(machine.processors.size(), {.throttles = std::vector<Throttle>(plan.events.size())}) {
    if (plan.chain_depth != 0) {
        stacks_.emplace(recording_);
    }
}

bool Sampler::is_counted(const perf::SampledEvent& event, Privilege level) {
    return !(level == Privilege::User ? event.exclude_user : event.exclude_kernel);
}

std::int64_t Sampler::period_on(const Processor& cpu, const perf::SampledEvent& event) {
    if (!event.is_frequency) {
        return static_cast<std::int64_t>(event.interval);
    }
    // Linux feels its way to this period; here it is known at once.
    const Cycle between{cpu.cpu().clock().frequency().count() / event.interval};
    return std::max<std::int64_t>(1, events_in(between, rate_of(event, cpu)));
}

Sampler::Stretch& Sampler::begin_stretch(Processor& cpu, const Task& task, Privilege level) {
    Remainders& left = remainders_[per_cpu_ ? raw(cpu.id()) : task.number];
    while (left.size() < plan_.events.size()) {
        left.push_back(period_on(cpu, plan_.events[left.size()]));
    }
    Stretch& stretch = stretches_[raw(cpu.id())];
    return stretch = {.level = level,
                      .left = &left,
                      .start = present_edge(cpu),
                      .stalls_before = cpu.cpu().stall_cycles(),
                      .busy_until_overflow = std::move(stretch.busy_until_overflow),
                      .throttles = std::move(stretch.throttles),
                      .moment = {task.number, task.retired, task.traps},
                      .origin = {task.process, task.id, cpu.id(), cpu.now()},
                      .alarm = stretch.alarm};
}

void Sampler::count_user_code(Processor& cpu, const Task& task) {
    Stretch& stretch = begin_stretch(cpu, task, Privilege::User);
    stretch.busy_until_overflow.clear();
    for (const perf::SampledEvent& event : plan_.events) {
        const std::int64_t left = (*stretch.left)[stretch.busy_until_overflow.size()];
        stretch.busy_until_overflow.push_back(is_counted(event, Privilege::User) ? time_to_count(cpu, task, event, left)
                                                                                 : Cycle::never());
    }
    watch(cpu);
}

Cycle Sampler::time_to_count(const Processor& cpu, const Task& task, const perf::SampledEvent& event,
                             std::int64_t count) const {
    const CpuParams& params = cpu.cpu().params();
    if (event.counts != perf::SampledEvent::Counts::Cycles && CycleWalk::is_needed_for(*recording_)) {
        return CycleWalk(recording_, task.number, task.retired, {params.ipc.count(), params.unknown_code_time})
            .until(std::max<std::int64_t>(count, 1), CycleWalk::AtKernel::Stop);
    }
    return std::max(cycles_for(std::max<std::int64_t>(count, 0), rate_of(event, cpu)),
                    cycles_for(1, params.ipc.count()));
}

void Sampler::watch(Processor& cpu) {
    Stretch& stretch = stretches_[raw(cpu.id())];
    Cycle due = Cycle::never();
    for (std::size_t index = 0; index < plan_.events.size() && stretch.level == Privilege::User; ++index) {
        if (const Cycle busy = stretch.busy_until_overflow[index]; busy != Cycle::never()) {
            const bool stalls_count = plan_.events[index].counts == perf::SampledEvent::Counts::Cycles;
            due = std::min(due, stretch.start + busy +
                                    (stalls_count ? Cycle{} : cpu.cpu().stall_cycles() - stretch.stalls_before));
        }
    }
    if (due == Cycle::never()) {
        return;
    }
    // A CPU takes an interrupt on the edge after it is raised.
    const Cycle now = present_edge(cpu);
    if (now + one_cycle >= due) {
        cpu.cpu().interrupt();
        return;
    }
    const ClockDomain& clock = cpu.cpu().clock();
    const Cycle one_second{clock.frequency().count()};  // Far edges of a slow clock lie beyond all time.
    if (const Time alarm = clock.time_of(std::min(due - one_cycle, now + one_second)); alarm < stretch.alarm) {
        stretch.alarm = alarm;
        machine_.timers.at(alarm, [this, &cpu, &stretch, alarm] {
            if (stretch.alarm == alarm) {
                stretch.alarm = Time::never();
                watch(cpu);
            }
        });
    }
}

std::uint64_t Sampler::end_user_code(Processor& cpu, const Task& task, Cpu::Stop reason) {
    Stretch& stretch = stretches_[raw(cpu.id())];
    stretch.level.reset();
    if (!machine_.os.throttle_samples && reason == Cpu::Stop::Trap) {
        std::ranges::fill(stretch.throttles, Throttle{});
    }
    std::uint64_t samples = 0;
    for (std::size_t index = 0; index < plan_.events.size(); ++index) {
        const perf::SampledEvent& event = plan_.events[index];
        if (!is_counted(event, Privilege::User)) {
            continue;
        }
        std::int64_t& left = (*stretch.left)[index];
        left -= static_cast<std::int64_t>(event.counts == perf::SampledEvent::Counts::Cycles
                                              ? (present_edge(cpu) - stretch.start).count()
                                              : task.retired - stretch.moment.retired);
        if (left > 0 || reason != Cpu::Stop::Interrupt) {
            continue;
        }
        // Overflows that come while one waits are one sample.
        const std::int64_t period = period_on(cpu, event);
        const std::int64_t counted = period * (1 - left / period);
        left += counted + (machine_.os.throttle_samples ? throttle(cpu, index, cpu.now()) : 0);
        record({.event = index,
                .origin = {task.process, task.id, cpu.id(), cpu.now()},
                .ip = std::get<Block>(*task.replay->peek()).start,
                .period = static_cast<std::uint64_t>(counted)},
               {task.number, task.retired, task.traps});
        ++samples;
    }
    return samples;
}

void Sampler::count_kernel(Processor& cpu, const Task& task, const Routine& entry) {
    begin_stretch(cpu, task, Privilege::Kernel).routine = &entry;
}

// Nothing in the kernel's work depends on where a sample breaks into it, so the samples are found when it is over.
std::uint64_t Sampler::end_kernel(Processor& cpu) {
    Stretch& stretch = stretches_[raw(cpu.id())];
    if (std::exchange(stretch.level, std::nullopt) != Privilege::Kernel) {
        return 0;
    }
    const Time handler = machine_.os.trap_time + machine_.os.sample_time;
    std::uint64_t samples = 0;
    for (std::size_t index = 0; index < plan_.events.size(); ++index) {
        const perf::SampledEvent& event = plan_.events[index];
        if (!is_counted(event, Privilege::Kernel)) {
            continue;
        }
        const std::uint64_t rate = rate_of(event, cpu);
        const std::int64_t counted = events_in(present_edge(cpu) - stretch.start, rate);
        const std::int64_t period = period_on(cpu, event);
        std::int64_t& left = (*stretch.left)[index];
        for (; left <= counted; left += period) {
            const Cycle into = cycles_for(std::max<std::int64_t>(left, 0), rate);
            perf::Sample sample{
                .event = index,
                .origin = stretch.origin,
                .is_in_kernel = true,
                .period = static_cast<std::uint64_t>(period),
                .kernel_chain = chain_in_routine(*stretch.routine, events_in(into, cpu.cpu().params().ipc.count()))};
            sample.origin.time =
                std::max(sample.origin.time, cpu.cpu().clock().time_of(stretch.start + into)) + handler * samples++;
            sample.ip = sample.kernel_chain.front();
            left += throttle(cpu, index, sample.origin.time);
            record(std::move(sample), stretch.moment);
        }
        left = machine_.os.throttle_samples ? left - counted : std::min(left - counted, period);
    }
    return samples;
}

std::int64_t Sampler::throttle(const Processor& cpu, std::size_t index, Time time) {
    const Time handler = machine_.os.trap_time + machine_.os.sample_time;
    machine_.sample_rate.note_handler(cpu.id(), cpu.now(), handler);
    const Time stopped = stretches_[raw(cpu.id())].throttles[index].count(machine_.sample_rate, time, handler);
    if (stopped == Time{}) {
        return 0;
    }
    const perf::SampledEvent& event = plan_.events[index];
    machine_.records.warn(event.name +
                          " was throttled, as in Linux, so some of its samples are missing; raise its period" +
                          (machine_.os.throttle_samples ? ", or set os.throttle_samples=false" : ""));
    return events_in(cpu.cpu().clock().cycles_in(stopped), rate_of(event, cpu));
}

void Sampler::record(perf::Sample sample, const TaskMoment& moment) {
    has_sampled_ = true;
    ++(sample.is_in_kernel ? tally_.kernel : tally_.user);
    if (stacks_) {
        sample.kernel_chain.resize(std::min(sample.kernel_chain.size(), plan_.chain_depth));
        const std::size_t room = plan_.chain_depth - sample.kernel_chain.size();
        const StackView& stack = stacks_->at(moment);
        sample.user_chain = user_chain(stack, tally_.rule, room);
        judge_chain(sample.user_chain, stack, room, sample.is_in_kernel, tally_);
    }
    output_(sample);
}

void Sampler::forget(const Task& task) {
    if (!per_cpu_) {
        remainders_.erase(task.number);
    }
    if (stacks_) {
        stacks_->forget(task.number);
    }
}

}  // namespace tracefab::os
