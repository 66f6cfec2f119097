#include "models/tmc/dma_bench.hpp"

namespace tracefab::test {
namespace {

constexpr Address catu_input{0x10'0000};
constexpr std::uint32_t catu_ready = 1U << 8U;
constexpr std::uint32_t catu_address_error = 1U << 0U;
constexpr std::uint32_t catu_axi_error = 1U << 4U;

struct CatuBench : DmaBench {
    explicit CatuBench(const SchedulerParams& pace, Time read_latency = nanoseconds(100))
        : DmaBench(pace, {.etr = soc600_etr(), .catu = CatuParams{}, .read_latency = read_latency}) {}

    /// Maps `pages` from page number `first` of the input, and points the ETR at them.
    void map(const Pages& pages, std::uint64_t first = 0) {
        put_catu_tables(memory.contents(), table_base, first, pages);
        use_flat(catu_input + first * page_bytes, pages.size() * page_bytes);
        set_pointers(catu_input + first * page_bytes);
    }
    void translate(Address table = table_base) {
        run_for(one_cycle);
        write_register(*catu->registers(), catu::mode, 1);
        write_wide(*catu->registers(), catu::sladdrlo, catu::sladdrhi, table);
        write_wide(*catu->registers(), catu::inaddrlo, catu::inaddrhi, catu_input);
        enable(true);
    }
    void enable(bool enabled) { write_register(*catu->registers(), catu::control, enabled ? 1 : 0); }
    std::uint32_t status() { return read_register(*catu->registers(), catu::status); }
};

TEST_CASE("a CATU that is disabled or passes through reads no table, and adds a cycle each way") {
    CatuBench bench(GENERATE(each_pace()));
    CHECK(read_register(*bench.catu->registers(), management::pidr[0]) == 0xEE);
    bench.enable(GENERATE(false, true));
    bench.use_flat(data_base, page_bytes);
    bench.set_pointers(data_base);
    bench.start();
    bench.send(10);
    CHECK(bench.stop() == 3 + 8 + 1 + 100 + 1 + 2);
    CHECK(deformat(bench.contents(data_base, 64)) == pattern_between(0, 40));
    CHECK(counter(*bench.catu, "table_reads") == 0);
}

TEST_CASE("a CATU translates across its tables, and back when the buffer wraps") {
    CatuBench bench(GENERATE(each_pace()));
    const std::uint64_t first = GENERATE(0, 254, 510);
    const Pages pages = scattered_pages(Address{0x7F00'0000'0000}, 4);
    bench.map(pages, first);
    bench.translate();
    const std::uint64_t beyond = frames_in_page + 8;
    bench.capture(4 * frames_in_page + beyond);
    CHECK(bench.read(tmc::sts) == (at_rest | tmc::full.mask()));
    CHECK(bench.rwp() == catu_input + first * page_bytes + beyond * frame_size);
    CHECK(deformat(unwrapped(bench.contents(pages), beyond * frame_size)) ==
          pattern_between(payload_of(beyond), payload_of(4 * frames_in_page + beyond - 1)));
    // The entry after the buffer's end was fetched ahead, but never used.
    CHECK(bench.status() == 0);
    CHECK(bench.misuses().empty());

    FrameNames names;
    bench.ledger.memory().copy(pages[2], frames_in_page, names);
    REQUIRE(names.ranges ==
            std::vector<ByteRange>{{payload_of(2 * frames_in_page), payload_of(frames_in_page), EncoderId{1}}});
    bench.ledger.deliver(names.ranges[0]);
}

TEST_CASE("a CATU reads the first entry when enabled, and each next one as writing reaches a page") {
    CatuBench bench(GENERATE(each_pace()));
    bench.map(scattered_pages(data_base, 3), 254);
    bench.translate();
    bench.start();
    bench.queue_bytes(payload_of(2 * frames_in_page + 16));
    const auto slot = [](std::uint64_t index) { return table_base + index * 8; };
    CHECK(addresses_of(bench.watch(bench.catu->out, false, 3000)) ==
          Pages{slot(0), slot(254), slot(255), slot(511), slot(1024), slot(1025)});
}

TEST_CASE("the entry that a CATU fetched ahead lets the first burst of a page pass at once") {
    CatuBench bench(GENERATE(each_pace()), nanoseconds(500));
    const Pages pages = scattered_pages(data_base, 3);
    bench.map(pages);
    bench.translate();
    bench.run_for(microseconds(1));
    bench.start();
    bench.queue_bytes(payload_of(3 * frames_in_page));
    const std::vector<AxiTransaction> writes = bench.watch(bench.device.axi, true, 3200);
    CHECK(writes.size() == 3 * page_bytes / 128);
    for (const AxiTransaction& write : writes) {
        REQUIRE(write.answered - write.issued == nanoseconds(16 + 100 + 2));
    }
}

TEST_CASE("an address that a CATU cannot translate sets ADDRERR, and gives the ETR MemErr") {
    CatuBench bench(GENERATE(each_pace()));
    const Pages pages = scattered_pages(data_base, 3);
    bench.map(pages, 255);
    Address table = table_base;
    std::uint32_t status = catu_address_error;
    std::uint64_t written = 0;
    Texts misuses{"bad_table catu.SLADDRLO"};
    SECTION("an invalid entry") {
        put_word(bench.memory.contents(), table_base + 2 * page_bytes + 8, raw(pages[2]));
        written = 2 * page_bytes;
    }
    SECTION("an invalid link") {
        put_word(bench.memory.contents(), table_base + 511ULL * 8, raw(table_base + 2 * page_bytes));
        written = page_bytes;
    }
    SECTION("an address below the input") {
        bench.use_flat(Address{0}, 3 * page_bytes);
        bench.set_pointers(Address{0});
        misuses = {"dma_outside_buffer catu.INADDRLO"};
    }
    SECTION("a table that cannot be read, which sets AXIERR too") {
        table = unmapped_page;
        status |= catu_axi_error;
    }
    bench.translate(table);
    bench.capture(3 * frames_in_page);
    CHECK(tmc::memory_error.is_set(bench.read(tmc::sts)));
    CHECK(counter(bench.memory, "bytes_written") == written);
    CHECK(bench.status() == status);
    CHECK(bench.misuses() == misuses);
    bench.enable(false);
    CHECK(bench.status() == (status | catu_ready));
    bench.enable(true);
    CHECK(bench.status() == 0);
}

TEST_CASE("a CATU is ready once it is disabled and its last read has been answered") {
    CatuBench bench(GENERATE(each_pace()));
    CHECK(bench.status() == catu_ready);
    bench.translate();
    CHECK(bench.status() == 0);
    bench.run_for(Cycle{1 + 1 + 100});
    bench.enable(false);
    CHECK(bench.status() == 0);
    bench.run_for(one_cycle);
    CHECK(bench.status() == catu_ready);
}

TEST_CASE("a CATU that is enabled anew does not use an answer from its old table") {
    CatuBench bench(GENERATE(each_pace()));
    bench.map({data_base});
    bench.translate(table_base + 8 * page_bytes);
    bench.run_for(Cycle{10});
    bench.enable(false);
    bench.translate();
    bench.capture(8);
    CHECK(deformat(bench.contents(data_base, 128)) == pattern_between(0, payload_of(7)));
}

TEST_CASE("RRD and a peek at it read through a CATU, and the ledger follows") {
    CatuBench bench(GENERATE(each_pace()), nanoseconds(2));
    const Pages pages = scattered_pages(data_base, 2);
    bench.map(pages, 255);
    bench.translate();
    bench.capture(2 * frames_in_page + 8);
    const std::uint64_t reads = counter(*bench.catu, "table_reads");
    const auto peeked = std::bit_cast<std::array<std::uint8_t, 4>>(bench.debug_read(tmc::rrd));
    CHECK(Bytes(peeked.begin(), peeked.end()) == bench.contents(pages[0] + 8 * frame_size, 4));
    CHECK(counter(*bench.catu, "table_reads") == reads);
    Bytes frames;
    bench.run_thread([&] { frames = bench.read_out(); });
    CHECK(frames == unwrapped(bench.contents(pages), 8 * frame_size));
    CHECK(bench.ledger.audit().delivered == payload_of(2 * frames_in_page + 7) - payload_of(8));
}

}  // namespace
}  // namespace tracefab::test
