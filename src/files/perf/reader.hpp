#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "files/perf/records.hpp"
#include "host/binary_file.hpp"

namespace tracefab {
class TemporaryFile;
}

namespace tracefab::perf {

class RecordStream;
struct RawRecord;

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

/// Hears that a file is cut off or damaged in a way that leaves a part intact. If it returns, that part is read.
using OnBreak = std::function<void(const InputError&)>;

/// Reads what perf or simpleperf has recorded with a cs_etm or rvtrace event, a record at a time, and passes over any
/// samples. Any other file is an InputError.
class Reader {
public:
    /// Without `on_break`, a break is thrown.
    explicit Reader(const std::filesystem::path& path, OnBreak on_break = {});
    ~Reader();
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    const Event& event() const { return event_; }
    /// The next record of a kind that Record has; none at the end.
    std::optional<Record> next();
    /// Where the record that next() last returned is in the file, or the compressed record that ends it.
    std::uint64_t record_position() const { return record_position_; }
    /// Where the bytes of the last Auxtrace are: in unpacked_trace() if there is one, and else in the file.
    std::uint64_t trace_position() const { return trace_position_; }
    /// Whether there has been a break so far. The bytes of the last Auxtrace may then end with the file.
    bool is_broken() const { return is_broken_; }
    /// Null unless the file has its trace compressed, as simpleperf's can.
    const std::shared_ptr<TemporaryFile>& unpacked_trace() const { return unpacked_trace_; }
    /// Whether the records so far say that the kernel has had to drop some.
    bool has_lost_records() const { return has_lost_records_; }
    /// As far as the records so far show.
    bool is_piped_or_compressed() const;
    bool is_from_simpleperf() const { return is_from_simpleperf_; }
    /// In hexadecimal, by path. What was recorded into a pipe may add to them up to its end.
    const std::map<std::string, std::string>& build_ids() const { return build_ids_; }

private:
    struct Attribute {
        std::uint64_t position = 0;
        std::uint32_t type = 0;
        std::uint64_t config = 0;
        std::uint32_t sample_type = 0;
        std::uint32_t flags = 0;
    };

    template <class Error>
    void note_break(const Error& error);
    void read_file_header();
    void read_attributes(std::uint64_t position, std::uint64_t entry_size, std::uint64_t size);
    void add_attribute(ByteView fields, ByteView ids, std::uint64_t position);
    void read_features(ByteView present);
    void take_build_id(std::uint16_t misc, ByteCursor& body);
    /// Goes through the records that describe the recording, up to the first trace.
    void survey();
    void adopt_event(std::uint32_t pmu_type);
    std::optional<Record> parse(const RawRecord& raw_record);
    Auxtrace parse_auxtrace(const RawRecord& raw_record);
    Origin parse_origin(const RawRecord& raw_record) const;
    ByteCursor body_of(const RawRecord& raw_record) const;

    FileReader file_;
    OnBreak on_break_;
    std::unique_ptr<RecordStream> records_;
    Event event_;
    std::vector<Attribute> attributes_;
    std::map<std::uint64_t, std::uint32_t> sample_type_of_id_;
    std::map<std::string, std::string> build_ids_;
    std::shared_ptr<TemporaryFile> unpacked_trace_;
    std::uint64_t data_start_ = 0;
    std::uint64_t data_end_ = 0;
    std::uint64_t record_position_ = 0;
    std::uint64_t trace_position_ = 0;
    bool is_piped_ = false;
    bool is_broken_ = false;
    bool is_from_simpleperf_ = false;
    bool has_lost_records_ = false;
};

}  // namespace tracefab::perf
