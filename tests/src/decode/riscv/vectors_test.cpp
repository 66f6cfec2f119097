#include "src/decode/riscv/vectors.hpp"

#include <random>
#include <set>

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("every RISC-V vector decodes to the addresses that QEMU ran") {
    const Texts names = vector_names();
    REQUIRE(names.size() == 36);
    for (const std::string& name : names) {
        CAPTURE(name);
        const Vector vector(name);
        const Recorder found = vector.decode(vector.bytes);
        CHECK_THAT(found.errors, Catch::Equals(Texts{}));
        CHECK(mismatch(addresses_in(found), vector.pcs).empty());
    }
}

TEST_CASE("both RISC-V formats give the same ranges and traps") {
    const Vector ntrace("ecalls.trap.k3style.ntrace");
    const Vector etrace("ecalls.trap.delta.etrace");
    const Recorder one = ntrace.decode(ntrace.bytes);
    const Recorder other = etrace.decode(etrace.bytes);

    const auto handler_runs = static_cast<std::size_t>(std::ranges::count(ntrace.pcs, 0xFFFFFFFF80002000));
    REQUIRE(one.exceptions.size() == handler_runs);
    REQUIRE(other.exceptions.size() == handler_runs);
    CHECK(one.exception_returns == handler_runs);
    CHECK(other.exception_returns == handler_runs);
    CHECK(one.exceptions.front().return_address == Address{0x100B6});
    for (std::size_t index = 0; index < handler_runs; ++index) {
        CHECK(one.exceptions[index].type == 2);
        CHECK(other.exceptions[index].type == 2);
        CHECK(one.exceptions[index].return_address == other.exceptions[index].return_address);
    }

    const Vector branches("calls.btm.ntrace");
    const Vector maps("calls.delta.etrace");
    CHECK((branches.decode(branches.bytes).ranges == maps.decode(maps.bytes).ranges));
}

TEST_CASE("N-Trace gives the hart, the task and the time") {
    const Vector vector("calls.k3style.ntrace");
    const Recorder found = vector.decode(vector.bytes);
    CHECK(mismatch(addresses_in(found, CpuId{6}), vector.pcs).empty());
    CHECK(difference(found.by_task, {{1535, vector.pcs}}).empty());
    CHECK(found.timestamps.front() == 0x123456);
    CHECK(found.timestamps.back() == 0x123456 + vector.pcs.size());
    CHECK(std::ranges::is_sorted(found.timestamps));
}

TEST_CASE("full E-Trace addresses show whether they drop their low bit") {
    Vector vector("calls.full.etrace");
    vector.settings.dropped_low_bits = 1;
    CHECK(mismatch(addresses_in(vector.decode(vector.bytes, {.infer_low_bits = true})), vector.pcs).empty());
    CHECK(!vector.decode(vector.bytes).errors.empty());
}

TEST_CASE("a RISC-V stream that is cut anywhere gives its first instructions and an error") {
    const Vector vector(GENERATE("loops.htm-rpth.ntrace", "ecalls.btm-cs8.ntrace", "ecalls.delta-sync16.etrace"));
    std::size_t most = 0;
    for (std::size_t size = 0; size < vector.bytes.size(); ++size) {
        CAPTURE(vector.program, size);
        const Recorder found = vector.decode(ByteView(vector.bytes).first(size));
        REQUIRE(found.errors.size() == 1);
        REQUIRE_THAT(found.errors.front(), Catch::StartsWith("byte "));
        const Addresses decoded = addresses_in(found);
        REQUIRE(is_head_of(decoded, vector.pcs));
        REQUIRE(decoded.size() >= most);
        most = decoded.size();
    }
    CHECK(most > vector.pcs.size() / 2);
}

TEST_CASE("N-Trace that begins anywhere decodes from its next sync") {
    const Vector vector("loops.k3style.ntrace");
    constexpr std::size_t second_sync = 155;  // As libnexus-rv lists it.
    std::set<std::size_t> sizes;
    for (std::size_t cut = 1; cut < vector.bytes.size() / 2; ++cut) {
        CAPTURE(cut);
        const ByteView rest = ByteView(vector.bytes).subspan(cut);
        const Recorder wrapped = vector.decode(rest, {.partial = true});
        REQUIRE_THAT(wrapped.errors, Catch::Equals(Texts{}));
        REQUIRE(is_tail_of(addresses_in(wrapped), vector.pcs));
        sizes.insert(addresses_in(wrapped).size());

        const Recorder shifted = vector.decode(rest);
        REQUIRE(addresses_in(shifted) == addresses_in(wrapped));
        REQUIRE(shifted.errors.empty() == (cut == second_sync));
    }
    // It has a sync every 1,024 instructions.
    CHECK(sizes == std::set{vector.pcs.size() - 2048, vector.pcs.size() - 1024});
}

/// Keeps no instructions, of which a damaged repeat count can give millions.
struct Comparer : decode::TraceVisitor {
    explicit Comparer(std::span<const std::uint64_t> expected) : left(expected) {}

    void instructions(const decode::InstructionRange& range) override {
        differs = differs || range.count > left.size() || left.front() != raw(range.start);
        left = left.subspan(differs ? 0 : range.count);
    }
    void error(const std::string& message) override { errors.push_back(message); }

    std::span<const std::uint64_t> left;
    bool differs = false;
    Texts errors;
};

TEST_CASE("damaged RISC-V trace never crashes or hangs the decoder, and is mostly noticed") {
    std::mt19937 random(1);
    unsigned wrong = 0;
    unsigned noticed = 0;
    for (const std::string& name : vector_names()) {
        const Vector vector(name);
        for (unsigned round = 0; round < 24; ++round) {
            Bytes bytes = vector.bytes;
            for (unsigned change = 0; change <= round / 8; ++change) {
                const auto place = bytes.begin() + static_cast<std::ptrdiff_t>(random() % bytes.size());
                switch (round % 4) {
                    case 0: *place ^= static_cast<std::uint8_t>(1U << random() % 8); break;
                    case 1: *place = static_cast<std::uint8_t>(random()); break;
                    case 2: bytes.erase(place); break;
                    default: bytes.insert(place, 1 + random() % 3, static_cast<std::uint8_t>(random()));
                }
            }
            Comparer found(vector.pcs);
            decode::decode_stream(bytes, vector.settings, vector.code, found);
            for (const std::string& error : found.errors) {
                CAPTURE(name, round, error);
                REQUIRE(error.starts_with("byte "));
                REQUIRE(std::stoul(error.substr(5)) <= bytes.size());
            }
            if (found.differs || !found.left.empty()) {
                ++wrong;
                noticed += found.errors.empty() ? 0 : 1;
            }
        }
    }
    // The formats have no checksum: a flipped branch can describe another path through the program.
    CHECK(wrong > 700);
    CHECK(noticed > wrong * 98 / 100);
}

}  // namespace
}  // namespace tracefab::test
