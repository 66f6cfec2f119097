#include "files/snapshot/snapshot.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <sstream>

#include "files/elf/address_space.hpp"
#include "files/elf/image_cache.hpp"
#include "files/riscv/source_choice.hpp"
#include "files/snapshot/core_file.hpp"
#include "files/snapshot/ini_file.hpp"
#include "files/snapshot/port_capture.hpp"
#include "files/snapshot/riscv.hpp"
#include "host/folders.hpp"
#include "text/names.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {
namespace {

using Devices = std::map<std::string, IniFile>;

std::vector<std::string> missing_device_files(const std::filesystem::path& folder, const IniFile& index) {
    std::vector<std::string> missing;
    for (const IniFile::Entry& entry : index.entries("device_list")) {
        if (!is_file(folder / entry.value)) {
            missing.push_back(entry.value);
        }
    }
    return missing;
}

Devices read_devices(const std::filesystem::path& folder, const IniFile& index, bool must_be_whole) {
    Devices devices;
    for (const IniFile::Entry& entry : index.entries("device_list")) {
        if (!must_be_whole && !is_file(folder / entry.value)) {
            continue;
        }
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
        throw etm.error(
            type.line,
            fmt::format("a tracer of type {} is not supported, only ETM4 and ETE; decode it with trc_pkt_lister",
                        type.value));
    }
    const auto required = [&etm](const std::string& name) {
        return static_cast<std::uint32_t>(etm.number(etm.require("regs", name)));
    };
    const auto optional = [&etm](const std::string& name, std::uint32_t otherwise = 0) {
        return static_cast<std::uint32_t>(etm.find_number("regs", name).value_or(otherwise));
    };
    // As the lister takes them.
    constexpr std::uint32_t usual_idr1 = 0x4100F403;
    constexpr std::uint32_t usual_ete_devarch = 0x47705A13;
    return {required("TRCCONFIGR"),    required("TRCTRACEIDR"),
            required("TRCIDR0"),       optional("TRCIDR1", usual_idr1),
            required("TRCIDR2"),       optional("TRCIDR8"),
            optional("TRCAUTHSTATUS"), is_ete ? optional("TRCDEVARCH", usual_ete_devarch) : 0};
}

/// By the numbers that end names such as cpu_3. If those do not tell the cores apart, as where each cluster counts
/// from 0, they are numbered in their order.
std::map<std::string, CpuId> number_cores(const IniFile& trace) {
    std::map<std::string, CpuId> by_name;
    std::map<std::string, CpuId> by_order;
    std::set<std::uint32_t> numbers;
    for (const IniFile::Entry& link : trace.entries("core_trace_sources")) {
        const std::string& name = link.key;
        auto number = static_cast<std::uint32_t>(by_order.size());
        if (by_order.try_emplace(name, CpuId{number}).second) {
            std::from_chars(name.data() + (name.find_last_not_of("0123456789") + 1), name.data() + name.size(), number);
            by_name[name] = CpuId{number};
            numbers.insert(number);
        }
    }
    return numbers.size() == by_name.size() ? by_name : by_order;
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

TraceSource read_source(const IniFile& tracer, const IniFile& core, CpuId cpu, bool framed) {
    if (is_riscv_encoder(tracer)) {
        return {.cpu = cpu, .riscv = read_encoder(tracer, framed)};
    }
    const Etm4Registers registers = read_etm_registers(tracer);
    return {.cpu = cpu, .registers = registers, .is_bare = !framed, .core = kind_of_core(core, registers)};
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

class BufferReader {
public:
    explicit BufferReader(const std::filesystem::path& folder)
        : folder_(folder),
          index_(folder / "snapshot.ini"),
          trace_(folder / index_.require("trace", "metadata").value),
          list_(trace_.require("trace_buffers", "buffers")),
          task_(read_task(index_)),
          is_ours_(!index_.entries("tracefab").empty()),
          devices_(read_devices(folder, index_, is_ours_)),
          missing_devices_(missing_device_files(folder, index_)),
          cpus_(number_cores(trace_)) {}

    std::vector<Snapshot> read(const std::optional<std::string>& only) {
        std::vector<Snapshot> buffers;
        std::vector<std::string> names;
        const std::vector<std::string> sections = listed_sections();
        for (const std::string& section : sections) {
            names.push_back(trace_.require(section, "name").value);
            if (only.value_or(names.back()) != names.back()) {
                continue;
            }
            if (Snapshot buffer = read_buffer(section); count_sources(buffer) != 0) {
                buffers.push_back(std::move(buffer));
            }
        }
        if (only && std::ranges::count(names, *only) == 0) {
            throw trace_.error(list_.line,
                               fmt::format("no buffer is named \"{}\", only {}", *only, fmt::join(names, ", ")));
        }
        if (buffers.empty() && !missing_devices_.empty()) {
            throw InputError((folder_ / missing_devices_.front()).string(),
                             "there is no such file, and no tracer is left without it");
        }
        if (buffers.empty()) {
            throw wrong_count(list_, 0);
        }
        return buffers;
    }

private:
    static std::size_t count_sources(const Snapshot& buffer) {
        return buffer.description.sources.size() + buffer.description.stms.size();
    }

    InputError wrong_count(const IniFile::Entry& place, std::size_t count) const {
        return trace_.error(
            place.line, fmt::format("{} cores feed this buffer; see [source_buffers] and [core_trace_sources]", count));
    }

    std::vector<std::string> listed_sections() const {
        constexpr std::size_t most_buffers = 1024;
        std::vector<std::string> sections;
        std::istringstream list(list_.value);
        for (std::string item; std::getline(list, item, ',');) {
            if (const std::string name(trimmed(item)); !name.empty() && std::ranges::count(sections, name) == 0) {
                sections.push_back(name);
            }
            if (sections.size() > most_buffers) {
                throw trace_.error(list_.line,
                                   fmt::format("there are more than {} buffers, which is the limit", most_buffers));
            }
        }
        return sections;
    }

    Snapshot read_buffer(const std::string& section) {
        const IniFile::Entry& format = trace_.require(section, "format");
        const bool is_from_dstream = format.value == "dstream_coresight";
        if (format.value != "coresight" && format.value != "source_data" && !is_from_dstream) {
            throw trace_.error(
                format.line,
                fmt::format("format must be coresight, dstream_coresight or source_data, not \"{}\"", format.value));
        }
        Snapshot buffer{{.buffer_name = trace_.require(section, "name").value, .task = task_},
                        folder_ / trace_.require(section, "file").value,
                        format.value != "source_data",
                        read_harvest_starts(trace_)};
        buffer.missing_devices = missing_devices_;
        read_cores(buffer);
        buffer.description.stms = read_stms(devices_, trace_, buffer.description.buffer_name);
        const std::vector<TraceSource>& sources = buffer.description.sources;
        if (std::ranges::any_of(sources, [&](const TraceSource& each) { return !each.riscv == are_riscv(sources); })) {
            throw trace_.error(format.line, "both ETMs and RISC-V encoders feed this buffer, which is not supported");
        }
        const std::size_t count = count_sources(buffer);
        if (!buffer.framed && !are_riscv(sources) && count > 1) {
            throw wrong_count(format, count);
        }
        if (count != 0 && buffer.framed &&
            (is_from_dstream || (!is_ours_ && looks_like_port_capture(buffer.trace_file)))) {
            buffer.unpacked = frames_of_port_capture(buffer.trace_file, is_from_dstream);
            buffer.trace_file = buffer.unpacked->path();
        }
        return buffer;
    }

    /// Others' snapshots list tracers that were left out or never set up, and the lister passes over those.
    void read_cores(Snapshot& buffer) {
        for (const IniFile::Entry& link : trace_.entries("core_trace_sources")) {
            const bool is_left_out = (!is_ours_ && !devices_.contains(link.value)) ||
                                     (!missing_devices_.empty() && !devices_.contains(link.key));
            if (is_left_out || !feeds(trace_, link.value, buffer.description.buffer_name)) {
                continue;
            }
            const IniFile& tracer = device_named(devices_, link.value, trace_, link.line);
            const IniFile& core = device_named(devices_, link.key, trace_, link.line);
            const TraceSource source = read_source(tracer, core, cpus_.at(link.key), buffer.framed);
            if (is_ours_ || !buffer.framed || source.riscv || source.trace_id() != padding_id) {
                buffer.description.sources.push_back(source);
            }
            read_dumps(folder_, core, source.cpu, is_ours_, images_, buffer);
        }
        AddressSpace code;
        for (const Dump& dump : buffer.dumps) {
            code.map(dump.mapping);
        }
        buffer.description.mappings = code.mappings();
    }

    std::filesystem::path folder_;
    IniFile index_;
    IniFile trace_;
    IniFile::Entry list_;
    std::optional<TaskId> task_;
    bool is_ours_;
    Devices devices_;
    std::vector<std::string> missing_devices_;
    std::map<std::string, CpuId> cpus_;
    ImageCache images_;
};

}  // namespace

bool is_snapshot(const std::filesystem::path& folder) {
    std::error_code ignored;
    return std::filesystem::exists(folder / "snapshot.ini", ignored);
}

std::vector<Snapshot> read_snapshot_buffers(const std::filesystem::path& folder,
                                            const std::optional<std::string>& only) {
    return BufferReader(folder).read(only);
}

Snapshot read_snapshot(const std::filesystem::path& folder) {
    return std::move(read_snapshot_buffers(folder).front());
}

}  // namespace tracefab
