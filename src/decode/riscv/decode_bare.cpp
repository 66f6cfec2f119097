// RISC-V trace that comes alone, in a file or in memory.
#include <fmt/core.h>

#include <algorithm>

#include "decode/decode.hpp"
#include "decode/riscv/stream_decoder.hpp"
#include "decode/turns.hpp"
#include "files/riscv/settings_table.hpp"

namespace tracefab::decode {
namespace {

constexpr std::uint64_t bytes_at_a_time = 16 * kibibyte;

/// `next_piece` gives none at the end.
template <class NextPiece>
void decode_pieces(NextPiece&& next_piece, std::uint64_t bytes, const riscv::TraceSettings& settings,
                   std::span<const Mapping> mappings, TraceVisitor& visitor, const StreamOptions& options) {
    if (const std::optional<std::string> flaw = flaw_in(settings)) {
        throw InputError("the trace's settings", *flaw);
    }
    if (const unsigned most = options.is_rv32 ? 32 : 64; options.address_bits < 16 || options.address_bits > most) {
        throw InputError("the trace's settings",
                         fmt::format("an address has from 16 to {} bits, not {}", most, options.address_bits));
    }
    if (options.timestamp_bits == 0 || options.timestamp_bits > 64) {
        throw InputError("the trace's settings",
                         fmt::format("a timestamp has from 1 to 64 bits, not {}", options.timestamp_bits));
    }
    const AddressSpace code(mappings);
    const auto source_of = [&](const RiscvMessage& message) -> std::optional<TraceSource> {
        if (options.only_src && message.src != options.only_src) {
            return std::nullopt;
        }
        return TraceSource{.cpu = CpuId{message.src}, .riscv = RiscvSource{settings}};
    };
    const auto pass = [&](TraceVisitor& ahead) {
        Surroundings surroundings{ahead, same_for_all_tasks(code), options, true};
        StreamDecoder decoder(settings, source_of, surroundings);
        for (ByteView piece = next_piece(); !piece.empty(); piece = next_piece()) {
            decoder.feed(piece);
        }
        decoder.finish();
    };
    decode_in_turns(pass, bytes, false, visitor);
}

}  // namespace

void decode_stream(ByteView trace, const riscv::TraceSettings& settings, std::span<const Mapping> mappings,
                   TraceVisitor& visitor, const StreamOptions& options) {
    const auto next_piece = [&trace] {
        const ByteView piece = trace.first(std::min(trace.size(), bytes_at_a_time));
        trace = trace.subspan(piece.size());
        return piece;
    };
    decode_pieces(next_piece, trace.size(), settings, mappings, visitor, options);
}

void decode_file(const std::filesystem::path& file, const riscv::TraceSettings& settings,
                 std::span<const Mapping> mappings, TraceVisitor& visitor, const StreamOptions& options) {
    FileReader reader(file);
    Bytes piece;
    const auto next_piece = [&] {
        return ByteView(piece = reader.read(std::min(reader.remaining(), bytes_at_a_time)));
    };
    decode_pieces(next_piece, reader.size(), settings, mappings, visitor, options);
}

}  // namespace tracefab::decode
