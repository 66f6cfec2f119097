// perf record --filter: from the user's text to the addresses that a tracer's driver programs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "config/json.hpp"
#include "software/linux/kernel/task.hpp"
#include "software/linux/perf/options/event_syntax.hpp"

namespace tracefab::os {

struct FilterRequest {
    std::vector<Json> texts;
    std::filesystem::path folder;  ///< Of the config that has them, if any.
};

/// One filter, as it was written.
struct FilterSpec {
    /// A number, unless it has a symbol.
    struct Operand {
        static constexpr std::uint64_t the_global = 0;

        std::uint64_t number = 0;
        std::string symbol;
        std::optional<std::uint64_t> occurrence;  ///< After "#": from 1 in the order of addresses, or the_global.
    };

    AddressFilter::Action action = AddressFilter::Action::Range;
    Operand from;
    std::optional<Operand> to;     ///< A size, or the last symbol.
    std::string file;              ///< With one, addresses are offsets in it. With none, symbols are the kernel's.
    std::filesystem::path folder;  ///< That a relative file is in.
    Place place;
};

/// Throws InputError for what perf, the kernel or the ETM's driver would refuse without a look at any file.
std::vector<FilterSpec> parse_filters(const FilterRequest& request, Pmu pmu, bool is_cpu_wide);

/// A warning, if the filters are sure to let nothing through.
std::optional<std::string> futility_of(std::span<const FilterSpec> specs, const TraceOptions& options);

/// Throws InputError unless each filter's file is just one of `paths`, which are all that the workload maps.
void check_filter_files(std::span<const FilterSpec> specs, std::span<const std::string> paths);

/// The filters of one session, and what each of its events remembers of them.
class AddressFilters {
public:
    explicit AddressFilters(std::span<const FilterSpec> specs) : specs_(specs), extents_(specs.size()) {}

    /// These two look symbols up, and throw InputError. add_mapping() says whether the mapping moves a filter.
    void add_kernel(const Mapping& image);
    bool add_mapping(const Mapping& mapping);

    /// Gives `options` the filters of one event, placed where the task now has their files. A null task has none.
    TraceOptions apply(TraceOptions options, TaskId owner, std::uint32_t ring, const Task* task);
    /// Whether a tracer that is programmed for one task may run on for the next.
    bool carry_over(const Task& previous, const Task& next) const;
    /// A warning for each filter that lies in no code of its file.
    std::vector<std::string> strays() const;

private:
    /// In a file, or in memory if the filter names none.
    struct Extent {
        std::uint64_t start = 0;
        std::uint64_t size = 0;
        std::string path;
        bool has_code = false;
    };

    static Extent look_up(const FilterSpec& spec, const Mapping& image);
    static bool touches(const Extent& extent, const Mapping& mapping);
    std::vector<AddressFilter> place_in(const CodeMap& code) const;

    std::span<const FilterSpec> specs_;
    std::vector<Extent> extents_;
    std::vector<std::string> paths_;
    std::map<std::pair<TaskId, std::uint32_t>, EventFilters> events_;
};

}  // namespace tracefab::os
