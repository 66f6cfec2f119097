// Batches against lockstep, beat by beat on every link of a Juno.
#include <map>
#include <random>

#include "models/cpu/event_list.hpp"
#include "models/support/bench.hpp"
#include "platform/platform.hpp"
#include "src/platform/example.hpp"
#include "support/catch.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "tracefab/etm4/etm4.hpp"
#include "tracefab/links/funnel_registers.hpp"
#include "tracefab/links/replicator_registers.hpp"
#include "tracefab/system/cti_registers.hpp"
#include "tracefab/system/memory.hpp"
#include "tracefab/tmc/tmc_registers.hpp"

namespace tracefab::test {
namespace {

struct TakenBeat {
    Cycle edge;
    std::uint32_t size = 0;
    TraceId id{};

    bool operator==(const TakenBeat&) const = default;
};

struct Crossing {
    std::map<std::string, std::vector<TakenBeat>> beats;  ///< By the name of the input.
    std::vector<std::uint8_t> buffer;
    std::vector<std::uint64_t> counts;
    std::size_t longest_batch = 0;
};

/// Short blocks, of which one in `far_every` ends in a jump to a far address.
std::vector<CpuEvent> branchy_code(std::uint64_t seed, unsigned far_every) {
    std::mt19937_64 random(seed);
    std::vector<CpuEvent> events;
    Address start{0x40'0000};
    for (unsigned index = 0; index < 6000; ++index) {
        Block block = straight_block(start, static_cast<std::uint32_t>(1 + random() % 6));
        const bool is_far = random() % far_every == 0;
        block.branch = is_far ? BranchKind::IndirectJump : BranchKind::Conditional;
        block.taken = is_far || random() % 2 == 0;
        block.next = block.taken ? Address{0x40'0000 + random() % 0x10'0000 * Block::full_size} : block.next;
        start = block.next;
        events.emplace_back(block);
    }
    return events;
}

class BusyJuno : Bench {
public:
    BusyJuno(Pace pace, const std::vector<std::string>& settings)
        : Bench({.pace = pace}), platform_(juno_with(settings), scheduler, ledger_) {
        for (const auto& component : platform_.components()) {
            for (const AtbInput* input : component->ports<AtbInput>()) {
                const_cast<AtbInput*>(input)->on_take = [this, input](const Beats& beats) { note(*input, beats); };
            }
        }
    }

    /// Asking for a count ends a plan, whose rest is taken back.
    void ask_for_counts_every(Time period) {
        sc_core::sc_spawn([this, period] {
            while (true) {
                sc_core::wait(scheduler.to_kernel(period));
                crossing_.counts.push_back(platform_.encoder(CpuId{0})->traced_instructions());
            }
        });
    }

    /// As Linux does. Only a trigger that is attached can lead to a flush.
    void enable_ctis(std::uint32_t channels_of_event) {
        run_for(nanoseconds(10));
        write("cti_cpu0", cti::inen[cti::first_trace_trigger], channels_of_event);
        for (const char* name : {"cti_cpu0", "cti_sys0"}) {
            write(name, cti::appset, 0);
            write(name, cti::control, 1);
        }
    }

    Crossing run(unsigned cpus, unsigned far_every) {
        run_thread([&] {
            open_path();
            std::vector<sc_core::sc_process_handle> threads;
            threads.reserve(cpus);
            for (unsigned cpu = 0; cpu < cpus; ++cpu) {
                threads.push_back(sc_core::sc_spawn([=, this] { trace(cpu, far_every); }));
            }
            for (sc_core::sc_process_handle& thread : threads) {
                if (!thread.terminated()) {
                    sc_core::wait(thread.terminated_event());
                }
            }
            sc_core::wait(200, sc_core::SC_US);
        });
        crossing_.buffer.resize(buffer_size);
        platform_.memory().contents().read(buffer_base, crossing_.buffer);
        return crossing_;
    }

private:
    static constexpr Address buffer_base{0x8'8000'0000};
    static constexpr std::uint32_t buffer_size = 8 * kibibyte;

    void note(const AtbInput& input, const Beats& beats) {
        crossing_.longest_batch = std::max(crossing_.longest_batch, beats.count());
        std::uint32_t begin = beats.begin;
        for (const BeatStamp& stamp : beats.stamps) {
            crossing_.beats[input.name()].push_back({stamp.edge, stamp.end - begin, beats.id});
            begin = stamp.end;
        }
    }
    void write(const std::string& component, const Register& which, std::uint32_t value) {
        RegisterFile& registers = *platform_.find(component)->registers();
        unlock(registers);
        write_register(registers, which, value);
    }
    void start_tmc(const std::string& name, tmc::Mode mode) {
        write(name, tmc::mode, raw(mode));
        write(name, tmc::ffcr, tmc::enable_formatting.mask());
        write(name, tmc::ctl, 1);
    }
    void open_path() {
        write("tmc_etr0", tmc::rsz, buffer_size / tmc::word_size);
        write("tmc_etr0", tmc::axictl, tmc::axi_longest_burst.mask());
        write("tmc_etr0", tmc::dbalo, static_cast<std::uint32_t>(raw(buffer_base)));
        write("tmc_etr0", tmc::dbahi, static_cast<std::uint32_t>(raw(buffer_base) >> 32U));
        start_tmc("tmc_etr0", tmc::Mode::Circular);
        write("replicator0", replicator::idfilter[0], replicator::drop_all_ids.mask());
        start_tmc("tmc_etf0", tmc::Mode::HardwareFifo);
        for (const char* name : {"funnel0", "funnel1", "funnel2"}) {
            write(name, funnel::functl, funnel::hold_time.of(7) | funnel::input_enables.mask());
        }
    }
    void trace(unsigned cpu, unsigned far_every) {
        const std::string etm = "etm" + std::to_string(cpu);
        write(etm, etm4::oslar, 0);
        write(etm, etm4::traceidr, 0x10 + 2 * cpu);
        write(etm, etm4::victlr, etm4::event_always | etm4::view_started.mask());
        write(etm, etm4::prgctlr, 1);
        EventList code(branchy_code(cpu, far_every));
        platform_.cpu(static_cast<CpuId>(cpu)).run(code, {Privilege::User, TaskId{100}});
        write(etm, etm4::prgctlr, 0);
    }

    Ledger ledger_;
    Platform platform_;
    Crossing crossing_;
};

TEST_CASE("in batches, each beat crosses each link on the edge that it has in lockstep") {
    const unsigned cpus = GENERATE(1, 6);
    const unsigned far_every = GENERATE(2, 12);
    // The second fills the ETF, so that back-pressure reaches the ETMs.
    const auto settings = GENERATE(std::vector<std::string>{},
                                   std::vector<std::string>{"tmc_etf0.size=1 KiB", "memory.write_latency=3 us"});
    CAPTURE(cpus, far_every, settings);
    const Crossing stepped = BusyJuno(Pace::Lockstep, settings).run(cpus, far_every);
    const Crossing batched = BusyJuno(Pace::RunAhead, settings).run(cpus, far_every);
    CHECK(stepped.longest_batch == 1);
    CHECK(batched.longest_batch > (cpus == 1 ? 10 : 1));
    CHECK(stepped.beats.at("tmc_etr0.in").size() > 300);
    REQUIRE(batched.beats.size() == stepped.beats.size());
    for (const auto& [input, beats] : stepped.beats) {
        const std::vector<TakenBeat>& others = batched.beats.at(input);
        const std::size_t equal_beats =
            std::mismatch(beats.begin(), beats.end(), others.begin(), others.end()).first - beats.begin();
        INFO(input);
        CHECK(equal_beats == beats.size());
        CHECK(others.size() == beats.size());
    }
    CHECK((batched.buffer == stepped.buffer));
}

TEST_CASE("a CTI that is enabled ends batches only once a trigger is attached") {
    const std::uint32_t channels = GENERATE(0, 1);
    BusyJuno juno(Pace::RunAhead, {});
    juno.enable_ctis(channels);
    CHECK((juno.run(1, 12).longest_batch > 10) == (channels == 0));
}

TEST_CASE("a plan of blocks that make many bytes can be ended at any time, from outside a tick") {
    const auto traced = [](Pace pace, std::optional<Time> period) {
        BusyJuno juno(pace, {"cpu0.ipc=0.5"});
        if (period) {
            juno.ask_for_counts_every(*period);
        }
        return juno.run(1, 1);
    };
    const Time period = nanoseconds(GENERATE(171, 563));
    const Crossing asked = traced(Pace::RunAhead, period);
    CHECK((asked.beats == traced(Pace::RunAhead, std::nullopt).beats));
    CHECK((asked.counts == traced(Pace::Lockstep, period).counts));
    CHECK(asked.counts.back() > 20'000);
}

}  // namespace
}  // namespace tracefab::test
