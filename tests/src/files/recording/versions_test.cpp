// Files that are put together by hand, field by field, from the manual's tables.
#include <elf.h>
#include <libdeflate.h>
#include <zstd.h>

#include "files/recording/reader.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {
namespace {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

void put_field(Bytes& out, const Bytes& field) {
    out.insert(out.end(), field.begin(), field.end());
}
void put_field(Bytes& out, std::unsigned_integral auto field) {
    put_le(out, field);
}

Bytes joined(const auto&... fields) {
    Bytes out;
    (put_field(out, fields), ...);
    return out;
}

/// One task: a loop of two blocks five times, a system call that sleeps, and the first block again.
struct HandMade {
    static constexpr Block first{Address{0x100}, Address{0x108}, 0, 2, BranchKind::Conditional, false};
    static constexpr Block second{Address{0x108}, Address{0x100}, 0, 3, BranchKind::Jump, true};
    static constexpr Trap call{TrapKind::SystemCall, Address{0x100}};

    explicit HandMade(U32 format) : version(format) {
        const Bytes reserved(version >= 3 ? 3 : 0);
        const Bytes blocks = joined(U32{2}, U64{0x100}, U64{8}, U64{0}, U32{2}, U8{3}, U8{0}, reserved, U64{0x108},
                                    U64{0} - 8, U64{0}, U32{3}, U8{2}, U8{1}, reserved);
        // The relations: it starts no task, awaits none, does not exec, prints 6 bytes and keeps its CPUs.
        const Bytes trap = joined(U8{0}, U64{0x100}, U32{101}, U64{7}, U8{0}, U32{0},
                                  version >= 2 ? joined(U32{0}, U32{0}, U8{0}, U32{0}, U32{6}, U32{0}) : Bytes{});
        const Bytes turn = joined(U16{0}, U16{1});
        if (version < 3) {
            chunk = joined(blocks, U32{1}, trap, U32{12}, turn, turn, turn, turn, turn, U16{2}, U16{0});
            return;
        }
        table = joined(blocks, U32{2}, U16{0}, turn, turn, U16{0xFFFF}, turn, turn);
        chunk = joined(U32{0}, U32{2}, U32{4}, U16{0xFFFE}, turn, U16{0}, U32{0});
        traps = joined(U32{1}, U64{25}, U64{0}, trap);
    }

    std::shared_ptr<RecordingReader> open() const {
        Bytes file = joined(Bytes{'T', 'F', 'R', 'E', 'C', 'O', 'R', 'D'}, version);
        const auto section = [&file](const Bytes& content) {
            Bytes field(ZSTD_compressBound(content.size()));
            field.resize(ZSTD_compress(field.data(), field.size(), content.data(), content.size(), 1));
            Bytes entry =
                joined(file.size(), field.size(), content.size(), libdeflate_crc32(0, field.data(), field.size()));
            put_field(file, field);
            return entry;
        };
        Bytes index = joined(U32{1}, section(chunk), U64{0});
        if (version >= 3) {
            index = joined(U32{1}, section(table), index, U32{0});
            put_field(index, section(traps));
        }
        const Bytes directory = section(joined(U8{1}, U32{0}, U32{1}, U32{1000}, U32{0}, U16{EM_AARCH64}, U32{1},
                                               U8{'a'}, Bytes(version >= 2 ? 4 : 0), U32{0}, U64{27}, index));
        write_whole_file(scratch / "a.tfr", joined(file, directory, Bytes{'T', 'F', 'R', 'E', 'C', 'E', 'N', 'D'}));
        return std::make_shared<RecordingReader>(scratch / "a.tfr");
    }

    std::vector<CpuEvent> events() const {
        std::vector<CpuEvent> all;
        for (Replay replay(open(), 0, 0); replay.peek() != nullptr; replay.pop()) {
            all.push_back(*replay.peek());
        }
        return all;
    }

    ScratchDir scratch;
    U32 version;
    Bytes table;
    Bytes chunk;
    Bytes traps;
};

TEST_CASE("each version of the format opens whole") {
    const HandMade made(GENERATE(1U, 2U, 3U));
    CAPTURE(made.version);
    std::vector<CpuEvent> expected;
    for (int turn = 0; turn < 5; ++turn) {
        expected.insert(expected.end(), {HandMade::first, HandMade::second});
    }
    expected.insert(expected.end(), {HandMade::call, HandMade::first});
    CHECK(bool{made.events() == expected});

    const std::shared_ptr<RecordingReader> whole = made.open();
    CHECK(whole->tasks().at(0).name == "a");
    CHECK(std::get<Block>(*Replay(whole, 0, 18).peek()).start == Address{0x10C});
    for (const auto& reader : {whole, std::make_shared<RecordingReader>(RecordingReader::OutlineOf{*whole})}) {
        Replay replay(reader, 0, 25);
        CHECK(bool{*replay.peek() == CpuEvent{HandMade::call}});
        CHECK(replay.request().system_call == 101);
        CHECK(replay.request().sleep == nanoseconds(7));
        CHECK(replay.request().printed == (made.version >= 2 ? 6 : 0));
    }
}

TEST_CASE("a reserved field that is in use asks for a newer tracefab") {
    HandMade made(3);
    constexpr std::size_t after_taken = 4 + 30;
    const std::array<U8*, 5> fields{&made.table[after_taken], &made.table[after_taken + 1],
                                    &made.table[after_taken + 2], &made.chunk[made.chunk.size() - 4],
                                    &made.traps[4 + 8]};
    *fields.at(GENERATE(range(0, 5))) = 1;
    CHECK_THROWS_WITH(made.events(), Catch::Contains("which this tracefab lacks; use a newer one"));
}

TEST_CASE("a trap inside a path is refused, and so is a path that extends itself") {
    HandMade inside(3);
    inside.traps[4] = 10;
    CHECK_THROWS_WITH(inside.events(), Catch::Contains("a trap lies inside a path"));
    HandMade circular(3);
    circular.table[circular.table.size() - 10] = 0xFE;
    CHECK_THROWS_WITH(circular.events(), Catch::Contains("a path is impossible"));
}

TEST_CASE("a wrong table, chunk or list of traps with a right checksum is refused, or has the task's instructions") {
    HandMade made(GENERATE(2U, 3U));
    const U8 change = GENERATE(as<U8>(), 0x01, 0xFF);
    std::size_t refused = 0;
    for (Bytes* section : {&made.table, &made.chunk, &made.traps}) {
        for (U8& byte : *section) {
            byte ^= change;
            try {
                std::uint64_t instructions = 0;
                for (const CpuEvent& event : made.events()) {
                    instructions += std::holds_alternative<Block>(event) ? std::get<Block>(event).count : 0;
                }
                CHECK(instructions == 27);
            } catch (const InputError&) {
                ++refused;
            }
            byte ^= change;
        }
    }
    CHECK(refused > 50);
}

}  // namespace
}  // namespace tracefab::test
