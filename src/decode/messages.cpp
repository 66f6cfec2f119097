#include "decode/messages.hpp"

#include <fmt/core.h>

#include <map>

#include "decode/buffer_reading.hpp"
#include "files/snapshot/frame_splitter.hpp"
#include "files/stp_reader.hpp"

namespace tracefab::decode {

void decode_messages(const Snapshot& snapshot, TraceVisitor& visitor) {
    std::map<TraceId, StpReader> readers;
    for (const StmSource& stm : snapshot.description.stms) {
        StpReader& reader = readers[stm.trace_id()];
        reader.on_message = [&](const stp::PlacedMessage& message) { visitor.stm_message(stm, message); };
        reader.on_loss = [&](std::optional<stp::Master> master) { visitor.stm_gap(stm, master); };
        reader.on_error = [&](std::uint64_t place) {
            visitor.error(fmt::format("{} has a packet that is not STPv2, at its byte {}", stm.name, place));
        };
    }
    const auto take = [&readers](TraceId id, ByteView bytes) {
        if (const auto found = readers.find(id); found != readers.end()) {
            found->second.feed(bytes);
        }
    };
    const auto take_barrier = [&] {
        for (const StmSource& stm : snapshot.description.stms) {
            if (readers.at(stm.trace_id()).interrupt()) {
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
            readers.begin()->second.feed(piece);
        }
    });
}

}  // namespace tracefab::decode
