// What encoders other than ours send: RV32, addresses of a fixed width, and SiFive's timestamps and messages.
#include "src/decode/riscv/vectors.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// An N-Trace message. Its fixed fields are the low bits of the first of `fields`.
Bytes nexus_message(unsigned code, const std::vector<std::uint64_t>& fields, unsigned fixed_bits = 0) {
    Bytes bytes{static_cast<std::uint8_t>(code << 2U)};
    for (std::uint64_t field : fields) {
        for (int due = static_cast<int>(std::exchange(fixed_bits, 0)) + 1; due > 0 || field != 0;
             due -= 6, field >>= 6U) {
            bytes.push_back(static_cast<std::uint8_t>(field << 2U));
        }
        bytes.back() |= 1U;
    }
    bytes.back() |= 3U;
    return bytes;
}

Bytes nexus_start(std::uint64_t address, const std::vector<std::uint64_t>& time = {}) {
    return nexus_message(9, joined({5, address >> 1U}, time), 4);
}

Bytes nexus_stop(std::uint64_t half_words, const std::vector<std::uint64_t>& time = {}) {
    return nexus_message(33, joined({half_words << 6U | 4U}, time), 6);
}

Recorder decoded_stream(const std::vector<Bytes>& messages, const riscv::TraceSettings& settings,
                        const std::vector<Mapping>& code, const decode::StreamOptions& options) {
    Bytes bytes;
    for (const Bytes& message : messages) {
        bytes = joined(bytes, message);
    }
    Recorder found;
    decode::decode_stream(bytes, settings, code, found, options);
    return found;
}

/// c.jal .+4 on RV32, and c.addiw on RV64; c.nop; c.nop; c.jr ra
std::vector<Mapping> c_jal_at(std::uint64_t address) {
    return {code_at(address, hex_bytes("11 20  01 00  01 00  82 80"))};
}

constexpr decode::StreamOptions on_rv32{.is_rv32 = true, .address_bits = 32};

TEST_CASE("RV32 has C.JAL, and addresses that are not extended") {
    constexpr std::uint64_t at = 0x80000000;
    const Recorder found =
        decoded_stream({nexus_start(at), nexus_stop(4)},
                       {.implicit_return = true, .extend_address = GENERATE(false, true)}, c_jal_at(at), on_rv32);
    CHECK(addresses_in(found) == Addresses{at, at + 4, at + 6, at + 2});
    CHECK((found.ranges.at(0).last == BranchKind::Call && found.ranges.at(0).set == decode::InstructionSet::Rv32));
    CHECK(addresses_in(decoded_stream({nexus_start(at), nexus_stop(3)}, {}, c_jal_at(at), {})) ==
          Addresses{at, at + 2, at + 4});
}

TEST_CASE("E-Trace of RV32 has addresses of 32 bits") {
    constexpr std::uint64_t at = 0x80000000;
    const auto packet = [](const Bits& bits) {
        const Bytes payload = bits.bytes();
        return joined(Bytes{static_cast<std::uint8_t>(payload.size())}, payload);
    };
    // A start at the C.NOP; a return to four bytes below it, with no flag; the end of tracing.
    const Recorder found = decoded_stream(
        {packet(Bits().put(3, 4).put(1, 1).put(3, 2).put(0, 32).put((at + 4) >> 1U, 31).put(3, 2)),
         packet(Bits().put(2, 2).put(~std::uint64_t{1}, 38)), packet(Bits().put(15, 4).put(0, 2).put(1, 2).put(0, 8))},
        {.format = riscv::Format::ETrace}, c_jal_at(at), on_rv32);
    CHECK(addresses_in(found) == Addresses{at + 4, at + 6, at});
    CHECK(found.errors.empty());
}

TEST_CASE("an address of a fixed width is sign-extended after its XOR") {
    constexpr std::uint64_t user = 0x555555550000;
    constexpr std::uint64_t kernel = 0xFFFFFFFF80002000;
    constexpr std::uint64_t difference = (user ^ kernel) & ((std::uint64_t{1} << 49U) - 1);
    const std::vector code{code_at(user, hex_bytes("82 80")), code_at(kernel, hex_bytes("82 80"))};
    const Bytes jump = nexus_message(4, {1U << 2U, difference >> 1U}, 2);
    const std::vector messages{nexus_start(user), jump, jump, nexus_stop(1)};
    CHECK(addresses_in(decoded_stream(messages, {}, code, {.address_bits = 49})) == Addresses{user, kernel, user});
    CHECK(decoded_stream(messages, {}, code, {}).errors.size() == 1);
    CHECK_THROWS_WITH(decoded_stream(messages, {}, code, {.address_bits = 65}), Catch::Contains("from 16 to 64 bits"));
}

TEST_CASE("SiFive's timestamps are XORs, through its own messages and a wrap of the counter") {
    const std::vector messages{nexus_start(0x100, {0xF00}),
                               nexus_message(7, {4, 0x1234, 0xF00 ^ 0xF80}),
                               nexus_message(34, {0, 0xF80 ^ 0xFF0}, 6),
                               nexus_stop(1, {0xFF0 ^ 0x010}),
                               nexus_message(34, {0x40U << 6U | 15U, 1}, 6),
                               nexus_start(0x100, {0x020}),
                               nexus_stop(1)};
    const Recorder found = decoded_stream(messages, {.timestamps = true}, {code_at(0x100, hex_bytes("01 00"))},
                                          {.is_sifive = true, .timestamp_bits = 12});
    CHECK(found.timestamps == std::vector<std::uint64_t>{0xF00, 0xF80, 0xFF0, 0x1010, 0x1020});
    CHECK(addresses_in(found) == Addresses{0x100, 0x100});
    CHECK(found.errors.empty());
}

TEST_CASE("SiFive's encoders may report calls, move the reference with an event, and break off after a count") {
    const Bytes trigger_at_0x104 = nexus_message(34, {(0x100U ^ 0x104U) >> 1U << 6U | 8U}, 6);
    const Bytes return_to_0x100 = nexus_message(4, {2U << 2U, (0x104U ^ 0x100U) >> 1U}, 2);
    const std::vector messages{
        nexus_message(9, {15, 0x40}, 4), nexus_start(0x100), nexus_message(3, {1}), trigger_at_0x104, return_to_0x100,
        nexus_message(27, {2U << 4U}, 4)};
    decode::StreamOptions options{.partial = true, .is_rv32 = true, .address_bits = 32, .is_sifive = true};
    const Recorder found = decoded_stream(messages, {}, c_jal_at(0x100), options);
    CHECK(addresses_in(found) == Addresses{0x100, 0x104, 0x106, 0x100, 0x104});
    CHECK(found.errors.empty());
    options.is_sifive = false;
    CHECK_FALSE(decoded_stream(messages, {}, c_jal_at(0x100), options).errors.empty());
}

}  // namespace
}  // namespace tracefab::test
