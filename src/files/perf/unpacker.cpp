#include "files/perf/unpacker.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include <new>
#include <utility>

#include "tracefab/formats/types.hpp"

namespace tracefab::perf {
namespace {

constexpr std::uint64_t largest_expansion = 256;
constexpr std::uint64_t room_for_any_file = 64 * mebibyte;

}  // namespace

Unpacker::Unpacker(const FileReader& file)
    : file_(file),
      context_(ZSTD_createDCtx(), &ZSTD_freeDCtx),
      room_(room_for_any_file + largest_expansion * file.size()) {
    if (!context_) {
        throw std::bad_alloc();
    }
}

void Unpacker::feed(Bytes piece, std::uint64_t position) {
    piece_ = std::move(piece);
    taken_ = 0;
    position_ = position;
}

bool Unpacker::unpack_into(Bytes& out) {
    if (taken_ == piece_.size() && !may_hold_more_) {
        return false;
    }
    constexpr std::size_t step = 16 * kibibyte;
    const std::size_t start = out.size();
    out.resize(start + step);
    ZSTD_inBuffer input{piece_.data(), piece_.size(), taken_};
    ZSTD_outBuffer output{&out[start], step, 0};
    const std::size_t wanted = ZSTD_decompressStream(context_.get(), &output, &input);
    if (ZSTD_isError(wanted) != 0) {
        throw error_at(file_.path(), position_,
                       fmt::format("this does not decompress ({}); the file is damaged", ZSTD_getErrorName(wanted)));
    }
    if (output.pos > room_) {
        throw error_at(file_.path(), position_,
                       fmt::format("the file expands to more than {} MiB and {} times its size, which is the limit",
                                   room_for_any_file / mebibyte, largest_expansion));
    }
    room_ -= output.pos;
    taken_ = input.pos;
    is_between_frames_ = wanted == 0;
    may_hold_more_ = output.pos == step && !is_between_frames_;
    out.resize(start + output.pos);
    return true;
}

}  // namespace tracefab::perf
