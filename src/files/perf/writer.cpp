#include "files/perf/writer.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <stdexcept>
#include <utility>

#include "files/perf/layout.hpp"
#include "files/perf/riscv.hpp"
#include "files/perf/symfs.hpp"
#include "files/riscv/source_choice.hpp"

namespace tracefab::perf {
namespace {

// The kernel numbers PMUs and events as it meets them; any number serves.
constexpr std::uint32_t pmu_type = 8;
constexpr std::uint64_t first_event_id = 1;

constexpr std::uint64_t attribute_position = layout::file_header_size;
constexpr std::uint64_t attribute_entry_size = layout::attribute_size + layout::section_size;

template <class... Numbers>
Bytes packed(Numbers... numbers) {
    Bytes out;
    (put_le(out, numbers), ...);
    return out;
}

void append_text(Bytes& out, const std::string& text) {
    out.insert(out.end(), text.begin(), text.end());
    out.resize(out.size() + round_up(text.size() + 1, record_alignment) - text.size());
}

/// One perf_event_attr, and the event's name.
struct Attribute {
    std::string name;
    std::uint32_t type = 0;
    std::uint64_t config = 0;
    std::uint64_t period = 1;
    std::uint64_t sample_type = 0;
    std::uint64_t flags = 0;
};

template <class AnyEvent>
std::uint64_t flags_of(const AnyEvent& event) {
    namespace flag = layout::attribute;
    return mask_of(flag::disabled, flag::sample_id_all) | flag::exclude_user.when(event.exclude_user) |
           flag::exclude_kernel.when(event.exclude_kernel) |
           flag::exclude_hypervisor.when(event.exclude_user || event.exclude_kernel);
}

/// In the order of their IDs.
std::vector<Attribute> attributes_of(const Event& event) {
    std::vector<Attribute> all;
    const std::uint32_t sample_type = layout::sample_type(event);
    if (event.has_trace) {
        all.push_back({event.name, pmu_type, event.config, 1, sample_type, flags_of(event)});
    }
    for (const SampledEvent& each : event.sampled) {
        all.push_back({each.name, layout::attribute::hardware_type, raw(each.counts), each.interval,
                       sample_type | layout::sample::period.mask() | layout::sample::call_chain.when(each.has_chains),
                       flags_of(each) | layout::attribute::frequency.when(each.is_frequency)});
    }
    return all;
}

void append_attribute(Bytes& out, const Attribute& attribute) {
    constexpr std::uint64_t read_format = 0;
    const std::size_t start = out.size();
    put_le(out, attribute.type, layout::attribute_size, attribute.config, attribute.period, attribute.sample_type,
           read_format, attribute.flags);
    out.resize(start + layout::attribute_size);
}

/// What samples and the trailers of other records share.
void append_origin(Bytes& out, const Event& event, const Origin& origin) {
    put_le(out, raw(origin.pid), raw(origin.tid));
    if (event.layout == Layout::PerCpu) {
        put_le(out, whole_nanoseconds(origin.time));
    }
    if (event.records_carry_cpu()) {
        put_le(out, std::uint64_t{raw(origin.cpu)});
    }
}

void append_chain(Bytes& out, const Sample& sample) {
    const auto append_part = [&out](std::uint64_t marker, const std::vector<Address>& entries) {
        put_le(out, marker);
        for (const Address entry : entries) {
            put_le(out, raw(entry));
        }
    };
    const std::uint64_t markers = sample.is_in_kernel ? 2 : 1;
    put_le(out, markers + sample.kernel_chain.size() + sample.user_chain.size());
    if (sample.is_in_kernel) {
        append_part(layout::sample::kernel_marker, sample.kernel_chain);
    }
    append_part(layout::sample::user_marker, sample.user_chain);
}

/// Nanoseconds are ticks * multiplier >> shift, with a multiplier of 32 bits.
Bytes time_conversion(Frequency clock) {
    const auto multiplier = [&clock](std::uint64_t shift) {
        return ((layout::nanoseconds_per_second << shift) + clock.count() / 2) / clock.count();
    };
    std::uint64_t shift = layout::largest_time_shift;
    while (multiplier(shift) > std::numeric_limits<std::uint32_t>::max()) {
        --shift;
    }
    constexpr std::uint64_t no_offset = 0;
    constexpr std::uint64_t no_wrap = 0;
    constexpr std::uint8_t has_offset = 1;
    return packed(shift, multiplier(shift), no_offset, no_wrap, no_wrap, has_offset);
}

Bytes auxtrace_info(const Event& event) {
    if (are_riscv(event.sources)) {
        Bytes body = packed(layout::auxtrace_rvtrace, std::uint32_t{0});
        append_riscv_sources(body, event.sources, pmu_type);
        return body;
    }
    constexpr std::uint32_t timestamps_are_system_time = 1;
    Bytes body = packed(layout::auxtrace_cs_etm, std::uint32_t{0}, layout::cs_etm_version,
                        static_cast<std::uint32_t>(event.sources.size()), pmu_type,
                        std::uint64_t{event.snapshot_mode ? 1U : 0U});
    for (const TraceSource& source : event.sources) {
        const Etm4Registers& etm = source.registers;
        std::vector parameters{etm.trcconfigr, etm.trctraceidr, etm.trcidr0,      etm.trcidr1,
                               etm.trcidr2,    etm.trcidr8,     etm.trcauthstatus};
        if (etm.is_ete()) {
            parameters.push_back(etm.trcdevarch);
        }
        parameters.push_back(timestamps_are_system_time);
        put_le(body, etm.is_ete() ? layout::ete_magic : layout::etm4_magic, std::uint64_t{raw(source.cpu)},
               std::uint64_t{parameters.size()});
        for (const std::uint64_t parameter : parameters) {
            put_le(body, parameter);
        }
    }
    return body;
}

Bytes cpu_count(const Event& event) {
    std::uint32_t count = event.least_cpu_count;
    for (const TraceSource& source : event.sources) {
        count = std::max(count, raw(source.cpu) + 1);
    }
    return packed(count, count);
}

Bytes event_description(const std::vector<Attribute>& attributes) {
    constexpr std::uint32_t one_id = 1;
    Bytes out = packed(static_cast<std::uint32_t>(attributes.size()), layout::attribute_size);
    for (std::uint64_t id = first_event_id; const Attribute& attribute : attributes) {
        append_attribute(out, attribute);
        put_le(out, one_id, static_cast<std::uint32_t>(round_up(attribute.name.size() + 1, record_alignment)));
        append_text(out, attribute.name);
        put_le(out, id++);
    }
    return out;
}

Bytes auxtrace_index(const std::vector<std::uint64_t>& positions) {
    Bytes out = packed(std::uint64_t{positions.size()});
    for (const std::uint64_t position : positions) {
        put_le(out, position, std::uint64_t{layout::auxtrace_record_size});
    }
    return out;
}

template <class ForkOrExit>
Bytes task_body(const ForkOrExit& record) {
    return packed(raw(record.origin.pid), raw(record.parent_pid), raw(record.origin.tid), raw(record.parent_tid),
                  whole_nanoseconds(record.origin.time));
}

}  // namespace

Writer::Writer(const std::filesystem::path& path, Event event) : file_(path), event_(std::move(event)) {
    if (event_.timestamp_clock == Frequency{}) {
        throw std::invalid_argument("a timestamp clock of 0 Hz");
    }
    if (are_riscv(event_.sources)) {
        event_.config = riscv_config(event_.sources, path.filename().string());
    }
    write_preamble();
}

void Writer::write_preamble() {
    const std::vector<Attribute> attributes = attributes_of(event_);
    Bytes start(layout::file_header_size);
    Bytes ids;
    for (std::uint64_t id = first_event_id; const Attribute& attribute : attributes) {
        append_attribute(start, attribute);
        put_le(start, attribute_position + attributes.size() * attribute_entry_size + ids.size(),
               std::uint64_t{sizeof(id)});
        put_le(ids, id++);
    }
    file_.write(start);
    file_.write(ids);
    data_start_ = file_.position();
    if (event_.has_trace) {
        put_record(layout::record::time_conversion, 0, time_conversion(event_.timestamp_clock));
        put_record(layout::record::auxtrace_info, 0, auxtrace_info(event_));
    }
}

void Writer::write_sample(const Sample& sample) {
    require_trace_complete();
    Bytes body = packed(first_event_id + (event_.has_trace ? 1 : 0) + sample.event, raw(sample.ip));
    constexpr std::size_t usual_size = 256;
    body.reserve(usual_size);
    append_origin(body, event_, sample.origin);
    put_le(body, sample.period);
    if (event_.sampled.at(sample.event).has_chains) {
        append_chain(body, sample);
    }
    put_record(layout::record::sample, sample.is_in_kernel ? layout::misc_kernel : layout::misc_user, std::move(body));
}

void Writer::write(const Record& record) {
    require_trace_complete();
    std::visit([this](const auto& known) { put(known); }, record);
}

void Writer::write_trace(ByteView piece) {
    if (piece.size() > trace_due_) {
        throw std::logic_error("more trace than its AUXTRACE record announced");
    }
    file_.write(piece);
    trace_due_ -= piece.size();
    if (trace_due_ == 0) {
        file_.write(Bytes(round_up(file_.position(), record_alignment) - file_.position()));
    }
}

void Writer::require_trace_complete() const {
    if (trace_due_ != 0) {
        throw std::logic_error("less trace than its AUXTRACE record announced");
    }
}

void Writer::finish() {
    require_trace_complete();
    const std::uint64_t data_size = file_.position() - data_start_;
    namespace feature = layout::feature;
    const std::uint64_t feature_bits =
        mask_of(feature::cpu_count, feature::event_description) | feature::auxtrace_index.when(event_.has_trace);
    const std::vector<Attribute> attributes = attributes_of(event_);
    std::vector features{cpu_count(event_), event_description(attributes)};
    if (event_.has_trace) {
        features.push_back(auxtrace_index(auxtrace_positions_));
    }
    std::uint64_t position = file_.position() + features.size() * layout::section_size;
    for (const Bytes& content : features) {
        file_.write(packed(position, std::uint64_t{content.size()}));
        position += content.size();
    }
    for (const Bytes& content : features) {
        file_.write(content);
    }

    constexpr std::uint64_t no_event_types = 0;
    finished_size_ = file_.position();
    file_.seek(0);
    file_.write(layout::magic);
    file_.write(packed(layout::file_header_size, attribute_entry_size, attribute_position,
                       attributes.size() * attribute_entry_size, data_start_, data_size, no_event_types, no_event_types,
                       feature_bits));
    file_.close();
}

void Writer::put_record(std::uint32_t type, std::uint16_t misc, Bytes body) {
    body.resize(round_up(body.size(), record_alignment));
    const std::size_t size = layout::record_header_size + body.size();
    if (size > std::numeric_limits<std::uint16_t>::max()) {
        throw InputError(file_.path().string(), "a record exceeds perf's 64 KiB; use shorter names or fewer CPUs");
    }
    file_.write(packed(type, misc, static_cast<std::uint16_t>(size)));
    file_.write(body);
}

void Writer::put_kernel_record(std::uint32_t type, std::uint16_t misc, Bytes body, const Origin& origin) {
    append_origin(body, event_, origin);
    put_le(body, first_event_id);
    put_record(type, misc, std::move(body));
}

void Writer::put(const Comm& record) {
    Bytes body = packed(raw(record.origin.pid), raw(record.origin.tid));
    append_text(body, record.name);
    put_kernel_record(layout::record::comm, record.exec ? layout::misc_comm_exec : 0, std::move(body), record.origin);
}

void Writer::put(const Mmap2& record) {
    Bytes body =
        packed(raw(record.origin.pid), raw(record.origin.tid), raw(record.start), record.size, record.file_offset);
    body.resize(body.size() + layout::mmap2_file_identity_size);
    put_le(body, mask_of(layout::protection_read, layout::protection_execute), layout::map_private.mask());
    append_text(body, image_path(record.path).string());
    put_kernel_record(layout::record::mmap2, layout::misc_user, std::move(body), record.origin);
}

void Writer::put(const Fork& record) {
    put_kernel_record(layout::record::fork, 0, task_body(record), record.origin);
}

void Writer::put(const Exit& record) {
    put_kernel_record(layout::record::exit, 0, task_body(record), record.origin);
}

void Writer::put(const ItraceStart& record) {
    put_kernel_record(layout::record::itrace_start, 0, packed(raw(record.origin.pid), raw(record.origin.tid)),
                      record.origin);
}

void Writer::put(const Aux& record) {
    const std::uint64_t flags =
        layout::aux_truncated.when(record.truncated) | layout::aux_overwrite.when(record.overwrite) |
        layout::aux_collision.when(record.collision) | layout::aux_unformatted.when(record.unformatted);
    // In snapshot mode the record has the head after the harvest.
    const std::uint64_t head = record.offset + (record.overwrite ? record.size : 0);
    put_kernel_record(layout::record::aux, 0, packed(head, record.size, flags), record.origin);
}

void Writer::put(const Auxtrace& record) {
    auxtrace_positions_.push_back(file_.position());
    const std::uint64_t unique_reference = auxtrace_positions_.size();
    // perf matches AUX records by whichever of the two the layout has, and only if the other is -1.
    const bool per_cpu = event_.layout == Layout::PerCpu;
    put_record(layout::record::auxtrace, 0,
               packed(round_up(record.size, record_alignment), record.offset, unique_reference, record.ring,
                      raw(per_cpu ? any_task : record.tid), raw(per_cpu ? record.cpu : any_cpu)));
    trace_due_ = record.size;
}

void Writer::put(const FinishedRound& /*record*/) {
    put_record(layout::record::finished_round, 0, {});
}

void Writer::put(const KernelMmap& record) {
    // In place of a file offset perf wants the address of _text, to tell how far the kernel was moved.
    Bytes body = packed(raw(any_task), std::uint32_t{0}, raw(record.start), record.size, raw(record.start));
    append_text(body, std::string(layout::kernel_map_name));
    put_kernel_record(layout::record::mmap, layout::misc_kernel, std::move(body), {.cpu = CpuId{0}});
}

void Writer::put(const ModuleMmap& record) {
    Bytes body = packed(raw(any_task), std::uint32_t{0}, raw(record.start), record.size, record.file_offset);
    append_text(body, image_path(record.path).string());
    put_kernel_record(layout::record::mmap, layout::misc_kernel, std::move(body), {.cpu = CpuId{0}});
}

void Writer::put(const Switch& record) {
    put_kernel_record(record.cpu_wide ? layout::record::cpu_wide_switch : layout::record::task_switch,
                      record.out ? layout::misc_switch_out : 0,
                      record.cpu_wide ? packed(raw(record.other_pid), raw(record.other_tid)) : Bytes{}, record.origin);
}

void Writer::put(const HardwareId& record) {
    namespace word = layout::hardware_id;
    if (!event_.records_carry_cpu()) {
        return;  // Newer releases of perf refuse a file in which this record names no CPU.
    }
    Bytes body = packed(raw(record.id), record.sink.value_or(0));
    body.resize(body.size() + word::spare_size);
    put_le(body, static_cast<std::uint8_t>(record.sink ? word::first_minor_version_with_sink : 0));
    put_kernel_record(layout::record::hardware_id, 0, std::move(body), {any_task, any_task, record.cpu});
}

}  // namespace tracefab::perf
