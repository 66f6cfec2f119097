// The RAM sink as software sees it: its parameters and registers.
#include <algorithm>
#include <utility>

#include "tracefab/riscv/ram_sink.hpp"

namespace tracefab {
namespace {

constexpr std::uint32_t last_word_of_unit = riscv::ram_unit_size - riscv::ram_word_size;

}  // namespace

ParameterTable<RvRamSinkParams> RvRamSinkParams::table() {
    using Params = RvRamSinkParams;
    static constexpr std::array<std::string_view, 3> paddings{"inferred", "ntrace", "etrace"};
    static constexpr std::array entries{
        parameter<Params, &Params::width>(atb_width("width", "Width of the input")),
        parameter<Params, &Params::sram_size>({.name = "sram_size",
                                               .unit = Unit::Size,
                                               .max = 16 * mebibyte,
                                               .multiple_of = riscv::ram_unit_size,
                                               .meaning = "Size of its own RAM; 0 for none"}),
        parameter<Params, &Params::system_memory>(
            switch_info("system_memory", "Can write to system memory through AXI")),
        parameter<Params, &Params::memory_width>({.name = "memory_width",
                                                  .unit = Unit::Bits,
                                                  .min = 32,
                                                  .max = 8ULL * riscv::ram_unit_size,
                                                  .power_of_two = true,
                                                  .meaning = "Width of the AXI port"}),
        parameter<Params, &Params::fifo_size>({.name = "fifo_size",
                                               .unit = Unit::Size,
                                               .min = riscv::ram_unit_size + Beat::widest,
                                               .max = 64 * kibibyte,
                                               .power_of_two = true,
                                               .meaning = "Size of the FIFO in which writes are gathered",
                                               .why_min = "it must hold a write and a beat"}),
        parameter<Params, &Params::burst_size>({.name = "burst_size",
                                                .unit = Unit::Size,
                                                .min = riscv::ram_unit_size,
                                                .max = std::uint64_t{AxiTransfer::longest_burst} * riscv::ram_unit_size,
                                                .power_of_two = true,
                                                .meaning = "Size of a full burst, up to 16 beats or half the FIFO"}),
        parameter<Params, &Params::outstanding_writes>(
            {.name = "outstanding_writes", .min = 1, .max = 32, .meaning = "Bursts that may await their response"}),
        parameter<Params, &Params::padding>(
            choice_info("padding", paddings,
                        "The format whose idle byte pads the end of a capture, unless inferred from the messages")),
        parameter<Params, &Params::stall_on_wrap>(
            switch_info("stall_on_wrap",
                        "Stopped by StopOnWrap, it holds its input until trRamControl is written, instead of "
                        "discarding it")),
    };
    return entries;
}

void RvRamSink::add_registers() {
    using namespace riscv;
    file().add(ram_impl).value([this] {
        return ram_impl.reset | ram_has_sram.when(!sram_.empty()) | ram_has_system_memory.when(has_system_memory());
    });
    add_address(ram_start_low, ram_start_high, &RvRamSink::programmed_start);
    add_address(ram_limit_low, ram_limit_high, &RvRamSink::programmed_limit);
    add_write_pointer();
    add_read_port();
}

void RvRamSink::add_address(const Register& low, const Register& high, Address (RvRamSink::*value)() const) {
    for (const auto& [half, shift] : {std::pair{low, 0U}, std::pair{high, 32U}}) {
        add_setting(half).programmed_while([this] { return at_rest(); }).value([this, value, shift = shift] {
            return static_cast<std::uint32_t>(raw((this->*value)()) >> shift);
        });
    }
}

void RvRamSink::add_write_pointer() {
    using namespace riscv;
    const auto move_to = [this](std::uint64_t high, std::uint32_t low) {
        const std::uint64_t address = round_down(high << 32U | low, ram_unit_size);
        write_pointer_ = Address{selects_memory() ? address : address % std::max(params_.sram_size, ram_unit_size)};
    };
    const auto write_low = [this, move_to] {
        if (at_rest()) {
            move_to(raw(write_pointer_) >> 32U, file()[ram_wp_low]);
            wrapped_ = ram_wrapped.is_set(file()[ram_wp_low]);
        }
    };
    const auto write_high = [this, move_to] {
        if (at_rest() && selects_memory()) {
            move_to(file()[ram_wp_high], static_cast<std::uint32_t>(raw(write_pointer_)));
        }
    };
    add_setting(ram_wp_low, write_low).programmed_while([this] { return at_rest(); }).value([this] {
        return static_cast<std::uint32_t>(raw(write_pointer_)) | ram_wrapped.when(wrapped_);
    });
    add_setting(ram_wp_high, write_high).programmed_while([this] { return at_rest(); }).value([this] {
        return static_cast<std::uint32_t>(raw(write_pointer_) >> 32U);
    });
}

void RvRamSink::add_read_port() {
    using namespace riscv;
    const auto seek = [this] {
        read_pointer_ = is_readable() ? file()[ram_rp_low] % params_.sram_size : read_pointer_;
    };
    const auto advance = [this] {
        if (!is_readable()) {
            return;
        }
        if (sram_shadow_ != nullptr && read_pointer_ % ram_unit_size == last_word_of_unit) {
            sram_shadow_->read_out(Address{read_pointer_});
        }
        read_pointer_ =
            read_pointer_ == raw(programmed_limit()) ? 0 : (read_pointer_ + ram_word_size) % params_.sram_size;
    };
    add_setting(ram_rp_low, seek).value([this] { return selects_memory() ? 0 : read_pointer_; });
    file()
        .add(ram_data)
        .value([this] { return selects_memory() || sram_.empty() ? 0 : sram_[read_pointer_ / ram_word_size]; })
        .after_read(advance);
}

bool RvRamSink::selects_memory() const {
    return has_system_memory() && (sram_.empty() || riscv::ram_system_memory.is_set(file()[riscv::ram_control]));
}

std::uint32_t RvRamSink::legal_control(std::uint32_t value) const {
    return riscv::ram_system_memory.replace(value, selects_memory() ? 1 : 0);
}

Address RvRamSink::stored_address(const Register& low, const Register& high) const {
    return Address{round_down(std::uint64_t{file()[high]} << 32U | file()[low], riscv::ram_unit_size)};
}

Address RvRamSink::programmed_start() const {
    return selects_memory() ? stored_address(riscv::ram_start_low, riscv::ram_start_high) : Address{};
}

Address RvRamSink::programmed_limit() const {
    if (selects_memory()) {
        return stored_address(riscv::ram_limit_low, riscv::ram_limit_high) + last_word_of_unit;
    }
    const std::uint32_t last_unit = std::max(params_.sram_size, riscv::ram_unit_size) - riscv::ram_unit_size;
    return Address{round_down(std::min(file()[riscv::ram_limit_low], last_unit), riscv::ram_unit_size) +
                   last_word_of_unit};
}

void RvRamSink::check_alignment(const Register& low, std::uint32_t offset_in_unit) const {
    const std::uint32_t written = file()[low] & riscv::ram_word_address.mask();
    if (written % riscv::ram_unit_size != offset_in_unit) {
        file().report_misuse(MisuseKind::UnalignedPointer, low.offset,
                             hex_text(written) +
                                 " was written, but the sink stores 16 bytes at a time and takes it as " +
                                 hex_text(round_down(written, riscv::ram_unit_size) + offset_in_unit));
    }
}

void RvRamSink::start() {
    // Tools probe these registers with any value, so one counts as misaligned only when it is put to use.
    if (selects_memory()) {
        check_alignment(riscv::ram_start_low, 0);
    }
    check_alignment(riscv::ram_limit_low, last_word_of_unit);
    check_alignment(riscv::ram_wp_low, 0);
    window_ = {selects_memory(), programmed_start(), programmed_limit() + riscv::ram_word_size};
    overwrites_ = wrapped_;
    is_n_trace_ = true;
    aim_at(write_pointer_);
}

void RvRamSink::on_reset(Loss cause) {
    window_ = {};
    RvControlled::on_reset(cause);
    if (sram_shadow_ != nullptr) {
        sram_shadow_->lose(Address{}, params_.sram_size / riscv::ram_unit_size, cause);
    }
    std::ranges::fill(sram_, 0);
    gate_ = {};
    stalls_ = false;
}

void RvRamSink::deactivate(Loss cause) {
    stop_at_once(cause);
    writer_.disown_all();
    aim_at(std::exchange(write_pointer_, {}));
    read_pointer_ = 0;
    wrapped_ = false;
}

void RvRamSink::control_written(bool stays_enabled) {
    stalls_ = false;
    if (sram_.empty() && !has_system_memory()) {
        close();  // With nowhere to store trace, Enable does not stay set.
    } else if (stays_enabled && selects_memory() != window_.in_memory) {
        file().report_misuse(MisuseKind::ProgrammedWhileRunning, riscv::ram_control.offset,
                             "trRamMode was changed while Enable was set");
    }
}

}  // namespace tracefab
