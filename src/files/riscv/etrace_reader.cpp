#include "files/riscv/etrace_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "tracefab/formats/types.hpp"

namespace tracefab {
namespace {

namespace etrace_width {
constexpr unsigned format = 2;
constexpr unsigned privilege = 2;
constexpr unsigned context = 32;
constexpr unsigned cause = 5;
constexpr unsigned branches = 5;
constexpr unsigned full_map = 31;
constexpr unsigned encoder_mode = 1;
constexpr unsigned status = 2;
constexpr unsigned options = 5;
}  // namespace etrace_width

/// The bits after the header, with the last one repeated for as long as a field may want it.
class ETraceFields {
public:
    ETraceFields(ByteView packet, unsigned address_bits) : size_(packet.size() - 1), address_bits_(address_bits) {
        bytes_.fill(static_cast<std::int8_t>(packet.back()) < 0 ? 0xFF : 0);
        std::memcpy(bytes_.data(), packet.data() + 1, packet.size() - 1);
    }

    std::uint32_t narrow(unsigned width) {
        static_assert(std::endian::native == std::endian::little);
        std::uint64_t word = 0;
        std::memcpy(&word, &bytes_[position_ / 8], sizeof(word));
        word >>= position_ % 8;
        position_ += width;
        return static_cast<std::uint32_t>(word & ((std::uint64_t{1} << width) - 1));
    }
    std::uint64_t wide(unsigned width) {
        const std::uint64_t low = narrow(width / 2);
        return low | std::uint64_t{narrow(width - width / 2)} << (width / 2);
    }
    bool flag() { return narrow(1) != 0; }
    std::uint64_t address(unsigned dropped_bits) {
        const unsigned unsent_bits = 64 - address_bits_;
        const auto at_top =
            static_cast<std::int64_t>(wide(address_bits_ - dropped_bits) << (dropped_bits + unsent_bits));
        return static_cast<std::uint64_t>(at_top >> unsent_bits);
    }
    std::uint64_t trap_value() { return wide(address_bits_); }
    bool has_surplus() const {
        const ByteView rest =
            ByteView(bytes_).first(size_).subspan(std::min<std::size_t>(size_, divide_up(position_, 8)));
        return std::ranges::any_of(rest, [](std::uint8_t byte) { return byte != 0 && byte != 0xFF; });
    }

private:
    std::size_t size_;
    unsigned address_bits_;
    std::array<std::uint8_t, 48> bytes_;  ///< The longest packet has 41.
    unsigned position_ = 0;
};

void read_reported_address(ETraceFields& fields, ETracePacket& packet, const riscv::TraceSettings& settings) {
    packet.kind = ETracePacket::Kind::Address;
    packet.address = fields.address(settings.dropped_low_bits);
    const bool notify = fields.flag();
    const bool updiscon = fields.flag();
    packet.notify = notify != (static_cast<std::int64_t>(packet.address) < 0);
    packet.updiscon = updiscon != notify;
    const bool irreport = fields.flag() != updiscon;
    // Without a depth, the report can only be of the one entry that there is.
    const std::uint32_t depth = settings.return_stack_bits != 0 ? fields.narrow(settings.return_stack_bits + 1) : 1;
    if (irreport) {
        packet.irdepth = depth;
    }
}

void read_branch_map(ETraceFields& fields, ETracePacket& packet, const riscv::TraceSettings& settings) {
    packet.branches = fields.narrow(etrace_width::branches);
    if (packet.branches == 0) {
        packet.kind = ETracePacket::Kind::FullMap;
        packet.branches = etrace_width::full_map;
        packet.map = fields.narrow(etrace_width::full_map);
        return;
    }
    packet.map = fields.narrow(std::bit_ceil(packet.branches + 1) - 1) & Field{0, packet.branches}.mask();
    read_reported_address(fields, packet, settings);
}

void read_format_3(ETraceFields& fields, ETracePacket& packet, const riscv::TraceSettings& settings) {
    using Kind = ETracePacket::Kind;
    packet.kind = static_cast<Kind>(fields.narrow(etrace_width::format));
    if (packet.kind == Kind::Support) {
        packet.enabled = fields.flag();
        packet.encoder_mode = fields.narrow(etrace_width::encoder_mode);
        packet.status = static_cast<ETracePacket::Status>(fields.narrow(etrace_width::status));
        packet.options = fields.narrow(etrace_width::options);
        return;
    }
    packet.map = packet.is_sync() ? fields.narrow(1) : 0;
    packet.privilege = fields.narrow(etrace_width::privilege);
    packet.context = fields.narrow(etrace_width::context);
    if (packet.kind == Kind::Trap) {
        packet.cause = fields.narrow(etrace_width::cause);
        packet.interrupt = fields.flag();
        packet.at_handler = fields.flag();
    }
    packet.address = packet.is_sync() ? fields.address(settings.dropped_low_bits) : 0;
    packet.trap_value = packet.kind == Kind::Trap && !packet.interrupt ? fields.trap_value() : 0;
}

std::string describe_payload(const ETracePacket& packet) {
    using Kind = ETracePacket::Kind;
    const std::string state = fmt::format("privilege={} context={:#x}", packet.privilege, packet.context);
    const std::string map = fmt::format("branches={} branch_map={:#x}", packet.branches, packet.map);
    switch (packet.kind) {
        case Kind::Start: return fmt::format("Start branch={} {} address={:#x}", packet.map, state, packet.address);
        case Kind::Trap:
            return fmt::format("Trap branch={} {} ecause={} interrupt={:d} thaddr={:d} address={:#x}", packet.map,
                               state, packet.cause, packet.interrupt, packet.at_handler, packet.address) +
                   (packet.interrupt ? "" : fmt::format(" tval={:#x}", packet.trap_value));
        case Kind::Context: return "Context " + state;
        case Kind::Support:
            return fmt::format("Support ienable={:d} qual_status={} ioptions={:#x}", packet.enabled, raw(packet.status),
                               packet.options);
        case Kind::Address:
            return fmt::format("{} address={:#x}{}{}", packet.branches != 0 ? "Branches " + map : "Address",
                               static_cast<std::int64_t>(packet.address), packet.notify ? " notify" : "",
                               packet.updiscon ? " updiscon" : "") +
                   (packet.irdepth ? fmt::format(" irreport irdepth={}", *packet.irdepth) : "");
        case Kind::FullMap: return "Branches " + map;
        case Kind::Extension: break;
    }
    return "Extension format=0";
}

}  // namespace

ETracePacket read_etrace(ByteView bytes, const riscv::TraceSettings& settings, unsigned address_bits) {
    ETraceFields fields(bytes, address_bits);
    ETracePacket packet;
    fields.narrow(settings.src_bits);
    if (etrace_header::extend.is_set(bytes.front())) {
        packet.timestamp = fields.wide(8 * settings.timestamp_bytes);
    }
    switch (fields.narrow(etrace_width::format)) {
        case 1: read_branch_map(fields, packet, settings); break;
        case 2: read_reported_address(fields, packet, settings); break;
        case 3: read_format_3(fields, packet, settings); break;
        default: return packet;
    }
    // A support packet goes on with fields for data trace.
    packet.has_surplus = packet.kind != ETracePacket::Kind::Support && fields.has_surplus();
    return packet;
}

std::string describe(const ETracePacket& packet) {
    return describe_payload(packet) + (packet.timestamp ? fmt::format(" timestamp={}", *packet.timestamp) : "");
}

}  // namespace tracefab
