// A hart with its encoder, a timestamp generator on another clock, and a sink.
#pragma once

#include <vector>

#include "models/cpu/event_list.hpp"
#include "models/links/link_bench.hpp"
#include "models/riscv/random_code.hpp"
#include "models/riscv/vectors.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "tracefab/riscv/encoder.hpp"
#include "tracefab/system/timestamp_generator.hpp"

namespace tracefab::test {

/// What goes on beside a random program.
struct Disturbances {
    bool requests = false;  ///< Flushes, sync requests, and writes to the timestamp generator.
    bool pauses = false;    ///< Tracing is turned off and on.
};

struct EncoderBench : Bench, SyncWitness {
    static constexpr std::uint32_t running = mask_of(riscv::active, riscv::enable, riscv::inst_tracing);
    static constexpr std::uint32_t ntrace_history =
        riscv::trace_format.of(raw(riscv::Format::NTrace)) | riscv::inst_mode.of(riscv::mode_history);

    explicit EncoderBench(const SchedulerParams& pace, const RvEncoderParams& params = {}, std::uint64_t ipc = 1000)
        : Bench(pace), cpu("cpu", {.ipc = Thousandths{ipc}}, clock), encoder("encoder", params, clock) {
        cpu.set_tracer(encoder);
        cpu.set_vectors({RandomCode::handler, RandomCode::handler});
        encoder.set_timestamp_source(time);
        encoder.out.bind(sink.in);
        encoder.attach(ledger);
        encoder.registers()->report_misuse_to(misuse);
        sink.attach(ledger);
        ledger.add_holder("encoder", encoder);
        ledger.add_holder("sink", sink.in);
        ledger.set_witness(*this);
    }

    void synced(EncoderId /*encoder*/, const SyncPoint& point) override {
        if (!point.is_minor) {
            sync_points.push_back(point);
        }
    }

    std::uint32_t read(const Register& which) { return read_register(*encoder.registers(), which); }
    void write(const Register& which, std::uint32_t value) { write_register(*encoder.registers(), which, value); }
    Bytes bytes() const { return sink.bytes_of(TraceId{}); }
    bool is_empty() { return riscv::empty.is_set(read(riscv::tr_te_control)); }
    riscv::TraceSettings settings() {
        return riscv::trace_settings(read(riscv::tr_te_control), read(riscv::tr_te_inst_features),
                                     read(riscv::tr_ts_control), encoder.params().return_stack);
    }

    void trace_only(Field privilege) {
        write(riscv::tr_te_inst_filters, riscv::use_filter0.mask());
        write(riscv::tr_te_filter0_control, mask_of(riscv::filter_enable, riscv::filter_match_privilege));
        write(riscv::tr_te_filter0_match_inst, privilege.mask());
    }

    /// Sets every option at random, and returns the settings for trTeControl.
    std::uint32_t choose_options(RandomCode& code, riscv::Format format, bool filters) {
        using namespace riscv;
        const auto maybe = [&code](Field field) { return field.when(code.below(2) == 0); };
        write(tr_te_control, active.mask());
        std::uint32_t features = source_id.of(code.below(4096));
        features |= source_bits.of(code.below(13));
        for (const Field option :
             {no_address_difference, implicit_return_enable, repeated_history, extend_address_msb}) {
            features |= maybe(option);
        }
        write(tr_te_inst_features, features);
        write(tr_ts_control, ts_active.mask() | maybe(ts_enable));
        if (filters && code.below(2) == 0) {
            trace_only(code.below(2) == 0 ? match_user : match_supervisor);
        }
        std::uint32_t control = trace_format.of(raw(format)) | maybe(send_context);
        control |= inst_mode.of(code.below(2) == 0 ? mode_branches : mode_history);
        control |= sync_mode.of(code.below(4));
        return control | sync_max.of(code.below(5));
    }

    /// Traces a random program under random interrupts, and lets the FIFO drain.
    void trace(RandomCode& code, std::uint32_t control, std::uint64_t blocks, Disturbances disturbances = {}) {
        busy_ = true;
        std::mt19937_64 random(code.below(1000));
        sc_core::sc_spawn([&] {
            for (; busy_; sc_core::wait(scheduler.to_kernel(Time{1 + random() % 200'000}))) {
                disturb(random() % 8, control, disturbances);
            }
        });
        run_thread([&] {
            write(riscv::tr_te_control, running | control);
            run_program(code, blocks);
            busy_ = false;
            write(riscv::tr_te_control, riscv::active.mask() | control);
            do {
                sc_core::wait(1, sc_core::SC_US);
            } while (!is_empty() || !sink.in.empty());
        });
        CHECK_NOTHROW(ledger.audit());
        CHECK(misuse.entries().empty());
    }

    ClockDomain slow_clock{scheduler, megahertz(333)};
    Ledger ledger;
    MisuseLog misuse;
    Cpu cpu;
    RvEncoder encoder;
    TimestampGenerator time{"time", {}, slow_clock};
    RecordingSink sink{"sink", clock};

    std::vector<Step> executed;  ///< What the filter lets through.
    std::vector<SyncPoint> sync_points;

private:
    void disturb(std::uint64_t choice, std::uint32_t control, Disturbances disturbances) {
        if (choice < 3) {
            cpu.interrupt();
        } else if (choice == 3 && disturbances.requests && flushes_ == sink.flushed_at.size()) {
            ++flushes_;
            sink.flush();
        } else if (choice == 4 && disturbances.requests) {
            sink.in.request_sync();
        } else if (choice == 5 && disturbances.requests) {
            write_register(*time.registers(), tsgen::cntcvu, ++epochs_);
        } else if (choice > 5 && disturbances.pauses) {
            write(riscv::tr_te_control, (running | control) & ~riscv::inst_tracing.when(choice == 6));
        }
    }

    void note(const Step& step) {
        const Field wanted = step.context.privilege == Privilege::User ? riscv::match_user : riscv::match_supervisor;
        const RegisterFile& registers = *encoder.registers();
        if (registers[riscv::tr_te_inst_filters] == 0 || wanted.is_set(registers[riscv::tr_te_filter0_match_inst])) {
            executed.push_back(step);
        }
    }

    void run_program(RandomCode& code, std::uint64_t blocks) {
        const Walk user = code.user_walk(blocks);
        EventList source(user.events);
        std::size_t done = 0;
        for (TaskId task{100}; source.peek() != nullptr;) {
            const std::uint64_t before = cpu.retired();
            cpu.run(source, {Privilege::User, task});
            for (std::uint64_t count = cpu.retired() - before; count != 0; --count) {
                note({user.steps[done++].address, {Privilege::User, task}});
            }
            // The kernel is not always replayed.
            if (code.below(4) != 0 && done < user.steps.size()) {
                task = run_kernel(code, task, user.steps[done].address);
            }
        }
    }

    TaskId run_kernel(RandomCode& code, TaskId task, Address resume) {
        Context context{Privilege::Kernel, task};
        const Walk handling = code.kernel_walk(context, resume);
        EventList source(handling.events);
        cpu.mask_interrupts(true);
        while (cpu.run_through(source, {Privilege::Kernel, task}) != Cpu::Stop::End) {
        }
        cpu.mask_interrupts(false);
        for (const Step& step : handling.steps) {
            note(step);
        }
        return context.id;
    }

    bool busy_ = false;
    std::size_t flushes_ = 0;
    std::uint32_t epochs_ = 0;
};

}  // namespace tracefab::test
