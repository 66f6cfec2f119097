// Takes a perf.data of ours apart, to put it together as other tools and versions do. The numbers are those of
// Linux's perf.data-file-format.txt and simpleperf's record_file_format.h, and not the reader's.
#pragma once

#include <zstd.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "host/binary_file.hpp"

namespace tracefab::test {

inline void append(Bytes& out, ByteView more) {
    out.insert(out.end(), more.begin(), more.end());
}

template <class... Numbers>
Bytes le_bytes(Numbers... numbers) {
    Bytes bytes;
    (put_le(bytes, numbers), ...);
    return bytes;
}

inline Bytes zstd_frame(ByteView bytes) {
    Bytes frame(ZSTD_compressBound(bytes.size()));
    frame.resize(ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), 1));
    return frame;
}

struct PerfParts {
    struct Record {
        std::uint32_t type = 0;
        std::uint16_t misc = 0;
        Bytes body;
        Bytes payload{};

        Bytes bytes() const {
            Bytes all = le_bytes(type, misc, static_cast<std::uint16_t>(8 + body.size()));
            append(all, body);
            append(all, payload);
            return all;
        }
    };
    static constexpr std::uint32_t mmap2 = 10;
    static constexpr std::uint32_t aux = 11;
    static constexpr std::uint32_t info = 70;
    static constexpr std::uint32_t trace = 71;

    explicit PerfParts(ByteView file) {
        const auto word = [file](std::uint64_t offset) { return get_le<std::uint64_t>(file.subspan(offset)); };
        const auto copy = [file](std::uint64_t offset, std::uint64_t size) {
            const ByteView part = file.subspan(offset, size);
            return Bytes(part.begin(), part.end());
        };
        const std::uint64_t ids = word(24) + word(16) - 16;
        events.emplace_back(copy(word(24), word(16) - 16), copy(word(ids), word(ids + 8)));
        for (std::uint64_t at = word(40); at < word(40) + word(48); at += records.back().bytes().size()) {
            const std::uint64_t size = word(at) >> 48U;
            Record& record =
                records.emplace_back(Record{static_cast<std::uint32_t>(word(at)),
                                            static_cast<std::uint16_t>(word(at) >> 32U), copy(at + 8, size - 8)});
            record.payload = copy(at + size, record.type == trace ? word(at + 8) : 0);
        }
    }

    Record& first(std::uint32_t type) { return *std::ranges::find(records, type, &Record::type); }

    static Record build_id(const std::string& path, Bytes id) {
        Bytes body = le_bytes(~0U);
        id.resize(24);
        append(body, id);
        append(body, bytes_of(path));
        body.resize((body.size() + 4) / 4 * 4);
        return {67, 2, body};
    }

    /// As perf record -z does: the kernel's records are one stream, cut anywhere into records of `type`.
    PerfParts& compress(std::uint32_t type, std::size_t piece = 50) {
        std::vector<Record> packed;
        Bytes waiting;
        const auto flush = [&] {
            const Bytes frame = waiting.empty() ? Bytes() : zstd_frame(std::exchange(waiting, {}));
            for (std::size_t at = 0; at < frame.size(); at += piece) {
                const ByteView part = ByteView(frame).subspan(at, std::min(piece, frame.size() - at));
                Bytes body = type == 83 ? le_bytes(std::uint64_t{part.size()}) : Bytes();
                append(body, part);
                body.resize(type == 83 ? (body.size() + 7) / 8 * 8 : body.size());
                packed.push_back({type, 0, body});
            }
        };
        for (const Record& record : records) {
            if (record.type == trace) {
                flush();
                packed.push_back(record);
            } else {
                append(waiting, record.bytes());
            }
        }
        flush();
        records = packed;
        return *this;
    }

    /// Rewrites the description of ETMv4s in a version that has no TS_SOURCE.
    PerfParts& describe_in_version(std::uint64_t version) {
        const Bytes old = first(info).body;
        Bytes body = le_bytes(std::uint64_t{3}, version);
        append(body, ByteView(old).subspan(16, 16));
        for (ByteView cpu = ByteView(old).subspan(32); !cpu.empty(); cpu = cpu.subspan(88)) {
            append(body, cpu.first(16));
            append(body, version == 0 ? Bytes() : le_bytes(std::uint64_t{7}));
            append(body, cpu.subspan(24, 56));
        }
        first(info).body = body;
        return *this;
    }

    /// simpleperf describes the tracers after the first mappings, and with -z compresses each copy of trace too.
    PerfParts& as_simpleperf(bool is_compressed) {
        const Record tracers = describe_in_version(1).first(info);
        std::erase_if(records, [](const Record& record) { return record.type > 64 && record.type != trace; });
        records.insert(std::ranges::find(records, mmap2, &Record::type) + 1, {tracers, {32769, 0, Bytes(13)}});
        features[129] = Bytes{'k', 0, 'v', 0};
        for (Record& record : records) {
            if (is_compressed && record.type == trace) {
                record.payload = zstd_frame(record.payload);
                std::ranges::copy(le_bytes(std::uint64_t{record.payload.size()}), record.body.begin());
            }
        }
        return is_compressed ? compress(81) : *this;
    }

    Bytes piped() const {
        Bytes out;
        append(out, bytes_of("PERFILE2"));
        put_le(out, std::uint64_t{16});
        for (auto [attribute, ids] : events) {
            append(attribute, ids);
            append(out, Record{64, 0, attribute}.bytes());
        }
        append(out, Record{66, 0, le_bytes(24U, 0U), Bytes(24, 0xFF)}.bytes());  // Tracepoints' formats.
        append(out, data());
        return out;
    }

    Bytes file() const {
        Bytes body;
        Bytes attributes;
        constexpr std::uint64_t header = 104;
        for (const auto& [attribute, ids] : events) {
            append(attributes, attribute);
            put_le(attributes, header + body.size(), std::uint64_t{ids.size()});
            append(body, ids);
        }
        Bytes out;
        append(out, bytes_of("PERFILE2"));
        const std::uint64_t start = header + body.size();
        put_le(out, header, std::uint64_t{attributes.size() / events.size()}, start, std::uint64_t{attributes.size()},
               start + attributes.size(), std::uint64_t{data().size()});
        out.resize(header);
        append(out, body);
        append(out, attributes);
        append(out, data());
        Bytes sections;
        const std::uint64_t sections_start = out.size() + 16 * features.size();
        for (const auto& [bit, section] : features) {
            out[72 + bit / 8] |= static_cast<std::uint8_t>(1U << (bit % 8));
            put_le(out, sections_start + sections.size(), std::uint64_t{section.size()});
            append(sections, section);
        }
        append(out, sections);
        return out;
    }

    Bytes data() const {
        Bytes out;
        for (const Record& record : records) {
            append(out, record.bytes());
        }
        return out;
    }

    std::vector<std::pair<Bytes, Bytes>> events;  ///< Each one's attribute and IDs.
    std::vector<Record> records;
    std::map<unsigned, Bytes> features;
};

}  // namespace tracefab::test
