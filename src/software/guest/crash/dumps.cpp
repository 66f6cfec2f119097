#include "software/guest/crash/dumps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <cstring>

#include "qemu/guest/wire.hpp"
#include "text/wording.hpp"
#include "tracefab/formats/frame.hpp"
#include "tracefab/tmc/tmc_registers.hpp"

namespace tracefab::guest {
namespace {

/// As the driver lays it out.
struct CrashMetadata {
    static constexpr std::uint32_t known_version = 0x1'0000;

    std::uint32_t own_checksum;  ///< Of all that follows it.
    std::uint32_t trace_checksum;
    std::uint32_t version;
    std::uint32_t is_valid;
    std::uint32_t words;
    std::uint32_t status;
    std::uint32_t mode;
    std::uint32_t flush_control;
    std::uint32_t flush_status;
    std::uint32_t spare;
    std::uint64_t read_pointer;
    std::uint64_t write_pointer;
    std::uint64_t buffer_address;
    Address region;
    std::array<std::uint64_t, 3> more_spare;

    std::uint64_t size() const { return std::uint64_t{words} * tmc::word_size; }
    bool has_wrapped() const { return tmc::full.is_set(status); }
    std::uint64_t oldest() const { return read_pointer - buffer_address; }
    std::uint64_t length() const { return has_wrapped() ? size() : write_pointer - read_pointer; }
};
static_assert(sizeof(CrashMetadata) == 96);

/// CRC-32, with neither of its usual inversions.
std::uint32_t crash_checksum(ByteView bytes) {
    boost::crc_optimal<32, 0x04C11DB7, 0, 0, true, true> crc;
    crc.process_bytes(bytes.data(), bytes.size());
    return crc.checksum();
}

/// Why the next boot would refuse it; empty if it would not.
std::string_view objection_to(const CrashMetadata& metadata, ByteView raw_metadata, const CrashRegion& region,
                              ByteView trace) {
    if (metadata.version != CrashMetadata::known_version) {
        return "its metadata is of an unknown version";
    }
    if (metadata.own_checksum != crash_checksum(raw_metadata.subspan(sizeof metadata.own_checksum))) {
        return "the CRC of its metadata is wrong";
    }
    if (metadata.region != region.trace || metadata.size() > trace.size() || metadata.oldest() > metadata.size() ||
        metadata.length() > metadata.size()) {
        return "its metadata points outside the reserved buffer";
    }
    return metadata.trace_checksum != crash_checksum(trace.first(metadata.size())) ? "the CRC of its trace is wrong"
                                                                                   : "";
}

Bytes oldest_first(const CrashMetadata& metadata, ByteView trace) {
    Bytes bytes(metadata.size());
    std::ranges::rotate_copy(trace.first(bytes.size()), trace.begin() + static_cast<std::ptrdiff_t>(metadata.oldest()),
                             bytes.begin());
    bytes.resize(metadata.length());
    if (metadata.has_wrapped() && bytes.size() >= frame_size) {
        std::ranges::copy(barrier_frame, bytes.begin());
    }
    return bytes;
}

Json metadata_json(const CrashMetadata& metadata) {
    return Json::object()
        .add("RSZ", hex_text(metadata.words))
        .add("STS", hex_text(metadata.status))
        .add("MODE", hex_text(metadata.mode))
        .add("FFCR", hex_text(metadata.flush_control))
        .add("FFSR", hex_text(metadata.flush_status))
        .add("RRP", hex_text(metadata.read_pointer))
        .add("RWP", hex_text(metadata.write_pointer))
        .add("DBA", hex_text(metadata.buffer_address));
}

}  // namespace

std::vector<std::filesystem::path> save_crash_dumps(std::span<const CrashRegion> regions, ByteView ram,
                                                    const std::filesystem::path& folder, Findings& findings) {
    std::vector<std::filesystem::path> names;
    Json list = Json::array();
    for (const CrashRegion& region : regions) {
        const ByteView raw_metadata = ram.subspan(region.metadata - qemu::guest_ram_base, sizeof(CrashMetadata));
        const ByteView trace = ram.subspan(region.trace - qemu::guest_ram_base, region.trace_size);
        CrashMetadata metadata{};
        std::memcpy(&metadata, raw_metadata.data(), sizeof metadata);
        if (metadata.is_valid == 0) {
            continue;
        }
        const std::string& sink = region.sink->name;
        if (const std::string_view objection = objection_to(metadata, raw_metadata, region, trace);
            !objection.empty()) {
            findings.warnings.push_back(
                fmt::format("what the kernel saved of {} at the panic is left out, since {}", sink, objection));
            continue;
        }
        const std::string name = "crash_" + sink + ".bin";
        write_whole_file(folder / names.emplace_back(name), oldest_first(metadata, trace));
        list.push(Json::object()
                      .add("sink", sink)
                      .add("file", name)
                      .add("bytes", metadata.length())
                      .add("wrapped", metadata.has_wrapped())
                      .add("registers", metadata_json(metadata)));
        findings.lines += labelled(
            "Panic", fmt::format("{} has the {}{} that the kernel saved of {}", name,
                                 metadata.has_wrapped() ? "last " : "", counted(metadata.length(), "byte"), sink));
    }
    findings.section->value.add("crash_dumps", list);
    return names;
}

}  // namespace tracefab::guest
