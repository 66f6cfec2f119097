#include "machine/trace_memory.hpp"

#include "src/machine/board.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

constexpr Address start_of_dram{0x8'8000'0000};

/// A buffer whose frames begin with their numbers, from 1 on.
Buffer numbered_frames(TraceMemory& memory, std::uint64_t count) {
    Buffer buffer = memory.allocate(16 * count).value();
    for (std::uint64_t frame = 0; frame < count; ++frame) {
        memory.write_word(buffer.base + 16 * frame, 4, frame + 1);
    }
    return buffer;
}

using Numbers = std::vector<std::uint64_t>;

Numbers numbers_in(const TraceMemory& memory, const Buffer& buffer) {
    Numbers numbers;
    for (std::uint64_t offset = 0; offset < buffer.size; offset += 16) {
        numbers.push_back(memory.read_word(buffer.address_of(offset), 4));
    }
    return numbers;
}

TEST_CASE("memory is handed out in whole pages, below a limit and up to its end") {
    Board board;
    TraceMemory& memory = board.machine.memory;
    CHECK(memory.allocate(1).value().base == start_of_dram);
    CHECK(!memory.allocate(4097, start_of_dram + 8192));
    CHECK(memory.allocate(4096, start_of_dram + 8192).value().base == start_of_dram + 4096);
    CHECK(!memory.allocate(6 * gibibyte - 8191));
    CHECK(memory.allocate(6 * gibibyte - 8192));
}

TEST_CASE("no page of a scattered buffer touches another, and each address leads back to its offset") {
    Board board;
    const Buffer buffer = board.machine.memory.allocate_scattered(64 * kibibyte, Address{~0ULL}).value();
    REQUIRE(buffer.size == 64 * kibibyte);
    for (std::uint64_t offset = 0; offset < buffer.size; offset += 4096) {
        CHECK(buffer.offset_of(buffer.address_of(offset) + 4095) == offset + 4095);
        CHECK(!buffer.offset_of(buffer.address_of(offset) + 4096));
        CHECK(buffer.contiguous_from(offset + 96) == 4000);
    }
}

TEST_CASE("a copy goes round the ends of both its buffers") {
    Board board;
    TraceMemory& memory = board.machine.memory;
    const Buffer from = numbered_frames(memory, 4);
    const Buffer to = memory.allocate(80).value();
    memory.copy({from, 48, 48}, to, 80 + 48);
    CHECK(numbers_in(memory, to) == Numbers{2, 0, 0, 4, 1});
    CHECK(numbers_in(memory, from) == Numbers{1, 2, 3, 4});
}

TEST_CASE("a rotation, a clearing and a barrier change only their frames") {
    Board board;
    TraceMemory& memory = board.machine.memory;
    const Buffer buffer = numbered_frames(memory, 5);
    memory.rotate({buffer, 16, 48}, 16);
    CHECK(numbers_in(memory, buffer) == Numbers{1, 3, 4, 2, 5});
    memory.clear({buffer, 64, 32});
    CHECK(numbers_in(memory, buffer) == Numbers{0, 3, 4, 2, 0});
    memory.write_barrier({buffer, 80 + 32, 32});
    CHECK(numbers_in(memory, buffer) == Numbers{0, 3, 0x7FFF'FFFF, 2, 0});
}

}  // namespace
}  // namespace tracefab::test
