#include "software/guest/follower.hpp"

#include <utility>

namespace tracefab::guest {

using NewsKind = qemu::News::Kind;

Follower::Follower(Platform& platform, Machine& machine, Link& link, Chronicle& chronicle)
    : machine_(machine),
      link_(link),
      chronicle_(chronicle),
      poll_watch_(platform, machine.poller),
      window_(platform, link.window()),
      cores_(platform, machine, link.board()),
      lanes_(machine, chronicle),
      reads_(machine.processors.size()) {
    platform.memory().contents().alias(qemu::guest_ram_base, link.ram());
    for (const ComponentDescription* stm : platform.description().with_role(Role::SystemSource)) {
        stimuli_.push_back(stm->window().value());
    }
    for (Processor& processor : machine.processors) {
        flows_.emplace_back([this, cpu = processor.id()](std::span<CpuEvent> events, Context context, Address vector) {
            lanes_.add(cpu, events, context, vector);
        });
        TraceEncoder* tracer = platform.encoder(processor.id());
        tracers_.push_back(tracer);
        if (tracer != nullptr) {
            tracer->forbid_stalls();
        }
    }
}

void Follower::follow(std::span<const qemu::News> chunk) {
    for (const qemu::News& news : chunk) {
        if (news.kind > NewsKind::Vector) {
            follow_other(news);
            continue;
        }
        instructions_ += news.count;
        flows_.at(news.cpu).enter(news);
    }
}

void Follower::follow_other(const qemu::News& news) {
    switch (news.kind) {
        case NewsKind::ReturnAddress: flows_.at(news.cpu).note_return_address(Address{news.value}); break;
        case NewsKind::ContextId:
            flows_.at(news.cpu).set_context_id(static_cast<TaskId>(news.value));
            chronicle_.note_task(CpuId{news.cpu}, static_cast<TaskId>(news.value));
            break;
        case NewsKind::CodeWord: chronicle_.code().add_word(news.value); break;
        case NewsKind::Code: follow_code(news); break;
        case NewsKind::Passed: instructions_ += news.value; break;
        case NewsKind::Untraced: chronicle_.note_untraced(CpuId{news.cpu}, Time{news.value}, news.detail); break;
        case NewsKind::Clock: follow_clock(news); break;
        case NewsKind::Load: access(news); break;
        case NewsKind::Store:
            access(news);
            follow_tracers();
            answer();
            break;
        case NewsKind::Stimulus: store_stimulus(news); break;
        case NewsKind::SystemRead:
        case NewsKind::SystemWrite: access_system_register(news); break;
        case NewsKind::Barrier: execute_barrier(news); break;
        case NewsKind::Checkpoint:
            catch_up();
            answer_for_cores(news.count != 0 ? std::optional(CpuId{news.cpu}) : std::nullopt);
            break;
        case NewsKind::PowerOff:
        case NewsKind::PowerOn: switch_core(CpuId{news.cpu}, news.kind == NewsKind::PowerOn); break;
        default: answer();
    }
}

void Follower::follow_code(const qemu::News& news) {
    const ExecutedCode::Use use{chronicle_.task_on(CpuId{news.cpu}), Address{news.value}, news.count, news.detail};
    if (chronicle_.code().would_replace(use)) {
        run_lanes();
    }
    chronicle_.code().note(use);
}

void Follower::follow_clock(const qemu::News& news) {
    if (news.count != 0) {
        run_lanes();
    }
    guest_time_ = Time{news.value};
    flows_.at(news.cpu).flush();
    lanes_.resume_at(CpuId{news.cpu}, guest_time_);
}

void Follower::run_lanes() {
    for (Flow& flow : flows_) {
        flow.flush();
    }
    lanes_.run();
}

void Follower::catch_up() {
    run_lanes();
    if (const Time now = machine_.now(); now < guest_time_) {
        machine_.processors.front().delay(guest_time_ - now);
    }
}

// What software does next to a hung fabric would hide how things stood.
void Follower::notice_long_poll(const qemu::News& access) {
    constexpr std::uint64_t many_reads = 50;
    Reads& reads = reads_.at(access.cpu);
    const bool is_read = access.kind == NewsKind::Load || access.kind == NewsKind::SystemRead;
    if (is_read && std::exchange(reads.offset, access.detail) == access.detail) {
        ++reads.repeats;
    } else if (std::exchange(reads.repeats, 0) >= many_reads) {
        machine_.hangs.note_timeout();
    }
}

void Follower::access(const qemu::News& news) {
    catch_up();
    notice_long_poll(news);
    const std::optional<std::uint64_t> stored = news.kind == NewsKind::Store ? std::optional(news.value) : std::nullopt;
    poll_watch_.before_access(CpuId{news.cpu}, news.detail / RegisterFile::page_size,
                              news.detail % RegisterFile::page_size, stored);
    is_in_access_ = true;
    const Time length = window_.replay(CpuId{news.cpu}, news.detail, news.count, stored);
    guest_time_ = machine_.now() + length;
    is_in_access_ = false;
    machine_.hangs.note_activity();
}

void Follower::store_stimulus(const qemu::News& news) {
    flows_.at(news.cpu).note_device_access();
    catch_up();
    const std::size_t stm = news.detail / qemu::stimulus_size;
    if (const std::uint64_t offset = news.detail % qemu::stimulus_size;
        stm < stimuli_.size() && offset < stimuli_[stm].size) {
        is_in_access_ = true;
        machine_.processors.at(news.cpu).write(stimuli_[stm].base + offset, news.count, news.value);
        is_in_access_ = false;
    }
    machine_.hangs.note_activity();
    link_.answer(machine_.now());
}

void Follower::access_system_register(const qemu::News& news) {
    catch_up();
    notice_long_poll(news);
    const CpuId cpu{news.cpu};
    const auto which = static_cast<SystemRegister>(news.detail);
    const std::optional<std::uint64_t> stored =
        news.kind == NewsKind::SystemWrite ? std::optional(news.value) : std::nullopt;
    link_.board().system_value = 0;
    if (const std::optional<CoreWindow::Target> target = cores_.target_of(cpu, which)) {
        poll_watch_.before_access(cpu, target->component, target->offset, stored);
        link_.board().system_value = cores_.access(cpu, which, stored);
    }
    machine_.hangs.note_activity();
    follow_tracers();
    answer_for_cores();
}

void Follower::execute_barrier(const qemu::News& news) {
    static_assert(raw(qemu::Barrier::Data) == raw(Barrier::Data) && raw(qemu::Barrier::Trace) == raw(Barrier::Trace));
    catch_up();
    is_in_access_ = true;
    cores_.execute(CpuId{news.cpu}, static_cast<Barrier>(news.detail));
    is_in_access_ = false;
    answer_for_cores();
}

void Follower::switch_core(CpuId cpu, bool is_on) {
    catch_up();
    machine_.power.set_core(cpu, is_on);
    follow_tracers();
    answer_for_cores(is_on ? std::nullopt : std::optional(cpu));
}

void Follower::follow_tracers() {
    qemu::GuestBoard& board = link_.board();
    for (std::size_t cpu = 0; cpu < tracers_.size(); ++cpu) {
        const TraceEncoder* tracer = tracers_[cpu];
        // What runs in a lapse is followed too, so that the report can say what is missing.
        const bool is_traced = tracer != nullptr && (tracer->may_trace() || tracer->lapses().is_open());
        if (std::exchange(board.is_traced[cpu], is_traced) == is_traced) {
            continue;
        }
        if (is_traced) {
            ++board.enables;
            ++board.traced_cpus;
            chronicle_.note_enable(static_cast<CpuId>(cpu));
        } else {
            --board.traced_cpus;
            flows_[cpu].break_off();
        }
    }
}

void Follower::answer() {
    catch_up();
    window_.publish();
    link_.answer(machine_.now());
}

void Follower::answer_for_cores(std::optional<CpuId> sleeper) {
    cores_.publish(sleeper);
    link_.answer(machine_.now());
}

}  // namespace tracefab::guest
