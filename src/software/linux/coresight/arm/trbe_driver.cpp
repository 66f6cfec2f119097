#include "software/linux/coresight/arm/trbe_driver.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "machine/interrupts_off.hpp"
#include "software/linux/coresight/arm/core_barriers.hpp"
#include "software/linux/coresight/arm/trbe_limits.hpp"
#include "tracefab/trbe/trbe_registers.hpp"

namespace tracefab::os {
namespace {

constexpr std::uint64_t least_trace_size = 64;
constexpr std::array saved_beside_limit{trbe::baser, trbe::ptr, trbe::sr};

bool enables(std::uint64_t limit_word) {
    return trbe::enable.is_set(static_cast<std::uint32_t>(limit_word));
}

}  // namespace

TrbeDriver::TrbeDriver(LinuxMachine& machine, const ComponentDescription& description)
    : Sink(machine, description), errata_(known_errata(machine.firmware, machine.driver, *description.cpu)) {
    machine.processor(*description.cpu).handle_interrupts([this](Processor& cpu) { handle_interrupt(cpu); });
}

void TrbeDriver::probe(Processor& cpu) {
    machine().cross_call(cpu, *description().cpu, [this](Processor& there) { probe_here(there); });
}

void TrbeDriver::probe_here(Processor& cpu) {
    using namespace trbe;
    const std::uint64_t own_alignment = std::uint64_t{1} << id_alignment.get(read(cpu, idr));
    alignment_ = errata_.overwrite ? machine().os.page_size : own_alignment;
    if (errata_.corrupt_data) {
        print(cpu, fmt::format("Disabling TRBE on cpu{} due to erratum", raw(cpu.id())));
        return;
    }
    // These stand for the kernel's boot.
    if (const std::optional<vmsa::Regime> regime = machine().kernel_map.regime()) {
        write(cpu, tcr, regime->control_as_upper_half());
        write(cpu, ttbr1, raw(regime->root));
        has_tables_ = true;
    }
    clear_registers(cpu);
}

void TrbeDriver::clear_registers(Processor& cpu) {
    using namespace trbe;
    if (machine().driver.version >= DriverParams::Version::Linux73) {
        write(cpu, limitr, 0);
        drain(cpu);
    } else {
        drain_and_disable(cpu);
        write(cpu, limitr, 0);
    }
    for (const Register& each : {ptr, baser, sr}) {
        write(cpu, each, 0);
    }
}

void TrbeDriver::cpu_goes_down(Processor& cpu) {
    clear_registers(cpu);
    write_off(cpu, Loss::Hotplug);
}

void TrbeDriver::write_off(const Processor& cpu, Loss cause) const {
    // A ring of snapshots may still give those bytes.
    if (has_users() && handles().is_open(cpu) && !handles().overwrite()) {
        machine().memory.give_up_within(handles().space(cpu), cause);
    }
}

bool TrbeDriver::save_for_idle(Processor& cpu) {
    saved_limit_ = read_whole(cpu, trbe::limitr);
    if (enables(saved_limit_)) {
        drain_and_disable(cpu);
    }
    std::ranges::transform(saved_beside_limit, saved_.begin(),
                           [&](const Register& each) { return read_whole(cpu, each); });
    return true;
}

void TrbeDriver::restore_after_idle(Processor& cpu) {
    for (std::size_t index = 0; index < saved_.size(); ++index) {
        write(cpu, saved_beside_limit[index], saved_[index]);
    }
    if (enables(saved_limit_)) {
        set_enabled(cpu, saved_limit_);
    } else {
        write(cpu, trbe::limitr, saved_limit_);
    }
}

std::optional<SinkLease> TrbeDriver::lease_to_fill(const Buffer& ring, RingHandles& handles) {
    const std::optional<Address> start = has_tables_ ? machine().kernel_map.map(ring) : std::nullopt;
    return start ? std::optional(SinkLease{.memory = {.data = ring, .address = *start}, .handles = &handles})
                 : std::nullopt;
}

void TrbeDriver::release(const SinkLease& lease) const {
    machine().kernel_map.unmap(lease.memory.address, lease.memory.data.size);
}

bool TrbeDriver::start_capture(Processor& cpu) {
    const std::uint64_t page = machine().os.page_size;
    const std::optional<std::uint64_t> end =
        TrbeLimits(cpu, handles(), machine().memory,
                   {page, alignment_, least_trace_size + (errata_.out_of_range ? page : 0)})
            .find();
    const EtrBuffer& ring = lease().memory;
    Address base = ring.address;
    Address pointer = base + handles().space(cpu).offset % ring.data.size;
    Address limit = base + end.value_or(0);
    if (!end || !apply_workarounds(cpu, base, pointer, limit)) {
        truncate(cpu);
        return false;
    }
    program(cpu, base, pointer, limit);
    return true;
}

bool TrbeDriver::apply_workarounds(Processor& cpu, Address& base, Address& pointer, Address& limit) {
    const std::uint64_t page = machine().os.page_size;
    bool fits = !errata_.overwrite || raw(pointer) % page == 0;
    if (errata_.overwrite) {
        base = pointer;
        pointer = pointer + armv9::TrbeErrata::overwrite_size;
    }
    if (errata_.out_of_range) {
        fits = fits && pointer + page < limit;
        limit = Address{raw(limit) - page};
    }
    if (!fits) {
        print(cpu, "WARNING: the head of the ring does not suit the workarounds");
        machine().records.warn(
            "in snapshot mode Linux does not align the head as its workarounds for this core's TRBE need, so it warns "
            "and "
            "traces no more after the first stop or wrap; set driver.trbe_workarounds=false, or use a core without the "
            "errata");
    }
    return fits;
}

// Linux reads TRBLIMITR before each write, to warn if the TRBE is enabled.
void TrbeDriver::program(Processor& cpu, Address base, Address pointer, Address limit) {
    using namespace trbe;
    set_disabled(cpu);
    const std::uint32_t status = read(cpu, sr);
    read(cpu, limitr);
    write(cpu, sr, status & ~mask_of(trbe::interrupt, triggered, wrapped, event_class, status_code, stopped));
    read(cpu, limitr);
    write(cpu, baser, raw(base));
    read(cpu, limitr);
    write(cpu, ptr, raw(pointer));
    read(cpu, limitr);
    set_enabled(cpu, raw(limit) | buffer_mode.of(mode_fill) | trigger_mode.of(trigger_ignored));
}

Harvest TrbeDriver::collect(Processor& cpu, const BufferPart& space) {
    Harvest nothing{.frames = space.part(0, 0)};
    if (const std::uint64_t limit_word = read_whole(cpu, trbe::limitr); !enables(limit_word)) {
        if (const std::optional<Loss> cause = machine().power.last_reset_of(description()); cause && limit_word == 0) {
            write_off(cpu, *cause);
        }
        return nothing;
    }
    drain_and_disable(cpu);
    const std::uint32_t status = read(cpu, trbe::sr);
    if (!trbe::interrupt.is_set(status)) {
        return measure(cpu, false);
    }
    clear_interrupt(cpu);
    return judge(cpu, status) == Event::Wrap ? measure(cpu, true) : nothing;
}

Harvest TrbeDriver::measure(Processor& cpu, bool has_wrapped) {
    const BufferPart& space = handles().space(cpu);
    const Address start = lease().memory.address + space.offset % space.buffer.size;
    const Address end{has_wrapped ? align_down(read_whole(cpu, trbe::limitr), trbe::granule)
                                  : read_whole(cpu, trbe::ptr)};
    if (end < start) {
        print(cpu, "WARNING: the write pointer lies before the head");
        return {.frames = space.part(0, 0)};
    }
    if (constexpr std::uint64_t skipped = armv9::TrbeErrata::overwrite_size;
        errata_.overwrite && end - start >= skipped) {
        machine().memory.pad(space.part(0, skipped));
    }
    return {.frames = space.part(0, end - start), .has_collided = has_wrapped};
}

TrbeDriver::Event TrbeDriver::judge(Processor& cpu, std::uint32_t status) const {
    using namespace trbe;
    const std::uint32_t kind = event_class.get(status);
    if ((status & mask_of(triggered, external_abort)) != 0 || kind == class_stage1_abort ||
        kind == class_stage2_abort) {
        return Event::Fatal;
    }
    if (!wrapped.is_set(status) || kind != class_buffer || status_code.get(status) != code_filled) {
        return Event::Spurious;
    }
    if (errata_.overwrite) {
        return Event::Wrap;
    }
    const std::uint64_t pointer = read_whole(cpu, ptr);
    return pointer == read_whole(cpu, baser) ? Event::Wrap : Event::Spurious;
}

void TrbeDriver::handle_interrupt(Processor& cpu) {
    const InterruptsOff off(cpu, machine().records, "interrupt of " + name());
    const std::uint32_t status = read(cpu, trbe::sr);
    const std::uint64_t filter = prohibit_trace(cpu);
    drain_and_disable(cpu);
    clear_interrupt(cpu);
    if (!has_users() || !handles().is_open(cpu)) {
        return;
    }
    read(cpu, trbe::baser);
    read(cpu, trbe::limitr);
    switch (judge(cpu, status)) {
        case Event::Spurious: set_enabled(cpu, read_whole(cpu, trbe::limitr)); break;
        case Event::Fatal: truncate(cpu); break;
        case Event::Wrap:
            handles().close(cpu, measure(cpu, true));
            if (handles().open(cpu)) {
                start_capture(cpu);
            } else {
                drain_and_disable(cpu);
            }
    }
    if (handles().is_open(cpu)) {
        write(cpu, trace_filter::trfcr, filter);
    } else {
        handles().halt(cpu);
    }
}

void TrbeDriver::truncate(Processor& cpu) {
    drain_and_disable(cpu);
    handles().close(cpu, {.frames = handles().space(cpu).part(0, 0), .lost = true});
}

void TrbeDriver::drain(Processor& cpu) const {
    synchronise_trace(cpu, errata_);
    machine().poller.await_data_barrier(cpu);
}

void TrbeDriver::set_enabled(Processor& cpu, std::uint64_t limit_word) const {
    write(cpu, trbe::limitr, limit_word | trbe::enable.mask());
    cpu.execute(Barrier::Instruction);
    if (errata_.early_change) {
        cpu.execute(Barrier::Instruction);
    }
}

void TrbeDriver::set_disabled(Processor& cpu) const {
    write(cpu, trbe::limitr, read_whole(cpu, trbe::limitr) & ~std::uint64_t{trbe::enable.mask()});
    if (errata_.ignored_writes) {
        drain(cpu);
    }
}

void TrbeDriver::drain_and_disable(Processor& cpu) const {
    drain(cpu);
    set_disabled(cpu);
}

void TrbeDriver::clear_interrupt(Processor& cpu) const {
    write(cpu, trbe::sr, trbe::interrupt.replace(read(cpu, trbe::sr), 0));
}

}  // namespace tracefab::os
