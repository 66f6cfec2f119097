#include <map>

#include "decode/decode.hpp"
#include "decode/etm4/buffer_decoder.hpp"
#include "decode/perf_contents.hpp"
#include "decode/riscv/buffer_decoder.hpp"
#include "decode/turns.hpp"
#include "files/riscv/source_choice.hpp"
#include "host/lists.hpp"

namespace tracefab::decode {
namespace {

/// Linux gives odd IDs to sources such as an STM. A replicator can bring their trace, which perf.data cannot describe.
void pass_over_system_ids(BufferDecoder& decoder) {
    for (unsigned id = raw(first_source_id); id <= raw(last_source_id); id += 2) {
        decoder.pass_over(static_cast<TraceId>(id));
    }
}

/// Older kernels number the tracers from their CPUs, which leaves those from CPU 48 on without a valid ID.
bool never_fills_frames(const TraceSource& source) {
    constexpr Field numbered{0, 16};
    return source.is_bare || numbered.get(source.registers.trctraceidr) > raw(last_source_id);
}

void tell_what_precedes_trace(const PerfContents& contents, TraceVisitor& visitor) {
    for (const std::string& path : contents.code().images().missing()) {
        visitor.image_missing(path);
    }
    for (const std::string& mismatch : contents.mismatches()) {
        visitor.error(mismatch);
    }
    for (const perf::Fork& fork : contents.forks()) {
        visitor.task_forked(fork.parent_tid, fork.origin.tid, fork.origin.tid != fork.origin.pid);
    }
}

void decode_contents(const PerfContents& contents, TraceVisitor& visitor) {
    const perf::Event& event = contents.event();
    const bool per_cpu = event.layout == perf::Layout::PerCpu;
    tell_what_precedes_trace(contents, visitor);

    CodeHistory::Moment harvested = 0;
    const CodeOfTask code_of = [&](const CpuState& state) {
        if (!per_cpu || !state.timestamp || !event.has_kernel_time) {
            return contents.code().code_of(state.task, harvested);
        }
        const CodeHistory::Moment moment = contents.moment_of(*state.timestamp);
        Code code = contents.code().code_of(state.task, moment);
        code.good_until = contents.end_of(moment);
        return code;
    };
    const auto sources = contents.sources();
    std::optional<RiscvBufferDecoder> riscv;
    std::map<PerfContents::Sink, BufferDecoder> decoders;
    if (are_riscv(event.sources)) {
        riscv.emplace(code_of, visitor);
    }
    // On demand, since the trace IDs of tracers that never wrote frames may be anything.
    const auto decoder_of = [&](PerfContents::Sink sink) -> BufferDecoder& {
        if (!decoders.contains(sink)) {
            std::vector<TraceSource> etms = sources.at(sink);
            std::erase_if(etms, never_fills_frames);
            pass_over_system_ids(
                decoders.try_emplace(sink, etms, code_of, visitor, contents.file().string()).first->second);
        }
        return decoders.at(sink);
    };
    std::map<CpuId, SourceDecoder> bare_decoders;
    FileReader trace(contents.trace_file());
    for (const PerfContents::Buffer& buffer : contents.buffers()) {
        const perf::Origin& origin = buffer.aux.origin;
        if (buffer.is_dropped) {
            const CpuId cpu = origin.cpu != perf::any_cpu ? origin.cpu : contents.source_of(origin.cpu).cpu;
            visitor.discontinuity({cpu, origin.tid}, Discontinuity::LostSync);
        }
        if (buffer.bytes.size == 0) {
            continue;
        }
        harvested = buffer.moment;
        trace.seek(buffer.bytes.position);
        visitor.next_buffer();
        if (!per_cpu) {
            visitor.buffer_of_thread(origin.tid);
        }
        if (!visitor.wants_buffer()) {
            continue;
        }
        // A CPU's ring holds the trace of any task, which only a context ID can name.
        const TaskId task = per_cpu ? unknown_task : origin.tid;
        if (riscv) {
            riscv->start_buffer(sources.at(contents.sink_of(origin.cpu)), task, origin.cpu);
            riscv->decode(trace, buffer.bytes.size);
        } else if (buffer.aux.unformatted) {
            const TraceSource& source = contents.source_of(origin.cpu);
            bare_decoders.try_emplace(source.cpu, source, code_of, visitor, contents.file().string())
                .first->second.decode_buffer(trace, buffer.bytes.size, task);
        } else {
            decoder_of(contents.sink_of(origin.cpu)).decode(trace, buffer.bytes.size, task);
        }
    }
}

}  // namespace

void decode_perf_data(const std::filesystem::path& recording, const std::filesystem::path& symfs,
                      TraceVisitor& visitor) {
    const PerfContents contents(recording, symfs, [&visitor](const InputError& error) { visitor.file_broken(error); });
    decode_in_turns([&contents](TraceVisitor& each) { decode_contents(contents, each); },
                    sum_of(contents.buffers(), [](const PerfContents::Buffer& buffer) { return buffer.bytes.size; }),
                    !are_riscv(contents.event().sources), visitor);
}

}  // namespace tracefab::decode
