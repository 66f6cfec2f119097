// The worked examples of the E-Trace specification, and packets packed by hand for what the vectors lack.
#include "files/riscv/etrace_reader.hpp"
#include "src/decode/riscv/vectors.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// A stream of packets with full addresses and a return stack of four, none of them compressed.
class Packets {
public:
    struct Flags {
        bool notify = false;
        bool updiscon = false;
        std::optional<unsigned> depth;
    };

    Packets& start(std::uint64_t address, unsigned context = 0) {
        return add(Bits().put(3, 4).put(1, 1).put(0, 2).put(context, 32).put(address >> 1U, 63));
    }
    Packets& interrupt(std::uint64_t address, bool at_handler) {
        Bits bits = Bits().put(7, 4).put(1, 1).put(0, 2).put(0, 32).put(5, 5).put(1, 1);
        return add(bits.put(at_handler ? 1 : 0, 1).put(address >> 1U, 63));
    }
    Packets& context(unsigned context) { return add(Bits().put(11, 4).put(0, 2).put(context, 32)); }
    Packets& support(unsigned status, unsigned options = 0, unsigned mode = 0) {
        return add(Bits().put(15, 4).put(1, 1).put(mode, 1).put(status, 2).put(options, 11));
    }
    Packets& raw_packet(const std::string& payload) { return add(Bits().put(hex_bytes(payload))); }
    Packets& address(std::uint64_t address) { return this->address(address, {}); }
    Packets& address(std::uint64_t address, const Flags& flags) {
        const bool updiscon = flags.updiscon != flags.notify;
        Bits bits = Bits().put(2, 2).put(address >> 1U, 63).put(flags.notify ? 1 : 0, 1).put(updiscon ? 1 : 0, 1);
        return add(
            bits.put(flags.depth.has_value() != updiscon ? 1 : 0, 1).put(flags.depth.value_or(updiscon ? 7 : 0), 3));
    }

    Packets& then(const Packets& more) {
        bytes_ = joined(bytes_, more.bytes_);
        return *this;
    }

    Recorder decode(const std::vector<Mapping>& code, bool implicit_return = false, bool partial = false) const {
        Recorder found;
        decode::decode_stream(bytes_,
                              {.format = riscv::Format::ETrace,
                               .implicit_return = implicit_return,
                               .full_address = true,
                               .return_stack_bits = 2},
                              code, found, {.partial = partial});
        return found;
    }
    Addresses pcs(const std::vector<Mapping>& code, bool implicit_return = false) const {
        const Recorder found = decode(code, implicit_return);
        CHECK_THAT(found.errors, Catch::Equals(Texts{}));
        return addresses_in(found);
    }

private:
    Packets& add(const Bits& bits) {
        const Bytes payload = bits.bytes();
        bytes_.push_back(static_cast<std::uint8_t>(payload.size()));
        bytes_ = joined(bytes_, payload);
        return *this;
    }

    Bytes bytes_;
};

constexpr unsigned ended = 1;
constexpr unsigned packets_lost = 2;
constexpr unsigned ended_at_jump_target = 3;

/// 100: nop; 102: nop; 104: nop; 106: jr a0. 200: nop; 202: nop.
const std::vector<Mapping> jump_loop{code_at(0x100, hex_bytes("01 00  01 00  01 00  02 85")),
                                     code_at(0x200, hex_bytes("01 00  01 00"))};

/// 100: jal 108; 104: nop; 106: nop; 108: jal 110; 10C: nop; 10E: ret; 110: ret.
const std::vector<Mapping> nested_calls{
    code_at(0x100, hex_bytes("EF 00 80 00  01 00  01 00  EF 00 80 00  01 00  82 80  82 80"))};

TEST_CASE("the E-Trace specification's packets have the fields that it gives") {
    const auto [payload, fields] = GENERATE(table<std::string, std::string>({
        {"05 04 01 00 80 00", "Branches branches=1 branch_map=0x0 address=0x80000104"},
        {"32 04 00 00 02", "Address address=0x8000010c"},
        {"BD AA AA 68 00 00 20", "Branches branches=15 branch_map=0x5555 address=0x800001a2"},
        {"77 00 00 00 00 81 88 00 00 20",
         "Trap branch=1 privilege=3 context=0x0 ecause=2 interrupt=0 thaddr=0 address=0x80000222 tval=0x0"},
        {"77 00 00 00 80 33 6C 00 00 20",
         "Trap branch=1 privilege=3 context=0x0 ecause=7 interrupt=1 thaddr=1 address=0x800001b0"},
        {"1F 04", "Support ienable=1 qual_status=0 ioptions=0x4"},
        {"73 00 00 00 00 91 82 00 10", "Start branch=1 privilege=3 context=0x0 address=0x20010522"},
        {"73 00 00 00 00 D8 00 00 40", "Start branch=1 privilege=3 context=0x0 address=0x800001b0"},
    }));
    const Bytes bytes = hex_bytes(payload);
    const auto size = static_cast<std::uint8_t>(bytes.size());
    CHECK(describe(read_etrace(joined({size}, bytes), {.dropped_low_bits = 0})) == fields);
    // As the specification sends it with six bits of srcID and two of type, which together pass for a wider srcID.
    CHECK(describe(read_etrace(joined({size, 0x85}, bytes), {.src_bits = 8, .dropped_low_bits = 0})) == fields);
}

TEST_CASE("E-Trace tells the first visit to an address from a jump back to it") {
    const Addresses once{0x100, 0x102};
    const Addresses twice{0x100, 0x102, 0x104, 0x106, 0x102};
    CHECK(Packets().start(0x100).address(0x102).support(ended).pcs(jump_loop) == once);
    CHECK(Packets().start(0x100).address(0x102).support(ended_at_jump_target).pcs(jump_loop) == twice);
    CHECK(Packets().start(0x100).address(0x102).address(0x200).support(ended).pcs(jump_loop) ==
          Addresses{0x100, 0x102, 0x104, 0x106, 0x102, 0x104, 0x106, 0x200});
    CHECK(Packets().start(0x100).address(0x102, {.notify = true}).address(0x200).support(ended).pcs(jump_loop) ==
          Addresses{0x100, 0x102, 0x104, 0x106, 0x200});
    CHECK(Packets().start(0x100).address(0x102).interrupt(0x200, true).support(ended).pcs(jump_loop) ==
          Addresses{0x100, 0x102, 0x200});
    CHECK(Packets()
              .start(0x100)
              .address(0x102, {.updiscon = true})
              .interrupt(0x200, true)
              .support(ended)
              .pcs(jump_loop) == Addresses{0x100, 0x102, 0x104, 0x106, 0x102, 0x200});
}

TEST_CASE("an E-Trace trap at a jump's target retires nothing there") {
    const Recorder found =
        Packets().start(0x100).address(0x106).interrupt(0x102, false).start(0x200).support(ended).decode(jump_loop);
    CHECK(addresses_in(found) == Addresses{0x100, 0x102, 0x104, 0x106, 0x200});
    CHECK(found.exceptions == std::vector<decode::Exception>{{decode::Where{}, 14, Address{0x102}, true}});
}

TEST_CASE("E-Trace leaves out the returns that its stack predicts") {
    CHECK(Packets().start(0x100).address(0x106).support(ended).pcs(nested_calls, true) ==
          Addresses{0x100, 0x108, 0x110, 0x10C, 0x10E, 0x104, 0x106});
    SECTION("but for one that goes elsewhere, which its depth names") {
        CHECK(Packets().start(0x100).address(0x106, {.depth = 2}).support(ended).pcs(nested_calls, true) ==
              Addresses{0x100, 0x108, 0x110, 0x106});
        CHECK(Packets().start(0x100).address(0x106, {.depth = 1}).support(ended).pcs(nested_calls, true) ==
              Addresses{0x100, 0x108, 0x110, 0x10C, 0x10E, 0x106});
    }
    SECTION("and a depth tells the visits to an address apart") {
        CHECK(Packets().start(0x100).address(0x108, {.depth = 0}).support(ended).pcs(nested_calls, true) ==
              Addresses{0x100, 0x108, 0x110, 0x10C, 0x10E, 0x104, 0x106, 0x108});
    }
    SECTION("and a sync empties the stack") {
        CHECK(Packets().start(0x100).start(0x110).address(0x104).support(ended).pcs(nested_calls, true) ==
              Addresses{0x100, 0x108, 0x110, 0x104});
    }
}

TEST_CASE("E-Trace contexts name the task") {
    Packets packets = Packets().start(0x100, 7).start(0x104, 8).context(9).address(0x200).support(ended);
    const Recorder found = packets.decode(jump_loop);
    CHECK(found.by_task == AddressesByTask{{7, {0x100, 0x102}}, {8, {0x104}}, {9, {0x106, 0x200}}});
    // The second sync begins at byte 14.
    CHECK(found.ranges[0].offset < 14);
    CHECK(found.ranges[1].offset >= 14);
}

TEST_CASE("E-Trace resumes after a loss, an error and code that no image has") {
    const Recorder lost = Packets().start(0x100).support(packets_lost).start(0x202).support(ended).decode(jump_loop);
    CHECK(addresses_in(lost) == Addresses{0x100, 0x202});
    CHECK(lost.count(decode::Discontinuity::Overflow) == 1);
    CHECK(lost.errors.empty());

    const Recorder astray = Packets().start(0x106).address(0x400).address(0x200).support(ended).decode(jump_loop);
    CHECK(addresses_in(astray) == Addresses{0x106, 0x200});
    CHECK(astray.unreadable_addresses == Addresses{0x400});

    // A branch that no map explains.
    const std::vector branch{code_at(0x100, hex_bytes("01 00  01 C1  01 00"))};
    const Recorder wrong =
        Packets().start(0x100).address(0x104).address(0x104).start(0x104).support(ended).decode(branch);
    CHECK(wrong.errors == Texts{"byte 14: the branch map lacks the branch at 0x102"});
    CHECK(addresses_in(wrong) == Addresses{0x104});
}

TEST_CASE("E-Trace gives no path in a mode or with a field that it does not know") {
    const auto [packets, error] = GENERATE(table<Packets, std::string>({
        {Packets().support(0, 0, 1).start(0x100).address(0x200), "encoder_mode 1"},
        {Packets().support(0, 2).start(0x100).address(0x200), "implicit exceptions"},
        {Packets().start(0x100).address(0x200, {.depth = 1}), "irreport"},
        {Packets().start(0x100).raw_packet("02 04 00 00 00 00 00 00 00 5A"), "more fields"},
        {Packets().start(0x100).raw_packet("04"), "format 0"},
    }));
    const bool partial = GENERATE(false, true);
    CAPTURE(error, partial);
    // The trace before and after it decodes.
    const Packets sound = Packets().support(0).start(0x202).support(ended);
    const Recorder found = Packets(sound).then(packets).then(sound).decode(jump_loop, false, partial);
    REQUIRE(found.errors.size() == 1);
    CHECK_THAT(found.errors.front(), Catch::Contains(error));
    CHECK(addresses_in(found) == Addresses{0x202, 0x202});
}

TEST_CASE("E-Trace that may be cut needs no alignment sequence where it begins as an encoder does") {
    const Packets run = Packets().start(0x100).address(0x200).support(ended);
    CHECK(addresses_in(Packets().support(0).then(run).decode(jump_loop, false, true)) ==
          Addresses{0x100, 0x102, 0x104, 0x106, 0x200});
    for (Packets cut : {Packets().address(0x102).support(0), Packets().support(0).address(0x102)}) {
        const Recorder found = cut.then(run).decode(jump_loop, false, true);
        CHECK(found.ranges.empty());
        CHECK_THAT(found.errors.at(0), Catch::Contains("nothing decodes"));
    }
}

TEST_CASE("E-Trace that leads into an endless loop is an error") {
    const Recorder found = Packets().start(0x100).address(0x200).decode({code_at(0x100, hex_bytes("01 A0"))});
    CHECK(found.errors == Texts{"byte 14: the trace leads into an endless loop at 0x100"});
}

}  // namespace
}  // namespace tracefab::test
