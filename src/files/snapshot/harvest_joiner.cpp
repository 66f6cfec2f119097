#include "files/snapshot/harvest_joiner.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <memory>
#include <utility>

#include "files/opencsd_setup.hpp"
#include "files/stp_reader.hpp"
#include "tracefab/formats/etm4/packets.hpp"

namespace tracefab {
namespace {

/// Makes a decoder show a gap, forget its state and wait for an A-sync, which is what a barrier does in perf.
constexpr std::array<std::uint8_t, 2> discard_packet{0x00, 0x03};
constexpr std::array<std::uint8_t, 2> gerr_packet{0x2F, 0x00};
/// Our STM begins each at the start of a byte.
constexpr std::array<std::uint8_t, 11> stp_async{0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0x0F};

/// The size, if there is none.
std::size_t find_sync(ByteView bytes, std::size_t from, ByteView sync) {
    const ByteView rest = bytes.subspan(from);
    return std::search(rest.begin(), rest.end(), sync.begin(), sync.end()) - bytes.begin();
}

struct PacketEnds {
    std::size_t last_whole = 0;
    bool awaits_address = false;

    static void note(const void* context, ocsd_datapath_op_t operation, ocsd_trc_index_t index, const void* parsed,
                     std::uint32_t size, const std::uint8_t* /*bytes*/) {
        auto& self = *static_cast<PacketEnds*>(const_cast<void*>(context));
        const auto* packet = static_cast<const ocsd_etmv4_i_pkt*>(parsed);
        if (operation != OCSD_OP_DATA || packet->type == ETM4_PKT_I_INCOMPLETE_EOT) {
            return;
        }
        self.awaits_address =
            packet->type == ETM4_PKT_I_EXCEPT || (self.awaits_address && packet->type == ETM4_PKT_I_CTXT);
        self.last_whole = self.awaits_address ? self.last_whole : index + size;
    }
};

/// How many of an ETM's bytes, which begin with an A-sync, come before the packet in which they break off. An exception
/// and its address count as one packet.
std::size_t size_of_whole_packets(ByteView packets, const Etm4Registers& registers) {
    const std::unique_ptr<void, decltype(&ocsd_destroy_dcd_tree)> tree(ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0),
                                                                       &ocsd_destroy_dcd_tree);
    unsigned char id = 0;
    PacketEnds ends;
    if (add_opencsd_decoder(tree.get(), OCSD_CREATE_FLG_PACKET_PROC, registers, id) != OCSD_OK ||
        ocsd_dt_attach_packet_callback(tree.get(), id, OCSD_C_API_CB_PKT_MON,
                                       reinterpret_cast<void*>(&PacketEnds::note), &ends) != OCSD_OK) {
        return packets.size();  // Nor will it decode them.
    }
    std::uint32_t taken = 0;
    ocsd_dt_process_data(tree.get(), OCSD_OP_DATA, 0, static_cast<std::uint32_t>(packets.size()), packets.data(),
                         &taken);
    return std::min(ends.last_whole, packets.size());
}

}  // namespace

std::uint64_t PlaceShifts::place_after(TraceId id, std::uint64_t before) const {
    const auto found = shifts_.find(id);
    if (found == shifts_.end()) {
        return before;
    }
    const std::vector<Shift>& shifts = found->second;
    const auto next = std::ranges::upper_bound(shifts, before, {}, &Shift::before);
    if (next == shifts.begin()) {
        return next->after;
    }
    const std::uint64_t moved = std::prev(next)->after + (before - std::prev(next)->before);
    return next != shifts.end() ? std::min(moved, next->after) : moved;
}

HarvestJoiner::HarvestJoiner(std::span<const TraceSource> sources, bool is_bare, std::span<const StmSource> stms)
    : is_bare_(is_bare) {
    for (const StmSource& stm : stms) {
        sources_[stm.trace_id()].is_stm = true;
    }
    for (const TraceSource& source : sources.first(is_bare ? 1 : sources.size())) {
        sources_[is_bare ? padding_id : source.trace_id()].registers = &source.registers;
    }
}

void HarvestJoiner::push(ByteView frames) {
    if (is_bare_) {
        take(padding_id, frames);
        return;
    }
    splitter_.split(
        frames, [this](TraceId id, ByteView bytes) { take(id, bytes); }, [this] { add_break(); });
}

void HarvestJoiner::take(TraceId id, ByteView bytes) {
    Source& source = sources_[id];
    const ByteView sync = source.is_stm ? ByteView(stp_async) : ByteView(etm4::alignment_sync);
    const std::size_t sync_size = sync.size();
    Bytes& held = source.held;
    const std::size_t from = held.size() - std::min(held.size(), sync_size - 1);
    held.insert(held.end(), bytes.begin(), bytes.end());
    source.taken += bytes.size();
    std::size_t done = 0;
    for (std::size_t start = find_sync(held, from, sync); start != held.size();
         start = find_sync(held, start + sync_size, sync)) {
        if (!std::exchange(source.awaits_sync, false)) {
            give(id, source, ByteView(held).subspan(done, start - done));
        } else {
            give(id, source, source.given != 0 ? ByteView(source.is_stm ? gerr_packet : discard_packet) : ByteView());
            shifts_.add(id, source.taken - (held.size() - start), source.given);
        }
        done = start;
    }
    done = source.awaits_sync ? held.size() - std::min(held.size(), sync_size - 1) : done;
    held.erase(held.begin(), held.begin() + static_cast<std::ptrdiff_t>(done));
}

void HarvestJoiner::add_break() {
    splitter_.forget_id();
    for (auto& [id, source] : sources_) {
        const Bytes held = std::exchange(source.held, {});
        if (std::exchange(source.awaits_sync, true)) {
            continue;
        }
        if (source.is_stm) {
            give(id, source, whole_messages(held));
        } else {
            const bool is_known = source.registers != nullptr;
            give(id, source,
                 ByteView(held).first(is_known ? size_of_whole_packets(held, *source.registers) : held.size()));
        }
    }
}

void HarvestJoiner::finish() {
    add_break();
    while (formatter_.holds_payload()) {
        put(padding_id, 0);
    }
}

void HarvestJoiner::give(TraceId id, Source& source, ByteView bytes) {
    source.given += bytes.size();
    if (is_bare_) {
        out_.insert(out_.end(), bytes.begin(), bytes.end());
        return;
    }
    for (const std::uint8_t byte : bytes) {
        put(id, byte);
    }
}

void HarvestJoiner::put(TraceId id, std::uint8_t byte) {
    if (const PackedFrame* frame = formatter_.push(id, byte)) {
        out_.insert(out_.end(), frame->bytes.begin(), frame->bytes.end());
    }
}

}  // namespace tracefab
