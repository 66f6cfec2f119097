#include "files/perf/riscv.hpp"

#include <fmt/core.h>

#include <array>

#include "files/riscv/settings_table.hpp"
#include "files/riscv/source_choice.hpp"

namespace tracefab::perf {
namespace {

constexpr Field config_bare{7};
constexpr std::uint64_t parameters_per_source = 5;
/// In the word of the SRC.
constexpr unsigned atb_id_shift = 32;

std::uint32_t config_of(const RiscvSource& source) {
    std::uint32_t config = config_bare.when(!source.framed);
    for_each_stored_setting([&](const auto& setting) { config |= setting.config.of(source.settings.*setting.member); });
    return config;
}

/// Without the sizes that play no part in its trace.
std::uint32_t essential_config_of(RiscvSource source) {
    riscv::TraceSettings& settings = source.settings;
    const bool etrace = settings.format == riscv::Format::ETrace;
    settings.return_stack_bits = etrace && settings.implicit_return ? settings.return_stack_bits : 0;
    settings.timestamp_bytes = etrace && settings.timestamps ? settings.timestamp_bytes : 0;
    settings.dropped_low_bits = etrace ? settings.dropped_low_bits : 0;
    return config_of(source);
}

TraceSource take_riscv_source(ByteCursor& body, std::uint32_t config) {
    const auto word = [&body] { return static_cast<std::uint32_t>(body.get<std::uint64_t>()); };
    const CpuId cpu{word()};
    if (const std::uint32_t count = word(); count != parameters_per_source) {
        throw body.error(fmt::format("an encoder has {} parameters, and only the layout with {} is supported", count,
                                     parameters_per_source));
    }
    const std::uint32_t format = word();
    if (format > raw(riscv::Format::NTrace)) {
        throw body.error(fmt::format("trace format {} is neither E-Trace nor N-Trace", format));
    }
    RiscvSource source{{.format = static_cast<riscv::Format>(format), .context = word() != 0},
                       !config_bare.is_set(config)};
    const bool inhibited = word() != 0;
    const std::uint32_t src_bits = word();
    source.settings.src_bits = inhibited ? 0 : src_bits;
    const auto identity = body.get<std::uint64_t>();
    source.settings.src_id = static_cast<std::uint32_t>(identity);
    if (identity >> atb_id_shift != 0) {
        source.atb_id = TraceId{static_cast<std::uint8_t>(identity >> atb_id_shift)};
    }
    for_each_stored_setting([&]<class Value>(const StoredSetting<Value>& setting) {
        source.settings.*setting.member = static_cast<Value>(setting.config.get(config));
    });
    if (const std::optional<std::string> flaw = flaw_in(source.settings)) {
        throw body.error(*flaw + "; the file is damaged");
    }
    return {.cpu = cpu, .riscv = source};
}

}  // namespace

std::uint64_t riscv_config(std::span<const TraceSource> sources, const std::string& place) {
    const TraceSource& first = sources.front();
    for (const TraceSource& source : sources) {
        if (!source.riscv || essential_config_of(*source.riscv) != essential_config_of(*first.riscv)) {
            throw InputError(
                place,
                fmt::format("one event cannot describe the trace of both CPU {} and CPU {}; give "
                            "them the same kind of tracer and of sink and the same return_stack, or trace them apart",
                            raw(first.cpu), raw(source.cpu)));
        }
    }
    return config_of(*first.riscv);
}

void append_riscv_sources(Bytes& body, std::span<const TraceSource> sources, std::uint32_t pmu_type) {
    put_le(body, static_cast<std::uint32_t>(sources.size()), pmu_type);
    const bool needs_atb_ids = !src_tells_apart(sources);
    for (const TraceSource& source : sources) {
        const riscv::TraceSettings& settings = source.riscv->settings;
        const std::uint64_t atb_id = needs_atb_ids ? raw(source.riscv->atb_id.value_or(TraceId{})) : 0;
        const std::array<std::uint64_t, 2 + parameters_per_source> words{raw(source.cpu),
                                                                         parameters_per_source,
                                                                         raw(settings.format),
                                                                         settings.context ? 1U : 0U,
                                                                         settings.src_bits == 0 ? 1U : 0U,
                                                                         settings.src_bits,
                                                                         atb_id << atb_id_shift | settings.src_id};
        for (const std::uint64_t word : words) {
            put_le(body, word);
        }
    }
}

std::vector<TraceSource> take_riscv_sources(ByteCursor& body, std::uint64_t config) {
    const auto count = body.get<std::uint32_t>();
    body.take(sizeof(std::uint32_t));
    std::vector<TraceSource> sources;
    while (sources.size() < count) {
        sources.push_back(take_riscv_source(body, static_cast<std::uint32_t>(config)));
    }
    return sources;
}

}  // namespace tracefab::perf
