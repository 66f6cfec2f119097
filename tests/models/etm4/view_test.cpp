#include "models/cpu/event_list.hpp"
#include "models/etm4/etm4_bench.hpp"
#include "models/etm4/naive_logic.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab::test {
namespace {

void set_comparator(RegisterFile& registers, unsigned number, Address address) {
    registers[etm4::acvr[number]] = static_cast<std::uint32_t>(raw(address));
    registers[Register{.offset = etm4::acvr[number].offset + 4}] = static_cast<std::uint32_t>(raw(address) >> 32U);
}

/// What a random program does when nothing interrupts it.
std::vector<CpuEvent> events_of(std::uint64_t seed, std::uint64_t blocks) {
    RandomProgram program(seed, blocks);
    std::vector<CpuEvent> events{program.context()};
    while (const CpuEvent* event = program.peek()) {
        events.push_back(*event);
        program.pop();
        if (std::holds_alternative<Trap>(events.back())) {
            program.enter_kernel(Cpu::Stop::Trap);
            events.emplace_back(program.context());
        }
    }
    return events;
}

/// Comparators on code that the program runs, and a view that uses some of everything.
void program_view(RegisterFile& registers, std::uint64_t seed, bool with_events) {
    using namespace etm4;
    RandomLogic random(seed);
    random.program(registers, seed % 3 == 0 ? 30 : 300);
    std::vector<CpuEvent> blocks = events_of(seed, 150);
    std::erase_if(blocks, [](const CpuEvent& each) { return !std::holds_alternative<Block>(each); });
    for (unsigned number = 0; number < acvr.count; number += 2) {
        const Block& block = std::get<Block>(blocks[random.below(blocks.size())]);
        const Address low = block.address_of(random.below(block.count));
        set_comparator(registers, number, low);
        set_comparator(registers, number + 1, low + Block::full_size * random.below(random.below(2) == 0 ? 8 : 800));
        registers[acatr[number]] = random.few_of(random.few_of(0x300F));
    }
    registers[cidcvr0] = 100 + random.few_of(0x101);
    registers[cidcctlr0] = random.few_of(3);
    registers[vmidcvr0] = random.few_of(1);
    registers[vmidcctlr0] = random.few_of(1);
    registers[viiectlr] = random.below(3) == 0 ? random.few_of(0xF000F) : 0;
    registers[vissctlr] = random.below(4) == 0 ? random.below(0x100) | random.few_of(0xFF0000) : 0;
    registers[victlr] = (random.below(4) == 0 ? event_always : 2 + random.below(6)) |
                        view_started.when(registers[vissctlr] == 0) | exclude_el1.when(random.below(3) == 0);
    registers[configr] |= random.below(1U << 13U) & configr.writable;
    registers[bbctlr] = random.below(2) * random.few_of(0x10F);
    registers[syncpr] = 8;
    registers[tsctlr] = random.event();
    registers[eventctl0r] = random.event() | random.event() << 8U;
    registers[eventctl1r] = with_events ? random.few_of(0x803) | 2U : 0;
    if (random.below(2) == 0) {
        // With no address in the logic, the CPU may skip.
        registers[ssccr0] = 0;
        for (unsigned number = rsctlr.first; number < rsctlr.first + rsctlr.count; ++number) {
            registers[rsctlr[number]] = resource_group.replace(registers[rsctlr[number]], group_counters);
        }
    }
}

/// Follows each instruction with the naive logic, at one a cycle.
struct ViewBench : Etm4Bench {
    explicit ViewBench(const SchedulerParams& pace)
        : Etm4Bench(pace, {.fifo_size = mebibyte, .timestamp_spacing = Cycle{20}}) {}

    bool retire(const Block& block, Clocked& caller) override {
        for (std::uint32_t index = 0; index < block.count; ++index) {
            naive->run_to(clock.cycle() - Cycle{block.count - 1 - index});
            const bool is_excluded = context.privilege == Privilege::Kernel && excludes_kernel;
            retired.push_back(block.address_of(index));
            is_of_level.push_back(!is_excluded);
            if (naive->execute(retired.back(), context.privilege) && !is_excluded) {
                unreported.push_back(retired.back());
            } else {
                unreported.clear();
            }
        }
        if (block.branch != BranchKind::None) {
            report();
        }
        return etm.retire(block, caller);
    }
    void trap(const Trap& trap, Address handler) override {
        naive->run_to(clock.cycle());
        report();
        etm.trap(trap, handler);
    }
    void change_context(const Context& next) override {
        naive->run_to(clock.cycle());
        naive->enter(next.id);
        Etm4Bench::change_context(next);
    }
    void report() {
        in_view.insert(in_view.end(), unreported.begin(), unreported.end());
        unreported.clear();
    }

    std::vector<Address> trace_addresses(std::uint64_t seed) {
        naive.emplace(*etm.registers(), Cycle{});
        excludes_kernel = etm4::exclude_el1.is_set(read(etm4::victlr));
        std::vector<Address> addresses;
        for (const Step& step : without_exceptions(trace(seed, 150).steps)) {
            addresses.push_back(step.address);
        }
        return addresses;
    }

    /// Those of the traced levels that the ETM says it did not hide.
    std::vector<Address> unhidden() const {
        std::vector<Address> addresses;
        for (std::uint64_t number = 0; number < etm.unhidden(); ++number) {
            const std::uint64_t index = number + etm.hidden()->total_before(number);
            if (is_of_level.at(index)) {
                addresses.push_back(retired[index]);
            }
        }
        return addresses;
    }

    std::optional<NaiveLogic> naive;
    bool excludes_kernel = false;
    std::vector<Address> retired;
    std::vector<bool> is_of_level;
    std::vector<Address> unreported;
    std::vector<Address> in_view;  ///< And with nothing out of view before their waypoint or exception.
};

TEST_CASE("OpenCSD gives back just the instructions that random resource logic has in view") {
    std::size_t partial = 0;
    for (std::uint64_t seed = 0; seed < 160; ++seed) {
        CAPTURE(seed);
        const bool with_events = seed % 4 == 0;
        ViewBench bench({Pace::RunAhead, seed});
        program_view(*bench.etm.registers(), seed, with_events);
        const std::vector<Address> decoded = bench.trace_addresses(seed);
        REQUIRE(decoded == bench.unhidden());
        REQUIRE(decoded.size() == bench.etm.traced_instructions());
        // An event may move the instructions of the block that it falls in.
        if (!with_events) {
            REQUIRE(decoded == bench.in_view);
            REQUIRE(std::array{bench.read(etm4::cntvr[0]), bench.read(etm4::cntvr[1]), bench.read(etm4::seqstr)} ==
                    std::array{bench.naive->counts[0], bench.naive->counts[1], bench.naive->sequencer});
            REQUIRE(etm4::shot_fired.is_set(bench.read(etm4::sscsr0)) == bench.naive->has_shot);
        }
        REQUIRE((with_events || etm4::view_started.is_set(bench.read(etm4::victlr)) == bench.naive->is_started));
        partial += !decoded.empty() && bench.etm.hidden()->total() != 0 ? 1 : 0;
    }
    CHECK(partial > 40);
}

/// Counts what its ETM is spared.
struct SkipBench : Etm4Bench {
    using Etm4Bench::Etm4Bench;

    bool retire(const Block& block, Clocked& caller) override { return etm.retire(block, caller); }
    Planned accept_plan(const Plan& plan, Planner& planner) override {
        const Planned accepted = etm.accept_plan(plan, planner);
        planned += accepted.blocks;
        return accepted;
    }
    void conclude_plan() override { etm.conclude_plan(); }
    Cycle begin_silence(Skipper& skipper) override { return etm.begin_silence(skipper); }
    void skip(std::uint64_t instructions) override {
        skipped += instructions;
        etm.skip(instructions);
    }

    /// Software stops and starts the ETM while the CPU runs. Returns all that can be seen of the run.
    std::vector<std::uint64_t> run_toggled(std::uint64_t seed) {
        EventList program(events_of(seed, 400));
        running = true;
        sc_core::sc_spawn([&] {
            for (std::uint32_t turn = 1; running; ++turn) {
                write(etm4::prgctlr, turn % 2);
                sc_core::wait(scheduler.to_kernel(Time{(turn % 2 * 700 + 90) * 1001ULL}));
                sink.in.request_sync();
            }
            write(etm4::prgctlr, 0);
        });
        run_thread([&] {
            while (cpu.run(program, {}) != Cpu::Stop::End) {
            }
            running = false;
            sc_core::wait(1, sc_core::SC_US);
        });
        std::vector<std::uint64_t> seen{etm.position(), etm.hidden()->total(), etm.dropped_instructions(),
                                        etm.traced_instructions()};
        for (const auto& [cycle, beat] : sink.arrivals) {
            seen.push_back(cycle.count());
            seen.insert(seen.end(), beat.bytes().begin(), beat.bytes().end());
        }
        return seen;
    }

    std::uint64_t planned = 0;
    std::uint64_t skipped = 0;
};

TEST_CASE("under random resource logic, skips and plans change no beat") {
    std::uint64_t planned = 0;
    std::uint64_t skipped = 0;
    for (std::uint64_t seed = 0; seed < 90; ++seed) {
        CAPTURE(seed);
        std::vector<std::vector<std::uint64_t>> seen;
        for (const Pace pace : {Pace::Lockstep, Pace::RunAhead}) {
            SkipBench bench({pace, seed},
                            {.width = 8, .fifo_size = 32U << seed % 3 * 2, .timestamp_spacing = Cycle{90}},
                            700 + seed % 4 * 600);
            program_view(*bench.etm.registers(), seed, seed % 5 == 0);
            bench.write(etm4::stallctlr, seed % 7 < 4 ? 0 : mask_of(etm4::instruction_stall, etm4::stall_level));
            seen.push_back(bench.run_toggled(seed));
            planned += bench.planned;
            skipped += bench.skipped;
        }
        REQUIRE(seen[0] == seen[1]);
    }
    CHECK(planned > 1000);
    CHECK(skipped > 10'000);
}

constexpr Address ping{0x40'0000};
constexpr Address pong{0x40'0100};

/// Runs 100 blocks of one jump, at `ping` and `pong` in turn, and returns the packets.
std::vector<std::uint8_t> trace_ping_pong(Etm4Bench& bench) {
    std::vector<CpuEvent> jumps;
    for (int round = 0; round < 50; ++round) {
        jumps.emplace_back(Block{ping, pong, 0, 1, BranchKind::Jump, true});
        jumps.emplace_back(Block{pong, ping, 0, 1, BranchKind::Jump, true});
    }
    EventList program(jumps);
    bench.run_thread([&] {
        bench.write(etm4::prgctlr, 1);
        bench.cpu.run_through(program, {});
        sc_core::wait(1, sc_core::SC_NS);
        bench.write(etm4::prgctlr, 0);
        sc_core::wait(200, sc_core::SC_NS);
    });
    return bench.sink.bytes_of(some_id);
}

TEST_CASE("a counter of an address's matches makes event packets, and a single shot makes one ATB trigger") {
    Etm4Bench bench(GENERATE(each_pace()));
    set_comparator(*bench.etm.registers(), 0, pong);
    bench.write(etm4::rsctlr[2], 0x40001);
    bench.write(etm4::rsctlr[3], 0x20001);
    bench.write(etm4::rsctlr[4], 0x30001);
    bench.write(etm4::cntrldvr[0], 9);
    bench.write(etm4::cntvr[0], 9);
    bench.write(etm4::cntctlr[0], 0x10002);
    bench.write(etm4::ssccr0, 1);
    bench.write(etm4::eventctl0r, 0x03'00'04);
    bench.write(etm4::eventctl1r, 0x804);
    CHECK(std::ranges::count(trace_ping_pong(bench), 0x74) == 5);
    CHECK(bench.sink.bytes_of(trigger_id) == std::vector{raw(some_id)});
    CHECK(bench.read(etm4::sscsr0) == 0x8000'0001);
    CHECK_NOTHROW(bench.ledger.audit());
}

TEST_CASE("a counter makes events while the CPU is idle") {
    Etm4Bench bench(GENERATE(each_pace()));
    bench.write(etm4::rsctlr[2], 0x20001);
    bench.write(etm4::cntrldvr[0], 999);
    bench.write(etm4::cntvr[0], 500);
    bench.write(etm4::cntctlr[0], 0x10001);
    bench.write(etm4::eventctl0r, 2);
    bench.write(etm4::eventctl1r, 0x800);
    bench.write(etm4::prgctlr, 1);
    bench.run_to(Cycle{3000});
    // A trigger leaves on the edge after its event, the first behind the rest of the sync, and arrives an edge later.
    CHECK(bench.sink.cycles() ==
          std::vector{Cycle{2}, Cycle{3}, Cycle{4}, Cycle{502}, Cycle{503}, Cycle{1502}, Cycle{2502}});
    CHECK(bench.sink.bytes_of(trigger_id).size() == 3);
}

TEST_CASE("branches are broadcast inside or outside their ranges") {
    const auto [control, addresses] =
        GENERATE(table<std::uint32_t, long>({{0x000, 99}, {0x100, 0}, {0x101, 50}, {0x001, 49}}));
    Etm4Bench bench({});
    set_comparator(*bench.etm.registers(), 0, ping);
    set_comparator(*bench.etm.registers(), 1, ping + 4);
    bench.write(etm4::configr, etm4::branch_broadcast.mask());
    bench.write(etm4::bbctlr, control);
    // Plain addresses and exact matches. The last jump's target is never sent.
    constexpr int opening_address = 1;
    CHECK(std::ranges::count_if(trace_ping_pong(bench), [](std::uint8_t byte) { return byte >> 4U == 9; }) ==
          opening_address + addresses);
}

}  // namespace
}  // namespace tracefab::test
