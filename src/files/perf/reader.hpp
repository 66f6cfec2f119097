#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "files/perf/records.hpp"
#include "host/binary_file.hpp"

namespace tracefab::perf {

/// The file is sound, but was recorded without CoreSight or RISC-V trace.
struct NoTrace : InputError {
    explicit NoTrace(const InputError& error) : InputError(error) {}
};

/// The file may be sound, but has a form that only perf reads.
struct Unsupported : InputError {
    explicit Unsupported(const InputError& error) : InputError(error) {}
};

/// Whether it is a regular file that starts as perf.data does.
bool is_perf_data(const std::filesystem::path& path);

/// Reads a perf.data file with one cs_etm or rvtrace event, a record at a time, and passes over any samples.
/// Any other file is an InputError.
class Reader {
public:
    explicit Reader(const std::filesystem::path& path);

    const Event& event() const { return event_; }
    /// The next record of a kind that Record has; none at the end.
    std::optional<Record> next();
    /// Where the record that next() last returned is in the file.
    std::uint64_t record_position() const { return record_position_; }
    /// Where the bytes of the last Auxtrace are in the file.
    std::uint64_t trace_position() const { return trace_position_; }
    /// Whether the records so far say that the kernel has had to drop some.
    bool has_lost_records() const { return has_lost_records_; }

private:
    struct RawRecord;

    struct Attribute {
        std::uint64_t position = 0;
        std::uint32_t type = 0;
        std::uint64_t config = 0;
        std::uint32_t sample_type = 0;
        std::uint32_t flags = 0;
    };

    void read_attributes(std::uint64_t position, std::uint64_t entry_size, std::uint64_t size);
    void adopt(const Attribute& trace);
    void adopt_only(std::uint32_t pmu_type);
    void read_features(std::uint32_t features);
    void read_vdso_id(std::uint64_t size);
    void read_preamble();
    void find_layout();
    RawRecord read_raw();
    std::optional<Record> parse(const RawRecord& raw_record);
    Auxtrace parse_auxtrace(ByteCursor& body);
    Origin parse_origin(const RawRecord& raw_record) const;

    FileReader file_;
    Event event_;
    std::vector<Attribute> attributes_;
    std::map<std::uint64_t, std::uint32_t> sample_type_of_id_;
    std::uint64_t data_end_ = 0;
    std::uint64_t record_position_ = 0;
    std::uint64_t trace_position_ = 0;
    bool has_lost_records_ = false;
};

}  // namespace tracefab::perf
