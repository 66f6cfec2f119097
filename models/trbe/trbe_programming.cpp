// The TRBE's registers, and what barriers do to it.
#include <bit>

#include "tracefab/base/registers/trace_filter.hpp"
#include "tracefab/trbe/trbe.hpp"

namespace tracefab {

void Trbe::add_registers() {
    using namespace trbe;
    registers_.add(limitr).on_write([this](std::uint32_t /*value*/) { write_limit(); });
    add_pointer(ptr, pointer_, 1);
    add_pointer(baser, base_, granule);
    registers_.add(sr).on_write([this](std::uint32_t value) {
        status_word_ = takes_write(sr, true) ? value & status_fields : status_word_;
        registers_[sr] = status_word_;
        interrupt_.drive(has_status(trbe::interrupt));
    });
    for (const Register& setting : {mar, trg}) {
        registers_.add(setting).programmed_while([this] { return !is_enabled(); });
    }
    registers_.add(idr, id_alignment.of(std::countr_zero(params_.alignment)));
    for (const Register& of_core : {ttbr0, ttbr1, tcr}) {
        registers_.add(of_core).without_waking().kept_at_reset();
    }
}

bool Trbe::takes_write(const Register& which, bool while_enabled) const {
    const bool is_deaf = clock().cycle() < ignores_writes_until_;
    if (is_deaf || (is_enabled() && !while_enabled)) {
        registers_.report_misuse(MisuseKind::ProgrammedWhileRunning, which.offset,
                                 is_deaf ? "a write was ignored, since no TSB CSYNC and DSB had followed the disable, "
                                           "which erratum 2064142 needs"
                                         : "a write was ignored, since the TRBE was enabled");
        return false;
    }
    return true;
}

void Trbe::add_pointer(const Register& which, Address& pointer, std::uint64_t unit) {
    registers_.add(which)
        .whole_value([&pointer] { return raw(pointer); })
        .on_write([this, which, &pointer, unit](std::uint32_t /*value*/) {
            if (!takes_write(which, false)) {
                return;
            }
            pointer = Address{align_down(registers_.whole(which), unit)};
            // After a loss of power, software puts back the pointer at which the buffer had stopped.
            const bool is_restored = &pointer == &pointer_ && pointer == std::exchange(restart_pointer_, {});
            if (raw(pointer) % params_.alignment != 0 && !is_restored) {
                registers_.report_misuse(
                    MisuseKind::UnalignedPointer, which.offset,
                    hex_text(raw(pointer)) + " is not a multiple of " + std::to_string(params_.alignment) + " bytes");
            }
        });
}

void Trbe::write_limit() {
    using namespace trbe;
    const std::uint64_t written = registers_.whole(limitr);
    const bool was_enabled = trbe::enable.is_set(static_cast<std::uint32_t>(limit_word_));
    const bool enables = trbe::enable.is_set(static_cast<std::uint32_t>(written));
    registers_.set_whole(limitr, limit_word_);
    const std::uint64_t wanted = align_down(written, granule) | limit_options.get(static_cast<std::uint32_t>(written));
    if (wanted == limit_word_ || !takes_write(limitr, !enables)) {
        return;
    }
    registers_.set_whole(limitr, limit_word_ = wanted);
    limit_ = Address{align_down(written, granule)};
    if (enables) {
        enable();
    } else if (was_enabled) {
        disable();
    }
}

void Trbe::enable() {
    using namespace trbe;
    constexpr std::uint64_t first_survey_reach = 4 * granule;
    walk_ = survey_ = PageWalk({is_physical.is_set(registers_[limitr]), registers_.whole(tcr), registers_.whole(ttbr0),
                                registers_.whole(ttbr1)});
    is_read_stale_ = is_reading_;
    writer_.disown_all();
    sure_end_ = Address{align_down(raw(pointer_), granule)};
    survey_reach_ = first_survey_reach;
    has_met_doubt_ = has_wrapped_ = false;
    barriers_owed_ = errata_.early_change ? 2 : 0;
    if (pointer_ < base_ || pointer_ >= limit_) {
        registers_.report_misuse(MisuseKind::DmaOutsideBuffer, ptr.offset,
                                 "it was enabled with the pointer at " + hex_text(raw(pointer_)) +
                                     ", which is not between the base, " + hex_text(raw(base_)) + ", and the limit, " +
                                     hex_text(raw(limit_)));
        // The architecture leaves open what follows.
        abort(raw(Fault::Translation), pointer_);
    }
    if (params_.sync_on_enable) {
        in.request_sync();
    }
}

void Trbe::disable() {
    constexpr Cycle deaf_time{256};
    if (!fifo_.empty() || !writer_.idle()) {
        registers_.report_misuse(
            MisuseKind::DisabledWithoutFlush, trbe::limitr.offset,
            "it was disabled before all of its trace was in memory, which takes a TSB CSYNC and a DSB");
    }
    drop_fifo(Loss::DisabledEarly);
    ignores_writes_until_ = errata_.ignored_writes ? clock().cycle() + deaf_time : Cycle{};
}

void Trbe::note_write(SystemRegister which) {
    follows_tsb_ = false;
    if (which == trace_filter::trfcr.system && is_enabled() && std::exchange(barriers_owed_, 0) != 0) {
        spoils_next_write_ = true;
    }
    follow_state();
}

void Trbe::meet(Barrier barrier) {
    const bool follows_tsb = std::exchange(follows_tsb_, barrier == Barrier::Trace);
    if (barrier == Barrier::Instruction) {
        barriers_owed_ -= std::min(barriers_owed_, 1U);
    } else if (barrier == Barrier::Data) {
        ignores_writes_until_ = follows_tsb ? Cycle{} : ignores_writes_until_;
    } else if ((follows_tsb || !errata_.tsb_failure) && !is_off()) {
        drain_ = Drain::Flushing;
        unrest_.hold(true);
        in.request_flush();
        wake();
    }
}

}  // namespace tracefab
