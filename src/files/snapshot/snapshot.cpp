#include "files/snapshot/snapshot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "files/elf/address_space.hpp"
#include "files/elf/image_cache.hpp"
#include "files/riscv/source_choice.hpp"
#include "files/snapshot/ini_file.hpp"
#include "files/snapshot/riscv.hpp"
#include "text/names.hpp"

namespace tracefab {
namespace {

using Devices = std::map<std::string, IniFile>;

Devices read_devices(const std::filesystem::path& folder, const IniFile& index) {
    Devices devices;
    for (const IniFile::Entry& entry : index.entries("device_list")) {
        IniFile device(folder / entry.value);
        const std::string name = device.require("device", "name").value;
        devices.emplace(name, std::move(device));
    }
    return devices;
}

const IniFile& device_named(const Devices& devices, const std::string& name, const IniFile& user, std::size_t line) {
    const auto found = devices.find(name);
    if (found == devices.end()) {
        throw user.error(line, fmt::format("no device is named \"{}\"; list its file in snapshot.ini", name));
    }
    return found->second;
}

Etm4Registers read_etm_registers(const IniFile& etm) {
    const IniFile::Entry& type = etm.require("device", "type");
    const bool is_ete = type.value.starts_with("ETE");
    if (!is_ete && !type.value.starts_with("ETM4")) {
        throw etm.error(type.line, fmt::format("a tracer of type {} is not supported, only ETM4 and ETE", type.value));
    }
    const auto required = [&etm](const std::string& name) {
        return static_cast<std::uint32_t>(etm.number(etm.require("regs", name)));
    };
    const auto optional = [&etm](const std::string& name, std::uint32_t otherwise = 0) {
        return static_cast<std::uint32_t>(etm.find_number("regs", name).value_or(otherwise));
    };
    // As the lister takes them.
    constexpr std::uint32_t usual_ete_idr1 = 0x4100F403;
    constexpr std::uint32_t usual_ete_devarch = 0x47705A13;
    return {required("TRCCONFIGR"),    required("TRCTRACEIDR"),
            required("TRCIDR0"),       is_ete ? optional("TRCIDR1", usual_ete_idr1) : required("TRCIDR1"),
            required("TRCIDR2"),       optional("TRCIDR8"),
            optional("TRCAUTHSTATUS"), is_ete ? optional("TRCDEVARCH", usual_ete_devarch) : 0};
}

void map_dumps(const std::filesystem::path& folder, const IniFile& core, ImageCache& images, AddressSpace& code) {
    for (const std::string& section : core.sections()) {
        if (!section.starts_with("dump")) {
            continue;
        }
        const IniFile::Entry& name = core.require(section, "file");
        const auto image = images.load(folder / name.value);
        const std::uint64_t offset = core.find_number(section, "offset").value_or(0);
        const std::uint64_t length = core.find_number(section, "length").value_or(image->size() - offset);
        if (offset > image->size() || length > image->size() - offset) {
            throw core.error(name.line, fmt::format("{} has {} bytes, fewer than [{}] needs; it is cut off", name.value,
                                                    image->size(), section));
        }
        code.map({Address{core.number(core.require(section, "address"))}, length, offset, name.value, image});
    }
}

/// The number that ends a name such as cpu_3.
CpuId cpu_named(const std::string& name, std::size_t otherwise) {
    auto number = static_cast<std::uint32_t>(otherwise);
    std::from_chars(name.data() + (name.find_last_not_of("0123456789") + 1), name.data() + name.size(), number);
    return CpuId{number};
}

std::optional<TaskId> read_task(const IniFile& index) {
    const IniFile::Entry* format = index.find("tracefab", "format");
    if (format != nullptr && index.number(*format) != snapshot_extension_format) {
        throw index.error(format->line,
                          fmt::format("format {} is not known to this release; use a newer one", format->value));
    }
    const std::optional<std::uint64_t> task = index.find_number("tracefab", "task");
    return task ? std::optional(TaskId{static_cast<std::uint32_t>(*task)}) : std::nullopt;
}

TraceSource read_source(const IniFile& tracer, CpuId cpu, bool framed) {
    if (is_riscv_encoder(tracer)) {
        return {.cpu = cpu, .riscv = read_encoder(tracer, framed)};
    }
    return {.cpu = cpu, .registers = read_etm_registers(tracer), .is_bare = !framed};
}

std::vector<std::uint64_t> read_harvest_starts(const IniFile& trace) {
    std::vector<std::uint64_t> starts;
    for (const IniFile::Entry& entry : trace.entries("tracefab_harvests")) {
        if (!starts.empty() && trace.number(entry) < starts.back()) {
            throw trace.error(entry.line, "a harvest cannot start before the one above it");
        }
        starts.push_back(trace.number(entry));
    }
    return starts;
}

bool feeds(const IniFile& trace, const std::string& tracer, const std::string& buffer) {
    const IniFile::Entry* link = trace.find("source_buffers", tracer);
    return link != nullptr && link->value == buffer;
}

std::vector<StmSource> read_stms(const Devices& devices, const IniFile& trace, const std::string& buffer) {
    std::vector<StmSource> stms;
    for (const auto& [name, device] : devices) {
        if (const IniFile::Entry* type = device.find("device", "type");
            type != nullptr && type->value.starts_with("STM") && feeds(trace, name, buffer)) {
            stms.push_back({name, static_cast<std::uint32_t>(device.number(device.require("regs", "STMTCSR")))});
        }
    }
    return stms;
}

}  // namespace

bool is_snapshot(const std::filesystem::path& folder) {
    std::error_code ignored;
    return std::filesystem::exists(folder / "snapshot.ini", ignored);
}

Snapshot read_snapshot(const std::filesystem::path& folder) {
    const IniFile index(folder / "snapshot.ini");
    const IniFile trace(folder / index.require("trace", "metadata").value);
    const std::string_view buffers = trace.require("trace_buffers", "buffers").value;
    const std::string buffer(trimmed(buffers.substr(0, buffers.find(','))));
    const IniFile::Entry& format = trace.require(buffer, "format");
    if (format.value != "coresight" && format.value != "source_data") {
        throw trace.error(format.line,
                          fmt::format("format must be coresight or source_data, not \"{}\"", format.value));
    }
    Snapshot snapshot{{.buffer_name = trace.require(buffer, "name").value, .task = read_task(index)},
                      folder / trace.require(buffer, "file").value,
                      format.value == "coresight",
                      read_harvest_starts(trace)};

    const Devices devices = read_devices(folder, index);
    std::vector<TraceSource>& sources = snapshot.description.sources;
    ImageCache images;
    AddressSpace code;
    for (const IniFile::Entry& link : trace.entries("core_trace_sources")) {
        if (feeds(trace, link.value, snapshot.description.buffer_name)) {
            sources.push_back(read_source(device_named(devices, link.value, trace, link.line),
                                          cpu_named(link.key, sources.size()), snapshot.framed));
            map_dumps(folder, device_named(devices, link.key, trace, link.line), images, code);
        }
    }
    if (std::ranges::any_of(sources, [&](const TraceSource& source) { return !source.riscv == are_riscv(sources); })) {
        throw trace.error(format.line, "both ETMs and RISC-V encoders feed this buffer, which is not supported");
    }
    snapshot.description.stms = read_stms(devices, trace, snapshot.description.buffer_name);
    if (const std::size_t count = sources.size() + snapshot.description.stms.size();
        count == 0 || (!snapshot.framed && !are_riscv(sources) && count != 1)) {
        throw trace.error(
            format.line,
            fmt::format("{} cores feed this buffer; see [source_buffers] and [core_trace_sources]", count));
    }
    snapshot.description.mappings = code.mappings();
    return snapshot;
}

}  // namespace tracefab
