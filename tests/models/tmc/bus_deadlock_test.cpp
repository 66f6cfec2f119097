// The two ways in which an ETR with a correct table can hang on its bus.
#include "models/tmc/dma_bench.hpp"

namespace tracefab::test {
namespace {

using Arbitration = InterconnectParams::Arbitration;
using Ordering = InterconnectParams::Ordering;

/// Bursts of 64 bytes from a steady source, on a bus that answers in order.
struct SteadyLoad {
    std::uint32_t slots = 2;
    std::uint64_t cycles_per_byte = 2;
    /// From the edge on which the ETR sends a read's address to the one on which the bus sends it the data.
    std::uint64_t read_cycles = 400;
    EtrParams::ReadReady read_ready = EtrParams::ReadReady::UnlessWriteWaits;
    Ordering ordering = Ordering::InOrder;
    Arbitration arbitration = Arbitration::RoundRobin;
    std::uint32_t read_slots = 0;
    bool scatters = true;
};

Texts hang_under(const SchedulerParams& pace, const SteadyLoad& load) {
    // Memory takes 10 cycles, and the three hops one each.
    DmaBench bench(pace, {.etr = {.read_ready = load.read_ready},
                          .bus = InterconnectParams{.slots = load.slots,
                                                    .read_slots = load.read_slots,
                                                    .ordering = load.ordering,
                                                    .arbitration = load.arbitration,
                                                    .write_latency = nanoseconds(10),
                                                    .read_latency = nanoseconds(load.read_cycles - 10 - 3)},
                          .read_latency = nanoseconds(10),
                          .write_latency = nanoseconds(10)});
    load.scatters ? bench.use_table(scattered_pages(data_base, 4), table_base, 8)
                  : bench.use_flat(data_base, mebibyte, 8);
    bench.start();
    bench.run_for(Cycle{load.read_cycles + 2});
    if (load.scatters) {
        const AxiTransaction& first_read = bench.device.axi.recent().front();
        REQUIRE(first_read.answered - first_read.issued == nanoseconds(load.read_cycles));
    }
    const std::uint64_t bytes = payload_of(frames_in_page + 64);
    for (std::uint64_t byte = 1; byte <= bytes; ++byte) {
        bench.source.queue(some_id, 1, 1, bench.clock.cycle() + Cycle{byte * load.cycles_per_byte});
    }
    bench.run_for(Cycle{bytes * load.cycles_per_byte});
    bench.request_stop();
    bench.run_for(Cycle{2 * load.read_cycles + 1000});
    CHECK(tmc::ready.is_set(bench.read(tmc::sts)) == bench.hang().empty());
    return bench.hang();
}

TEST_CASE("an ETR deadlocks once trace rate times read latency reaches slots times burst size") {
    const SchedulerParams pace = GENERATE(each_pace());
    SteadyLoad load{.slots = GENERATE(2U, 4U, 8U), .cycles_per_byte = GENERATE(2U, 8U)};
    load.arbitration = GENERATE(Arbitration::RoundRobin, Arbitration::WritesFirst, Arbitration::ReadsFirst);
    CAPTURE(load.slots, load.cycles_per_byte, raw(load.arbitration));
    const std::uint64_t time_to_fill_slots = payload_of(load.slots * 64ULL / frame_size) * load.cycles_per_byte;
    // Two beats still fit in the bus's slice and the refusal takes an edge to show, but the read left an edge late.
    load.read_cycles = time_to_fill_slots + 2 + 1 - 1;
    CHECK_FALSE(hang_under(pace, load).empty());
    --load.read_cycles;
    CHECK(hang_under(pace, load).empty());
}

TEST_CASE("the deadlock is told as a cycle") {
    CHECK(hang_under(GENERATE(each_pace()), {}) ==
          Texts{"tmc cannot take read data: it waits for bus to take write data",
                "bus cannot finish its oldest write: it waits to finish its oldest read",
                "bus cannot take write data: its slots are full, and it waits to finish its oldest write or to finish "
                "its oldest read",
                "bus cannot finish its oldest read: it waits for tmc to take read data"});
}

TEST_CASE("with bursts of one beat, the write address is part of the deadlock") {
    DmaBench bench(GENERATE(each_pace()), {.etr = {.read_ready = EtrParams::ReadReady::UnlessWriteWaits},
                                           .bus = InterconnectParams{.slots = 2, .ordering = Ordering::InOrder},
                                           .write_latency = nanoseconds(10)});
    bench.use_table(scattered_pages(data_base, 2), table_base, 1);
    bench.start();
    bench.send(500);
    CHECK(bench.hang().at(0) == "tmc cannot take read data: it waits for bus to take a write address");
}

TEST_CASE("a CATU deadlocks with an ETR that refuses the read behind which its lookup queues") {
    using enum EtrParams::ReadReady;
    const EtrParams::ReadReady read_ready = GENERATE(Always, UnlessWriteWaits);
    DmaBench bench(GENERATE(each_pace()), {.etr = {.read_ready = read_ready}, .catu = CatuParams{}});
    // The ETR's table is the first page of the input, and its data page is two links away.
    const Address tables = table_base + mebibyte;
    put_catu_tables(bench.memory.contents(), tables, 0, {table_base});
    put_catu_tables(bench.memory.contents(), tables, 512, {data_base});
    bench.use_table({Address{2 * mebibyte}});
    bench.write(tmc::dbalo, 0);
    write_register(*bench.catu->registers(), catu::mode, 1);
    write_wide(*bench.catu->registers(), catu::sladdrlo, catu::sladdrhi, tables);
    write_register(*bench.catu->registers(), catu::control, 1);
    bench.start();
    bench.send(1000);
    CHECK((counter(bench.memory, "bytes_written") == 0) == (read_ready == UnlessWriteWaits));
    CHECK(bench.hang() == (read_ready == Always
                               ? Texts{}
                               : Texts{"tmc cannot take read data: it waits for catu to take write data",
                                       "catu cannot take write data: it waits for tmc to take read data"}));
}

TEST_CASE("any one of six changes prevents the deadlock, but slots of its own for the read do not") {
    const SchedulerParams pace = GENERATE(each_pace());
    CHECK(hang_under(pace, {.slots = 4}).empty());
    CHECK(hang_under(pace, {.cycles_per_byte = 4}).empty());
    CHECK(hang_under(pace, {.read_cycles = 200}).empty());
    CHECK(hang_under(pace, {.read_ready = EtrParams::ReadReady::Always}).empty());
    CHECK(hang_under(pace, {.ordering = Ordering::PerChannel}).empty());
    CHECK(hang_under(pace, {.scatters = false}).empty());
    CHECK_FALSE(hang_under(pace, {.read_slots = 2}).empty());
}

TEST_CASE("priority for writes only delays a table read until the page is full") {
    DmaBench bench(GENERATE(each_pace()),
                   {.bus = InterconnectParams{
                        .slots = 1, .ordering = Ordering::InOrder, .arbitration = Arbitration::WritesFirst}});
    const Pages pages = scattered_pages(data_base, 2);
    bench.use_table(pages);
    bench.capture(2 * frames_in_page);
    CHECK(deformat(bench.contents(pages)) == pattern_between(0, payload_of(2 * frames_in_page - 1)));
}

TEST_CASE("a bus that locks up when a read meets a write gives MemErr, and then never answers the first read") {
    DmaBench bench(GENERATE(each_pace()),
                   {.bus = InterconnectParams{.read_write_overlap = InterconnectParams::Overlap::LocksUp}});
    bench.use_flat(table_base + mebibyte, page_bytes);
    bench.capture(frames_in_page - 1);
    CHECK(bench.read(tmc::sts) == at_rest);
    bench.write(tmc::ctl, 0);

    const Pages pages = scattered_pages(data_base, 2);
    bench.use_table(pages);
    bench.capture(frames_in_page);
    CHECK(bench.read(tmc::sts) == 0x3C);
    CHECK(bench.rrp() == pages[0]);
    CHECK(bench.rwp() == pages[0]);
    CHECK(bench.contents(pages) == Bytes(2 * page_bytes));
    CHECK(bench.hang().empty());
    bench.write(tmc::ctl, 0);

    bench.start();
    bench.send(200);
    bench.request_stop();
    bench.run_for(microseconds(5));
    CHECK(bench.read(tmc::sts) == 0x10);
    CHECK(bench.rrp() == table_base);
    CHECK(bench.rwp() == table_base);
    CHECK_THAT(bench.hang().at(0), Catch::StartsWith("bus cannot finish its oldest read: it locked up"));
}

}  // namespace
}  // namespace tracefab::test
