#include "files/perf/record_stream.hpp"

#include <fmt/core.h>

#include <utility>

#include "files/perf/layout.hpp"

namespace tracefab::perf {
namespace {

bool has_payload(const RawRecord& record) {
    return record.type == layout::record::auxtrace || record.type == layout::record::tracing_data;
}

bool is_compressed(const RawRecord& record) {
    return record.type == layout::record::compressed || record.type == layout::record::compressed2;
}

}  // namespace

std::uint64_t RawRecord::end() const {
    return position + layout::record_header_size + body.size();
}

std::optional<RawRecord> RecordStream::next() {
    if (cut_payload_) {
        throw error_at(file_.path(), position_,
                       fmt::format("{} bytes of trace cannot be here; the file is cut off or damaged", *cut_payload_));
    }
    for (;;) {
        if (std::optional<RawRecord> record = unpacker_ ? next_unpacked() : std::nullopt) {
            return record;
        }
        if (position_ == end_) {
            break;
        }
        RawRecord record = read_from_file();
        if (!is_compressed(record)) {
            pass_payload(record);
            return record;
        }
        start_unpacking(std::move(record));
    }
    if (given_ != unpacked_.size()) {
        throw error_at(file_.path(), packed_position_,
                       "the compressed records end in part of a record; the file is cut off or damaged");
    }
    return std::nullopt;
}

RawRecord RecordStream::read_from_file() {
    if (file_.position() != position_) {
        file_.seek(position_);
    }
    RawRecord record{file_.get<std::uint32_t>(), file_.get<std::uint16_t>(), position_};
    const auto size = file_.get<std::uint16_t>();
    if (size < layout::record_header_size || size > end_ - position_) {
        throw impossible_size(position_, size);
    }
    record.body = file_.read(size - layout::record_header_size);
    position_ += size;
    return record;
}

void RecordStream::pass_payload(const RawRecord& record) {
    if (!has_payload(record)) {
        return;
    }
    ByteCursor body(record.body, file_.path(), record.position + layout::record_header_size);
    const std::uint64_t size =
        record.type == layout::record::auxtrace ? body.get<std::uint64_t>() : body.get<std::uint32_t>();
    if (size > end_ - position_) {
        cut_payload_ = size;
    } else {
        position_ += size;
    }
}

void RecordStream::start_unpacking(RawRecord record) {
    packed_position_ = record.position;
    if (record.type == layout::record::compressed2) {
        // This kind is padded, and so gives its size.
        ByteCursor body(record.body, file_.path(), record.position + layout::record_header_size);
        const ByteView packed = body.take(body.get<std::uint64_t>());
        record.body = Bytes(packed.begin(), packed.end());
    }
    if (!unpacker_) {
        unpacker_.emplace(file_);
    }
    unpacker_->feed(std::move(record.body), record.position);
}

std::optional<RawRecord> RecordStream::next_unpacked() {
    do {
        ByteCursor rest(ByteView(unpacked_).subspan(given_), file_.path(), packed_position_);
        if (rest.remaining() >= layout::record_header_size) {
            RawRecord record{rest.get<std::uint32_t>(), rest.get<std::uint16_t>(), packed_position_};
            const std::size_t size = rest.get<std::uint16_t>();
            if (size < layout::record_header_size || has_payload(record) || is_compressed(record)) {
                throw impossible_size(packed_position_, size);
            }
            if (size - layout::record_header_size <= rest.remaining()) {
                const ByteView body = rest.take(size - layout::record_header_size);
                record.body.assign(body.begin(), body.end());
                given_ += size;
                return record;
            }
        }
        unpacked_.erase(unpacked_.begin(), unpacked_.begin() + static_cast<std::ptrdiff_t>(std::exchange(given_, 0)));
    } while (unpacker_->unpack_into(unpacked_));
    return std::nullopt;
}

InputError RecordStream::impossible_size(std::uint64_t position, std::uint64_t size) const {
    return error_at(file_.path(), position,
                    fmt::format("a record of {} bytes cannot be here; the file is cut off or damaged", size));
}

}  // namespace tracefab::perf
