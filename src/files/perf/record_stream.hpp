#pragma once

#include <cstdint>
#include <optional>

#include "files/perf/unpacker.hpp"
#include "host/binary_file.hpp"

namespace tracefab::perf {

struct RawRecord {
    std::uint32_t type = 0;
    std::uint16_t misc = 0;
    std::uint64_t position = 0;  ///< Its own, or that of the compressed record in which it ends.
    Bytes body;

    /// Where the bytes lie that follow some kinds of record, and that their size does not count.
    std::uint64_t end() const;
};

/// Cuts the data of a perf.data into records, and gives those within compressed records in their place.
class RecordStream {
public:
    /// The file must outlive it. Others may move about in it.
    RecordStream(FileReader& file, std::uint64_t start, std::uint64_t end) : file_(file), position_(start), end_(end) {}

    /// None at the end. Throws InputError, though for bytes that are missing after a record only at the next call.
    std::optional<RawRecord> next();
    bool has_met_compression() const { return unpacker_.has_value(); }
    /// For the trace that follows a record, where that is compressed too.
    Unpacker& payload_unpacker() { return payload_unpacker_ ? *payload_unpacker_ : payload_unpacker_.emplace(file_); }

private:
    RawRecord read_from_file();
    void pass_payload(const RawRecord& record);
    void start_unpacking(RawRecord record);
    /// None if that needs another compressed record.
    std::optional<RawRecord> next_unpacked();
    InputError impossible_size(std::uint64_t position, std::uint64_t size) const;

    FileReader& file_;
    std::uint64_t position_;
    std::uint64_t end_;
    std::optional<std::uint64_t> cut_payload_;  ///< The size that it should have.
    std::optional<Unpacker> unpacker_;
    std::optional<Unpacker> payload_unpacker_;
    std::uint64_t packed_position_ = 0;
    Bytes unpacked_;
    std::size_t given_ = 0;  ///< Of those.
};

}  // namespace tracefab::perf
