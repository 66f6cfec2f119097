// A CPU with its ETM, a witness between them, and OpenCSD's reading of the trace.
#pragma once

#include <string>
#include <vector>

#include "decode/decode.hpp"
#include "models/etm4/random_program.hpp"
#include "models/links/link_bench.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/etm4/etm4.hpp"

namespace tracefab::test {

/// An instruction, or an exception with its return address.
struct Step {
    Address address{};
    TaskId task = decode::unknown_task;
    std::uint32_t exception = 0;

    bool operator==(const Step&) const = default;
};

struct Decoded : decode::TraceVisitor {
    void instructions(const decode::InstructionRange& range) override {
        for (std::uint32_t index = 0; index < range.count; ++index) {
            steps.push_back({range.start + index * Block::full_size, range.where.task});
        }
    }
    void exception(const decode::Exception& taken) override {
        steps.push_back({.address = taken.return_address, .exception = taken.type});
    }
    void timestamp(decode::Where /*where*/, std::uint64_t value) override { timestamps.push_back(value); }
    void cycle_count(decode::Where /*where*/, std::optional<Cycle> cycles) override { counts.push_back(cycles); }
    void unreadable(decode::Where /*where*/, Address /*address*/) override { errors.emplace_back("unreadable"); }
    void error(const std::string& message) override { errors.push_back(message); }

    std::vector<Step> steps;
    std::vector<std::uint64_t> timestamps;
    std::vector<std::optional<Cycle>> counts;
    std::vector<std::string> errors;
};

inline std::vector<Step> without_exceptions(std::vector<Step> steps) {
    std::erase_if(steps, [](const Step& step) { return step.exception != 0; });
    return steps;
}

inline void check_same(const std::vector<Step>& decoded, const std::vector<Step>& expected) {
    const auto first_difference = std::mismatch(decoded.begin(), decoded.end(), expected.begin(), expected.end());
    const std::size_t equal_steps = first_difference.first - decoded.begin();
    CHECK(equal_steps == expected.size());
    CHECK(decoded.size() == expected.size());
}

struct Etm4Bench : Bench, Tracer, TimestampSource {
    static constexpr std::uint32_t view_everything = etm4::event_always | etm4::view_started.mask();
    static constexpr std::uint64_t first_timestamp = (1ULL << 56U) - 3000;

    explicit Etm4Bench(const SchedulerParams& pace, const Etm4Params& params = {.fifo_size = mebibyte},
                       std::uint64_t ipc = 1000)
        : Bench(pace), cpu("cpu", {.ipc = Thousandths{ipc}}, clock), etm("etm", params, clock) {
        cpu.set_tracer(*this);
        cpu.set_vectors(RandomProgram::vectors);
        etm.set_timestamp_source(*this);
        etm.out.bind(sink.in);
        etm.attach(ledger);
        sink.attach(ledger);
        unlock(*etm.registers());
        write(etm4::oslar, 0);
        write(etm4::traceidr, raw(some_id));
        write(etm4::victlr, view_everything);
    }

    std::uint32_t read(const Register& which) { return read_register(*etm.registers(), which); }
    void write(const Register& which, std::uint32_t value) { write_register(*etm.registers(), which, value); }

    bool retire(const Block& block, Clocked& caller) override {
        if (!etm.retire(block, caller)) {
            return false;
        }
        first_retired_at = std::min(first_retired_at, clock.cycle());
        const Field excluded = context.privilege == Privilege::User ? etm4::exclude_el0 : etm4::exclude_el1;
        last_was_in_view = !excluded.is_set(etm.registers()->peek(etm4::victlr.offset));
        const bool names_task = etm4::trace_context_id.is_set(etm.registers()->peek(etm4::configr.offset));
        for (std::uint32_t index = 0; last_was_in_view && index < block.count; ++index) {
            executed.push_back({block.address_of(index), names_task ? context.id : decode::unknown_task});
        }
        return true;
    }
    void trap(const Trap& trap, Address handler) override {
        if (std::exchange(last_was_in_view, false)) {
            executed.push_back(
                {.address = trap.return_address, .exception = trap.kind == TrapKind::SystemCall ? 2U : 14U});
            trapped_at.push_back(clock.cycle());
        }
        etm.trap(trap, handler);
    }
    void change_context(const Context& next) override {
        context = next;
        etm.change_context(next);
    }
    std::uint64_t timestamp() const override { return first_timestamp + clock.cycle().count(); }

    /// Traces a random program under random interrupts, and lets the FIFO drain.
    Decoded trace(std::uint64_t seed, std::uint64_t blocks) {
        RandomProgram program(seed, blocks);
        running = true;
        sc_core::sc_spawn([&] {
            std::mt19937_64 random(seed);
            while (running) {
                cpu.interrupt();
                sc_core::wait(scheduler.to_kernel(Time{1 + random() % 300'000}));
            }
        });
        run_thread([&] {
            write(etm4::prgctlr, 1);
            for (Cpu::Stop stop{}; (stop = cpu.run(program, program.context())) != Cpu::Stop::End;) {
                program.enter_kernel(stop);
            }
            running = false;
            write(etm4::prgctlr, 0);
            do {
                sc_core::wait(1, sc_core::SC_US);
            } while (!etm4::status_idle.is_set(read(etm4::statr)) || !sink.in.empty());
        });
        return decode(program.mappings());
    }

    Decoded decode(std::span<const Mapping> code) {
        Decoded decoded;
        decode::decode_stream(
            sink.bytes_of(some_id),
            {read(etm4::configr), read(etm4::traceidr), read(etm4::idr[0]), read(etm4::idr[1]), read(etm4::idr[2])},
            code, decoded);
        CAPTURE(decoded.errors);
        CHECK(decoded.errors.empty());
        CHECK_NOTHROW(ledger.audit());
        return decoded;
    }

    Ledger ledger;
    Cpu cpu;
    Etm4 etm;
    RecordingSink sink{"sink", clock};

    bool running = false;
    Context context;
    bool last_was_in_view = false;
    std::vector<Step> executed;  ///< What the filters let through.
    Cycle first_retired_at = Cycle::never();
    std::vector<Cycle> trapped_at;
};

}  // namespace tracefab::test
