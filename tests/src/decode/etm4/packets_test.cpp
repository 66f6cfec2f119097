// OpenCSD confirms each form of packet that the writer makes.
#include "tracefab/formats/etm4/packets.hpp"

#include "src/decode/recorder.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

#include <rapidcheck/catch.h>

namespace tracefab::test {
namespace {

constexpr std::uint32_t every_option = 0x8D1;  ///< Timestamps, VMID, context ID and cycle counts.
constexpr std::uint32_t branch_to_itself_if_equal = 0x54000000;
constexpr std::uint32_t branch_to_register = 0xD61F0000;
constexpr std::uint32_t no_operation = 0xD503201F;

/// A stream that has begun, in code that takes any atoms.
struct PacketStream {
    explicit PacketStream(std::optional<Cycle> threshold = std::nullopt, Address start = toy_start) {
        out.synchronise(threshold);
        resume(start);
    }

    void resume(Address start = toy_start) {
        out.trace_on();
        out.address_with_context(start, {});
    }

    Recorder decode(const std::vector<std::uint32_t>& code = std::vector(256, branch_to_itself_if_equal)) {
        out.flush_atoms();
        Recorder recorder;
        decode::decode_stream(bytes, toy_source(0, every_option).registers, std::vector{mapping_of(code, toy_start)},
                              recorder);
        if (!recorder.errors.empty()) {
            throw std::runtime_error(recorder.errors.front());
        }
        return recorder;
    }

    std::string listing() {
        out.flush_atoms();
        const ScratchDir folder;
        write_snapshot(folder.path(), {framed({{0, bytes}})}, {.sources = {toy_source(0, every_option)}});
        return lister_output(folder.path());
    }

    Bytes bytes;
    etm4::PacketWriter out{bytes};
};

std::vector<bool> atoms_through_opencsd(const std::vector<bool>& atoms) {
    PacketStream stream;
    for (const bool taken : atoms) {
        stream.out.atom(taken);
    }
    std::vector<bool> outcomes;
    for (const decode::InstructionRange& range : stream.decode().ranges) {
        outcomes.push_back(range.taken);
    }
    return outcomes;
}

/// With no image, OpenCSD names each address at which an atom would have it read.
Addresses addresses_through_opencsd(PacketStream& stream, const Addresses& targets,
                                    const std::vector<bool>& with_context = {}) {
    for (std::size_t index = 0; index < targets.size(); ++index) {
        const Address target{targets[index]};
        index < with_context.size() && with_context[index] ? stream.out.address_with_context(target, {})
                                                           : stream.out.address(target);
        stream.out.atom(true);
    }
    return stream.decode({}).unreadable_addresses;
}

TEST_CASE("every pattern of up to ten atoms decodes") {
    for (unsigned marked = 2; marked < 1U << 11U; ++marked) {
        std::vector<bool> atoms;
        for (unsigned rest = marked; rest != 1; rest /= 2) {
            atoms.push_back(rest % 2 == 1);
        }
        REQUIRE(atoms_through_opencsd(atoms) == atoms);
    }
}

TEST_CASE("long runs of atoms decode") {
    for (std::size_t length = 1; length <= 80; ++length) {
        for (const bool taken : {false, true}) {
            std::vector<bool> atoms(length, taken);
            REQUIRE(atoms_through_opencsd(atoms) == atoms);
            atoms.insert(atoms.end(), {!taken, taken});
            REQUIRE(atoms_through_opencsd(atoms) == atoms);
            atoms.insert(atoms.begin(), !taken);
            REQUIRE(atoms_through_opencsd(atoms) == atoms);
        }
    }
}

TEST_CASE("atoms that fit one packet take one") {
    const auto row = GENERATE(table<std::string, int>({{"N", 1},
                                                       {"EN", 2},
                                                       {"NEN", 3},
                                                       {"NEEE", 4},
                                                       {"NNNN", 4},
                                                       {"NENE", 4},
                                                       {"ENEN", 4},
                                                       {"NNNNN", 5},
                                                       {"NENEN", 5},
                                                       {"ENENE", 5},
                                                       {"NEEEE", 5},
                                                       {"EEEN", 6},
                                                       {std::string(24, 'E'), 6},
                                                       {std::string(23, 'E') + "N", 6}}));
    PacketStream stream;
    for (const char atom : std::get<0>(row)) {
        stream.out.atom(atom == 'E');
    }
    CHECK_THAT(stream.listing(),
               Catch::Contains("Atom format " + std::to_string(std::get<1>(row)) + ".; " + std::get<0>(row) + "\n"));
}

TEST_CASE("an address after the first takes the shortest form that holds it") {
    const auto row = GENERATE(table<Addresses, std::string, std::size_t>({
        {{0x4001FC}, "I_ADDR_S_IS0", 2},
        {{0x400200}, "I_ADDR_S_IS0", 3},
        {{0x41FFFC}, "I_ADDR_S_IS0", 3},
        {{0x420000}, "I_ADDR_L_32IS0", 5},
        {{0xFFFFFFFC}, "I_ADDR_L_32IS0", 5},
        {{0x100400000}, "I_ADDR_L_64IS0", 9},
        {{0xFFFF800008010000, 0xFFFF8000F8010000}, "I_ADDR_L_32IS0", 9 + 5},
        {{0x400000}, "Exact Address Match., [0]", 1},
        {{0x400010, 0x400000}, "Exact Address Match., [1]", 2 + 1},
        {{0x400010, 0x400020, 0x400000}, "Exact Address Match., [2]", 2 + 2 + 1},
    }));
    const Addresses& targets = std::get<0>(row);
    PacketStream stream;
    stream.out.address(toy_start);
    const std::size_t preamble = stream.bytes.size();
    CHECK(addresses_through_opencsd(stream, targets) == targets);
    CHECK(stream.bytes.size() - preamble == std::get<2>(row) + targets.size());
    CHECK_THAT(stream.listing(), Catch::Contains(std::get<1>(row)));
}

TEST_CASE("any series of addresses decodes, with and without contexts and across syncs") {
    rc::prop("", [](const std::vector<bool>& with_context) {
        PacketStream stream;
        Addresses all;
        Addresses decoded_so_far;
        for (int stretch = 0; stretch < 3; ++stretch) {
            Addresses targets{*rc::gen::element<std::uint64_t>(0, 0x1000, 0x5500001000, 0xFFFF800008010000)};
            while (targets.size() < 30) {
                const std::uint64_t near = *rc::gen::elementOf(targets);
                const std::uint64_t change = *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()) >>
                                             *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 64));
                targets.push_back(round_down(near ^ change, 4));
            }
            all = joined(all, targets);
            decoded_so_far = addresses_through_opencsd(stream, targets, with_context);
            stream.out.synchronise(std::nullopt);
        }
        RC_ASSERT(decoded_so_far == all);
    });
}

TEST_CASE("contexts decode, alone and with an address") {
    PacketStream stream;
    stream.out.context({1, 0xA5, TaskId{0x89ABCDEF}});
    stream.out.atom(true);
    stream.out.address_with_context(toy_start + 8, {0, std::nullopt, TaskId{7}});
    stream.out.atom(true);
    const std::size_t before = stream.bytes.size() + 1;
    stream.out.address_with_context(Address{0xFFFF800008010000}, {2, 3, TaskId{8}});
    CHECK(stream.bytes.size() - before == etm4::longest_packet);
    CHECK(stream.decode().by_task ==
          AddressesByTask{{static_cast<std::int32_t>(0x89ABCDEF), {0x400000}}, {7, {0x400008}}});
    CHECK_THAT(stream.listing(),
               Catch::Contains("Context Packet.; Ctxt: AArch64,EL1, NS; CID=0x89abcdef; VMID=0x00a5;") &&
                   Catch::Contains("64 bit, IS0.; Addr=0x0000000000400008; Ctxt: AArch64,EL0, NS; CID=0x00000007;") &&
                   Catch::Contains("Addr=0xFFFF800008010000; Ctxt: AArch64,EL2, NS; CID=0x00000008; VMID=0x0003;"));
}

TEST_CASE("timestamps of every width decode, also the first after a sync") {
    const bool syncs = GENERATE(false, true);
    PacketStream stream;
    std::vector<std::uint64_t> values;
    for (unsigned bit = 0; bit < 64; ++bit) {
        const std::uint64_t power = 1ULL << bit;
        for (const std::uint64_t value : {power - 1, power, power, power + 1, power | (power - 1), std::uint64_t{5}}) {
            if (syncs) {
                stream.out.synchronise(std::nullopt);
                stream.resume();
            }
            stream.out.timestamp(value, std::nullopt);
            stream.out.atom(true);
            values.push_back(value);
        }
    }
    CHECK(stream.decode().timestamps == values);
}

TEST_CASE("cycle counts decode in all three formats, unknown, and with a timestamp") {
    const std::uint64_t threshold = GENERATE(4, 256, 4000);
    PacketStream stream(Cycle{threshold});
    std::vector<std::optional<Cycle>> counts{std::nullopt};
    for (std::uint64_t count = threshold; count < 4096; ++count) {
        counts.emplace_back(Cycle{count});
    }
    for (const std::optional<Cycle> count : counts) {
        stream.out.atom(true);
        stream.out.cycle_count(count);
    }
    for (const std::uint64_t count : {1, 127, 128, 4095}) {
        stream.out.timestamp(count * 1000, Cycle{count});
        counts.emplace_back(Cycle{count});
    }
    const Recorder found = stream.decode();
    CHECK(found.cycle_counts == counts);
    CHECK(found.timestamps == std::vector<std::uint64_t>{1000, 127'000, 128'000, 4'095'000});
    CHECK(found.ranges.size() == counts.size() - 4);
    const std::string listing = stream.listing();
    for (const std::string format : {"I_CCNT_F1", "I_CCNT_F2", "I_CCNT_F3"}) {
        CHECK(listing.find(format) != std::string::npos);
    }
}

TEST_CASE("exceptions decode in mid-block and at a branch target") {
    using etm4::ExceptionType;
    const auto type = GENERATE(ExceptionType::Call, ExceptionType::Trap, ExceptionType::InstructionFault,
                               ExceptionType::DataFault, ExceptionType::Irq);
    PacketStream stream;
    stream.out.exception(type, toy_start + 8, false);
    stream.resume(toy_start + 8);
    stream.out.atom(true);
    stream.out.exception(type, toy_start + 4, true);
    stream.resume(toy_start + 4);
    stream.out.atom(true);
    stream.out.address(toy_start);
    stream.out.exception_return();
    stream.out.atom(true);
    Recorder found = stream.decode({no_operation, no_operation, no_operation, branch_to_register});
    CHECK(found.exceptions ==
          std::vector<decode::Exception>{{{}, raw(type), toy_start + 8, false}, {{}, raw(type), toy_start + 4, true}});
    CHECK(found.by_task[-1] == Addresses{0x400000, 0x400004, 0x400008, 0x40000C, 0x400004, 0x400008, 0x40000C, 0x400000,
                                         0x400004, 0x400008, 0x40000C});
    CHECK(found.exception_returns == 1);
}

TEST_CASE("an overflow keeps the atoms before it, and decoding resumes at the sync") {
    using decode::Discontinuity;
    PacketStream stream;
    stream.out.atom(false);
    stream.out.atom(false);
    stream.out.overflow();
    stream.out.synchronise(std::nullopt);
    stream.resume(toy_start + 0x40);
    stream.out.atom(true);
    Recorder found = stream.decode();
    CHECK(found.by_task[-1] == Addresses{0x400000, 0x400004, 0x400040});
    CHECK(found.discontinuities == std::vector{Discontinuity::NewBuffer, Discontinuity::TraceOn,
                                               Discontinuity::Overflow, Discontinuity::TraceOn});
}

}  // namespace
}  // namespace tracefab::test
