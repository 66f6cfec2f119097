#include "tracefab/formats/etm4/packets.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "tracefab/formats/field.hpp"

namespace tracefab::etm4 {
namespace {

namespace header {
constexpr std::uint8_t extension = 0x00;
constexpr std::uint8_t trace_info = 0x01;
constexpr std::uint8_t timestamp = 0x02;
constexpr std::uint8_t timestamp_with_cycles = 0x03;
constexpr std::uint8_t trace_on = 0x04;
constexpr std::uint8_t exception = 0x06;
constexpr std::uint8_t event = 0x70;
constexpr std::uint8_t context = 0x81;
constexpr std::uint8_t address64_with_context = 0x85;
constexpr std::uint8_t timestamp_marker = 0x88;
}  // namespace header

constexpr std::uint8_t overflow_extension = 0x05;
constexpr Field info_has_flags{0};
constexpr Field info_has_threshold{3};
constexpr Field info_counts_cycles{0};
constexpr Field context_level{0, 2};
constexpr Field context_aarch64{4};
constexpr Field context_non_secure{5};
constexpr Field context_has_vmid{6};
constexpr Field context_has_id{7};
constexpr Field exception_address_follows{0};
constexpr Field exception_type{1, 5};
constexpr Field exception_address_was_target{6};

constexpr unsigned longest_timestamp = 9;

unsigned differing_bits(std::uint64_t one, std::uint64_t other) {
    return static_cast<unsigned>(std::bit_width(one ^ other));
}

}  // namespace

void PacketWriter::synchronise(std::optional<Cycle> cycle_threshold) {
    end_atoms();
    out_->insert(out_->end(), alignment_sync.begin(), alignment_sync.end());
    put(header::trace_info);
    put(info_has_flags.mask() | info_has_threshold.when(cycle_threshold.has_value()));
    put(info_counts_cycles.when(cycle_threshold.has_value()));
    if (cycle_threshold) {
        cycle_threshold_ = *cycle_threshold;
        put_varint(cycle_threshold_.count());
    }
    compressor_.forget_addresses();
    compressor_.owe_full_address();
    last_timestamp_.reset();
}

void PacketWriter::trace_on() {
    flush_atoms();
    put(header::trace_on);
    compressor_.owe_full_address();
}

void PacketWriter::overflow() {
    begin_packet(header::extension);
    put(overflow_extension);
}

void PacketWriter::events(std::uint32_t fired) {
    begin_packet(static_cast<std::uint8_t>(header::event | fired));
}

void PacketWriter::atom(bool taken) {
    append([&](std::uint8_t* next) { return compressor_.atom(next, taken); });
}

void PacketWriter::resolve() {
    if (options_.has_any()) {
        append([this](std::uint8_t* next) { return options_.resolve(compressor_, next); }, 2 * Compressor::most_bytes);
    }
}

void PacketWriter::flush_atoms() {
    resolve();
    append([this](std::uint8_t* next) { return compressor_.flush_atoms(next); });
}

void PacketWriter::end_atoms() {
    resolve();
    append([this](std::uint8_t* next) { return compressor_.end_atoms(next); });
}

void PacketWriter::address(Address target) {
    append([&](std::uint8_t* next) { return compressor_.address(next, target); });
}

void PacketWriter::address_with_context(Address target, const PacketContext& state) {
    begin_packet(header::address64_with_context);
    append([&](std::uint8_t* next) { return compressor_.address_for_context(next, target); });
    put_context(state);
}

void PacketWriter::context(const PacketContext& state) {
    begin_packet(header::context);
    put_context(state);
}

void PacketWriter::exception(ExceptionType type, Address return_address, bool at_branch_target) {
    begin_packet(header::exception);
    put(exception_type.of(raw(type)) | exception_address_follows.when(!at_branch_target) |
        exception_address_was_target.when(at_branch_target));
    append([&](std::uint8_t* next) { return compressor_.unmatched_address(next, return_address); });
    options_.note_exception();
}

void PacketWriter::exception_return() {
    append([this](std::uint8_t* next) { return compressor_.exception_return(next); });
}

void PacketWriter::timestamp_marker() {
    begin_packet(header::timestamp_marker);
}

void PacketWriter::timestamp(std::uint64_t value, std::optional<Cycle> cycles) {
    begin_packet(cycles ? header::timestamp_with_cycles : header::timestamp);
    // Only the low bytes that changed are sent.
    const unsigned new_bits = differing_bits(value, last_timestamp_.value_or(0));
    const auto bytes = std::clamp<std::uint64_t>(divide_up(new_bits, varint_bits.width), 1, longest_timestamp);
    last_timestamp_ = value;
    for (std::uint64_t sent = 1; sent < bytes; ++sent) {
        put(varint_bits.of(value) | varint_continues.mask());
        value >>= varint_bits.width;
    }
    put(bytes == longest_timestamp ? value : varint_bits.of(value));
    if (cycles) {
        put_varint(cycles->count());
    }
}

void PacketWriter::cycle_count(std::optional<Cycle> cycles) {
    const std::optional<Cycle> excess = cycles ? std::optional(*cycles - cycle_threshold_) : std::nullopt;
    append([&](std::uint8_t* next) { return compressor_.cycle_count(next, excess); });
}

void PacketWriter::begin_packet(std::uint8_t header) {
    end_atoms();
    put(header);
}

void PacketWriter::put_varint(std::uint64_t value) {
    append([value](std::uint8_t* next) { return etm4::put_varint(next, value); });
}

void PacketWriter::put_context(const PacketContext& state) {
    put(context_level.of(state.exception_level) | mask_of(context_aarch64, context_non_secure) |
        context_has_vmid.when(state.vmid.has_value()) | context_has_id.when(state.context_id.has_value()));
    if (state.vmid) {
        for (unsigned byte = 0; byte < state.vmid_bytes; ++byte) {
            put(*state.vmid >> (8 * byte));
        }
    }
    if (state.context_id) {
        for (unsigned byte = 0; byte < sizeof(TaskId); ++byte) {
            put(raw(*state.context_id) >> (8 * byte));
        }
    }
}

}  // namespace tracefab::etm4
