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
constexpr std::uint8_t exception_return = 0x07;
constexpr std::uint8_t cycles_format2 = 0x0D;
constexpr std::uint8_t cycles_format1 = 0x0E;
constexpr std::uint8_t cycles_unknown = 0x0F;
constexpr std::uint8_t cycles_format3 = 0x10;
constexpr std::uint8_t event = 0x70;
constexpr std::uint8_t context = 0x81;
constexpr std::uint8_t address64_with_context = 0x85;
constexpr std::uint8_t exact_match = 0x90;
constexpr std::uint8_t short_address = 0x95;
constexpr std::uint8_t address32 = 0x9A;
constexpr std::uint8_t address64 = 0x9D;
constexpr std::uint8_t taken_run = 0xC0;
constexpr std::uint8_t taken_run_then_not = 0xE0;
constexpr std::array<std::uint8_t, 3> atoms_formats1to3{0xF6, 0xD8, 0xF8};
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
constexpr Field format3_cycles{0, 2};
constexpr Field format2_cycles{0, 4};
constexpr Field format2_no_commit{4, 4};
constexpr Field varint_bits{0, 7};
constexpr Field varint_continues{7};

constexpr unsigned alignment_bits = 2;
constexpr unsigned one_byte_address_bits = 9;
constexpr unsigned two_byte_address_bits = 17;
constexpr unsigned longest_timestamp = 9;

constexpr unsigned shortest_taken_run = 3;
constexpr unsigned longest_atom_packet = 24;

struct AtomPattern {
    unsigned count;
    std::uint32_t atoms;
    std::uint8_t header;
};

// Formats 5 and 4. The oldest atom is the rightmost bit.
constexpr std::array<AtomPattern, 8> atom_patterns{{{5, 0b00000, 0xD5},
                                                    {5, 0b01010, 0xD6},
                                                    {5, 0b10101, 0xD7},
                                                    {5, 0b11110, 0xF5},
                                                    {4, 0b1110, 0xDC},
                                                    {4, 0b0000, 0xDD},
                                                    {4, 0b1010, 0xDE},
                                                    {4, 0b0101, 0xDF}}};

constexpr std::uint32_t oldest(std::uint32_t atoms, unsigned count) {
    return Field{0, count}.get(atoms);
}

/// The packet that takes the most of the oldest atoms.
constexpr AtomPattern longest_atom_pattern(std::uint32_t atoms, unsigned count) {
    const auto run = static_cast<unsigned>(std::countr_one(atoms));
    if (run >= shortest_taken_run && count > shortest_taken_run) {
        const unsigned length = std::min(run + 1, count);
        const std::uint8_t base = run < count ? header::taken_run_then_not : header::taken_run;
        return {length, atoms, static_cast<std::uint8_t>(base + length - shortest_taken_run - 1)};
    }
    for (const AtomPattern& pattern : atom_patterns) {
        if (pattern.count <= count && oldest(atoms, pattern.count) == pattern.atoms) {
            return pattern;
        }
    }
    const unsigned length = std::min<unsigned>(count, header::atoms_formats1to3.size());
    return {length, atoms, static_cast<std::uint8_t>(header::atoms_formats1to3[length - 1] | oldest(atoms, length))};
}

/// The same for each sequence of up to five atoms, indexed by the atoms with a 1 above them.
constexpr auto short_atom_packets = [] {
    std::array<AtomPattern, 2U << longest_mixed_packet> packets{};
    for (unsigned count = 1; count <= longest_mixed_packet; ++count) {
        for (std::uint32_t atoms = 0; atoms < 1U << count; ++atoms) {
            packets[1U << count | atoms] = longest_atom_pattern(atoms, count);
        }
    }
    return packets;
}();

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
    history_.fill(unmatched);
    owes_full_address_ = true;
    last_timestamp_.reset();
}

void PacketWriter::trace_on() {
    flush_atoms();
    put(header::trace_on);
    owes_full_address_ = true;
}

void PacketWriter::overflow() {
    begin_packet(header::extension);
    put(overflow_extension);
}

void PacketWriter::events(std::uint32_t fired) {
    begin_packet(static_cast<std::uint8_t>(header::event | fired));
}

[[gnu::flatten]] void PacketWriter::put_atoms_unless_run() {
    const bool run_can_grow =
        std::countr_one(atoms_) == static_cast<int>(atom_count_) && atom_count_ < longest_atom_packet;
    if (!run_can_grow) {
        put_oldest_atoms();
    }
}

void PacketWriter::flush_atoms() {
    while (atom_count_ != 0) {
        put_oldest_atoms();
    }
}

void PacketWriter::end_atoms() {
    constexpr unsigned four = shortest_taken_run + 1;
    if (atom_count_ == four && std::countr_one(atoms_) == four) {
        put(longest_atom_pattern(atoms_, shortest_taken_run).header);
        atoms_ = atom_count_ = 1;
    }
    flush_atoms();
}

void PacketWriter::put_oldest_atoms() {
    const AtomPattern packet = atom_count_ <= longest_mixed_packet ? short_atom_packets[1U << atom_count_ | atoms_]
                                                                   : longest_atom_pattern(atoms_, atom_count_);
    put(packet.header);
    atoms_ >>= packet.count;
    atom_count_ -= packet.count;
}

[[gnu::flatten]] void PacketWriter::address(Address target) {
    end_atoms();
    std::size_t match = 0;
    while (match < history_.size() && history_[match] != target) {
        ++match;
    }
    if (match < history_.size() && !owes_full_address_) {
        put(header::exact_match + match);
        remember(target, true);
    } else {
        put_address(target);
    }
}

void PacketWriter::put_address(Address target) {
    const std::uint64_t value = raw(target);
    const unsigned new_bits = std::exchange(owes_full_address_, false) ? 64 : differing_bits(value, raw(last_address_));
    if (new_bits <= two_byte_address_bits) {
        const bool two_bytes = new_bits > one_byte_address_bits;
        put(header::short_address);
        put(varint_bits.of(value >> alignment_bits) | varint_continues.when(two_bytes));
        if (two_bytes) {
            put(value >> one_byte_address_bits);
        }
    } else {
        const bool wide = new_bits > 32;
        put(wide ? header::address64 : header::address32);
        put_long_address(value, wide ? 8 : 4);
    }
    remember(target, true);
}

void PacketWriter::address_with_context(Address target, const PacketContext& state) {
    begin_packet(header::address64_with_context);
    put_long_address(raw(target), sizeof target);
    put_context(state);
    remember(target, false);
}

void PacketWriter::context(const PacketContext& state) {
    begin_packet(header::context);
    put_context(state);
}

void PacketWriter::exception(ExceptionType type, Address return_address, bool at_branch_target) {
    begin_packet(header::exception);
    put(exception_type.of(raw(type)) | exception_address_follows.when(!at_branch_target) |
        exception_address_was_target.when(at_branch_target));
    put_address(return_address);
}

void PacketWriter::exception_return() {
    begin_packet(header::exception_return);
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
    if (!cycles) {
        begin_packet(header::cycles_unknown);
        return;
    }
    const std::uint64_t excess = (*cycles - cycle_threshold_).count();
    if (excess <= format3_cycles.mask()) {
        begin_packet(static_cast<std::uint8_t>(header::cycles_format3 | excess));
    } else if (excess <= format2_cycles.mask()) {
        begin_packet(header::cycles_format2);
        put(format2_no_commit.mask() | excess);
    } else {
        begin_packet(header::cycles_format1);
        put_varint(excess);
    }
}

void PacketWriter::begin_packet(std::uint8_t header) {
    end_atoms();
    put(header);
}

void PacketWriter::put_varint(std::uint64_t value) {
    for (; value > varint_bits.mask(); value >>= varint_bits.width) {
        put(varint_bits.of(value) | varint_continues.mask());
    }
    put(value);
}

void PacketWriter::put_long_address(std::uint64_t value, unsigned bytes) {
    put(varint_bits.of(value >> alignment_bits));
    put(varint_bits.of(value >> one_byte_address_bits));
    for (unsigned byte = 2; byte < bytes; ++byte) {
        put(value >> (8 * byte));
    }
}

void PacketWriter::put_context(const PacketContext& state) {
    put(context_level.of(state.exception_level) | mask_of(context_aarch64, context_non_secure) |
        context_has_vmid.when(state.vmid.has_value()) | context_has_id.when(state.context_id.has_value()));
    if (state.vmid) {
        for (unsigned byte = 0; byte < state.vmid_bytes; ++byte) {
            put(std::uint32_t{*state.vmid} >> (8 * byte));
        }
    }
    if (state.context_id) {
        for (unsigned byte = 0; byte < sizeof(TaskId); ++byte) {
            put(raw(*state.context_id) >> (8 * byte));
        }
    }
}

void PacketWriter::remember(Address target, bool may_match) {
    last_address_ = target;
    history_ = {may_match ? target : unmatched, history_[0], history_[1]};
}

}  // namespace tracefab::etm4
