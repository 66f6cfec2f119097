#include "software/linux/perf/options/address_filters.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "files/elf/symbols.hpp"
#include "host/lists.hpp"
#include "text/names.hpp"

namespace tracefab::os {
namespace {

/// A recording may come from another machine, so the last parts of a path will do too.
bool names_file(const FilterSpec& spec, const std::string& path) {
    if (spec.file.empty()) {
        return false;
    }
    const std::filesystem::path written = std::filesystem::path(spec.file).lexically_normal();
    std::error_code ignored;
    return written == path || std::filesystem::weakly_canonical(spec.folder / spec.file, ignored) == path ||
           (written.is_relative() && path.ends_with("/" + written.string()));
}

/// The symbols of one file, as perf searches them.
class FilterSymbols {
public:
    FilterSymbols(const FilterSpec& spec, const Mapping& image)
        : spec_(spec), image_(image), symbols_(code_symbols(*image.file)) {}

    /// Its start and its end.
    std::pair<std::uint64_t, std::uint64_t> find(const FilterSpec::Operand& operand) const {
        const CodeSymbol& symbol = choose(operand);
        if (!spec_.file.empty()) {
            return {symbol.offset, symbol.offset + symbol.size};
        }
        // The kernel lists no sizes, so each of its symbols reaches to the next.
        const auto next = std::ranges::upper_bound(symbols_, symbol.offset, {}, &CodeSymbol::offset);
        const std::uint64_t end = next != symbols_.end() ? next->offset : symbol.offset;
        const std::uint64_t bias = raw(image_.start) - image_.file_offset;
        return {bias + symbol.offset, bias + end};
    }

private:
    const CodeSymbol& choose(const FilterSpec::Operand& operand) const {
        const bool wants_global = operand.occurrence == FilterSpec::Operand::the_global;
        std::vector<const CodeSymbol*> found;
        for (const CodeSymbol& symbol : symbols_) {
            if ((symbol.name == operand.symbol || readable_name(symbol.name) == operand.symbol) &&
                (symbol.is_global || !wants_global)) {
                found.push_back(&symbol);
            }
        }
        const std::string name = in_quotes(operand.symbol);
        if (found.empty()) {
            throw spec_.place.error(fmt::format("{} has no {}function {}{}", title(), wants_global ? "global " : "",
                                                name, advice_for(operand.symbol)));
        }
        const std::uint64_t occurrence = operand.occurrence.value_or(0);
        if (occurrence > found.size() || (occurrence == 0 && found.size() > 1)) {
            throw spec_.place.error(
                fmt::format("{0} has {1} named {2}; choose from #1 to #{3}, in the order of addresses, as in {4} #1",
                            title(), found.size() == 1 ? "one function" : fmt::format("{} functions", found.size()),
                            name, found.size(), operand.symbol));
        }
        return *found[std::max<std::uint64_t>(occurrence, 1) - 1];
    }

    std::string title() const { return spec_.file.empty() ? "the kernel" : image_.path; }

    std::string advice_for(const std::string& name) const {
        if (name.find_first_of("@/#,") != std::string::npos) {
            return "; as in perf, only a space ends a symbol's name";
        }
        const auto known = list_of(symbols_, [](const CodeSymbol& symbol) { return readable_name(symbol.name); });
        if (const auto near = nearest_name(name, Names(known.begin(), known.end())); near && near != name) {
            return "; did you mean " + in_quotes(*near) + "?";
        }
        return spec_.file.empty() ? "; for one of a program's, add @FILE" : "";
    }

    const FilterSpec& spec_;
    const Mapping& image_;
    std::vector<CodeSymbol> symbols_;
};

}  // namespace

void check_filter_files(std::span<const FilterSpec> specs, std::span<const std::string> paths) {
    for (const FilterSpec& spec : specs) {
        std::vector<std::string> named;
        std::ranges::copy_if(paths, std::back_inserter(named),
                             [&spec](const std::string& path) { return names_file(spec, path); });
        if (named.size() > 1) {
            throw spec.place.error(
                fmt::format("{} could be {} or {}; give the whole path", in_quotes(spec.file), named[0], named[1]));
        }
        if (named.empty() && !spec.file.empty()) {
            throw spec.place.error(
                fmt::format("the workload maps no file {}, only {}", in_quotes(spec.file), fmt::join(paths, ", ")));
        }
    }
}

AddressFilters::Extent AddressFilters::look_up(const FilterSpec& spec, const Mapping& image) {
    const bool is_range = spec.action == AddressFilter::Action::Range;
    if (spec.from.symbol == "*") {
        return spec.file.empty() ? Extent{raw(image.start), is_range ? image.size : 0}
                                 : Extent{0, is_range ? image.file->size() : 0};
    }
    const FilterSymbols symbols(spec, image);
    auto [start, end] =
        spec.from.symbol.empty() ? std::pair(spec.from.number, spec.from.number) : symbols.find(spec.from);
    if (!is_range) {
        return {start, 0};
    }
    if (spec.to && spec.to->number != 0) {
        return {start, spec.to->number};
    }
    end = spec.to && !spec.to->symbol.empty() ? symbols.find(*spec.to).second : end;
    if (end <= start) {
        throw spec.place.error(spec.to && !spec.to->symbol.empty()
                                   ? in_quotes(spec.to->symbol) + " ends before the filter starts; swap the two"
                                   : "the size of " + in_quotes(spec.from.symbol) + " is not known; give it after /");
    }
    return {start, end - start};
}

void AddressFilters::add_kernel(const Mapping& image) {
    for (std::size_t index = 0; index < specs_.size(); ++index) {
        if (specs_[index].file.empty()) {
            extents_[index] = look_up(specs_[index], image);
        }
    }
}

bool AddressFilters::add_mapping(const Mapping& mapping) {
    if (!specs_.empty() && std::ranges::find(paths_, mapping.path) == paths_.end()) {
        paths_.push_back(mapping.path);
        for (std::size_t index = 0; index < specs_.size(); ++index) {
            if (names_file(specs_[index], mapping.path)) {
                check_filter_files(specs_.subspan(index, 1), paths_);
                extents_[index] = look_up(specs_[index], mapping);
                extents_[index].path = mapping.path;
            }
        }
    }
    bool moves_one = false;
    for (Extent& extent : extents_) {
        if (touches(extent, mapping)) {
            moves_one = extent.has_code = true;
        }
    }
    return moves_one;
}

std::vector<std::string> AddressFilters::strays() const {
    std::vector<std::string> warnings;
    for (const Extent& extent : extents_) {
        if (!extent.path.empty() && !extent.has_code) {
            warnings.push_back(fmt::format(
                "the filter at {:#x} lies in no code of {}; with @FILE an address is an offset in the file, which may "
                "differ from what nm prints",
                extent.start, extent.path));
        }
    }
    return warnings;
}

bool AddressFilters::touches(const Extent& extent, const Mapping& mapping) {
    return extent.path == mapping.path && extent.start < mapping.file_offset + mapping.size &&
           (extent.start >= mapping.file_offset || mapping.file_offset - extent.start < extent.size);
}

std::vector<AddressFilter> AddressFilters::place_in(const CodeMap& code) const {
    std::vector<AddressFilter> filters;
    for (std::size_t index = 0; index < specs_.size(); ++index) {
        const Extent& extent = extents_[index];
        AddressFilter& filter = filters.emplace_back(AddressFilter{.action = specs_[index].action});
        const auto home = std::find_if(code.rbegin(), code.rend(),
                                       [&extent](const Mapping& mapping) { return touches(extent, mapping); });
        if (specs_[index].file.empty()) {
            filter.start = Address{extent.start};
            filter.end = filter.start + extent.size;
        } else if (home != code.rend()) {
            const std::uint64_t first = std::max(extent.start, home->file_offset);
            const std::uint64_t into = first - home->file_offset;
            filter.start = home->start + into;
            filter.end = filter.start + std::min(home->size - into, extent.size - (first - extent.start));
        }
    }
    return filters;
}

TraceOptions AddressFilters::apply(TraceOptions options, TaskId owner, std::uint32_t ring, const Task* task) {
    if (!specs_.empty()) {
        options.filters = &events_[{owner, ring}];
        options.filters->list = task != nullptr ? place_in(*task->code) : place_in({});
    }
    return options;
}

bool AddressFilters::carry_over(const Task& previous, const Task& next) const {
    return specs_.empty() || (specs_.front().action == AddressFilter::Action::Range && !previous.is_execing &&
                              place_in(*previous.code) == place_in(*next.code));
}

}  // namespace tracefab::os
