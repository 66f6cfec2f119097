#include "report/truth_csv.hpp"

#include <fmt/compile.h>

#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "host/binary_file.hpp"
#include "verify/truth_rows.hpp"

namespace tracefab {
namespace {

void write_row(FileWriter& file, std::size_t cpu, const verify::TruthRow& row) {
    fmt::memory_buffer line;
    fmt::format_to(fmt::appender(line), FMT_COMPILE("{},{},{:#x},{:#x},{},{},{}\n"), cpu, raw(row.task), raw(row.start),
                   raw(row.end), row.instructions, whole_nanoseconds(row.time), row.fate);
    file.write(std::string_view(line.data(), line.size()));
}

}  // namespace

void write_truth_csv(const std::filesystem::path& path, std::span<const RetirementLog> logs,
                     const verify::SpansOfCpu& spans) {
    using Turn = std::pair<Time, std::size_t>;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
    std::vector<verify::TruthRows> readers;
    std::vector<verify::TruthRow> next_rows(logs.size());
    const auto read_row_of = [&](std::size_t cpu) {
        if (const std::optional<verify::TruthRow> row = readers[cpu].next()) {
            next_rows[cpu] = *row;
            turns.emplace(row->time, cpu);
        }
    };
    for (std::uint32_t cpu = 0; cpu < logs.size(); ++cpu) {
        const auto of_cpu = spans.find(CpuId{cpu});
        readers.emplace_back(logs[cpu],
                             of_cpu != spans.end() ? std::span(of_cpu->second) : std::span<const verify::FateSpan>{});
        read_row_of(cpu);
    }
    FileWriter file(path);
    file.write("cpu,task,start,end,instructions,time_ns,fate\n");
    while (!turns.empty()) {
        const std::size_t cpu = turns.top().second;
        turns.pop();
        write_row(file, cpu, next_rows[cpu]);
        read_row_of(cpu);
    }
    file.close();
}

}  // namespace tracefab
