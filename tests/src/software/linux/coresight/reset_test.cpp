// One test for every type of component: after a reset it does just what a new one does.
#include <fmt/format.h>

#include <map>
#include <random>
#include <set>

#include "config/json_syntax.hpp"
#include "models/cpu/event_list.hpp"
#include "software/linux/coresight/arm/stm_driver.hpp"
#include "software/linux/coresight/bus.hpp"
#include "software/linux/sink_names.hpp"
#include "src/machine/board.hpp"
#include "support/catch.hpp"
#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/stm/stm.hpp"

namespace tracefab::test {
namespace {

/// It has the types that no shipped platform has.
constexpr std::string_view other_types = R"({"format": 1, "name": "others",
    "clocks": {"cpu": "1 GHz", "fast": "500 MHz", "slow": "100 MHz"},
    "components": {
        "cpu0": {"type": "cpu", "isa": "aarch64", "clock": "cpu"},
        "etm0": {"type": "etm4", "base": "0x10000", "cpu": "cpu0"},
        "slices": {"type": "sync_bridge", "clock": "fast"},
        "crossing": {"type": "async_bridge", "clock": "fast", "out_clock": "slow"},
        "debug": {"type": "power_domain"},
        "etb": {"type": "etb", "base": "0x20000", "clock": "slow", "size": "2 KiB", "domain": "debug", "damage_every": 5}},
    "links": [["etm0", "slices"], ["slices", "crossing"], ["crossing", "etb"]]})";

/// And those on the way to memory, which are slow enough to hold the trace back.
constexpr std::string_view slow_memory = R"({"format": 1, "name": "slow_memory",
    "clocks": {"cpu": "1 GHz", "bus": "500 MHz"},
    "components": {
        "cpu0": {"type": "cpu", "isa": "aarch64", "clock": "cpu"},
        "etm0": {"type": "etm4", "base": "0x10000", "cpu": "cpu0"},
        "etr": {"type": "etr", "base": "0x20000", "clock": "bus", "outstanding_writes": 1},
        "smmu": {"type": "smmu", "clock": "bus", "miss_time": "1 us"},
        "memory": {"type": "memory", "write_latency": "100 ns-400 ns: 1"}},
    "links": [["etm0", "etr"], ["etr", "smmu"]]})";

struct Case {
    std::string platform;
    std::string sink;

    PlatformDescription description() const {
        return platform.empty()
                   ? describe_platform(parse_json(sink == "etr" ? slow_memory : other_types, "others"), shipped_types())
                   : shipped_platform(platform);
    }
};

const std::vector<Case> cases{
    {"juno", "tmc_etr0"}, {"juno", "tmc_etf0"},     {"juno", "tpiu0"},  {"etb10", "etb0"}, {"soc600", "tmc_etr0"},
    {"n2", "trbe0"},      {"ramsink", "ram_sink0"}, {"k3", "tmc_etr0"}, {"", "etb"},       {"", "etr"}};

std::vector<CpuEvent> random_code(std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<CpuEvent> events;
    Address start{0x40'0000};
    for (unsigned index = 0; index < 3000; ++index) {
        Block block = straight_block(start, static_cast<std::uint32_t>(1 + random() % 6));
        block.branch = random() % 3 == 0 ? BranchKind::IndirectCall : BranchKind::Conditional;
        block.taken = block.branch != BranchKind::Conditional || random() % 2 == 0;
        start = block.next = block.taken ? Address{0x40'0000 + random() % 0x10'0000 * Block::full_size} : block.next;
        events.emplace_back(block);
    }
    return events;
}

/// A ring that is never full, for a TRBE.
struct EndlessRing : os::RingHandles {
    bool overwrite() const override { return true; }
    bool is_open(const Processor& /*cpu*/) const override { return true; }
    const BufferPart& space(const Processor& /*cpu*/) const override { return all; }
    std::uint64_t wake_mark(const Processor& /*cpu*/) const override { return all.size; }
    void skip(Processor& /*cpu*/, std::uint64_t /*bytes*/) override {}
    void close(Processor& /*cpu*/, const os::Harvest& /*harvest*/) override {}
    bool open(Processor& /*cpu*/) override { return true; }
    void halt(Processor& /*cpu*/) override {}

    BufferPart all;
};

/// A TRBE shows its CPU's translation registers, which a reset of the TRBE leaves alone.
bool is_of_cpu(std::string_view register_name) {
    return register_name.starts_with("TTBR") || register_name.starts_with("TCR");
}

/// What can be seen of each component, by its name.
using Sights = std::map<std::string, std::string>;

class Subject : BoardWith<os::LinuxMachine> {
public:
    enum class Past : std::uint8_t { None, Traced, TracedAndScribbled };

    explicit Subject(const Case& which)
        : BoardWith(which.description(), os::DriverParams{}, os::OsParams{}),
          paths_(os::paths_to(machine.firmware, machine.firmware.find(which.sink), Place("test"))) {
        os::give_trace_ids(paths_, {}, Place("test"));
        ring_.all = {*machine.memory.allocate(mebibyte), 0, mebibyte};
        for (const auto& component : platform.components()) {
            for (const AtbInput* input : component->ports<AtbInput>()) {
                const_cast<AtbInput*>(input)->on_take = [this, input](const Beats& beats) { note(*input, beats); };
            }
        }
    }

    /// Of a session that begins when the board is new, or has just been reset.
    Sights sights_after(Past past) {
        run({[&](Processor& cpu) {
            if (past != Past::None) {
                live_through(cpu, past);
            }
            sights_.clear();
            look();
            cpu.delay(microseconds(1));
            trace(cpu, 2, true);
            look();
        }});
        CHECK_NOTHROW(ledger.audit());
        return sights_;
    }

private:
    void live_through(Processor& cpu, Past past) {
        trace(cpu, 1, false);
        if (past == Past::TracedAndScribbled) {
            reset_all();
            scribble();
            cpu.delay(microseconds(20));
        }
        reset_all();
        // Every clock has an edge then, as at the start.
        born_ = milliseconds(10);
        cpu.delay(born_ - cpu.now());
        reset_all();
    }
    void reset_all() { std::ranges::for_each(platform.components(), &Component::reset); }
    void scribble() {
        std::mt19937 random(1);
        for (const auto& component : platform.components()) {
            RegisterFile* file = component->registers();
            for (std::uint32_t offset = RegisterFile::page_size; file != nullptr && offset != 0;) {
                const std::optional<Register> each = file->declaration_at(offset -= 4U);
                if (each && each->offset == offset && each->access != Access::ReadOnly && !is_of_cpu(each->name)) {
                    file->write_whole(offset, offset == management::lar.offset ? management::unlock_key : random());
                }
            }
        }
    }

    /// Unless it `ends`, it leaves everything running, with trace on its way.
    void trace(Processor& cpu, std::uint64_t seed, bool ends) {
        os::CoresightBus& devices = drivers_.emplace_back(machine);
        devices.probe(cpu);
        const os::Path& path = paths_.front();
        os::Sink& sink = devices.sink(path);
        // The first lease is for the session that is compared, which so has the same addresses whatever came before.
        while (leases_.size() < (ends ? 1U : 2U)) {
            leases_.push_back(path.sink->type->is_core_sink() ? sink.lease_to_fill(ring_.all.buffer, ring_).value()
                                                              : sink.lease_for_sysfs({}).value());
        }
        os::SinkLease& lease = ends ? leases_.front() : leases_.back();
        REQUIRE(devices.enable_path(cpu, path, lease));
        REQUIRE(devices.enable_source(cpu, path, {.context_id = true, .timestamps = true, .return_stack = true}));
        send_messages(cpu, devices, lease, seed, ends);
        EventList code(random_code(seed));
        cpu.cpu().run(code, {Privilege::User, TaskId{100}});
        if (ends) {
            look();
            devices.disable_source(cpu, path);
            devices.disable_path(cpu, path);
        }
        if (lease.captured) {
            machine.memory.peek(lease.captured->frames, [&](ByteView bytes) { add_bytes(sink.name(), bytes); });
        }
    }

    void send_messages(Processor& cpu, os::CoresightBus& devices, os::SinkLease& lease, std::uint64_t seed, bool ends) {
        for (const ComponentDescription* stm : machine.firmware.with_role(Role::SystemSource)) {
            const os::Path path = os::find_path(machine.firmware, *stm, *paths_.front().sink).value();
            REQUIRE(devices.enable_path(cpu, path, lease));
            REQUIRE(dynamic_cast<os::StmDriver&>(devices.driver_of(*stm)).enable(cpu, TraceId{1}));
            for (std::uint64_t number = 0; number < 21; ++number) {
                dynamic_cast<Stm&>(*platform.find(stm->name))
                    .post({.address = 0x100 * seed, .bytes = 4, .value = number});
            }
            cpu.delay(microseconds(1));
            if (ends) {
                devices.disable_path(cpu, path);
            }
        }
    }

    void add_bytes(const std::string& name, ByteView bytes) {
        sights_[name] += fmt::format("{:02x}\n", fmt::join(bytes, ""));
    }
    void note(const AtbInput& input, const Beats& beats) {
        const ClockDomain& edges = input.owner().clock();
        std::uint32_t begin = beats.begin;
        for (const BeatStamp& stamp : beats.stamps) {
            sights_[input.name()] += fmt::format("{} bytes at edge {}\n", stamp.end - std::exchange(begin, stamp.end),
                                                 (stamp.edge - edges.edge_at(born_)).count());
        }
    }
    void look() {
        scheduler.settle();
        for (const auto& component : platform.components()) {
            std::string& sight = sights_[component->name()];
            sight += fmt::format("{} ps: {}, {}\n", (machine.now() - born_).count(), component->state_name(),
                                 component->fill().value_or(BufferFill{}).level);
            const RegisterFile* file = component->registers();
            for (std::uint32_t offset = 0; file != nullptr && offset < RegisterFile::page_size; offset += 4) {
                const std::string name = file->declaration_at(offset) ? file->name_of(offset) : "";
                if (!name.empty() && !is_of_cpu(name)) {
                    sight += fmt::format("{} = {:#x}\n", name, file->peek(offset));
                }
            }
        }
    }

    std::vector<os::Path> paths_;
    std::deque<os::CoresightBus> drivers_;
    std::deque<os::SinkLease> leases_;
    EndlessRing ring_;
    Time born_;
    Sights sights_;
};

std::string first_difference(std::string_view one, std::string_view other) {
    const auto same = static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
    const std::size_t line = one.substr(0, same).rfind('\n') + 1;
    return one == other ? "" : fmt::format("{:.60} | against | {:.60}", one.substr(line), other.substr(line));
}

TEST_CASE("after a reset a component has the registers of a new one, and moves each byte on the same edge") {
    const Case& which = cases[GENERATE(range<std::size_t>(0, cases.size()))];
    const auto past = GENERATE(Subject::Past::Traced, Subject::Past::TracedAndScribbled);
    CAPTURE(which.platform, which.sink, past);
    const Sights of_new = Subject(which).sights_after(Subject::Past::None);
    const Sights of_reset = Subject(which).sights_after(past);
    CHECK(of_new.at(which.sink + ".in").size() > 10'000);
    REQUIRE(of_reset.size() == of_new.size());
    for (const auto& [name, sight] : of_new) {
        INFO(name);
        CHECK_THAT(first_difference(of_reset.at(name), sight), Catch::Equals(""));
    }
}

TEST_CASE("that test has every type") {
    std::set<std::string_view> tested;
    for (const Case& which : cases) {
        for (const ComponentDescription& component : which.description().components) {
            tested.insert(component.type->name);
        }
    }
    for (const ComponentType& type : shipped_types()) {
        INFO(type.name);
        CHECK(tested.contains(type.name));
    }
}

}  // namespace
}  // namespace tracefab::test
