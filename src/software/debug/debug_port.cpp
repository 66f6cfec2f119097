#include "software/debug/debug_port.hpp"

#include <algorithm>
#include <utility>

#include "tracefab/formats/field.hpp"

namespace tracefab::debug {
namespace dp {
namespace {

// A chain has a header of three bits, and then a word.
constexpr unsigned header_bits = 3;
constexpr Field is_read{0};
constexpr Field word_index{1, 2};
constexpr std::uint64_t acknowledged = 0b010;

constexpr std::uint32_t dpidr = 0x0;
constexpr std::uint32_t ctrl_stat = 0x4;
constexpr std::uint32_t select = 0x8;
constexpr std::uint32_t identity = 0x4BA01477;

// Fields of CTRL/STAT. The bit above each request acknowledges it.
constexpr Field detect_overrun{0};
constexpr Field sticky_error{5};
constexpr Field reset_request{26};
constexpr Field debug_power_request{28};
constexpr Field system_power_request{30};
constexpr std::uint32_t requests = mask_of(reset_request, debug_power_request, system_power_request);

// Of ABORT.
constexpr Field clear_sticky_error{2};

// Of SELECT.
constexpr Field ap_bank{4, 4};
constexpr Field ap_number{24, 8};

MemAp::Wiring debug_bus_of(const PlatformDescription& platform) {
    const ComponentDescription* table = platform.first(Role::RomTable);
    const auto lies_high = [](const ComponentDescription& component) {
        return component.base && !std::in_range<std::uint32_t>(raw(*component.base));
    };
    return {Route::DebugBus, std::ranges::any_of(platform.components, lies_high),
            table != nullptr ? table->base : std::nullopt};
}

}  // namespace
}  // namespace dp

DebugPort::DebugPort(Target& target, const PlatformDescription& platform)
    : ports_{{{target, dp::debug_bus_of(platform)}, {target, {.route = Route::System, .has_long_addresses = true}}}} {}

std::uint64_t DebugPort::capture() const {
    return std::uint64_t{read_result_} << dp::header_bits | dp::acknowledged;
}

void DebugPort::update(Chain chain, std::uint64_t shifted_in) {
    const auto header = static_cast<std::uint32_t>(shifted_in);
    const auto value = static_cast<std::uint32_t>(shifted_in >> dp::header_bits);
    const std::uint32_t offset = dp::word_index.get(header) * std::uint32_t{sizeof value};
    if (chain == Chain::Abort) {
        has_error_ = has_error_ && !dp::clear_sticky_error.is_set(value);
    } else if (chain == Chain::AccessPort) {
        access_ap(dp::is_read.is_set(header), offset, value);
    } else if (dp::is_read.is_set(header)) {
        read_result_ = read_own(offset);
    } else {
        write_own(offset, value);
    }
}

std::uint32_t DebugPort::read_own(std::uint32_t offset) const {
    switch (offset) {
        case dp::dpidr: return dp::identity;
        case dp::ctrl_stat: return control_ | (control_ & dp::requests) << 1U | dp::sticky_error.when(has_error_);
        case dp::select: return select_;
        default: return 0;  // Over JTAG, RDBUFF only serves to scan out the result of the read before.
    }
}

void DebugPort::write_own(std::uint32_t offset, std::uint32_t value) {
    if (offset == dp::ctrl_stat) {
        control_ = value & (dp::requests | dp::detect_overrun.mask());
        has_error_ = has_error_ && !dp::sticky_error.is_set(value);
    } else if (offset == dp::select) {
        select_ = value;
    }
}

void DebugPort::access_ap(bool is_read, std::uint32_t offset_in_bank, std::uint32_t value) {
    read_result_ = 0;
    has_error_ = has_error_ || !dp::debug_power_request.is_set(control_);
    const std::uint32_t number = dp::ap_number.get(select_);
    if (has_error_ || number >= ports_.size()) {
        return;
    }
    const std::uint32_t offset = (select_ & dp::ap_bank.mask()) | offset_in_bank;
    if (is_read) {
        const std::optional<std::uint32_t> result = ports_[number].read(offset);
        read_result_ = result.value_or(0);
        has_error_ = !result;
    } else {
        has_error_ = !ports_[number].write(offset, value);
    }
}

}  // namespace tracefab::debug
