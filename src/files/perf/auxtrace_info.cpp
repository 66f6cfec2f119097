#include "files/perf/auxtrace_info.hpp"

#include <fmt/core.h>

#include "files/perf/layout.hpp"
#include "files/perf/reader.hpp"
#include "files/perf/riscv.hpp"

namespace tracefab::perf {
namespace {

void take_source(ByteCursor& body, std::uint64_t version, Event& event) {
    const auto word = [&body] { return static_cast<std::uint32_t>(body.get<std::uint64_t>()); };
    const auto magic = body.get<std::uint64_t>();
    if (magic == layout::etm3_magic) {
        throw Unsupported(body.error("a tracer is an ETMv3 or a PTM, which is not supported; decode it with perf"));
    }
    if (magic != layout::etm4_magic && magic != layout::ete_magic) {
        throw body.error("a tracer is neither an ETMv4 nor an ETE, and no other is supported");
    }
    const bool is_ete = magic == layout::ete_magic;
    const std::uint64_t registers = layout::etm4_register_count + (is_ete ? 1 : 0);
    const CpuId cpu{word()};
    // Version 0 does not count them.
    const std::uint64_t parameters = version == 0 ? registers : word();
    if (parameters < registers) {
        throw body.error("a tracer lacks registers; the file is damaged");
    }
    event.sources.push_back({cpu, {word(), word(), word(), word(), word(), word(), word(), is_ete ? word() : 0}});
    if (parameters == registers) {
        event.has_kernel_time = false;
        return;
    }
    constexpr std::uint32_t virtual_timestamps = 1;
    event.has_kernel_time &= word() == virtual_timestamps;
    body.take((parameters - registers - 1) * sizeof(std::uint64_t));
}

}  // namespace

std::optional<std::uint32_t> take_auxtrace_info(ByteCursor& body, Event& event) {
    const auto type = body.get<std::uint32_t>();
    if (type != layout::auxtrace_cs_etm && type != layout::auxtrace_rvtrace) {
        throw NoTrace(
            body.error("the trace is not CoreSight's or RISC-V's; record it with -e cs_etm// or -e rvtrace//"));
    }
    body.take(sizeof(std::uint32_t));
    if (type == layout::auxtrace_rvtrace) {
        event.sources = take_riscv_sources(body, event.config);
        return std::nullopt;
    }
    const auto version = body.get<std::uint64_t>();
    if (version > layout::newest_cs_etm_version) {
        throw body.error(fmt::format("cs_etm header version {} is not supported; decode it with perf", version));
    }
    const auto count = body.get<std::uint32_t>();
    const auto pmu_type = body.get<std::uint32_t>();
    event.snapshot_mode = body.get<std::uint64_t>() != 0;
    while (event.sources.size() < count) {
        take_source(body, version, event);
    }
    return pmu_type;
}

}  // namespace tracefab::perf
