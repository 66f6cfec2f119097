#include "files/perf/reader.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <utility>

#include "files/perf/layout.hpp"
#include "files/perf/riscv.hpp"
#include "host/folders.hpp"
#include "host/lists.hpp"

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
    if (record.path == layout::kernel_map_name) {
        return KernelMmap{record.start, record.size};
    }
    return layout::protection_execute.is_set(protection) ? std::optional<Record>(record) : std::nullopt;
}

Aux take_aux(ByteCursor& body, const Origin& origin) {
    Aux record{origin, body.get<std::uint64_t>(), body.get<std::uint64_t>()};
    const auto flags = body.get<std::uint32_t>();
    record.unformatted = layout::aux_unformatted.is_set(flags);
    record.collision = layout::aux_collision.is_set(flags);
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

void take_source(ByteCursor& body, Event& event) {
    const auto word = [&body] { return static_cast<std::uint32_t>(body.get<std::uint64_t>()); };
    const auto magic = body.get<std::uint64_t>();
    if (magic != layout::etm4_magic && magic != layout::ete_magic) {
        throw body.error("a tracer is neither an ETMv4 nor an ETE, and no other is supported");
    }
    const bool is_ete = magic == layout::ete_magic;
    const std::uint64_t registers = layout::etm4_register_count + (is_ete ? 1 : 0);
    const CpuId cpu{word()};
    const std::uint64_t parameters = word();
    if (parameters < registers) {
        throw body.error("a tracer lacks registers; the file is damaged");
    }
    event.sources.push_back({cpu, {word(), word(), word(), word(), word(), word(), word(), is_ete ? word() : 0}});
    if (parameters > registers) {
        constexpr std::uint32_t virtual_timestamps = 1;
        event.has_kernel_time &= word() == virtual_timestamps;
        body.take((parameters - registers - 1) * sizeof(std::uint64_t));
    }
}

/// Returns the type of the event that they belong to, if it says.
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
    if (const auto version = body.get<std::uint64_t>();
        version < layout::cs_etm_version || version > layout::newest_cs_etm_version) {
        throw body.error(fmt::format("cs_etm header version {} is not supported; decode it with perf", version));
    }
    const auto count = body.get<std::uint32_t>();
    const auto pmu_type = body.get<std::uint32_t>();
    event.snapshot_mode = body.get<std::uint64_t>() != 0;
    while (event.sources.size() < count) {
        take_source(body, event);
    }
    return pmu_type;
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

}  // namespace

bool is_perf_data(const std::filesystem::path& path) {
    std::string start(layout::magic.size(), '\0');
    return is_file(path) && std::ifstream(path).read(start.data(), std::ssize(start)) && start == layout::magic;
}

struct Reader::RawRecord {
    std::uint32_t type = 0;
    std::uint16_t misc = 0;
    Bytes body;
};

Reader::Reader(const std::filesystem::path& path) : file_(path) {
    if (!std::ranges::equal(file_.read(layout::magic.size()), bytes_of(layout::magic))) {
        throw error_at(path, 0, "this is not a finished perf.data file");
    }
    if (file_.get<std::uint64_t>() != layout::file_header_size) {
        throw Unsupported(error_at(path, 0, "this is not a finished perf.data file, or was recorded into a pipe"));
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
    if (data_size == 0) {
        throw Unsupported(error_at(path, data_start, "perf did not finish this file"));
    }
    data_end_ = data_start + data_size;

    read_attributes(attribute_position, attribute_entry_size, attributes_size);
    read_features(features);
    file_.seek(data_start);
    read_preamble();
    find_layout();
}

void Reader::read_attributes(std::uint64_t position, std::uint64_t entry_size, std::uint64_t size) {
    const auto damage = [this] {
        return error_at(file_.path(), layout::magic.size(), "the list of events is damaged");
    };
    if (entry_size < layout::section_size || size == 0 || size % entry_size != 0 || size > file_.size()) {
        throw damage();
    }
    const auto word = [this] { return file_.get<std::uint64_t>(); };
    std::uint64_t room_for_ids = file_.size();
    for (std::uint64_t offset = 0; offset < size; offset += entry_size) {
        file_.seek(position + offset);
        Attribute& attribute = attributes_.emplace_back(Attribute{position + offset});
        attribute.type = static_cast<std::uint32_t>(word());
        attribute.config = word();
        word();  // sample period
        attribute.sample_type = static_cast<std::uint32_t>(word());
        word();  // read format
        attribute.flags = file_.get<std::uint32_t>();
        if (entry_size >= layout::attribute::aux_action_offset + sizeof(std::uint32_t) + layout::section_size) {
            file_.seek(position + offset + layout::attribute::aux_action_offset);
            event_.may_pause |= file_.get<std::uint32_t>() != 0;
        }

        file_.seek(position + offset + entry_size - layout::section_size);
        const std::uint64_t ids = word();
        const std::uint64_t id_bytes = word();
        if (id_bytes > std::exchange(room_for_ids, room_for_ids - id_bytes)) {
            throw damage();
        }
        for (file_.seek(ids); file_.position() - ids < id_bytes;) {
            sample_type_of_id_[word()] = attribute.sample_type;
        }
    }
    const Attribute* trace = first_where(
        attributes_, [](const Attribute& each) { return each.type >= layout::attribute::first_dynamic_type; });
    if (trace == nullptr) {
        throw NoTrace(error_at(file_.path(), position, "the file has samples, and no trace; read it with perf report"));
    }
    adopt(*trace);
}

void Reader::adopt_only(std::uint32_t pmu_type) {
    if (std::ranges::count(attributes_, pmu_type, &Attribute::type) != 1) {
        throw Unsupported(error_at(file_.path(), attributes_.front().position,
                                   "only files with one trace event are supported; decode this one with perf"));
    }
    const Attribute& trace = *std::ranges::find(attributes_, pmu_type, &Attribute::type);
    if (!layout::sample::tid.is_set(trace.sample_type) || !layout::attribute::sample_id_all.is_set(trace.flags)) {
        throw error_at(file_.path(), trace.position,
                       "records that do not name their task are not supported; decode them with perf");
    }
    adopt(trace);
}

void Reader::adopt(const Attribute& trace) {
    event_.config = trace.config;
    event_.layout = layout::sample::time.is_set(trace.sample_type) ? Layout::PerCpu : Layout::PerThread;
    event_.per_thread_with_cpu = event_.layout == Layout::PerThread && layout::sample::cpu.is_set(trace.sample_type);
    event_.exclude_user = layout::attribute::exclude_user.is_set(trace.flags);
    event_.exclude_kernel = layout::attribute::exclude_kernel.is_set(trace.flags);
}

void Reader::read_features(std::uint32_t features) {
    const auto index_of = [features](Field wanted) {
        return wanted.is_set(features) ? std::popcount(features & (wanted.mask() - 1)) : -1;
    };
    for (int index = 0; index < std::popcount(features); ++index) {
        file_.seek(data_end_ + index * layout::section_size);
        const auto position = file_.get<std::uint64_t>();
        const auto size = file_.get<std::uint64_t>();
        file_.seek(position);
        if (size > file_.remaining()) {
            throw file_.error("the file ends before its last section does; it is cut off or damaged");
        }
        if (index == index_of(layout::feature::event_description)) {
            const auto count = [this] { return file_.get<std::uint32_t>(); };
            count();              // events
            file_.read(count());  // the attribute again
            count();              // IDs
            event_.name = text_up_to_null(file_.read(count()));
        } else if (index == index_of(layout::feature::build_ids)) {
            read_vdso_id(size);
        }
    }
}

void Reader::read_vdso_id(std::uint64_t size) {
    constexpr std::size_t id_size = 20;
    const std::uint64_t start = file_.position();
    const Bytes section = file_.read(size);
    for (ByteCursor entries(section, file_.path(), start); entries.remaining() != 0;) {
        entries.take(layout::record_header_size - sizeof(std::uint16_t));
        const std::uint64_t entry_size = entries.get<std::uint16_t>();
        ByteCursor entry(entries.take(entry_size - layout::record_header_size), file_.path(), start);
        take_task(entry);
        const ByteView id = entry.take(id_size);
        entry.take(sizeof(std::uint32_t));
        if (text_up_to_null(entry.take(entry.remaining())) == layout::vdso_name) {
            event_.vdso_id = fmt::format("{:02x}", fmt::join(id, ""));
        }
    }
}

void Reader::read_preamble() {
    while (file_.position() < data_end_) {
        const RawRecord record = read_raw();
        ByteCursor body(record.body, file_.path(), record_position_ + layout::record_header_size);
        if (record.type == layout::record::time_conversion) {
            event_.timestamp_clock = take_timestamp_clock(body);
            event_.time_at_zero = static_cast<std::int64_t>(body.get<std::uint64_t>());
        } else if (record.type == layout::record::auxtrace_info) {
            adopt_only(take_auxtrace_info(body, event_).value_or(attributes_.front().type));
            return;
        } else if (parse(record)) {
            break;
        }
    }
    throw NoTrace(
        error_at(file_.path(), record_position_, "the file does not describe its tracers; record it with -e cs_etm//"));
}

// With -T, the records of a thread's ring have times too. Only its trace shows that no CPU owns it.
void Reader::find_layout() {
    const std::uint64_t start = file_.position();
    while (event_.layout == Layout::PerCpu && file_.position() < data_end_) {
        if (const RawRecord record = read_raw(); record.type == layout::record::auxtrace) {
            if (std::get<Auxtrace>(*parse(record)).cpu == any_cpu) {
                event_.layout = Layout::PerThread;
            }
            break;
        }
    }
    file_.seek(start);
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
        case layout::record::lost:
        case layout::record::lost_samples: has_lost_records_ = true; return std::nullopt;
        case layout::record::compressed:
        case layout::record::compressed2:
            throw Unsupported(body.error("compressed records are not supported; record without -z"));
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
    // Events may differ in their trailers, and then each ends with its event's ID. Those that perf makes up have none.
    const std::uint32_t first = attributes_.front().sample_type;
    const auto known = layout::sample::identifier.is_set(first) && body.size() >= sizeof(std::uint64_t)
                           ? sample_type_of_id_.find(get_le<std::uint64_t>(body.last(sizeof(std::uint64_t))))
                           : sample_type_of_id_.end();
    const std::uint32_t type = known != sample_type_of_id_.end() ? known->second : first;
    namespace sample = layout::sample;
    const auto size_of = [type](auto... fields) {
        return std::popcount(type & mask_of(fields...)) * sizeof(std::uint64_t);
    };
    const std::size_t size =
        size_of(sample::tid, sample::time, sample::id, sample::stream_id, sample::cpu, sample::identifier);
    const std::size_t start = body.size() - std::min(body.size(), size);
    ByteCursor trailer(body.subspan(start), file_.path(), record_position_ + layout::record_header_size + start);
    Origin origin = sample::tid.is_set(type) ? take_subject(trailer, {}) : Origin{};
    if (sample::time.is_set(type)) {
        origin.time = nanoseconds(trailer.get<std::uint64_t>());
    }
    trailer.take(size_of(sample::id, sample::stream_id));
    if (sample::cpu.is_set(type)) {
        origin.cpu = CpuId{trailer.get<std::uint32_t>()};
    }
    return origin;
}

}  // namespace tracefab::perf
