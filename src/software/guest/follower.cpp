#include "software/guest/follower.hpp"

#include <utility>

namespace tracefab::guest {

using NewsKind = qemu::News::Kind;

Follower::Follower(Platform& platform, Machine& machine, Link& link, InstructionTime step, Chronicle& chronicle)
    : machine_(machine),
      link_(link),
      step_(step),
      chronicle_(chronicle),
      poll_watch_(platform, machine.poller),
      window_(platform, link.window()) {
    platform.memory().contents().alias(qemu::guest_ram_base, link.ram());
    for (Processor& processor : machine.processors) {
        flows_.emplace_back([&processor, &chronicle](std::span<CpuEvent> events, Context context, Address vector) {
            processor.cpu().set_vectors({vector, vector});
            chronicle.run(processor, events, context);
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
        if (Flow* flow = &flows_.at(news.cpu); flow != running_) {
            catch_up();
            running_ = flow;
        }
        instructions_ += news.count;
        running_->enter(news);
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
        case NewsKind::Passed:
            instructions_ += news.value;
            pass(step_.length() * news.value);
            break;
        case NewsKind::Clock:
            if (const Time now = counter_period * news.value; now > guest_time()) {
                const Time sleep = now - guest_time();
                slept_ += sleep;
                pass(sleep);
            }
            break;
        case NewsKind::Load: access(news); break;
        case NewsKind::Store:
            access(news);
            answer();
            break;
        default: answer();
    }
}

void Follower::follow_code(const qemu::News& news) {
    const ExecutedCode::Use use{chronicle_.task_on(CpuId{news.cpu}), Address{news.value}, news.count, news.detail};
    if (chronicle_.code().would_replace(use)) {
        catch_up();
    }
    chronicle_.code().note(use);
}

void Follower::pass(Time time) {
    if (Flow* flow = std::exchange(running_, nullptr)) {
        flow->flush();
    }
    owed_ += time;
}

void Follower::catch_up() {
    pass({});
    if (owed_ != Time{}) {
        machine_.processors.front().delay(std::exchange(owed_, {}));
    }
}

// What software does next to a hung fabric would hide how things stood.
void Follower::notice_long_poll(const qemu::News& access) {
    constexpr std::uint64_t many_reads = 50;
    if (access.kind == NewsKind::Load && std::exchange(polled_offset_, access.detail) == access.detail) {
        ++polls_;
    } else if (std::exchange(polls_, 0) >= many_reads) {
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
    pass(window_.replay(CpuId{news.cpu}, news.detail, news.count, stored));
    is_in_access_ = false;
    machine_.hangs.note_activity();
    if (news.kind != NewsKind::Store) {
        return;
    }
    // The guest stands still, and has a clock by the time that it programs a device.
    qemu::GuestBoard& board = link_.board();
    if (!std::exchange(has_looked_for_clock_, true)) {
        board.clock_offset = find_kernel_clock(link_.ram()).value_or(0);
    }
    for (std::size_t cpu = 0; cpu < tracers_.size(); ++cpu) {
        const bool is_traced = tracers_[cpu] != nullptr && tracers_[cpu]->is_enabled();
        if (std::exchange(board.is_traced[cpu], is_traced) == is_traced) {
            continue;
        }
        if (is_traced) {
            ++board.enables;
            chronicle_.note_enable(static_cast<CpuId>(cpu));
        } else {
            pass(step_.length() * flows_[cpu].break_off());
        }
    }
}

void Follower::answer() {
    catch_up();
    window_.publish();
    link_.answer();
}

}  // namespace tracefab::guest
