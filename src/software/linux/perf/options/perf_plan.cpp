#include "software/linux/perf/options/perf_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>
#include <sstream>

#include "config/quantities.hpp"
#include "platform/description/riscv_paths.hpp"
#include "software/linux/coresight/arm/core_barriers.hpp"
#include "software/linux/perf/options/event_syntax.hpp"
#include "software/linux/sink_names.hpp"
#include "text/names.hpp"
#include "text/wording.hpp"

namespace tracefab::os {
namespace {

constexpr std::uint64_t largest_ring = 4 * gibibyte;

bool has_no_unit(const Json& size) {
    const std::string text = lower_case(size.scalar());
    return text.find("page") == std::string::npos &&
           (text.find("0x") != std::string::npos || text.find_first_of("bkmgt") == std::string::npos);
}

std::uint64_t parse_ring_pages(const Json& value, std::uint64_t page_size) {
    // After -m, perf's rule holds for any number.
    if (has_no_unit(value) && !value.place().has_position()) {
        return parse_count(value);
    }
    const std::optional<std::uint64_t> pages = parse_pages(value, page_size);
    return pages ? *pages : divide_up(std::min(parse_size(value), 2 * largest_ring), page_size);
}

/// As perf does, rounds up to a power of two.
std::uint64_t parse_ring_size(const Json& value, std::uint64_t page_size, std::vector<std::string>& warnings) {
    const std::uint64_t pages = parse_ring_pages(value, page_size);
    if (pages == 0 || pages > largest_ring / page_size) {
        throw value.error("the AUX ring must be from one page to 4 GiB; a bare number counts pages");
    }
    const std::uint64_t size = std::bit_ceil(pages) * page_size;
    if (!std::has_single_bit(pages)) {
        warnings.push_back("the AUX ring is rounded up to " + format_value({.unit = Unit::Size}, size) +
                           ", as perf does");
    }
    return size;
}

void choose_ring_size(const PerfRequest& request, const OsParams& os, PerfPlan& plan) {
    const std::optional<std::uint64_t> snapshot = plan.drain.snapshots ? plan.drain.snapshots->size : std::nullopt;
    if (request.aux_size) {
        plan.ring_size = parse_ring_size(*request.aux_size, os.page_size, plan.warnings);
    } else if (snapshot) {
        plan.ring_size = std::bit_ceil(std::clamp(*snapshot, os.page_size, largest_ring));
    }
    if (snapshot && *snapshot > plan.ring_size) {
        throw request.drain.snapshot->error("a snapshot cannot be larger than the AUX ring, which has " +
                                            format_value({.unit = Unit::Size}, plan.ring_size));
    }
}

void choose_cpus(const PlatformDescription& firmware, const PerfRequest& request, PerfPlan& plan) {
    const std::size_t count = firmware.with_role(Role::Cpu).size();
    plan.cpus = parse_cpu_list(request.cpus.value_or(Json(fmt::format("0-{}", count - 1))), count);
    if (!request.all_cpus && !request.cpus) {
        return;
    }
    if (std::exchange(plan.mode, PerfMode::CpuWide) == PerfMode::PerThread) {
        plan.warnings.emplace_back("-a and -C override --per-thread, as in perf");
    }
}

void keep_paths_of_chosen_cpus(const PlatformDescription& firmware, const PerfRequest& request, PerfPlan& plan) {
    const std::size_t count = firmware.with_role(Role::Cpu).size();
    const std::string sink = plan.paths.front().sink->name;
    std::erase_if(plan.paths, [&plan](const Path& path) { return !std::ranges::binary_search(plan.cpus, path.cpu()); });
    if (!request.cpus && plan.paths.size() < count) {
        plan.warnings.push_back(fmt::format("only {} of the {} CPUs can be traced, since the others have no path to {}",
                                            plan.paths.size(), count, sink));
    }
    for (const CpuId cpu : request.cpus ? plan.cpus : std::vector<CpuId>{}) {
        if (std::ranges::count(plan.paths, cpu, &Path::cpu) == 0) {
            throw request.cpus->error(fmt::format(
                "CPU {} has no tracer with a path to {}; leave it out, or name another sink", raw(cpu), sink));
        }
    }
}

void warn_of_one_threads_contexts(const DriverParams& driver, const OsParams& os, PerfPlan& plan) {
    const TraceOptions& options = plan.options;
    if (options.timestamps && !options.context_id) {
        plan.warnings.emplace_back(
            "with timestamp but no contextid, perf 6.1 decodes no user code from this trace and does not say so, "
            "though 6.12 and 7.3 do decode it; add contextid to the event");
    }
    if (!options.context_id && !options.exclude_kernel && !os.vhe &&
        driver.version >= DriverParams::Version::Linux612) {
        plan.warnings.emplace_back(
            "without contextid, perf 6.12 and 7.3 take the kernel for a virtual machine's and silently drop its trace, "
            "and early releases of 6.12 drop some user code too; add contextid to the event, or the modifier u");
    }
    if (options.context_id && !os.pid_in_contextidr) {
        plan.warnings.emplace_back(
            "with os.pid_in_contextidr off, every context ID is 0, so perf 6.1, 6.12 and 7.3 decode no user code; set "
            "it, or leave out contextid");
    }
}

void warn_of_decoding(Pmu pmu, const DriverParams& driver, const OsParams& os, PerfPlan& plan) {
    const TraceOptions& options = plan.options;
    if (pmu == Pmu::Rvtrace && !plan.samples.events.empty()) {
        plan.warnings.emplace_back(
            "no released perf opens a file with RISC-V trace, so none can read these samples; take them in a session "
            "of their own");
    }
    const bool is_etm = pmu == Pmu::CsEtm;
    if (plan.mode == PerfMode::PerThread) {
        if (is_etm) {
            warn_of_one_threads_contexts(driver, os, plan);
        }
        return;
    }
    if (!os.pid_in_contextidr) {
        plan.warnings.emplace_back(
            "with os.pid_in_contextidr off, every context ID is 0: the trace is captured, but user code cannot be "
            "attributed to a task and will not decode; set it, or use --per-thread");
    }
    if (!(is_etm ? options.context_id : options.rvtrace.context)) {
        plan.warnings.push_back(fmt::format(
            "without {}, user code cannot be attributed to a task and will not decode; set it, or use --per-thread",
            is_etm ? "contextid" : "context"));
    }
    if (!(is_etm ? options.timestamps : options.rvtrace.timestamps)) {
        plan.warnings.emplace_back(
            "without timestamp, a task that migrates decodes out of order, and one that execs decodes wrongly");
    }
}

/// With a ring for each CPU, the tool needs contexts and timestamps to tell tasks apart and put them in order.
TraceOptions options_of_tool(Pmu pmu, const PerfRequest& request, const DriverParams& driver, PerfMode mode) {
    const bool has_ring_per_cpu = mode != PerfMode::PerThread;
    const bool wants_times =
        has_ring_per_cpu || (request.sample_times && driver.version >= DriverParams::Version::Linux612);
    return {.context_id = pmu == Pmu::CsEtm && has_ring_per_cpu,
            .timestamps = pmu == Pmu::CsEtm && wants_times,
            .is_for_perf = true,
            .rvtrace = {.timestamps = wants_times}};
}

void settle_terms(const ParsedEvent& event, const TraceOptions& of_tool, const DriverParams& driver, const OsParams& os,
                  PerfPlan& plan) {
    TraceOptions& options = plan.options = event.options;
    options.context_id |= event.asks_for_el2_context;
    if (event.asks_for_el1_context && os.vhe) {
        plan.warnings.emplace_back(
            "contextid1 is taken for contextid2, since the model's kernel runs at EL2; a real one there would trace no "
            "task's ID");
    }
    if (event.asks_for_el2_context && !os.vhe) {
        plan.warnings.emplace_back(
            "contextid2 is taken for contextid1, since the model's kernel runs at EL1; a real one there would fail "
            "to start the event");
    }
    if (options.cycle_threshold != 0 && !options.cycle_accurate) {
        plan.warnings.emplace_back("cc_threshold has no effect without cycacc");
    }
    for (const auto& [term, option] :
         {std::pair{"contextid", &TraceOptions::context_id}, {"timestamp", &TraceOptions::timestamps}}) {
        if (driver.version == DriverParams::Version::Linux61 && of_tool.*option &&
            !std::exchange(options.*option, true)) {
            plan.warnings.push_back(fmt::format(
                "{}=0 has no effect, since perf 6.1 overrides it; use --per-thread, or driver.version=6.12 or later",
                term));
        }
    }
}

/// As Linux does, it leaves out a TRBE that it knows to be broken, and wants two pages for the others.
void check_core_sinks(const PlatformDescription& firmware, const DriverParams& driver, const OsParams& os,
                      const Place& place, PerfPlan& plan) {
    const auto is_broken = [&](const Path& path) {
        return path.sink->type->is_core_sink() && known_errata(firmware, driver, path.cpu()).corrupt_data;
    };
    const std::size_t broken = std::erase_if(plan.paths, is_broken);
    const char* const cause = "Linux does not use a TRBE that has erratum 1902691";
    if (plan.paths.empty()) {
        throw place.error(
            fmt::format("{}; give its ETE a later revision, or set driver.trbe_workarounds=false", cause));
    }
    if (broken != 0) {
        plan.warnings.push_back(fmt::format("{} cannot be traced, since {}", counted(broken, "CPU"), cause));
    }
    if (plan.has_core_sink() && plan.ring_size < 2 * os.page_size) {
        throw plan.ring_place.error("a TRBE needs an AUX ring of two pages or more");
    }
    const auto spares_a_page = [&](const Path& path) {
        return path.sink->type->is_core_sink() && known_errata(firmware, driver, path.cpu()).out_of_range;
    };
    if (plan.ring_size == 2 * os.page_size && !plan.takes_snapshots() &&
        std::ranges::any_of(plan.paths, spares_a_page)) {
        plan.warnings.emplace_back(
            "Linux keeps a page free for an erratum of this core's TRBE, which leaves a ring of two pages next to no "
            "room; make -m larger");
    }
}

void plan_trace(const PlatformDescription& firmware, const PerfRequest& request, const DriverParams& driver,
                const OsParams& os, const Settings& settings, PerfPlan& plan) {
    const Pmu pmu = has_riscv_encoders(firmware) ? Pmu::Rvtrace : Pmu::CsEtm;
    const Json text = request.event.value_or(Json::from_flag("-e", std::string(name_of(pmu)) + "//"));
    TraceOptions defaults = options_of_tool(pmu, request, driver, plan.mode);
    apply_settings(settings, "rvtrace", defaults.rvtrace);
    const ParsedEvent event = parse_event(text, pmu, defaults);
    const ComponentDescription* sink =
        event.sink ? &device_named(firmware, Role::Sink, *event.sink, text.place()) : nullptr;
    if (sink != nullptr && sink->type->store == Store::Pins) {
        throw text.error("perf cannot use " + sink->name + ", since a TPIU has no buffer to read; use --sysfs --sink " +
                         sink->name);
    }
    plan.event_name = text.string();
    settle_terms(event, defaults, driver, os, plan);
    plan.paths = paths_to(firmware, sink, text.place());
    plan.ring_place = request.aux_size ? request.aux_size->place() : Place("-m");
    plan.drain = plan_drain(request.drain, plan.options.starts_paused, plan.warnings);
    choose_ring_size(request, os, plan);
    check_core_sinks(firmware, driver, os, text.place(), plan);
    if (plan.is_cpu_wide()) {
        keep_paths_of_chosen_cpus(firmware, request, plan);
    }
    plan.filters = parse_filters(request.filter, pmu, plan.is_cpu_wide());
    if (const auto futility = futility_of(plan.filters, plan.options)) {
        plan.warnings.push_back(*futility);
    }
    if (const auto shortage = give_trace_ids(plan.paths, driver, request.cpus ? request.cpus->place() : text.place())) {
        plan.warnings.push_back(*shortage);
    }
    check_src_bits(plan.paths, plan.options.rvtrace, text.place());
    warn_of_decoding(pmu, driver, os, plan);
}

void refuse_trace_options(const PerfRequest& request) {
    const DrainRequest& drain = request.drain;
    std::vector<Json> given = request.filter.texts;
    given.insert(given.end(), drain.action_events.begin(), drain.action_events.end());
    for (const std::optional<Json>& option :
         {drain.snapshot, drain.snapshot_every, drain.snapshot_at, drain.poll_every}) {
        if (option && (option->kind() != Json::Kind::Boolean || option->boolean())) {
            given.push_back(*option);
        }
    }
    if (!given.empty()) {
        throw given.front().error("it is for a trace event, and this session only samples; add one with -e");
    }
}

}  // namespace

std::optional<std::uint64_t> parse_pages(const Json& value, std::uint64_t page_size) {
    const std::string text = lower_case(value.scalar());
    const std::string digits = text.substr(0, text.find("page"));
    if (const std::string_view word = trimmed(std::string_view(text).substr(digits.size()));
        word == "page" || word == "pages") {
        return std::min(parse_count({Json::Kind::String, digits, value.place()}), largest_ring);
    }
    if (!has_no_unit(value)) {
        return std::nullopt;
    }
    const std::uint64_t number = parse_count(value);
    if (number < smallest_ring) {
        return number;
    }
    const auto spelt = [](std::uint64_t bytes) { return format_value({.unit = Unit::Size}, bytes); };
    const std::string as_pages = number <= largest_ring / page_size ? spelt(number * page_size) : "too large";
    throw value.error(
        fmt::format(R"({0} needs a unit, as it could be bytes or pages; write "{1}", or "{0} pages", which is {2})",
                    number, spelt(number), as_pages));
}

std::vector<CpuId> parse_cpu_list(const Json& value, std::size_t count) {
    std::string text;
    for (const Json& item : value.kind() == Json::Kind::Array ? value.elements() : std::vector{value}) {
        text += item.scalar() + ",";
    }
    const auto number = [&](std::string digits) {
        const std::uint64_t cpu = parse_count({Json::Kind::String, std::move(digits), value.place()});
        if (cpu >= count) {
            throw value.error(fmt::format("there is no CPU {}; use 0 to {}", cpu, count - 1));
        }
        return static_cast<std::uint32_t>(cpu);
    };
    std::set<CpuId> cpus;
    std::istringstream items(text);
    for (std::string item; std::getline(items, item, ',');) {
        const std::size_t dash = item.find('-', 1);
        const std::uint32_t first = number(item.substr(0, dash));
        const std::uint32_t last = dash == std::string::npos ? first : number(item.substr(dash + 1));
        if (last < first) {
            throw value.error("the range " + in_quotes(item) + " runs backwards; write it like 2-3");
        }
        for (std::uint32_t cpu = first; cpu <= last; ++cpu) {
            cpus.insert(CpuId{cpu});
        }
    }
    if (cpus.empty()) {
        throw value.error("name some CPUs, such as 0,2-3");
    }
    return {cpus.begin(), cpus.end()};
}

void PerfRequest::set_events(const std::vector<Json>& events) {
    event.reset();
    drain.action_events.clear();
    samples.events.clear();
    for (const Json& each : split_events(events)) {
        const std::string name = each.string().substr(0, each.string().find('/'));
        if (name == "dummy" || name.starts_with("dummy:")) {
            continue;  // It only asks for the records of tasks and mappings, which are always written.
        }
        if (is_action_event(each)) {
            drain.action_events.push_back(each);
        } else if (is_sampled_event(each)) {
            samples.events.push_back(each);
        } else if (name != name_of(Pmu::CsEtm) && name != name_of(Pmu::Rvtrace)) {
            throw each.error(fmt::format(
                "the event {} is not modelled; there are cs_etm//, rvtrace//, cycles and instructions{}",
                in_quotes(name),
                each.string().find("aux-action") != std::string::npos ? ", and only cycles can pause and resume" : ""));
        } else if (std::exchange(event, each)) {
            throw each.error("a trace event can be given only once");
        }
    }
}

PerfPlan plan_perf(const PlatformDescription& firmware, const PerfRequest& request, const DriverParams& driver,
                   const OsParams& os, const Settings& settings) {
    PerfPlan plan{.mode = request.per_thread ? PerfMode::PerThread : PerfMode::Inherited,
                  .samples = plan_samples(request.samples, request.event.has_value())};
    choose_cpus(firmware, request, plan);
    for (const perf::SampledEvent& event : plan.samples.events) {
        if (event.exclude_user && event.exclude_kernel) {
            plan.warnings.push_back(event.name + " counts only in virtual machines, and the model runs none; add H");
        }
    }
    if (request.event || plan.samples.events.empty()) {
        plan_trace(firmware, request, driver, os, settings, plan);
    } else {
        refuse_trace_options(request);
        plan.drain.count_only = request.drain.count_only;
    }
    return plan;
}

}  // namespace tracefab::os
