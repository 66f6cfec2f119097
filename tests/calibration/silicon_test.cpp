// Holds the ETM against trace from real silicon: OpenCSD's test snapshots, which are not part of the project.
#include <cstdlib>
#include <iostream>
#include <map>

#include "decode/decode.hpp"
#include "models/cpu/event_list.hpp"
#include "models/links/link_bench.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "tracefab/etm4/etm4.hpp"

namespace tracefab::test {
namespace {

/// Turns decoded trace back into the events of each CPU.
struct Execution : decode::TraceVisitor {
    void instructions(const decode::InstructionRange& range) override {
        go_to(range.where, range.start);
        events[range.where.cpu].emplace_back(Block{range.start, range.end, 0, range.count, range.last, range.taken});
    }
    void exception(const decode::Exception& taken) override {
        go_to(taken.where, taken.return_address);
        const bool is_call = taken.type == raw(etm4::ExceptionType::Call);
        events[taken.where.cpu].emplace_back(
            Trap{is_call ? TrapKind::SystemCall : TrapKind::Interrupt, taken.return_address});
    }
    /// A branch's target is known only from what follows it.
    void go_to(decode::Where where, Address address) {
        std::vector<CpuEvent>& own = events[where.cpu];
        if (Block* last = own.empty() ? nullptr : std::get_if<Block>(&own.back()); last != nullptr && last->taken) {
            last->next = address;
        }
    }

    std::map<CpuId, std::vector<CpuEvent>> events;
};

TEST_CASE("GCC's instructions take within 2% of the bytes that they took on silicon") {
    const char* captures = std::getenv("TRACEFAB_CAPTURES");
    if (captures == nullptr || !std::filesystem::exists(std::filesystem::path(captures) / "bugfix-exact-match")) {
        std::cout << "SKIPPED: set TRACEFAB_CAPTURES to OpenCSD's decoder/tests/snapshots\n";
        return;
    }
    Execution execution;
    decode::decode_snapshot(std::filesystem::path(captures) / "bugfix-exact-match", execution);

    Bench bench;
    Cpu cpu("cpu", {}, bench.clock);
    Etm4 etm("etm", {.core = Etm4Params::Core::CortexA72}, bench.clock);
    RecordingSink sink("sink", bench.clock);
    cpu.set_tracer(etm);
    cpu.set_vectors({Address{0xFFFF'0000'0808'1400}, Address{0xFFFF'0000'0808'1480}});
    etm.out.bind(sink.in);
    RegisterFile& registers = *etm.registers();
    unlock(registers);
    write_register(registers, etm4::oslar, 0);
    write_register(registers, etm4::traceidr, raw(some_id));
    write_register(registers, etm4::syncpr, 12);
    write_register(registers, etm4::victlr, etm4::event_always | mask_of(etm4::view_started, etm4::exclude_el1));
    bench.run_thread([&] {
        for (auto& of_one_cpu : execution.events) {
            EventList source(std::move(of_one_cpu.second));
            write_register(registers, etm4::prgctlr, 1);
            while (cpu.run(source, {}) != Cpu::Stop::End) {
            }
            write_register(registers, etm4::prgctlr, 0);
            sc_core::wait(1, sc_core::SC_US);
        }
    });
    constexpr double silicon_bytes = 974'488;
    const auto bytes = static_cast<double>(sink.bytes_of(some_id).size());
    std::cout << bytes << " bytes, against " << silicon_bytes << " on silicon\n";
    CHECK(etm.traced_instructions() == 7'581'461);
    CHECK(bytes == Approx(silicon_bytes).epsilon(0.02));
}

}  // namespace
}  // namespace tracefab::test
