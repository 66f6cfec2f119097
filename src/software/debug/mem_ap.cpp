#include "software/debug/mem_ap.hpp"

#include <algorithm>

#include "tracefab/formats/field.hpp"

namespace tracefab::debug {
namespace ap {
namespace {

constexpr std::uint32_t csw = 0x00;
constexpr std::uint32_t tar = 0x04;
constexpr std::uint32_t tar_high = 0x08;
constexpr std::uint32_t drw = 0x0C;
constexpr std::uint32_t banked_data = 0x10;
constexpr std::uint32_t base_high = 0xF0;
constexpr std::uint32_t cfg = 0xF4;
constexpr std::uint32_t base = 0xF8;
constexpr std::uint32_t idr = 0xFC;

// Fields of CSW.
constexpr Field size_log2{0, 3};
constexpr Field increment{4, 2};
constexpr Field device_enabled{6};
constexpr Field attributes{24, 8};  ///< Stored only.
constexpr std::uint32_t word_size_log2 = 2;
constexpr std::uint32_t increment_single = 1;

constexpr Field long_addresses{1};
constexpr Field base_present{0};
constexpr Field base_is_adi_v5{1};
/// All of TAR that the architecture promises to increment.
constexpr Field incrementing_bits{0, 10};

constexpr std::uint32_t apb_identity = 0x44770002;
constexpr std::uint32_t axi_identity = 0x14770004;
constexpr unsigned word_bytes = 4;
constexpr unsigned bank_bytes = 16;
constexpr unsigned word_bits = 32;

/// The byte lanes of a data register that a transfer uses.
Field lanes_of(const Transfer& transfer) {
    return {8 * static_cast<unsigned>(raw(transfer.address) % word_bytes), 8 * transfer.bytes};
}

}  // namespace
}  // namespace ap

MemAp::MemAp(Target& target, const Wiring& wiring) : target_(target), wiring_(wiring) {
    set_control(ap::size_log2.of(ap::word_size_log2));
}

std::optional<std::uint32_t> MemAp::read(std::uint32_t offset) {
    const std::optional<Transfer> transfer = transfer_through(offset);
    if (!transfer) {
        return read_own(offset);
    }
    const std::optional<std::uint64_t> value = target_.read(*transfer);
    if (!value) {
        return std::nullopt;
    }
    advance_after(offset, *transfer);
    return ap::lanes_of(*transfer).of(*value);
}

bool MemAp::write(std::uint32_t offset, std::uint32_t value) {
    const std::optional<Transfer> transfer = transfer_through(offset);
    if (!transfer) {
        write_own(offset, value);
        return true;
    }
    if (!target_.write(*transfer, ap::lanes_of(*transfer).get(value))) {
        return false;
    }
    advance_after(offset, *transfer);
    return true;
}

std::uint32_t MemAp::read_own(std::uint32_t offset) const {
    const std::uint64_t table = raw(wiring_.rom_table.value_or(Address{}));
    switch (offset) {
        case ap::csw: return control_;
        case ap::tar: return address_low_;
        case ap::tar_high: return address_high_;
        case ap::base_high: return static_cast<std::uint32_t>(table >> ap::word_bits);
        case ap::cfg: return ap::long_addresses.when(wiring_.has_long_addresses);
        case ap::base:
            return static_cast<std::uint32_t>(table) | ap::base_is_adi_v5.mask() |
                   ap::base_present.when(wiring_.rom_table.has_value());
        case ap::idr: return wiring_.route == Route::DebugBus ? ap::apb_identity : ap::axi_identity;
        default: return 0;
    }
}

void MemAp::write_own(std::uint32_t offset, std::uint32_t value) {
    if (offset == ap::csw) {
        set_control(value);
    } else if (offset == ap::tar) {
        address_low_ = value;
    } else if (offset == ap::tar_high && wiring_.has_long_addresses) {
        address_high_ = value;
    }
}

void MemAp::set_control(std::uint32_t value) {
    // A debugger finds out that packed transfers, or a size, are missing by reading back what it asked for.
    const std::uint32_t size =
        wiring_.route == Route::DebugBus ? ap::word_size_log2 : std::min(ap::size_log2.get(value), ap::word_size_log2);
    control_ = ap::size_log2.of(size) | ap::increment.of(ap::increment.get(value) != 0 ? ap::increment_single : 0) |
               ap::device_enabled.mask() | (value & ap::attributes.mask());
}

std::optional<Transfer> MemAp::transfer_through(std::uint32_t offset) const {
    const std::uint64_t address = std::uint64_t{address_high_} << ap::word_bits | address_low_;
    if (offset == ap::drw) {
        const unsigned bytes = 1U << ap::size_log2.get(control_);
        return Transfer{wiring_.route, Address{align_down(address, bytes)}, bytes};
    }
    if (align_down(offset, ap::bank_bytes) == ap::banked_data) {
        return Transfer{wiring_.route, Address{align_down(address, ap::bank_bytes) + offset % ap::bank_bytes},
                        ap::word_bytes};
    }
    return std::nullopt;
}

void MemAp::advance_after(std::uint32_t offset, const Transfer& transfer) {
    if (offset == ap::drw && ap::increment.is_set(control_)) {
        address_low_ = ap::incrementing_bits.replace(address_low_, address_low_ + transfer.bytes);
    }
}

}  // namespace tracefab::debug
