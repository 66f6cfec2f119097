#include "tracefab/riscv/etrace_packets.hpp"

#include <bit>
#include <cstring>

#include "tracefab/formats/field.hpp"

namespace tracefab::etrace {
namespace {

__extension__ using Bits = unsigned __int128;

enum class PacketFormat : std::uint8_t { Branches = 1, Address = 2, Sync = 3 };
enum class Subformat : std::uint8_t { Start = 0, Trap = 1, Support = 3 };

namespace width {
constexpr unsigned format = 2;
constexpr unsigned branches = 5;
constexpr unsigned privilege = 2;
constexpr unsigned context = 32;
constexpr unsigned ecause = 5;
constexpr unsigned address = 64;
constexpr unsigned encoder_mode = 1;
constexpr unsigned qual_status = 2;
constexpr unsigned ioptions = 5;
}  // namespace width

// ioptions, in the order of the specification's reference models.
constexpr Field option_implicit_return{0};
constexpr Field option_full_address{2};

constexpr Field header_length{0, 5};
constexpr Field header_flow{5, 2};
constexpr Field header_extend{7};
constexpr std::uint32_t instruction_flow = 2;

/// Fields, from the lowest up.
class Fields {
public:
    explicit Fields(PacketFormat format) { add(raw(format), width::format); }
    explicit Fields(Subformat subformat) : Fields(PacketFormat::Sync) { add(raw(subformat), width::format); }

    Fields& add(std::uint64_t value, unsigned bits) {
        bits_ |= Bits{value & ~0ULL >> (64 - bits)} << size_;
        size_ += bits;
        return *this;
    }
    Fields& flag(bool value) { return add(value ? 1 : 0, 1); }
    Fields& state(const Place& place) {
        return flag(!place.taken_branch).add(place.privilege, width::privilege).add(place.context, width::context);
    }
    Fields& address(std::uint64_t value, const riscv::TraceSettings& settings) {
        return add(value >> settings.dropped_low_bits, width::address - settings.dropped_low_bits);
    }

    /// Where all further fields are zero.
    Payload then_zeros() const { return static_cast<Payload>(bits_); }
    /// Where all further fields copy the sign of one more, which begins within the first 64 bits.
    Payload then_signed(std::int64_t value) const { return Payload{value} << size_ % 64 | then_zeros(); }
    /// Where there are no more, or they copy the last bit.
    Payload whole() const { return static_cast<Payload>(bits_ << (128 - size_)) >> (128 - size_); }

private:
    Bits bits_ = 0;
    unsigned size_ = 0;
};

/// How many bits remain when the repeated ones at the top are cut to one.
std::uint64_t significant_bits(Payload payload) {
    const auto magnitude = static_cast<Bits>(payload < 0 ? ~payload : payload);
    const auto high = static_cast<std::uint64_t>(magnitude >> 64U);
    return 1 + (high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<std::uint64_t>(magnitude)));
}

}  // namespace

Payload start_packet(const Place& place, const riscv::TraceSettings& settings) {
    return Fields(Subformat::Start).state(place).address(raw(place.address), settings).whole();
}

Payload trap_packet(const Place& place, Cause cause, bool at_handler, const riscv::TraceSettings& settings) {
    Fields fields(Subformat::Trap);
    fields.state(place).add(cause.code, width::ecause).flag(cause.interrupt).flag(at_handler);
    fields.address(raw(place.address), settings);
    return cause.interrupt ? fields.whole() : fields.then_zeros();
}

Payload support_packet(bool enabled, Qualification status, const riscv::TraceSettings& settings) {
    const std::uint32_t options =
        option_implicit_return.when(settings.implicit_return) | option_full_address.when(settings.full_address);
    Fields fields(Subformat::Support);
    fields.flag(enabled).add(0, width::encoder_mode).add(raw(status), width::qual_status);
    return fields.add(options, width::ioptions).then_zeros();
}

Payload address_packet(BranchMap map, Address address, Address previous, const Remarks& remarks,
                       const riscv::TraceSettings& settings) {
    Fields fields(map.count == 0 ? PacketFormat::Address : PacketFormat::Branches);
    if (map.count != 0) {
        fields.add(map.count | std::uint64_t{map.bits} << width::branches,
                   width::branches + (1U << std::bit_width(map.count)) - 1);
    }
    const std::uint64_t value = settings.full_address ? raw(address) : address - previous;
    if (!remarks.notify && !remarks.updiscon && !remarks.irdepth) [[likely]] {
        return fields.then_signed(static_cast<std::int64_t>(value) >> settings.dropped_low_bits);
    }
    // Each remark is made by differing from the bit before it.
    const bool notify = (static_cast<std::int64_t>(value) < 0) != remarks.notify;
    const bool updiscon = notify != remarks.updiscon;
    fields.address(value, settings).flag(notify).flag(updiscon);
    if (remarks.irdepth) {
        fields.flag(!updiscon).add(*remarks.irdepth, settings.return_stack_bits + 1);
    }
    return fields.whole();
}

Payload full_map_packet(BranchMap map) {
    return Fields(PacketFormat::Branches).add(0, width::branches).add(map.bits, BranchMap::capacity).whole();
}

void encapsulate(std::vector<std::uint8_t>& out, Payload payload, std::optional<std::uint64_t> timestamp,
                 const riscv::TraceSettings& settings) {
    // The groups follow each other bit by bit, and the srcID's odd bits count in the length.
    const unsigned odd_bits = settings.src_bits % 8;
    const auto length = static_cast<unsigned>(divide_up(significant_bits(payload) + odd_bits, 8));
    // Whole words are written into spare room, which is faster than loops whose lengths the host cannot predict.
    static_assert(std::endian::native == std::endian::little);
    auto next = out.insert(out.end(), 2 * sizeof(Bits), 0);
    const auto put = [&next](Bits bits, unsigned bytes) {
        std::memcpy(&*next, &bits, sizeof bits);
        next += bytes;
        return bits >> 8 * bytes;
    };
    const std::uint32_t header =
        header_length.of(length) | header_flow.of(instruction_flow) | header_extend.when(timestamp.has_value());
    Bits odd = put(header | Field{8, settings.src_bits}.of(settings.src_id), 1 + settings.src_bits / 8);
    if (timestamp) {
        const Bits time = *timestamp & ~0ULL >> (64 - 8 * settings.timestamp_bytes);
        odd = put(odd | time << odd_bits, settings.timestamp_bytes);
    }
    put(odd | static_cast<Bits>(payload) << odd_bits, length);
    out.erase(next, out.end());
}

void align(std::vector<std::uint8_t>& out, const riscv::TraceSettings& settings) {
    const unsigned timestamp_bytes = settings.timestamps ? settings.timestamp_bytes : 0;
    out.insert(out.end(), header_length.mask() + settings.src_bits / 8 + timestamp_bytes, 0);
    out.push_back(header_extend.mask());
}

}  // namespace tracefab::etrace
