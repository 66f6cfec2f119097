#include "software/guest/verdict/sink_watch.hpp"

#include <algorithm>

#include "host/lists.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/etm4/etm4_registers.hpp"
#include "tracefab/tmc/tmc_registers.hpp"
#include "tracefab/tpiu/tpiu.hpp"
#include "tracefab/trbe/trbe_registers.hpp"

namespace tracefab::guest {
namespace {

SinkReading reading_of(const RegisterFile& registers) {
    const auto pointer = [&registers](const Register& low, const Register& high) {
        return Address{std::uint64_t{registers.peek(high.offset)} << 32U | registers.peek(low.offset)};
    };
    return {registers.peek(tmc::sts.offset), pointer(tmc::rrp, tmc::rrphi), pointer(tmc::rwp, tmc::rwphi)};
}

}  // namespace

SinkWatch::SinkWatch(Platform& platform, Ledger& ledger, const Chronicle& chronicle)
    : platform_(platform), ledger_(ledger), chronicle_(chronicle) {
    for (const ComponentDescription* each : platform.description().with_role(Role::Sink)) {
        if (each->type->store == Store::OwnRam || each->type->store == Store::Memory) {
            numbers_[each->name] = sinks.size();
            sinks.emplace_back().description = each;
            sinks.back().module = platform.find(each->name);
        }
    }
    ledger.memory().entrust_to(*this);
    for (Tpiu* port : platform.tpius()) {
        port->on_frame = [port](ByteView /*frame*/, const FrameNames& names) {
            port->lose_all(names.ranges, Loss::Unknown);
        };
    }
    platform.observe_registers([this](const RegisterAccess& access) { note_access(access); });
}

void SinkWatch::take_written(const char* name, Address address, const FrameNames& names, Loss overwritten) {
    Sink& sink = sinks[numbers_.find(std::string_view(name))->second];
    if (overwritten == Loss::Wrap && !sink.lap_) {
        sink.lap_ = sink.journal.size() - sink.capture_start_;
        sink.overwritten.push_back({sink.capture_start_, sink.capture_start_});
    }
    written_.resize(sink.is_bare() ? sum_of(names.payloads) : names.payloads.size() * frame_size);
    platform_.memory().contents().read(address, written_);
    if (sink.is_bare()) {
        take_bare(sink, address, names, overwritten);
    } else {
        sink.journal.append(written_, names, address);
    }
    if (sink.lap_) {
        sink.overwritten.back().end = sink.journal.size() - *sink.lap_;
    }
}

void SinkWatch::take_bare(Sink& sink, Address address, const FrameNames& names, Loss overwritten) {
    FrameJournal& journal = sink.journal;
    if (overwritten == Loss::Erratum && !sink.filled_) {
        sink.open_frame_.close(journal);
        sink.filled_ = {sink.capture_start_, journal.size()};
    }
    if (overwritten == Loss::Erratum && sink.filled_->bytes() != 0) {
        if (const std::uint64_t offset = address - *journal.address_of(sink.filled_->first);
            offset < std::min(sink.filled_->bytes(), trbe::granule)) {
            const std::uint64_t first = sink.filled_->first;
            sink.spoilt.emplace_back(
                FrameSpan{first + offset / frame_size, first + divide_up(offset + written_.size(), frame_size)},
                Loss::Erratum);
        }
    }
    sink.open_frame_.add(journal, address, written_, names);
}

// Software has a TRBE's trace as soon as it has disabled it.
void SinkWatch::note_trbe_access(std::size_t number, const RegisterAccess& access) {
    Sink& sink = sinks[number];
    const RegisterFile& registers = *sink.module->registers();
    const bool is_enabled = trbe::enable.is_set(registers.peek(trbe::limitr.offset));
    // Under the OS lock it is being saved for an idle state, and will go on where it stopped.
    const auto is_os_locked = [&] {
        Component& tracer = *platform_.find(platform_.description().source_of(*sink.description->cpu)->name);
        return etm4::os_locked.is_set(tracer.registers()->peek(etm4::oslsr.offset));
    };
    const bool begins_save =
        sink.is_running_ && access.is_write && access.offset == trbe::limitr.offset && is_os_locked();
    sink.is_saved_ = !is_enabled && (sink.is_saved_ || begins_save);
    if (sink.is_saved_) {
        return;
    }
    if (std::exchange(sink.is_running_, is_enabled) == is_enabled) {
        return;
    }
    const std::uint64_t padding = sink.open_frame_.close(sink.journal);
    const std::optional<FrameSpan> filled = std::exchange(sink.filled_, std::nullopt);
    if (is_enabled) {
        sink.capture_start_ = sink.journal.size();
        sink.first_since_enable_ = harvests.size();
        sink.lap_.reset();
        return;
    }
    const std::uint64_t end = sink.journal.size();
    const FrameSpan frames = filled.value_or(FrameSpan{sink.lap_ ? end - *sink.lap_ : sink.capture_start_, end});
    sink.spoilt.emplace_back(FrameSpan{frames.end, end}, Loss::BufferFull);
    const CpuId cpu = *sink.description->cpu;
    sink.harvests.push_back(harvests.size());
    harvests.push_back({.sink = number,
                        .frames = frames,
                        .task = chronicle_.task_on(cpu),
                        .was_full = trbe::wrapped.is_set(registers.peek(trbe::sr.offset)),
                        .is_bare = true,
                        .padding = filled ? 0 : padding,
                        .level = frames.bytes(),
                        .first_since_enable = sink.first_since_enable_,
                        .record = {.time = access.time, .cpu = cpu, .sink_users = 1}});
}

void SinkWatch::finish() {
    for (Sink& sink : sinks) {
        sink.open_frame_.close(sink.journal);
    }
}

void SinkWatch::note_access(const RegisterAccess& access) {
    const auto known = numbers_.find(access.component);
    if (known == numbers_.end()) {
        return;
    }
    if (sinks[known->second].is_bare()) {
        note_trbe_access(known->second, access);
        return;
    }
    if (!access.is_write) {
        note_read(known->second, access);
        return;
    }
    Sink& sink = sinks[known->second];
    const bool is_running = sink.module->state_name() == "running" || sink.module->state_name() == "flushing";
    if (!std::exchange(sink.is_running_, is_running) && is_running) {
        sink.capture_start_ = sink.journal.size();
        sink.lap_.reset();
        sink.is_in_harvest_ = false;
    }
    if (access.offset == management::lar.offset) {
        sink.is_unlocked_ = access.value == management::unlock_key;
        sink.is_in_harvest_ = false;
    }
}

void SinkWatch::note_read(std::size_t number, const RegisterAccess& access) {
    Sink& sink = sinks[number];
    const bool has_ram = sink.description->type->store == Store::OwnRam;
    // A look at the pointer through sysfs leaves the lock closed.
    if (access.name == tmc::rwp.name && sink.is_unlocked_) {
        if (Harvest& harvest = open_harvest(number, access, 0); !has_ram) {
            const std::uint64_t end = sink.journal.size();
            harvest.frames = {sink.lap_ ? end - *sink.lap_ : sink.capture_start_, end};
            harvest.level = harvest.frames.bytes();
        }
    }
    if (!has_ram) {
        return;
    }
    put_le(sink.words_, static_cast<std::uint32_t>(access.value));
    sink.words_.erase(sink.words_.begin(),
                      sink.words_.end() - std::min<std::ptrdiff_t>(std::ssize(sink.words_), frame_size));
    if (const FrameNames names = ledger_.ram(sink.description->name).take_read_out(); !names.payloads.empty()) {
        Harvest& harvest = open_harvest(number, access, frame_size);
        sink.words_.resize(names.payloads.size() * frame_size);
        sink.journal.append(sink.words_, names, std::nullopt);
        harvest.frames.end = sink.journal.size();
    }
}

Harvest& SinkWatch::open_harvest(std::size_t number, const RegisterAccess& access, std::uint64_t already_read) {
    Sink& sink = sinks[number];
    if (!std::exchange(sink.is_in_harvest_, true)) {
        const BufferFill fill = sink.module->fill().value_or(BufferFill{0, BufferFill::not_yet_known});
        const std::uint64_t level = std::min(round_down(fill.level + already_read, frame_size), fill.capacity);
        const bool is_tmc = sink.description->type->registers == RegisterMap::Tmc;
        const CpuId cpu{access.initiator};
        sink.harvests.push_back(harvests.size());
        harvests.push_back(
            {.sink = number,
             .frames = {sink.journal.size(), sink.journal.size()},
             .task = chronicle_.task_on(cpu),
             .was_full = level == fill.capacity,
             .is_formatted = !is_tmc || (sink.module->registers()->peek(tmc::ffcr.offset) &
                                         mask_of(tmc::enable_formatting, tmc::enable_trigger_insertion)) != 0,
             .level = level,
             .record = {.time = access.time,
                        .cpu = cpu,
                        .reading = is_tmc ? std::optional(reading_of(*sink.module->registers())) : std::nullopt,
                        .sink_users = std::nullopt}});
    }
    return harvests[sink.harvests.back()];
}

}  // namespace tracefab::guest
