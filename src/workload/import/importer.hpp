#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "workload/import/flow.hpp"

namespace tracefab::imports {

struct Options {
    std::filesystem::path source;
    std::filesystem::path output;
    std::optional<std::filesystem::path> symfs{};  ///< Of a perf.data.
    std::optional<std::string> buffer{};           ///< Of a snapshot.
    CodeMap code{};                                ///< Of a log, and its instruction set.
    const Isa* isa = nullptr;
    std::optional<std::uint64_t> cycle_length{};  ///< In the units of a log's times.
    bool keeps_times = true;
    std::uint64_t max_instructions = UINT64_MAX;
};

struct Result {
    std::uint64_t instructions = 0;
    std::size_t cpus = 0;
    std::uint64_t gaps = 0;
    bool has_times = false;
    bool was_cut = false;
    std::vector<std::string> warnings{};
};

/// Makes a recording of the flows of several CPUs. Past a limit, it and its parts throw std::length_error.
class Importer {
public:
    explicit Importer(const Options& options);

    /// Its tasks have the source's name until they are given another.
    Flow& flow_of(CpuId cpu);
    CodeTable& table_of(const Isa& isa, const AddressSpace& space);
    const std::string& name() const { return name_; }
    /// Whether any flow has had an instruction.
    bool has_instructions() const { return !tasks_.empty(); }

    /// `leads` says how long after the earliest each CPU began.
    Result finish(bool was_cut, const std::map<CpuId, Cycle>& leads = {});

private:
    std::string name_;
    RecordingWriter writer_;
    Tasks tasks_{writer_};
    std::map<CpuId, Flow> flows_;
    std::map<const AddressSpace*, CodeTable> tables_;
    std::uint64_t pages_ = 0;
};

}  // namespace tracefab::imports
