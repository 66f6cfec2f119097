// A hand-assembled AArch64 program, and trace of it whose true addresses are known.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "files/elf/mapping.hpp"
#include "files/perf/symfs.hpp"
#include "files/perf/writer.hpp"
#include "files/snapshot/writer.hpp"
#include "host/binary_file.hpp"
#include "support/judges.hpp"
#include "tracefab/formats/etm4/packets.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab::test {

inline constexpr std::uint32_t plain_configuration = 0x1;
inline constexpr std::uint32_t timed_configuration = 0x841;  ///< Timestamps and context IDs.
inline constexpr std::uint64_t timed_event = 1U << 28U | 1U << 14U;
inline constexpr Address toy_start{0x400000};

/// A Juno's Cortex-A53, with the trace ID that Linux gives it.
inline TraceSource toy_source(std::uint32_t cpu, std::uint32_t configuration = plain_configuration) {
    return {CpuId{cpu}, {configuration, 0x10 + 2 * cpu, 0x28000EA1, 0x4100F403, 0x488, 0, 0xCC}};
}

/// The code lies one page into its file, which ends long before the mapping does.
inline Mapping mapping_of(const std::vector<std::uint32_t>& code, Address start, const std::string& path = "/bin/toy") {
    constexpr std::uint64_t page = 4096;
    Bytes file(page);
    for (const std::uint32_t instruction : code) {
        put_le(file, instruction);
    }
    return {start, round_up(file.size() - page, page), page, path, std::make_shared<const Bytes>(file)};
}

/// Traces rounds of the program, in which a seed decides the branches.
class ToyTracer {
public:
    struct Options {
        Address start = toy_start;
        std::uint64_t leading_nops = 0;    ///< Makes a different program for the same addresses.
        std::optional<TaskId> context_id;  ///< With one, timestamps are traced too.
        std::uint64_t first_timestamp = 1000;
        unsigned seed = 1;
        unsigned calls_per_round = 4;  ///< On average.
    };

    explicit ToyTracer(const Options& options)
        : options_(options), random_(options.seed), time_(options.first_timestamp) {}

    Mapping mapping() const {
        constexpr std::uint32_t nop = 0xD503201F;
        std::vector<std::uint32_t> code(options_.leading_nops, nop);
        code.insert(code.end(), {
                                    nop,         // 00
                                    nop,         // 04
                                    0x94000006,  // 08 bl 20
                                    0x54FFFFC1,  // 0c b.ne 04
                                    0xD4000001,  // 10 svc #0
                                    0xD5033FDF,  // 14 isb
                                    0x17FFFFFA,  // 18 b 00
                                    nop,         // 1c
                                    nop,         // 20
                                    0xB4000040,  // 24 cbz x0, 2c
                                    nop,         // 28
                                    0xD65F03C0,  // 2c ret
                                });
        return mapping_of(code, options_.start, "/bin/toy" + std::to_string(options_.leading_nops));
    }

    /// From the tracer's start to its stop, with a sync every eight rounds.
    void trace(unsigned rounds) {
        etm4::PacketWriter out(packets);
        for (unsigned round = 0; round < rounds; ++round) {
            if (round % 8 == 0) {
                out.synchronise(std::nullopt);
                round == 0 ? resume(out, 0x00) : out.address_with_context(at(0x00), context());
                syncs.push_back(addresses.size());
            }
            run({0x00});
            for (bool again = true; again;) {
                call_function(out);
                again = random_() % options_.calls_per_round != 0;
                run({0x0C});
                out.atom(again);
            }
            run({0x10});
            out.exception(etm4::ExceptionType::Call, at(0x14), false);
            resume(out, 0x14);
            run({0x14, 0x18});
            out.atom(true);
            out.atom(true);
        }
        out.flush_atoms();
    }

    Bytes packets;
    Addresses addresses;
    std::vector<std::size_t> syncs;  ///< How many instructions had run at each.

private:
    Address at(std::uint64_t offset) const { return options_.start + (4 * options_.leading_nops + offset); }
    etm4::PacketContext context() const { return {.context_id = options_.context_id}; }

    void run(std::initializer_list<std::uint64_t> offsets) {
        for (const std::uint64_t offset : offsets) {
            addresses.push_back(raw(at(offset)));
        }
    }

    void resume(etm4::PacketWriter& out, std::uint64_t offset) {
        out.trace_on();
        out.address_with_context(at(offset), context());
        if (options_.context_id) {
            out.timestamp(time_ += 100, std::nullopt);
        }
    }

    void call_function(etm4::PacketWriter& out) {
        const bool skips = random_() % 2 == 0;
        run({0x04, 0x08, 0x20, 0x24});
        out.atom(true);
        out.atom(skips);
        skips ? run({0x2C}) : run({0x28, 0x2C});
        out.atom(true);
        out.address(at(0x0C));
    }

    Options options_;
    std::mt19937 random_;
    std::uint64_t time_;
};

inline ToyTracer toy_run(unsigned rounds, const ToyTracer::Options& options = {}) {
    ToyTracer tracer(options);
    tracer.trace(rounds);
    return tracer;
}

template <class Sequence>
Sequence joined(Sequence first, const Sequence& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

/// The packets of each CPU, taking turns, in frames that end with one of padding.
inline Bytes framed(const std::map<std::uint32_t, Bytes>& packets_by_cpu) {
    constexpr std::size_t turn = 11;
    Formatter formatter;
    Bytes frames;
    const auto push = [&](TraceId id, std::uint8_t byte) {
        if (const PackedFrame* frame = formatter.push(id, byte)) {
            frames.insert(frames.end(), frame->bytes.begin(), frame->bytes.end());
        }
    };
    for (std::size_t start = 0, busy = 1; busy != 0; start += turn) {
        busy = 0;
        for (const auto& [cpu, packets] : packets_by_cpu) {
            for (std::size_t index = start; index < std::min(start + turn, packets.size()); ++index, ++busy) {
                push(toy_source(cpu).registers.trace_id(), packets[index]);
            }
        }
    }
    while (formatter.holds_payload()) {
        push(padding_id, 0);
    }
    frames.push_back(0x01);
    frames.resize(round_up(frames.size(), frame_size));
    return frames;
}

/// The addresses from one of the run's syncs to its end.
inline Addresses from_sync(const ToyTracer& run, std::size_t sync) {
    return {run.addresses.begin() + static_cast<std::ptrdiff_t>(run.syncs.at(sync)), run.addresses.end()};
}

/// What Linux harvests for CPU 0 after a wrap: the barrier, then frames that start 40 bytes before `sync`.
inline Bytes wrapped_before_sync(const ToyTracer& run, std::size_t sync) {
    auto place = run.packets.begin();
    for (std::size_t found = 0; found < sync; ++found) {
        place = std::search(place + 1, run.packets.end(), etm4::alignment_sync.begin(), etm4::alignment_sync.end());
    }
    const Bytes kept(place - 40, run.packets.end());
    return joined(Bytes(barrier_frame.begin(), barrier_frame.end()), framed({{0, kept}}));
}

template <class Write>
void in_pieces(ByteView bytes, Write write) {
    for (std::size_t size = 1; !bytes.empty(); size = size * 3 % 101) {
        write(bytes.first(std::min(size, bytes.size())));
        bytes = bytes.subspan(std::min(size, bytes.size()));
    }
}

inline void write_snapshot(const std::filesystem::path& folder, const std::vector<Bytes>& harvests,
                           const SnapshotDescription& description,
                           SnapshotWriter::Input input = SnapshotWriter::Input::Memory) {
    SnapshotWriter writer(folder / "snapshot", input);
    for (const Bytes& harvest : harvests) {
        in_pieces(harvest, [&writer](ByteView piece) { writer.write(piece); });
        writer.end_harvest({});
    }
    writer.finish(description);
}

/// Writes FOLDER/perf.data and FOLDER/symfs for three CPUs, as a kernel and the perf tool would.
class ToyPerfSession {
public:
    ToyPerfSession(const std::filesystem::path& folder, perf::Layout layout, std::uint64_t config)
        : ToyPerfSession(folder, event(layout, config)) {}
    ToyPerfSession(const std::filesystem::path& folder, const perf::Event& event)
        : folder_(folder), layout_(event.layout), writer_(folder / "perf.data", event) {}

    static perf::Event event(perf::Layout layout, std::uint64_t config) {
        const std::uint32_t configuration = config == timed_event ? timed_configuration : plain_configuration;
        return {.name = "cs_etm/@tmc_etr0/u",
                .layout = layout,
                .config = config,
                .exclude_kernel = true,
                .timestamp_clock = megahertz(50),
                .sources = {toy_source(0, configuration), toy_source(1, configuration), toy_source(2, configuration)}};
    }

    perf::Origin origin(TaskId pid, TaskId tid, std::uint32_t cpu) {
        return {pid, tid, CpuId{cpu}, now_ += microseconds(1)};
    }

    void write(const perf::Record& record) { writer_.write(record); }

    void wait_until(Time time) { now_ = time; }

    void map(TaskId task, const Mapping& code) {
        writer_.write(perf::Mmap2{origin(task, task, 0), code.start, code.size, code.file_offset, code.path});
        mappings_.push_back(code);
    }

    void start(TaskId task, const Mapping& code) {
        writer_.write(perf::Comm{origin(task, task, 0), "toy", true});
        map(task, code);
        writer_.write(perf::ItraceStart{origin(task, task, 0)});
    }

    /// An AUX record for each harvest, then one copy of them all.
    void deliver(const perf::Origin& from, const std::vector<Bytes>& harvests) {
        const std::uint32_t owner = layout_ == perf::Layout::PerCpu ? raw(from.cpu) : raw(from.tid);
        Ring& ring = rings_.try_emplace(owner, Ring{static_cast<std::uint32_t>(rings_.size())}).first->second;
        Bytes all;
        for (const Bytes& harvest : harvests) {
            const bool truncated = !harvest.empty() && harvest.front() == barrier_frame.front();
            writer_.write(perf::Aux{from, ring.head + all.size(), harvest.size(), truncated});
            all = joined(all, harvest);
        }
        writer_.write(perf::Auxtrace{ring.head, all.size(), ring.number, from.tid, from.cpu});
        in_pieces(all, [this](ByteView piece) { writer_.write_trace(piece); });
        writer_.write(perf::FinishedRound{});
        ring.head += all.size();
    }

    void finish() {
        writer_.finish();
        write_symfs(folder_ / "symfs", mappings_);
    }

private:
    struct Ring {
        std::uint32_t number = 0;
        std::uint64_t head = 0;
    };

    std::filesystem::path folder_;
    perf::Layout layout_;
    Time now_;
    std::map<std::uint32_t, Ring> rings_;
    std::vector<Mapping> mappings_;
    perf::Writer writer_;
};

using AddressesByTask = std::map<std::int64_t, Addresses>;

/// One thread, with five AUX records in two copies: one empty, one on another CPU and one that wrapped.
inline AddressesByTask write_per_thread_example(const std::filesystem::path& folder, std::uint64_t config) {
    static constexpr TaskId task{1234};
    const auto run = [config](unsigned seed) {
        return toy_run(60, {.context_id = config == timed_event ? std::optional(task) : std::nullopt,
                            .first_timestamp = seed * 100'000ULL,
                            .seed = seed});
    };
    const std::array runs{run(1), run(2), run(3), run(4)};
    ToyPerfSession session(folder, perf::Layout::PerThread, config);
    session.start(task, runs[0].mapping());
    session.deliver(session.origin(task, task, 0),
                    {framed({{0, runs[0].packets}}), {}, framed({{2, runs[1].packets}})});
    session.deliver(session.origin(task, task, 0), {wrapped_before_sync(runs[2], 3), framed({{0, runs[3].packets}})});
    session.write(perf::Exit{session.origin(task, task, 0), TaskId{1}, TaskId{1}});
    session.finish();
    return {{raw(task),
             joined(joined(runs[0].addresses, runs[1].addresses), joined(from_sync(runs[2], 3), runs[3].addresses))}};
}

/// Two programs at the same addresses share CPU 0. The first moves to CPU 2, and has a child and a thread on CPU 1.
inline AddressesByTask write_per_cpu_example(const std::filesystem::path& folder) {
    static constexpr TaskId first{100};
    static constexpr TaskId second{200};
    static constexpr TaskId child{101};
    static constexpr TaskId thread{102};
    const auto run = [](TaskId task, unsigned order) {
        return toy_run(40, {.leading_nops = task == second ? 3U : 0U,
                            .context_id = task,
                            .first_timestamp = order * 100'000ULL,
                            .seed = order});
    };
    const std::array runs{run(first, 1), run(second, 2), run(child, 3), run(thread, 4), run(first, 5)};
    ToyPerfSession session(folder, perf::Layout::PerCpu, timed_event);
    session.start(first, runs[0].mapping());
    session.start(second, runs[1].mapping());
    session.write(perf::Fork{session.origin(child, child, 0), first, first});
    session.write(perf::Fork{session.origin(first, thread, 0), first, first});
    const perf::Origin early = session.origin(second, second, 0);
    session.deliver(session.origin(first, first, 2), {framed({{2, runs[4].packets}})});
    session.deliver(early, {framed({{0, joined(runs[0].packets, runs[1].packets)}})});
    session.deliver(session.origin(first, thread, 1), {framed({{1, runs[2].packets}}), framed({{1, runs[3].packets}})});
    session.write(perf::Exit{session.origin(child, child, 1), first, first});
    session.finish();
    return {{raw(first), joined(runs[0].addresses, runs[4].addresses)},
            {raw(second), runs[1].addresses},
            {raw(child), runs[2].addresses},
            {raw(thread), runs[3].addresses}};
}

/// Empty if the two are equal.
inline std::string difference(AddressesByTask actual, AddressesByTask expected) {
    std::string text;
    for (const auto& [task, addresses] : actual) {
        expected[task];
    }
    for (const auto& [task, addresses] : expected) {
        const std::string found = difference(actual[task], addresses);
        text += found.empty() ? "" : "task " + std::to_string(task) + ": " + found + "\n";
    }
    return text;
}

}  // namespace tracefab::test
