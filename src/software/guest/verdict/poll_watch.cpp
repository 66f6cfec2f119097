#include "software/guest/verdict/poll_watch.hpp"

#include "software/linux/params.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/etm4/etm4_registers.hpp"
#include "tracefab/tmc/catu_registers.hpp"
#include "tracefab/tmc/tmc_registers.hpp"

namespace tracefab::guest {
namespace {

Poll poll_for(std::string_view name, const Register& where, Field bit, bool set) {
    return {.name = name, .offset = where.offset, .mask = bit.mask(), .value = bit.when(set)};
}

}  // namespace

PollWatch::PollWatch(const Platform& platform, Poller& poller)
    : platform_(platform),
      poller_(poller),
      cpus_(platform.cpus().size()),
      read_time_(platform.apb().access_time(sizeof(std::uint32_t))),
      pace_(os::DriverParams{}.poll_delay + read_time_) {}

// A TPIU and an ETB10 have FFCR and FFSR as a TMC has.
std::optional<Poll> PollWatch::poll_begun_by(const Access& read, const OfCpu& cpu) const {
    const auto was = [&read](const Access& earlier, const Register& which, bool is_write) {
        return earlier.component == read.component && earlier.name == which.name &&
               earlier.stored.has_value() == is_write;
    };
    const auto word = static_cast<std::uint32_t>(cpu.last.stored.value_or(0));
    const bool has_unlocked = was(cpu.last, management::lar, true) && word == management::unlock_key;
    const ComponentType& type = *platform_.description().components[read.component].type;
    if (read.name == tmc::ffcr.name && was(cpu.last, tmc::ffcr, true) && tmc::flush_manual.is_set(word)) {
        return poll_for("flush", tmc::ffcr, tmc::flush_manual, false);
    }
    if (read.name == tmc::ffsr.name && (was(cpu.last, tmc::ffcr, false) || was(cpu.last, tmc::ctl, true))) {
        return poll_for("stopped", tmc::ffsr, tmc::formatter_stopped, true);
    }
    if (read.name == tmc::sts.name && type.registers == RegisterMap::Tmc &&
        (has_unlocked || was(cpu.last, tmc::ffcr, false))) {
        return poll_for("ready", tmc::sts, tmc::ready, true);
    }
    if (read.name == catu::status.name && type.role == Role::Translator && cpu.last.component == read.component &&
        (has_unlocked || cpu.last.name != management::lar.name) && cpu.last.stored) {
        return poll_for("ready", catu::status, catu::ready, true);
    }
    if (read.name != etm4::statr.name || !was(cpu.last, etm4::prgctlr, true)) {
        return std::nullopt;
    }
    if (etm4::enable.is_set(word)) {
        return poll_for("running", etm4::statr, etm4::status_idle, false);
    }
    return was(cpu.last_but_one, etm4::prgctlr, false) ? poll_for("stable", etm4::statr, etm4::status_stable, true)
                                                       : poll_for("idle", etm4::statr, etm4::status_idle, true);
}

void PollWatch::before_access(CpuId id, std::size_t component, std::uint32_t offset,
                              std::optional<std::uint64_t> stored) {
    const RegisterFile* registers =
        component < platform_.components().size() ? platform_.components()[component]->registers() : nullptr;
    if (registers == nullptr) {
        return;
    }
    OfCpu& cpu = cpus_.at(raw(id));
    if (cpu.open && (stored || component != cpu.last.component || offset != cpu.open->poll.offset)) {
        close(cpu, cpu.last.component, false);
    }
    platform_.apb().settle();
    const Time now = platform_.apb().now();
    Access access{component, registers->name_of(offset), stored};
    if (const std::optional<Poll> poll = cpu.open || stored ? std::nullopt : poll_begun_by(access, cpu)) {
        cpu.open = {*poll, now};
    }
    if (cpu.open) {
        cpu.open->last_read = now;
        ++cpu.open->reads;
        if (cpu.open->poll.holds(registers->peek(offset))) {
            close(cpu, component, true);
        }
    }
    cpu.last_but_one = std::exchange(cpu.last, std::move(access));
}

// Linux counts reads, so its budget is what all of them would have taken at the pace of these.
void PollWatch::close(OfCpu& cpu, std::size_t component, bool is_met) {
    const OpenPoll open = *std::exchange(cpu.open, std::nullopt);
    if (open.reads > 1) {
        pace_ = Time{(open.last_read - open.first_read).count() / (open.reads - 1)};
    }
    const ComponentDescription& polled = platform_.description().components[component];
    const Cpu* core = polled.base ? nullptr : &platform_.cpu(*polled.cpu);
    const Time length = open.last_read - open.first_read +
                        (core != nullptr ? core->clock().length_of(core->params().system_register_time) : read_time_);
    const std::uint64_t allowed =
        is_met ? std::max<std::uint64_t>(os::DriverParams{}.poll_count, open.reads) : open.reads;
    poller_.note_wait(polled, open.poll, open.first_read, length, length + pace_ * (allowed - open.reads), is_met);
}

}  // namespace tracefab::guest
