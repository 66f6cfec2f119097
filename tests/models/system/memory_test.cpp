#include "tracefab/system/memory.hpp"

#include <random>

#include "models/system/axi_master.hpp"

namespace tracefab::test {
namespace {

constexpr Address top_page{(1ULL << 48U) - 4096};

struct MemoryBench : Bench {
    explicit MemoryBench(const SchedulerParams& pace) : Bench(pace) {
        master.axi.bind(memory.add_port());
        other.axi.bind(memory.add_port());
    }

    Memory memory{"memory", {top_page, 4096, Time{9500}, nanoseconds(30)}, clock};
    AxiMaster master{"master", clock};
    AxiMaster other{"other", clock};
};

TEST_CASE("memory takes a beat a cycle on each port, and answers after its latency in whole cycles") {
    MemoryBench bench(GENERATE(each_pace()));
    for (std::uint64_t burst = 0; burst < 3; ++burst) {
        bench.master.write(top_page + burst * 32, 4);
        bench.other.write(top_page + 1024, 4);
    }
    bench.run_to(Cycle{100});
    // The fourth beat arrives on edge 5.
    CHECK(bench.master.replied_at == edges(5 + 10 + 1, 3, 4));
    CHECK(bench.other.replied_at == bench.master.replied_at);

    bench.other.replied_at.clear();
    bench.other.read(top_page + 16, 4);
    bench.other.read(top_page + 88, 2);
    bench.run_to(Cycle{200});
    CHECK(bench.other.replied_at == edges(102 + 30 + 1, 6));
    CHECK(bench.other.first_bytes == std::vector<std::uint8_t>{3, 4, 1, 2, 4, 0});
    CHECK(counter(bench.memory, "bytes_written") == 6ULL * 32);
}

TEST_CASE("memory keeps the responses that are refused, and gives a decode error outside its range") {
    MemoryBench bench(GENERATE(each_pace()));
    bench.master.refuses_until = Cycle{50};
    for (const Address address : {top_page, Address{raw(top_page) - 8}, top_page + 4088, top_page + 4096}) {
        bench.master.write(address, 1);
    }
    bench.run_to(Cycle{100});
    CHECK(bench.master.replied_at == edges(50, 4));
    CHECK(bench.master.responses ==
          std::vector{AxiResponse::Okay, AxiResponse::DecodeError, AxiResponse::Okay, AxiResponse::DecodeError});
    std::array<std::uint8_t, 1> byte{};
    CHECK_FALSE(bench.master.axi.peek(Address{0}, byte));
    CHECK(bench.master.axi.peek(top_page + 4088, byte));
    CHECK(byte[0] == 1);
}

TEST_CASE("sparse memory spends room only on written pages, and keeps all 48 bits of an address") {
    using Four = std::array<std::uint8_t, 4>;
    SparseMemory memory;
    const auto at = [&memory](std::uint64_t address) {
        Four bytes{9, 9, 9, 9};
        memory.read(Address{address}, bytes);
        return bytes;
    };
    memory.write(Address{raw(top_page) - 2}, Four{1, 2, 3, 4});
    CHECK(at(raw(top_page) - 3) == Four{0, 1, 2, 3});
    CHECK(at(raw(top_page) - (1ULL << 47U)) == Four{});
    CHECK(memory.resident_bytes() == 2ULL * 4096);
    memory.discard(Address{raw(top_page) - 100}, 4196);
    CHECK(at(raw(top_page) - 2) == Four{1, 2, 0, 0});
    CHECK(memory.resident_bytes() == 4096);
}

TEST_CASE("a copy in sparse memory takes no room, however it is aligned, until it or its original is written") {
    constexpr std::uint64_t page = 4096;
    const Address to{100 * page};
    const Address from{GENERATE(0ULL, 48ULL)};
    SparseMemory memory;
    memory.write(Address{}, std::vector<std::uint8_t>(9 * page, 7));
    memory.write(Address{7 * page}, std::array<std::uint8_t, 1>{7});
    memory.copy(from, 8 * page, to);
    CHECK(memory.resident_bytes() == 9 * page);
    std::array<std::uint8_t, 1> byte{1};
    memory.write(Address{7 * page}, byte);
    memory.write(to, byte);
    CHECK(memory.resident_bytes() == 11 * page);
    memory.read(to + (7 * page - raw(from)), byte);
    CHECK(byte[0] == 7);
    memory.discard(Address{}, 200 * page);
    CHECK(memory.resident_bytes() == 0);
}

TEST_CASE("sparse memory holds what an array would, through writes, copies and discards") {
    constexpr std::uint64_t page = 4096;
    constexpr std::uint64_t half = 6 * page;
    std::mt19937_64 random(GENERATE(1U, 2U));
    std::vector<std::uint8_t> array(2 * half);
    SparseMemory memory;
    std::uint64_t written = 0;
    for (unsigned step = 0; step < 1000; ++step) {
        const std::uint64_t size = random() % (step % 2 == 0 ? 100 : half);
        const auto place_in = [&](std::uint64_t side) {
            return side * half + round_down(random() % (half - size), random() % 2 == 0 ? 1 : page);
        };
        const std::uint64_t side = random() % 2;
        const std::uint64_t to = place_in(side);
        if (const std::uint64_t choice = random() % 5; choice < 2) {
            written = choice == 0 && written + size < array.size() ? written : to;
            const auto bytes = std::span(array).subspan(written, size);
            std::ranges::generate(bytes, [&random] { return static_cast<std::uint8_t>(random()); });
            memory.write(Address{std::exchange(written, written + size)}, bytes);
        } else if (choice < 4) {
            const std::uint64_t from = place_in(1 - side);
            std::copy_n(&array[from], size, &array[to]);
            memory.copy(Address{from}, size, Address{to});
        } else {
            std::fill_n(&array[round_down(to, page)], page, 0);
            memory.discard(Address{round_down(to, page)}, page);
        }
        std::vector<std::uint8_t> held(array.size());
        memory.read(Address{}, held);
        REQUIRE((held == array));
    }
}

}  // namespace
}  // namespace tracefab::test
