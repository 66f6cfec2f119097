// Where the architecture leaves a choice of packets, the ETM makes silicon's. Each sequence here is one that Juno's
// captures show, spelt in the bytes that the architecture gives it.
#include <fmt/ranges.h>

#include "models/etm4/bare_generator.hpp"
#include "models/etm4/etm4_bench.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

constexpr Address here{0x1000};
constexpr Address there{0x1010};
constexpr Address vector_base{0x10'0000};

std::string hex_bytes(std::span<const std::uint8_t> bytes) {
    return fmt::format("{:02x}", fmt::join(bytes, " "));
}

/// Traces both levels. It has sent a plain address already, and is at `here`.
struct Flow : BareGenerator {
    explicit Flow(Privilege privilege = Privilege::User, bool return_stack = false, bool has_erratum = false)
        : BareGenerator({.trace_user = true,
                         .trace_kernel = true,
                         .return_stack = return_stack,
                         .hides_pop_at_fault = has_erratum}) {
        generator.change_context({privilege, {}});
        branch(BranchKind::IndirectJump, here);
        plain();
        sent();
    }

    void branch(BranchKind kind, Address target) {
        generator.retire({pc, target, 0, 1, kind, true}, {});
        pc = target;
    }
    void loop(unsigned times) {
        for (unsigned turn = 0; turn < times; ++turn) {
            branch(BranchKind::Jump, pc);
        }
    }
    /// An instruction that does not branch, before which the last branch's target is sent.
    void plain() {
        generator.retire({pc, pc + Block::full_size, 0, 1}, {});
        pc = pc + Block::full_size;
    }
    std::string jump(Address target) {
        branch(BranchKind::IndirectJump, target);
        plain();
        return sent();
    }
    void interrupt() { generator.trap({TrapKind::Interrupt, std::exchange(pc, vector_base)}, vector_base, {}); }
    /// The bytes since the last call.
    std::string sent() { return hex_bytes(std::span(fifo.tail()).subspan(std::exchange(seen, fifo.tail().size()))); }

    Address pc{0x1100};
    std::size_t seen = 0;
};

TEST_CASE("four taken atoms go as three and one before another packet, and three or five as one packet") {
    const auto [before, expected] =
        GENERATE(table<unsigned, std::string>({{2, "ff 95 04"}, {3, "ff f7 95 04"}, {4, "c1 95 04"}}));
    Flow flow;
    flow.loop(before);
    CHECK(flow.jump(there) == expected);
}

TEST_CASE("four taken atoms go as one packet before a Trace On, and where trace stops") {
    Flow flow;
    flow.loop(4);
    SECTION("Trace On") {
        flow.pc = there;
        flow.plain();
        CHECK(flow.sent() == "c0 04 85 04 08 00 00 00 00 00 00 30");
    }
    SECTION("a stop") {
        flow.generator.stop();
        CHECK(flow.sent() == "c0");
    }
}

TEST_CASE("the first plain address after a sync or a Trace On has 64 bits") {
    Flow flow;
    SECTION("a sync") {
        flow.loop(1);
        flow.generator.request_sync();
    }
    SECTION("Trace On") {
        flow.pc = there;
    }
    flow.plain();
    flow.sent();
    CHECK(flow.jump(here) == "f7 9d 00 08 00 00 00 00 00 00");
    CHECK(flow.jump(here + 8) == "f7 95 02");
    CHECK(flow.jump(here) == "f7 91");
}

TEST_CASE("an address that came with a context is never matched") {
    Flow flow;
    flow.pc = there;
    flow.jump(here);
    CHECK(flow.jump(there) == "f7 95 04");
}

TEST_CASE("an ERET gives its atom, its address and then Exception Return") {
    Flow flow(Privilege::Kernel);
    flow.branch(BranchKind::TrapReturn, there);
    SECTION("within the kernel") {
        flow.plain();
        CHECK(flow.sent() == "f7 95 04 07");
    }
    SECTION("to user mode, whose address has 64 bits however low it is") {
        flow.generator.change_context({});
        flow.plain();
        CHECK(flow.sent() == "f7 85 04 08 00 00 00 00 00 00 30 07");
    }
    SECTION("into another exception") {
        flow.interrupt();
        CHECK(flow.sent() == "f7 95 04 07 06 5c 95 04 9a 00 00 10 00");
    }
}

TEST_CASE("a vector has a context only if that is new") {
    const auto [privilege, vector] = GENERATE(table<Privilege, std::string>(
        {{Privilege::Kernel, "9a 00 00 10 00"}, {Privilege::User, "85 00 00 10 00 00 00 00 00 31"}}));
    Flow flow(privilege);
    flow.interrupt();
    CHECK(flow.sent() == "06 1d 95 01 " + vector);
}

TEST_CASE("an exception straight after a branch is flagged as its target, and its address is no match") {
    Flow flow(Privilege::Kernel, GENERATE(false, true));
    const auto [kind, expected] = GENERATE(table<BranchKind, std::string>(
        {{BranchKind::Jump, "f7 06 5c 95 04"}, {BranchKind::IndirectJump, "f7 95 04 06 5c 95 04"}}));
    flow.branch(kind, there);
    flow.interrupt();
    CHECK(flow.sent() == expected + " 9a 00 00 10 00");
}

TEST_CASE("only a Cortex-A53 opens its trace with an address, and only once") {
    const auto core = GENERATE(Etm4Params::Core::CortexA53, Etm4Params::Core::CortexA57);
    Etm4Bench bench({}, {.core = core});
    bench.write(etm4::prgctlr, 1);
    bench.run_thread([&] {
        for (const Address start : {here, there}) {
            bench.etm.retire({start, start, 0, 1, BranchKind::Jump, true}, bench.cpu);
        }
    });
    bench.write(etm4::prgctlr, 0);
    bench.run_for(Cycle{100});
    CHECK(hex_bytes(bench.sink.bytes_of(some_id)) ==
          hex_bytes(etm4::alignment_sync) + " 01 01 00 " +
              (core == Etm4Params::Core::CortexA53 ? "9d 00 08 00 00 00 00 00 00 " : "") +
              "04 85 00 08 00 00 00 00 00 00 30 f7 04 85 04 08 00 00 00 00 00 00 30 f7");
}

TEST_CASE(
    "with erratum 1185472, a fault at a predicted target is sent with E1:E0 = 10, and with no address before it") {
    const auto sent_for_fault = [](bool has_erratum) {
        Flow flow(Privilege::User, true, has_erratum);
        const Address after_call = flow.pc + Block::full_size;
        flow.branch(BranchKind::Call, there);
        flow.branch(BranchKind::Return, after_call);
        flow.generator.trap({TrapKind::InstructionFault, after_call}, vector_base, {});
        return flow.sent();
    };
    // An Exception packet's second byte is E1, the type and E0. An instruction fault is type 0b01011.
    CHECK_THAT(sent_for_fault(true), Catch::StartsWith("db 06 56"));
    CHECK_THAT(sent_for_fault(false), !Catch::StartsWith("db 06 56"));
}

}  // namespace
}  // namespace tracefab::test
