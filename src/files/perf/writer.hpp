#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "files/perf/records.hpp"
#include "host/binary_file.hpp"

namespace tracefab::perf {

/// Writes a perf.data file as its records arrive. It keeps eight bytes for each Auxtrace, and no trace.
class Writer {
public:
    Writer(const std::filesystem::path& path, Event event);

    /// An Auxtrace must be followed by exactly its `size` bytes through write_trace, in any number of pieces.
    void write(const Record& record);
    void write_trace(ByteView piece);
    void write_sample(const Sample& sample);
    /// Completes the file, which no reader accepts before this.
    void finish();
    /// How much has been written.
    std::uint64_t size() const { return finished_size_.value_or(file_.position()); }

private:
    void write_preamble();
    void put_record(std::uint32_t type, std::uint16_t misc, Bytes body);
    void put_kernel_record(std::uint32_t type, std::uint16_t misc, Bytes body, const Origin& origin);
    void put(const Comm& record);
    void put(const Mmap2& record);
    void put(const Fork& record);
    void put(const Exit& record);
    void put(const ItraceStart& record);
    void put(const Aux& record);
    void put(const Auxtrace& record);
    void put(const FinishedRound& record);
    void put(const KernelMmap& record);
    void put(const ModuleMmap& record);
    void put(const Switch& record);
    void put(const HardwareId& record);
    void require_trace_complete() const;

    FileWriter file_;
    Event event_;
    std::uint64_t data_start_ = 0;
    std::uint64_t trace_due_ = 0;
    std::optional<std::uint64_t> finished_size_;
    std::vector<std::uint64_t> auxtrace_positions_;
};

}  // namespace tracefab::perf
