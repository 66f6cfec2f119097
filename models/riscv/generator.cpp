#include "tracefab/riscv/generator.hpp"

namespace tracefab::riscv {

Generator::Generator(const Settings& settings, Packets& out, const Timebase& timebase, const Progress& progress)
    : settings_(settings),
      out_(&out),
      progress_(progress),
      returns_(settings.trace.implicit_return ? 1U << settings.trace.return_stack_bits : 0),
      message_limit_(settings.sync_mode == SyncMode::Messages ? settings.sync_period : unlimited),
      timebase_(&timebase),
      half_word_limit_(settings.sync_mode == SyncMode::HalfWords ? settings.sync_period : unlimited) {}

bool Generator::admit(const Block& block) {
    const bool in_view = sees(progress_.context.privilege);
    const bool opens = enabled_ && in_view && !progress_.lost;
    if (block.start != pc_ || !opens) {
        close();
    }
    if (!opens) {
        progress_.retired += block.count;
        progress_.filtered += enabled_ && !in_view ? block.count : 0;
        progress_.dropped += enabled_ && in_view ? block.count : 0;
    }
    pc_ = block.start;
    return opens;
}

void Generator::trap(const Trap& trap, Address handler, Cycle cycle) {
    cycle_ = cycle;
    if (trap.return_address != pc_ || !sees(Privilege::Kernel)) {
        close();
    }
    const bool reported = flowing_ && take_trap(trap.kind);
    trap_ = {trap.kind, progress_.context, reported};
    pc_ = handler;
    progress_.context.privilege = Privilege::Kernel;
}

void Generator::change_context(const Context& context, Cycle cycle) {
    cycle_ = cycle;
    if (!sees(context.privilege)) {
        close();
    }
    progress_.context = context;
}

void Generator::flush(Cycle cycle) {
    cycle_ = cycle;
    close();
}

void Generator::disable(Cycle cycle) {
    enabled_ = false;
    flush(cycle);
}

void Generator::lose() {
    progress_.dropped += progress_.taken - progress_.traced;
    progress_.taken = progress_.traced;
    progress_.lost = true;
    flowing_ = false;
    trap_.reset();
}

void Generator::report_loss(Cycle cycle) {
    cycle_ = cycle;
    progress_.lost = false;
    send_loss();
}

void Generator::close() {
    if (flowing_) {
        send_close();
    }
    flowing_ = false;
    trap_.reset();
}

void Generator::mark_start(std::uint64_t offset, std::uint32_t overlap, bool is_minor) {
    out_->starts.push_back({offset, progress_.taken, progress_.retired, progress_.position(), overlap, is_minor});
}

void Generator::note_sync() {
    ++progress_.syncs;
    flowing_ = true;
    announced_ = progress_.context;
    trap_.reset();
    returns_.clear();
    messages_ = 0;
    half_words_ = 0;
    sync_at_ = settings_.sync_mode == SyncMode::Clocks ? cycle_ + Cycle{settings_.sync_period} : Cycle::never();
}

}  // namespace tracefab::riscv
