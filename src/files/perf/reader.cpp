#include "files/perf/reader.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <fstream>
#include <utility>

#include "files/perf/auxtrace_info.hpp"
#include "files/perf/layout.hpp"
#include "files/perf/record_stream.hpp"
#include "host/folders.hpp"
#include "host/lists.hpp"
#include "host/temporary_file.hpp"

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

/// Without a size, it is padded with zeros, and has one of the sizes that linkers make.
std::string build_id_text(ByteView field, std::optional<std::size_t> size) {
    const auto ends_at = [field](std::size_t end) {
        return std::ranges::all_of(field.subspan(end), [](std::uint8_t byte) { return byte == 0; });
    };
    for (const std::size_t usual : {0, 8, 16}) {
        if (!size && ends_at(usual)) {
            size = usual;
        }
    }
    return fmt::format("{:02x}", fmt::join(field.first(std::min(size.value_or(field.size()), field.size())), ""));
}

/// Of an MMAP or MMAP2 record. None if it maps no code, or a module that is not linked.
std::optional<Record> take_mapping(ByteCursor& body, const RawRecord& raw_record, const Origin& origin) {
    Mmap2 record{take_subject(body, origin), Address{body.get<std::uint64_t>()}, body.get<std::uint64_t>(),
                 body.get<std::uint64_t>()};
    bool is_code = (raw_record.misc & layout::misc_mmap_data) == 0;
    if (raw_record.type == layout::record::mmap2) {
        const ByteView identity = body.take(layout::mmap2_file_identity_size);
        if ((raw_record.misc & layout::misc_mmap_build_id) != 0) {
            record.build_id = build_id_text(identity.last(layout::longest_build_id), identity.front());
        }
        is_code = layout::protection_execute.is_set(body.get<std::uint32_t>());
        body.take(sizeof(std::uint32_t));
    }
    record.path = text_up_to_null(body.take(body.remaining()));
    if (record.path.starts_with(layout::kernel_name)) {
        // In place of a file offset perf gives the symbol's address. simpleperf gives none, and starts at the symbol.
        return KernelMmap{record.start, record.size, record.path.substr(layout::kernel_name.size()),
                          record.file_offset != 0 ? record.file_offset - raw(record.start) : 0, record.build_id};
    }
    if (layout::misc_mode.get(raw_record.misc) != layout::misc_kernel) {
        return is_code ? std::optional<Record>(record) : std::nullopt;
    }
    const bool is_linked = record.path.starts_with('/') && record.path.find(".ko") == std::string::npos;
    if (!is_code || !is_linked) {
        return std::nullopt;
    }
    return ModuleMmap{record.start, record.size, record.file_offset, record.path};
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

/// The name of the first event with that config that may be the trace's.
std::string take_event_name(ByteCursor section, std::uint64_t config) {
    const auto count = section.get<std::uint32_t>();
    const auto attribute_size = section.get<std::uint32_t>();
    for (std::uint32_t index = 0; index < count; ++index) {
        ByteCursor attribute = section;
        section.take(attribute_size);
        const std::uint64_t ids = section.get<std::uint32_t>();
        const ByteView name = section.take(section.get<std::uint32_t>());
        section.take(ids * sizeof(std::uint64_t));
        if (static_cast<std::uint32_t>(attribute.get<std::uint64_t>()) >= layout::attribute::first_dynamic_type &&
            attribute.get<std::uint64_t>() == config) {
            return text_up_to_null(name);
        }
    }
    return {};
}

/// Returns its size.
std::uint64_t unpack_trace(FileReader& file, std::uint64_t size, Unpacker& unpacker, const TemporaryFile& out) {
    const std::uint64_t start = file.position();
    std::uint64_t unpacked = 0;
    for (std::uint64_t left = size; left != 0; left = size - (file.position() - start)) {
        unpacker.feed(file.read(std::min(left, mebibyte)), start);
        for (Bytes bytes; unpacker.unpack_into(bytes); bytes.clear()) {
            out.append(std::as_bytes(std::span(bytes)));
            unpacked += bytes.size();
        }
    }
    if (!unpacker.is_between_frames()) {
        throw error_at(file.path(), start, "the compressed trace breaks off; the file is damaged");
    }
    return unpacked;
}

Auxtrace take_auxtrace(ByteCursor& body) {
    Auxtrace record;
    record.size = body.get<std::uint64_t>();
    record.offset = body.get<std::uint64_t>();
    body.take(sizeof(std::uint64_t));
    record.ring = body.get<std::uint32_t>();
    record.tid = take_task(body);
    record.cpu = CpuId{body.get<std::uint32_t>()};
    return record;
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

bool has_feature(ByteView present, unsigned feature) {
    return Field{feature % CHAR_BIT}.is_set(present[feature / CHAR_BIT]);
}

}  // namespace

bool is_perf_data(const std::filesystem::path& path) {
    std::string start(layout::magic.size(), '\0');
    return is_file(path) && std::ifstream(path).read(start.data(), std::ssize(start)) && start == layout::magic;
}

Reader::Reader(const std::filesystem::path& path, OnBreak on_break) : file_(path), on_break_(std::move(on_break)) {
    if (!std::ranges::equal(file_.read(layout::magic.size()), bytes_of(layout::magic))) {
        throw error_at(path, 0, "this is not a finished perf.data file");
    }
    const auto header_size = file_.get<std::uint64_t>();
    is_piped_ = header_size == layout::pipe_header_size;
    if (is_piped_) {
        data_start_ = header_size;
        data_end_ = file_.size();
        survey();
    } else if (header_size == layout::file_header_size) {
        read_file_header();
    } else {
        throw Unsupported(error_at(path, 0, "this is not a finished perf.data file"));
    }
    records_ = std::make_unique<RecordStream>(file_, data_start_, data_end_);
}

Reader::~Reader() = default;

template <class Error>
void Reader::note_break(const Error& error) {
    if (!on_break_) {
        throw Error(error);
    }
    is_broken_ = true;
    on_break_(error);
}

void Reader::read_file_header() {
    const auto attribute_entry_size = file_.get<std::uint64_t>();
    const auto attribute_position = file_.get<std::uint64_t>();
    const auto attributes_size = file_.get<std::uint64_t>();
    data_start_ = file_.get<std::uint64_t>();
    const auto data_size = file_.get<std::uint64_t>();
    file_.seek(file_.position() + layout::section_size);
    const Bytes features = file_.read(layout::feature::count / CHAR_BIT);
    if (data_start_ > file_.size() || data_size > file_.size() - data_start_) {
        note_break(
            error_at(file_.path(), file_.size(), "the file ends before its records do; it is cut off or damaged"));
    } else if (data_size == 0) {
        note_break(Unsupported(error_at(file_.path(), data_start_, "perf did not finish this file")));
    }
    data_end_ = is_broken_ ? file_.size() : data_start_ + data_size;
    read_attributes(attribute_position, attribute_entry_size, attributes_size);
    survey();
    is_from_simpleperf_ = has_feature(features, layout::feature::simpleperf_meta_info);
    if (is_broken_) {
        return;
    }
    try {
        read_features(features);
    } catch (const InputError& error) {
        note_break(error);
    }
}

void Reader::read_attributes(std::uint64_t position, std::uint64_t entry_size, std::uint64_t size) {
    const auto damage = [this] {
        return error_at(file_.path(), layout::magic.size(), "the list of events is damaged");
    };
    if (entry_size < layout::section_size || size == 0 || size % entry_size != 0 || size > file_.size()) {
        throw damage();
    }
    std::uint64_t room_for_ids = file_.size();
    for (std::uint64_t offset = 0; offset < size; offset += entry_size) {
        file_.seek(position + offset);
        const Bytes fields = file_.read(entry_size - layout::section_size);
        const auto ids = file_.get<std::uint64_t>();
        const auto id_bytes = file_.get<std::uint64_t>();
        if (id_bytes > std::exchange(room_for_ids, room_for_ids - id_bytes)) {
            throw damage();
        }
        file_.seek(ids);
        add_attribute(fields, file_.read(id_bytes), position + offset);
    }
}

void Reader::add_attribute(ByteView fields, ByteView ids, std::uint64_t position) {
    ByteCursor cursor(fields, file_.path(), position);
    const auto word = [&cursor] { return cursor.get<std::uint64_t>(); };
    Attribute& attribute = attributes_.emplace_back(Attribute{position});
    attribute.type = static_cast<std::uint32_t>(word());
    attribute.config = word();
    word();  // sample period
    attribute.sample_type = static_cast<std::uint32_t>(word());
    word();  // read format
    attribute.flags = cursor.get<std::uint32_t>();
    if (fields.size() >= layout::attribute::aux_action_offset + sizeof(std::uint32_t)) {
        event_.may_pause |= get_le<std::uint32_t>(fields.subspan(layout::attribute::aux_action_offset)) != 0;
    }
    for (; ids.size() >= sizeof(std::uint64_t); ids = ids.subspan(sizeof(std::uint64_t))) {
        sample_type_of_id_[get_le<std::uint64_t>(ids)] = attribute.sample_type;
    }
}

void Reader::read_features(ByteView present) {
    std::uint64_t entry = data_end_;
    for (unsigned feature = 0; feature < layout::feature::count; ++feature) {
        if (!has_feature(present, feature)) {
            continue;
        }
        file_.seek(std::exchange(entry, entry + layout::section_size));
        const auto position = file_.get<std::uint64_t>();
        const auto size = file_.get<std::uint64_t>();
        file_.seek(position);
        if (size > file_.remaining()) {
            throw file_.error("the file ends before its last section does; it is cut off or damaged");
        }
        if (feature == layout::feature::event_description.low) {
            event_.name = take_event_name({file_.read(size), file_.path(), position}, event_.config);
        } else if (feature == layout::feature::build_ids.low) {
            RecordStream entries(file_, position, position + size);
            while (const std::optional<RawRecord> record = entries.next()) {
                ByteCursor body = body_of(*record);
                take_build_id(record->misc, body);
            }
        }
    }
}

void Reader::take_build_id(std::uint16_t misc, ByteCursor& body) {
    take_task(body);
    const ByteView id = body.take(layout::longest_build_id);
    const std::size_t size = body.take(sizeof(std::uint32_t)).front();
    build_ids_[text_up_to_null(body.take(body.remaining()))] =
        build_id_text(id, (misc & layout::misc_build_id_size) != 0 ? std::optional(size) : std::nullopt);
}

void Reader::survey() {
    const auto likely_trace = [this] {
        const Attribute* trace = first_where(
            attributes_, [](const Attribute& each) { return each.type >= layout::attribute::first_dynamic_type; });
        if (trace == nullptr) {
            throw NoTrace(error_at(file_.path(), attributes_.empty() ? data_start_ : attributes_.front().position,
                                   "the file has samples, and no trace; read it with perf report"));
        }
        return *trace;
    };
    if (!is_piped_) {
        likely_trace();
    }
    bool has_tracers = false;
    bool has_clock = false;
    RecordStream records(file_, data_start_, data_end_);
    while (const std::optional<RawRecord> record = records.next()) {
        ByteCursor body = body_of(*record);
        if (record->type == layout::record::auxtrace && has_tracers) {
            // With -T, the records of a thread's ring have times too. Only its trace shows that no CPU owns it.
            event_.layout = take_auxtrace(body).cpu == any_cpu ? Layout::PerThread : event_.layout;
            break;
        }
        if (record->type == layout::record::attribute && is_piped_) {
            const ByteView fields = body.take(ByteCursor(body).get<std::uint64_t>() >> 32U);
            add_attribute(fields, body.take(body.remaining()), record->position);
        } else if (record->type == layout::record::time_conversion) {
            has_clock = true;
            event_.timestamp_clock = take_timestamp_clock(body);
            event_.time_at_zero = static_cast<std::int64_t>(body.get<std::uint64_t>());
        } else if (record->type == layout::record::auxtrace_info && !std::exchange(has_tracers, true)) {
            event_.config = likely_trace().config;
            adopt_event(take_auxtrace_info(body, event_).value_or(attributes_.front().type));
        }
    }
    if (!has_tracers) {
        likely_trace();
        throw NoTrace(
            error_at(file_.path(), data_start_, "the file does not describe its tracers; record it with -e cs_etm//"));
    }
    event_.has_kernel_time &= has_clock;
}

void Reader::adopt_event(std::uint32_t pmu_type) {
    // Several events of that type would share their rings and their tracers' description.
    const auto trace = std::ranges::find(attributes_, pmu_type, &Attribute::type);
    if (trace == attributes_.end()) {
        throw error_at(file_.path(), attributes_.front().position,
                       "no event has the type that the tracers belong to; the file is damaged");
    }
    if (!layout::sample::tid.is_set(trace->sample_type) || !layout::attribute::sample_id_all.is_set(trace->flags)) {
        throw error_at(file_.path(), trace->position,
                       "records that do not name their task are not supported; decode them with perf");
    }
    event_.config = trace->config;
    event_.layout = layout::sample::time.is_set(trace->sample_type) ? Layout::PerCpu : Layout::PerThread;
    event_.per_thread_with_cpu = event_.layout == Layout::PerThread && layout::sample::cpu.is_set(trace->sample_type);
    event_.exclude_user = layout::attribute::exclude_user.is_set(trace->flags);
    event_.exclude_kernel = layout::attribute::exclude_kernel.is_set(trace->flags);
}

bool Reader::is_piped_or_compressed() const {
    return is_piped_ || records_->has_met_compression();
}

ByteCursor Reader::body_of(const RawRecord& raw_record) const {
    return {raw_record.body, file_.path(), raw_record.position + layout::record_header_size};
}

std::optional<Record> Reader::next() try {
    while (const std::optional<RawRecord> raw_record = records_->next()) {
        record_position_ = raw_record->position;
        if (std::optional<Record> record = parse(*raw_record)) {
            return record;
        }
    }
    return std::nullopt;
} catch (const InputError& error) {
    note_break(error);
    return std::nullopt;
}

std::optional<Record> Reader::parse(const RawRecord& raw_record) {
    ByteCursor body = body_of(raw_record);
    const bool switches_out = (raw_record.misc & layout::misc_switch_out) != 0;
    switch (raw_record.type) {
        case layout::record::mmap:
        case layout::record::mmap2: return take_mapping(body, raw_record, parse_origin(raw_record));
        case layout::record::task_switch: return Switch{parse_origin(raw_record), switches_out};
        case layout::record::cpu_wide_switch:
            return Switch{parse_origin(raw_record), switches_out, true, take_task(body), take_task(body)};
        case layout::record::hardware_id: return take_hardware_id(body, parse_origin(raw_record).cpu);
        case layout::record::comm:
            return Comm{take_subject(body, parse_origin(raw_record)), text_up_to_null(body.take(body.remaining())),
                        (raw_record.misc & layout::misc_comm_exec) != 0};
        case layout::record::fork: return take_task_record<Fork>(body, parse_origin(raw_record));
        case layout::record::exit: return take_task_record<Exit>(body, parse_origin(raw_record));
        case layout::record::itrace_start: return ItraceStart{take_subject(body, parse_origin(raw_record))};
        case layout::record::aux: return take_aux(body, parse_origin(raw_record));
        case layout::record::auxtrace: return parse_auxtrace(raw_record);
        case layout::record::finished_round: return FinishedRound{};
        case layout::record::build_id: take_build_id(raw_record.misc, body); return std::nullopt;
        case layout::record::lost:
        case layout::record::lost_samples: has_lost_records_ = true; return std::nullopt;
        default: return std::nullopt;
    }
}

Auxtrace Reader::parse_auxtrace(const RawRecord& raw_record) {
    ByteCursor body = body_of(raw_record);
    Auxtrace record = take_auxtrace(body);
    if (!is_from_simpleperf_ || !records_->has_met_compression()) {
        trace_position_ = raw_record.end();
        return record;
    }
    if (!unpacked_trace_) {
        unpacked_trace_ = std::make_shared<TemporaryFile>(TemporaryFile::Kind::OnDisk);
    }
    trace_position_ = unpacked_trace_->append({});
    file_.seek(raw_record.end());
    record.size = unpack_trace(file_, record.size, records_->payload_unpacker(), *unpacked_trace_);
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
