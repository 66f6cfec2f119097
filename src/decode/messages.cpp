#include "decode/messages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "decode/buffer_reading.hpp"
#include "files/snapshot/frame_splitter.hpp"
#include "files/stp_reader.hpp"

namespace tracefab::decode {

void decode_messages(const Snapshot& snapshot, TraceVisitor& visitor) {
    std::map<TraceId, StpReader> readers;
    std::set<TraceId> fed;       // With more than padding.
    std::set<TraceId> followed;  // At some time.
    for (const StmSource& stm : snapshot.description.stms) {
        StpReader& reader = readers[stm.trace_id()];
        reader.on_message = [&](const stp::PlacedMessage& message) {
            followed.insert(stm.trace_id());
            visitor.stm_message(stm, message);
        };
        reader.on_loss = [&](std::optional<stp::Master> master) { visitor.stm_gap(stm, master); };
        reader.on_error = [&](std::uint64_t place) {
            visitor.error(fmt::format("{} has a packet that is not STPv2, at its byte {}", stm.name, place));
        };
    }
    const auto take = [&](TraceId id, ByteView bytes) {
        if (const auto found = readers.find(id); found != readers.end()) {
            if (std::ranges::any_of(bytes, [](std::uint8_t byte) { return byte != 0; })) {
                fed.insert(id);
            }
            found->second.feed(bytes);
        }
    };
    const auto take_barrier = [&] {
        for (const StmSource& stm : snapshot.description.stms) {
            if (readers.at(stm.trace_id()).interrupt()) {
                followed.insert(stm.trace_id());
                visitor.stm_gap(stm, std::nullopt);
            }
        }
    };
    FileReader file(snapshot.trace_file);
    FrameSplitter splitter;
    read_in_pieces(file, readers.empty() ? 0 : file.size(), [&](ByteView piece) {
        if (snapshot.framed) {
            splitter.split(piece.first(round_down(piece.size(), frame_size)), take, take_barrier);
        } else {
            take(readers.begin()->first, piece);
        }
    });
    for (const StmSource& stm : snapshot.description.stms) {
        if (const TraceId id = stm.trace_id();
            fed.contains(id) && !followed.contains(id) && !readers.at(id).interrupt()) {
            visitor.stm_gap(stm, std::nullopt);
        }
    }
}

}  // namespace tracefab::decode
