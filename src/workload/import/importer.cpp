#include "workload/import/importer.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace tracefab::imports {
namespace {

std::string name_of(const std::filesystem::path& source) {
    const std::filesystem::path whole = std::filesystem::absolute(source).lexically_normal();
    const std::string name = (whole.has_filename() ? whole : whole.parent_path()).stem().string();
    return name.empty() || source == "-" ? "imported" : name;
}

}  // namespace

Importer::Importer(const Options& options)
    : name_(name_of(options.source)), writer_(options.output, {.is_imported = true}) {}

Flow& Importer::flow_of(CpuId cpu) {
    if (raw(cpu) >= recording::most_cpus) {
        throw std::length_error(fmt::format("CPU {} is beyond the limit of {}", raw(cpu), recording::most_cpus - 1));
    }
    const auto [flow, is_new] = flows_.try_emplace(cpu, tasks_, cpu);
    if (is_new) {
        flow->second.enter({.name = name_});
    }
    return flow->second;
}

CodeTable& Importer::table_of(const Isa& isa, const AddressSpace& space) {
    return tables_.try_emplace(&space, isa, space, pages_).first->second;
}

Result Importer::finish(bool was_cut, const std::map<CpuId, Cycle>& leads) {
    Result result{.was_cut = was_cut};
    for (auto& [cpu, flow] : flows_) {
        flow.finish(leads.contains(cpu) ? leads.at(cpu) : Cycle{});
        result.instructions += flow.instructions();
        result.cpus += flow.instructions() != 0 ? 1 : 0;
        result.gaps += flow.gaps();
    }
    tasks_.add_code();
    writer_.set_gaps(result.gaps);
    writer_.finish(was_cut);
    result.has_times = writer_.has_times();
    return result;
}

}  // namespace tracefab::imports
