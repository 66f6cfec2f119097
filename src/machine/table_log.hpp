#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "host/binary_file.hpp"
#include "machine/trace_memory.hpp"

namespace tracefab {

/// The page tables that drivers give to hardware, read back from memory into a CSV file. Without any, there is no file.
class TableLog {
public:
    static constexpr const char* file_name = "tables.csv";

    explicit TableLog(std::filesystem::path path) : path_(std::move(path)) {}

    /// Leaves out entries that are zero.
    void add(std::string_view sink, const TraceMemory& memory, const Buffer& table, unsigned entry_size);
    void close();

private:
    std::filesystem::path path_;
    std::optional<FileWriter> file_;
};

}  // namespace tracefab
