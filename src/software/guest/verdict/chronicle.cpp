#include "software/guest/verdict/chronicle.hpp"

#include <algorithm>

#include "host/lists.hpp"
#include "software/tracer_setup.hpp"
#include "tracefab/base/registers/trace_filter.hpp"
#include "tracefab/formats/isa/aarch64.hpp"
#include "workload/events_once.hpp"

namespace tracefab::guest {

Chronicle::Chronicle(const Platform& platform, KernelLevel kernel_level)
    : platform_(platform), kernel_level_(kernel_level) {
    for (std::uint32_t cpu = 0; cpu < platform.cpus().size(); ++cpu) {
        cpus_.push_back({.tracer = platform.encoder(CpuId{cpu}),
                         .writer = &recording_.add_task({.id = TaskId{cpu + 1}, .isa = &aarch64::isa})});
    }
}

void Chronicle::note_enable(CpuId cpu) {
    const RegisterFile& registers = *platform_.find(platform_.description().source_of(cpu)->name)->registers();
    const std::uint32_t view = registers.peek(etm4::victlr.offset);
    const Field exclude_kernel = kernel_level_ == KernelLevel::El2 ? etm4::exclude_el2 : etm4::exclude_el1;
    const TraceSource source{cpu, setup_of(registers)};
    const std::uint32_t allowed =
        source.registers.is_ete() ? registers.peek(trace_filter::trfcr.offset) : trace_filter::any_level;
    const Setup setup{source, etm4::exclude_el0.is_set(view) || !trace_filter::allow_user.is_set(allowed),
                      exclude_kernel.is_set(view) || !trace_filter::allow_kernel.is_set(allowed), setups_.size()};
    const Setup* known = first_where(setups_, [&setup](const Setup& each) {
        return each.source == setup.source && each.excludes_user == setup.excludes_user &&
               each.excludes_kernel == setup.excludes_kernel;
    });
    cpus_.at(raw(cpu)).setup = known != nullptr ? known : &setups_.emplace_back(setup);
    cpus_[raw(cpu)].run = epoch_ = code_.begin_epoch();
}

void Chronicle::note_untraced(CpuId cpu, Time end, std::uint64_t instructions) {
    if (code_.knows(task_on(cpu))) {
        untraced_.push_back({cpu, task_on(cpu), end, instructions});
    }
}

void Chronicle::run(Processor& processor, std::span<CpuEvent> events, Context context) {
    // Times within a segment are interpolated.
    constexpr Time longest_segment = microseconds(500);
    OfCpu& cpu = cpus_[raw(processor.id())];
    const HiddenLog* hidden = cpu.tracer->hidden().get();
    const std::uint64_t hidden_before = hidden != nullptr ? hidden->total() : 0;
    const std::uint64_t unhidden = processor.cpu().retired() - hidden_before;
    Segment segment{.position = cpu.tracer->position(),
                    .start = processor.now(),
                    .task = context.id,
                    .task_number = raw(processor.id()),
                    .task_offset = cpu.written};
    EventsOnce source(events);
    processor.cpu().run_through(source, context);
    segment.count = cpu.tracer->position() - segment.position;
    if (segment.count == 0) {
        return;
    }
    segment.end = processor.now();
    if (hidden != nullptr && hidden->total() != 0) {
        segment.hidden = {hidden, unhidden, hidden_before, hidden->total() - hidden_before};
    }
    for (const CpuEvent& event : events) {
        if (const auto* block = std::get_if<Block>(&event)) {
            cpu.writer->add(*block);
            cpu.written += block->count;
        }
    }
    const ExecutedCode::OfTask& code = code_.of_task(context.id);
    segment.code = code.mappings.get();
    Stretch* last = cpu.stretches.empty() ? nullptr : &cpu.stretches.back();
    if (last == nullptr || last->run != cpu.run || segment.end - last->segment.start > longest_segment ||
        !last->segment.join(segment)) {
        last = &cpu.stretches.emplace_back(Stretch{segment, cpu.setup, &code, epoch_, epoch_, cpu.run});
    }
    last->last_epoch = epoch_;
    if (context.privilege == Privilege::User) {
        last->has_user = true;
    } else {
        last->kernel_first = std::min(last->kernel_first, segment.position);
        last->kernel_end = segment.position + segment.count;
    }
}

Chronicle::Origins Chronicle::claim(std::size_t session, const DeliveredPeriod& period) {
    const auto is_its_cpu = [&period](const OfCpu& cpu) {
        return cpu.tracer != nullptr && cpu.tracer->encoder() == period.encoder;
    };
    const auto is_earlier = [&period](const Stretch& stretch) {
        return stretch.segment.position + stretch.segment.count <= period.position;
    };
    std::deque<Stretch>& stretches = first_where(cpus_, is_its_cpu)->stretches;
    const std::uint64_t end = period.position + period.most;
    Origins origins;
    for (auto each = std::ranges::partition_point(stretches, is_earlier);
         each != stretches.end() && each->segment.position < end; ++each) {
        each->session = each->session.value_or(session);
        origins.setups.insert(each->setup);
        if (each->has_user) {
            origins.code.tasks.insert(each->code);
        }
        if (each->kernel_first < end && each->kernel_end > period.position) {
            origins.code.kernel_epochs.insert({each->first_epoch, each->last_epoch});
        }
    }
    return origins;
}

void Chronicle::fill(std::vector<ExecutionLog>& logs, const std::function<bool(std::size_t, TaskId)>& knows) {
    const std::size_t files = logs.size();
    std::map<ExecutedCode::Epoch, std::size_t> session_of_run;
    std::vector<std::pair<Time, Time>> spans(files, {Time::never(), Time{}});
    for (const OfCpu& cpu : cpus_) {
        for (const Stretch& stretch : cpu.stretches) {
            if (stretch.session) {
                session_of_run.emplace(stretch.run, *stretch.session);
                auto& [first, last] = spans[*stretch.session];
                first = std::min(first, stretch.segment.start);
                last = std::max(last, stretch.segment.end);
            }
        }
    }
    const auto session_for = [&](const Stretch& stretch) {
        if (const auto known = session_of_run.find(stretch.run); known != session_of_run.end()) {
            return stretch.session.value_or(known->second);
        }
        std::pair nearest(Time::never(), files);
        for (std::size_t session = 0; session < files; ++session) {
            const auto& [first, last] = spans[session];
            const Time time = stretch.segment.start;
            if (knows(session, stretch.segment.task)) {
                nearest = std::min(nearest, {time < first ? first - time : time - std::min(time, last), session});
            }
        }
        return nearest.second;
    };
    for (std::uint32_t number = 0; number < cpus_.size(); ++number) {
        for (const Stretch& stretch : cpus_[number].stretches) {
            const std::size_t session = session_for(stretch);
            if (session == logs.size()) {
                logs.emplace_back().has_trace = false;
            }
            logs[session].owned.insert({cpus_[number].tracer->hidden(), stretch.code->mappings});
            logs[session].segments[CpuId{number}].add(stretch.segment, false);
        }
    }
}

void Chronicle::add_slices(TaskSlices& slices, const std::function<std::string(TaskId)>& name_of) const {
    static constexpr Time longest_pause = microseconds(100);
    for (std::uint32_t number = 0; number < cpus_.size(); ++number) {
        const std::deque<Stretch>& stretches = cpus_[number].stretches;
        const auto goes_on = [](const Stretch& one, const Stretch& next) {
            return one.segment.task == next.segment.task && next.segment.start - one.segment.end <= longest_pause;
        };
        for (auto first = stretches.begin(); first != stretches.end();) {
            const auto last =
                std::min(std::adjacent_find(first, stretches.end(), std::not_fn(goes_on)), stretches.end() - 1);
            const TaskId task = first->segment.task;
            slices.begin(CpuId{number}, task, name_of(task),
                         task == TaskId{} ? TaskSlice::Kind::Daemon : TaskSlice::Kind::Workload, first->segment.start);
            slices.end(CpuId{number}, last->segment.end);
            first = last + 1;
        }
    }
}

std::shared_ptr<RecordingReader> Chronicle::finish_recording() {
    return std::make_shared<RecordingReader>(recording_.finish_as_draft(false));
}

}  // namespace tracefab::guest
