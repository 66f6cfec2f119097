#include "files/perf/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "files/perf/layout.hpp"
#include "files/perf/riscv.hpp"

namespace tracefab::perf {
namespace {

std::string text_up_to_null(ByteView bytes) {
    return {bytes.begin(), std::find(bytes.begin(), bytes.end(), 0)};
}

TaskId take_task(ByteCursor& body) {
    return TaskId{body.get<std::uint32_t>()};
}

/// A record names its subject in its body. Its trailer names the task that was running, which may be another.
Origin take_subject(ByteCursor& body, Origin origin) {
    origin.pid = take_task(body);
    origin.tid = take_task(body);
    return origin;
}

template <class ForkOrExit>
ForkOrExit take_task_record(ByteCursor& body, const Origin& origin) {
    ForkOrExit record{origin};
    record.origin.pid = take_task(body);
    record.parent_pid = take_task(body);
    record.origin.tid = take_task(body);
    record.parent_tid = take_task(body);
    return record;
}

std::optional<Record> take_mmap2(ByteCursor& body, const Origin& origin) {
    Mmap2 record{take_subject(body, origin), Address{body.get<std::uint64_t>()}, body.get<std::uint64_t>(),
                 body.get<std::uint64_t>()};
    body.take(layout::mmap2_file_identity_size);
    const auto protection = body.get<std::uint32_t>();
    body.take(sizeof(std::uint32_t));
    record.path = text_up_to_null(body.take(body.remaining()));
    return layout::protection_execute.is_set(protection) ? std::optional<Record>(record) : std::nullopt;
}

Aux take_aux(ByteCursor& body, const Origin& origin) {
    Aux record{origin, body.get<std::uint64_t>(), body.get<std::uint64_t>()};
    const auto flags = body.get<std::uint32_t>();
    if (layout::aux_unformatted.is_set(flags)) {
        throw body.error("trace without frames is not supported; decode it with perf");
    }
    record.truncated = layout::aux_truncated.is_set(flags);
    record.overwrite = layout::aux_overwrite.is_set(flags);
    if (record.overwrite && record.size > record.offset) {
        throw body.error("a harvest begins before its ring does; the file is damaged");
    }
    record.offset -= record.overwrite ? record.size : 0;
    return record;
}

Frequency take_timestamp_clock(ByteCursor& body) {
    const auto shift = body.get<std::uint64_t>();
    const auto multiplier = body.get<std::uint64_t>();
    if (shift > layout::largest_time_shift + 1 || multiplier == 0) {
        throw body.error("the time conversion is impossible; the file is damaged");
    }
    return Frequency{((layout::nanoseconds_per_second << shift) + multiplier / 2) / multiplier};
}

TraceSource take_source(ByteCursor& body) {
    const auto word = [&body] { return static_cast<std::uint32_t>(body.get<std::uint64_t>()); };
    if (body.get<std::uint64_t>() != layout::etm4_magic) {
        throw body.error("a tracer is not an ETMv4, and no other is supported");
    }
    const CpuId cpu{word()};
    const std::uint64_t parameters = word();
    if (parameters < layout::etm4_register_count) {
        throw body.error("a tracer lacks registers; the file is damaged");
    }
    TraceSource source{cpu, {word(), word(), word(), word(), word(), word(), word()}};
    body.take((parameters - layout::etm4_register_count) * sizeof(std::uint64_t));
    return source;
}

void take_auxtrace_info(ByteCursor& body, Event& event) {
    const auto type = body.get<std::uint32_t>();
    if (type != layout::auxtrace_cs_etm && type != layout::auxtrace_rvtrace) {
        throw body.error("the trace is not CoreSight's or RISC-V's; record it with -e cs_etm// or -e rvtrace//");
    }
    body.take(sizeof(std::uint32_t));
    if (type == layout::auxtrace_rvtrace) {
        event.sources = take_riscv_sources(body, event.config);
        return;
    }
    if (const auto version = body.get<std::uint64_t>(); version != layout::cs_etm_version) {
        throw body.error(fmt::format("cs_etm header version {} is not supported; decode it with perf", version));
    }
    const auto count = body.get<std::uint32_t>();
    body.take(sizeof(std::uint32_t));
    event.snapshot_mode = body.get<std::uint64_t>() != 0;
    while (event.sources.size() < count) {
        event.sources.push_back(take_source(body));
    }
}

std::optional<Record> take_kernel_mmap(ByteCursor& body) {
    take_subject(body, {});
    const KernelMmap record{Address{body.get<std::uint64_t>()}, body.get<std::uint64_t>()};
    body.take(sizeof(std::uint64_t));
    const bool is_kernel = text_up_to_null(body.take(body.remaining())) == layout::kernel_map_name;
    return is_kernel ? std::optional<Record>(record) : std::nullopt;
}

HardwareId take_hardware_id(ByteCursor& body, CpuId cpu) {
    namespace word = layout::hardware_id;
    HardwareId record{cpu, TraceId{body.get<std::uint8_t>()}, body.get<std::uint32_t>()};
    body.take(word::spare_size);
    const auto version = body.get<std::uint8_t>();
    if (word::major_version.get(version) != 0) {
        throw body.error("this version of AUX_OUTPUT_HW_ID is not supported; decode the file with perf");
    }
    if (word::minor_version.get(version) < word::first_minor_version_with_sink) {
        record.sink.reset();
    }
    return record;
}

/// Tasks and event ID, with any time and CPU between them.
std::size_t trailer_size(const Event& event) {
    return (2 + (event.layout == Layout::PerCpu ? 1 : 0) + (event.records_carry_cpu() ? 1 : 0)) * sizeof(std::uint64_t);
}

}  // namespace

struct Reader::RawRecord {
    std::uint32_t type = 0;
    std::uint16_t misc = 0;
    Bytes body;
};

Reader::Reader(const std::filesystem::path& path) : file_(path) {
    if (!std::ranges::equal(file_.read(layout::magic.size()), bytes_of(layout::magic)) ||
        file_.get<std::uint64_t>() != layout::file_header_size) {
        throw error_at(path, 0, "this is not a finished perf.data file");
    }
    const auto attribute_entry_size = file_.get<std::uint64_t>();
    const auto attribute_position = file_.get<std::uint64_t>();
    const auto attributes_size = file_.get<std::uint64_t>();
    const auto data_start = file_.get<std::uint64_t>();
    const auto data_size = file_.get<std::uint64_t>();
    file_.seek(file_.position() + layout::section_size);
    const auto features = file_.get<std::uint32_t>();
    if (data_start > file_.size() || data_size > file_.size() - data_start) {
        throw error_at(path, file_.size(), "the file ends before its records do; it is cut off or damaged");
    }
    data_end_ = data_start + data_size;

    require_one_trace_event(attribute_position, attribute_entry_size, attributes_size);
    read_attribute(attribute_position);
    read_features(features);
    file_.seek(data_start);
    read_preamble();
}

void Reader::require_one_trace_event(std::uint64_t position, std::uint64_t entry_size, std::uint64_t size) {
    if (entry_size < layout::section_size || size == 0 || size % entry_size != 0 || size > file_.size()) {
        throw error_at(file_.path(), layout::magic.size(), "the list of events is damaged");
    }
    for (std::uint64_t offset = 0; offset < size; offset += entry_size) {
        file_.seek(position + offset);
        const bool is_sampled = file_.get<std::uint32_t>() == layout::attribute::hardware_type;
        if (is_sampled == (offset == 0)) {
            throw error_at(file_.path(), position + offset,
                           is_sampled ? "the file has samples, and no trace before them; read it with perf report"
                                      : "only files with one trace event are supported; decode this one with perf");
        }
    }
}

void Reader::read_attribute(std::uint64_t position) {
    file_.seek(position);
    const auto word = [this] { return file_.get<std::uint64_t>(); };
    word();  // type and size
    event_.config = word();
    word();  // sample period
    const std::uint64_t sample_type = word();
    word();  // read format
    const auto flags = file_.get<std::uint32_t>();
    const auto has = [sample_type](Field field) { return (sample_type & field.mask()) != 0; };
    event_.layout = has(layout::sample::time) ? Layout::PerCpu : Layout::PerThread;
    event_.per_thread_with_cpu = event_.layout == Layout::PerThread && has(layout::sample::cpu);
    if (sample_type != layout::sample_type(event_) || !layout::attribute::sample_id_all.is_set(flags)) {
        throw error_at(
            file_.path(), position,
            fmt::format("records with sample type {:#x} are not supported; decode them with perf", sample_type));
    }
    event_.exclude_user = layout::attribute::exclude_user.is_set(flags);
    event_.exclude_kernel = layout::attribute::exclude_kernel.is_set(flags);
}

void Reader::read_features(std::uint32_t features) {
    const Field wanted = layout::feature::event_description;
    const int wanted_index = wanted.is_set(features) ? std::popcount(features & (wanted.mask() - 1)) : -1;
    for (int index = 0; index < std::popcount(features); ++index) {
        file_.seek(data_end_ + index * layout::section_size);
        const auto position = file_.get<std::uint64_t>();
        const auto size = file_.get<std::uint64_t>();
        file_.seek(position);
        if (size > file_.remaining()) {
            throw file_.error("the file ends before its last section does; it is cut off or damaged");
        }
        if (index == wanted_index) {
            const auto count = [this] { return file_.get<std::uint32_t>(); };
            count();              // events
            file_.read(count());  // the attribute again
            count();              // IDs
            event_.name = text_up_to_null(file_.read(count()));
        }
    }
}

void Reader::read_preamble() {
    while (file_.position() < data_end_) {
        const RawRecord record = read_raw();
        ByteCursor body(record.body, file_.path(), record_position_ + layout::record_header_size);
        if (record.type == layout::record::time_conversion) {
            event_.timestamp_clock = take_timestamp_clock(body);
        } else if (record.type == layout::record::auxtrace_info) {
            take_auxtrace_info(body, event_);
            return;
        } else if (parse(record)) {
            break;
        }
    }
    throw error_at(file_.path(), record_position_,
                   "the file does not describe its tracers; record it with -e cs_etm//");
}

Reader::RawRecord Reader::read_raw() {
    record_position_ = file_.position();
    RawRecord record{file_.get<std::uint32_t>(), file_.get<std::uint16_t>()};
    const auto size = file_.get<std::uint16_t>();
    if (size < layout::record_header_size || size > data_end_ - record_position_) {
        throw error_at(file_.path(), record_position_,
                       fmt::format("a record of {} bytes cannot be here; the file is damaged", size));
    }
    record.body = file_.read(size - layout::record_header_size);
    return record;
}

std::optional<Record> Reader::next() {
    while (file_.position() < data_end_) {
        if (std::optional<Record> record = parse(read_raw())) {
            return record;
        }
    }
    return std::nullopt;
}

std::optional<Record> Reader::parse(const RawRecord& raw_record) {
    ByteCursor body(raw_record.body, file_.path(), record_position_ + layout::record_header_size);
    const bool switches_out = (raw_record.misc & layout::misc_switch_out) != 0;
    switch (raw_record.type) {
        case layout::record::mmap: return take_kernel_mmap(body);
        case layout::record::task_switch: return Switch{parse_origin(raw_record), switches_out};
        case layout::record::cpu_wide_switch:
            return Switch{parse_origin(raw_record), switches_out, true, take_task(body), take_task(body)};
        case layout::record::hardware_id: return take_hardware_id(body, parse_origin(raw_record).cpu);
        case layout::record::comm:
            return Comm{take_subject(body, parse_origin(raw_record)), text_up_to_null(body.take(body.remaining())),
                        (raw_record.misc & layout::misc_comm_exec) != 0};
        case layout::record::mmap2: return take_mmap2(body, parse_origin(raw_record));
        case layout::record::fork: return take_task_record<Fork>(body, parse_origin(raw_record));
        case layout::record::exit: return take_task_record<Exit>(body, parse_origin(raw_record));
        case layout::record::itrace_start: return ItraceStart{take_subject(body, parse_origin(raw_record))};
        case layout::record::aux: return take_aux(body, parse_origin(raw_record));
        case layout::record::auxtrace: return parse_auxtrace(body);
        case layout::record::finished_round: return FinishedRound{};
        default: return std::nullopt;
    }
}

Auxtrace Reader::parse_auxtrace(ByteCursor& body) {
    Auxtrace record;
    record.size = body.get<std::uint64_t>();
    record.offset = body.get<std::uint64_t>();
    body.take(sizeof(std::uint64_t));
    record.ring = body.get<std::uint32_t>();
    record.tid = take_task(body);
    record.cpu = CpuId{body.get<std::uint32_t>()};
    trace_position_ = file_.position();
    if (record.size > data_end_ - trace_position_) {
        throw file_.error(fmt::format("{} bytes of trace cannot be here; the file is damaged", record.size));
    }
    file_.seek(trace_position_ + record.size);
    return record;
}

Origin Reader::parse_origin(const RawRecord& raw_record) const {
    const ByteView body = raw_record.body;
    const std::size_t start = body.size() - std::min(body.size(), trailer_size(event_));
    ByteCursor trailer(body.subspan(start), file_.path(), record_position_ + layout::record_header_size + start);
    Origin origin = take_subject(trailer, {});
    if (event_.layout == Layout::PerCpu) {
        origin.time = nanoseconds(trailer.get<std::uint64_t>());
    }
    if (event_.records_carry_cpu()) {
        origin.cpu = CpuId{trailer.get<std::uint32_t>()};
    }
    return origin;
}

}  // namespace tracefab::perf
