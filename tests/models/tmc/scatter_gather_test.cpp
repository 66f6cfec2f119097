#include "models/tmc/dma_bench.hpp"

namespace tracefab::test {
namespace {

constexpr Address table_slot(std::uint64_t index) {
    return table_base + index * 4;
}

TEST_CASE("scattered pages get the bytes that a flat buffer gets, wherever they and their table lie") {
    const SchedulerParams pace = GENERATE(each_pace());
    const auto [first_entry, lowest, count] = GENERATE(table<Address, Address, std::uint64_t>({
        {table_base, data_base, 1},
        {table_base, data_base, 3},
        {table_slot(1021), data_base, 3},  // The last entry is in the last slot.
        {table_slot(1021), data_base, 4},  // A link is.
        {Address{0xFF'8000'0FF8}, Address{0xFE'FFFF'A000}, 4},
    }));
    CAPTURE(raw(first_entry), count);
    const std::uint64_t frames = count * frames_in_page - 5;
    Bytes flat;
    {
        DmaBench bench(pace);
        bench.use_flat(data_base, count * page_bytes);
        bench.capture(frames);
        flat = bench.contents(data_base, count * page_bytes);
    }
    DmaBench bench(pace);
    const Pages pages = scattered_pages(lowest, count);
    bench.use_table(pages, first_entry);
    bench.capture(frames);
    CHECK(bench.contents(pages) == flat);
    CHECK(deformat(flat) == pattern_between(0, payload_of(frames - 1)));
    CHECK(bench.read(tmc::sts) == at_rest);
    CHECK(bench.rrp() == pages.front());
    CHECK(bench.rwp() == pages.back() + (page_bytes - 5 * frame_size));
    CHECK(bench.misuses().empty());
}

TEST_CASE("a scattered buffer wraps to its first entry, and its pointers stay inside data pages") {
    DmaBench bench(GENERATE(each_pace()));
    const std::uint64_t count = GENERATE(1, 3);
    const std::uint64_t beyond = GENERATE(0, 8, 256, 512, 768 + 24);
    CAPTURE(count, beyond);
    const Pages pages = scattered_pages(data_base, count);
    const std::uint64_t frames = count * frames_in_page + beyond;
    bench.use_table(pages, table_slot(1022));
    bench.capture(frames);
    const std::uint64_t oldest = beyond * frame_size % (count * page_bytes);
    CHECK(bench.read(tmc::sts) == (at_rest | tmc::full.mask()));
    CHECK(bench.rwp() == pages[oldest / page_bytes] + oldest % page_bytes);
    CHECK(bench.rrp() == bench.rwp());
    CHECK(deformat(unwrapped(bench.contents(pages), oldest)) ==
          pattern_between(payload_of(beyond), payload_of(frames - 1)));
    CHECK(bench.ledger.audit().lost_to(Loss::Wrap) == payload_of(beyond));
    CHECK(bench.misuses().empty());
}

TEST_CASE("a capture that ends with a page leaves RWP at the next, however late its entry comes") {
    DmaBench bench(GENERATE(each_pace()), {.read_latency = nanoseconds(GENERATE(10, 3000))});
    const Pages pages = scattered_pages(data_base, 3);
    bench.use_table(pages);
    bench.capture(2 * frames_in_page);
    CHECK(bench.read(tmc::sts) == at_rest);
    CHECK(bench.rrp() == pages[0]);
    CHECK(bench.rwp() == pages[2]);
}

TEST_CASE("the pointers show the table's address until the first entry has arrived") {
    DmaBench bench(GENERATE(each_pace()));
    bench.use_table({data_base});
    bench.start();
    // An edge to ask, one to reach memory, its latency, and one back.
    bench.run_for(Cycle{1 + 1 + 100});
    CHECK(bench.rrp() == table_base);
    CHECK(bench.rwp() == table_base);
    CHECK(bench.read(tmc::sts) == tmc::empty.mask());
    bench.run_for(one_cycle);
    CHECK(bench.rrp() == data_base);
    CHECK(bench.rwp() == data_base);
}

TEST_CASE("the next entry is read while a page is written, so only a read that outlasts the page costs time") {
    const std::uint64_t latency = GENERATE(10, 508, 509, 1000);
    DmaBench bench(GENERATE(each_pace()), {.etr = {{.width = 128}}, .read_latency = nanoseconds(latency)});
    bench.use_table(scattered_pages(data_base, 8));
    bench.start();
    bench.source.queue(some_id, 4 * 256, 16);
    const std::vector<AxiTransaction> writes = bench.watch(bench.device.axi, true, 6000);
    constexpr std::size_t bursts_in_page = page_bytes / 128;
    for (std::size_t page = 1; page < 4; ++page) {
        const Time taken = writes.at((page + 1) * bursts_in_page).issued - writes[page * bursts_in_page].issued;
        // A beat an edge; or an edge each to ask, to reach memory, to return and to start the burst.
        CHECK(taken == nanoseconds(std::max<std::uint64_t>(page_bytes / 8, latency + 4)));
    }
    CHECK(counter(bench.device, "table_reads") == 1 + 5);
}

TEST_CASE("each entry is one read of four bytes, and a link costs one more") {
    DmaBench bench(GENERATE(each_pace()));
    bench.use_table(scattered_pages(data_base, 3), table_slot(1022));
    bench.start();
    bench.queue_bytes(payload_of(2 * frames_in_page + 16));
    const std::vector<AxiTransaction> reads = bench.watch(bench.device.axi, false, 3000);
    REQUIRE(addresses_of(reads) ==
            Pages{table_slot(1022), table_slot(1023), table_slot(2048), table_slot(2049), table_slot(1022)});
    CHECK(reads[1].bytes == 4);
    CHECK(reads[2].issued == reads[1].answered + nanoseconds(2));
}

TEST_CASE("a flush waits for the table read that is on the bus") {
    DmaBench bench(GENERATE(each_pace()), {.read_latency = microseconds(2)});
    bench.use_table(scattered_pages(data_base, 2));
    bench.start();
    bench.run_for(microseconds(3));
    bench.send(10);
    bench.request_stop();
    // The flush, and an edge each to ask, to reach memory and to return, with its latency.
    bench.run_for(Cycle{4 + 3 + 2000 - 1});
    CHECK(bench.rwp() == bench.rrp() + 64);
    CHECK(tmc::flush_manual.is_set(bench.read(tmc::ffcr)));
    CHECK(bench.hang().empty());
    CHECK(bench.wait_until_ready() == 1);
    CHECK_FALSE(tmc::flush_manual.is_set(bench.read(tmc::ffcr)));
}

TEST_CASE("a flush ends even if the ETR is always waiting for an entry") {
    DmaBench bench(GENERATE(each_pace()), {.read_latency = microseconds(2)});
    bench.use_table(scattered_pages(data_base, 2));
    bench.start();
    bench.source.queue(some_id, 100);
    bench.source.queue(some_id, 10'000, 4, Cycle{2200});
    bench.set_control(tmc::flush_manual);
    bench.run_for(microseconds(5));
    CHECK_FALSE(bench.source.done());
    CHECK(counter(bench.device, "flushes") == 1);
}

TEST_CASE("RRD follows the pages of a stopped capture, from wherever RRP is put") {
    DmaBench bench(GENERATE(each_pace()), {.read_latency = nanoseconds(2)});
    const Pages pages = scattered_pages(data_base, 3);
    bench.use_table(pages);
    bench.capture(4 * frames_in_page + 8);
    Bytes expected = unwrapped(bench.contents(pages), page_bytes + 8 * frame_size);
    if (GENERATE(false, true)) {
        write_wide(*bench.device.registers(), tmc::rrp, tmc::rrphi, pages[2] + 8 * frame_size);
        expected.erase(expected.begin(), expected.begin() + page_bytes);
    }
    Bytes frames;
    bench.run_thread([&] { frames = bench.read_out(page_bytes); });
    CHECK(frames == expected);
    CHECK(bench.ledger.audit().delivered == deformat(expected).size());
}

TEST_CASE("a scattered software FIFO overwrites nothing that has not been read, and ignores BUFWM") {
    DmaBench bench(GENERATE(each_pace()), {.read_latency = nanoseconds(2)});
    bench.use_table(scattered_pages(data_base, 2));
    bench.write(tmc::bufwm, 1024);
    bench.start(tmc::Mode::SoftwareFifo);
    bench.send(1500);
    CHECK(bench.read(tmc::sts) == 0);
    bench.send(3500);
    CHECK(bench.read(tmc::sts) == tmc::full.mask());
    CHECK(bench.read(tmc::cbuflevel) == 2 * page_bytes / tmc::word_size);
    CHECK(bench.hang().empty());
    CHECK(holdup_of(bench.parts, bench.source) == "tmc cannot take trace: software has not read its FIFO");
    bench.request_stop();
    Bytes frames;
    bench.run_thread(
        [&] {
            while (bench.read(tmc::sts) != (at_rest | tmc::empty.mask())) {
                bench.pop_words(frames);
                sc_core::wait(7, sc_core::SC_NS);
            }
        },
        microseconds(100));
    CHECK(deformat(frames) == pattern_between(0, 20'000));
    CHECK(bench.ledger.audit().delivered == 20'000);
}

TEST_CASE("a table that cannot be followed gives MemErr, and the ETR can still be stopped and used again") {
    DmaBench bench(GENERATE(each_pace()));
    const Pages pages = scattered_pages(data_base, 3);
    bench.use_table(pages, table_slot(1022));
    SparseMemory& contents = bench.memory.contents();
    Texts expected{"bad_table tmc.DBALO"};
    SECTION("the reserved type") {
        put_sg_entry(contents, table_slot(1023), pages[1], 0);
    }
    SECTION("no last entry") {
        put_sg_entry(contents, table_slot(2049), pages[2], normal_entry);
    }
    SECTION("a normal entry in the last slot") {
        put_sg_entry(contents, table_slot(1023), pages[1], normal_entry);
    }
    SECTION("a link to an unmapped page") {
        put_sg_entry(contents, table_slot(1023), unmapped_page, link_entry);
    }
    SECTION("an unmapped table") {
        bench.write(tmc::dbalo, raw(unmapped_page));
    }
    SECTION("an unmapped data page") {
        put_sg_entry(contents, table_slot(2048), unmapped_page, normal_entry);
        expected.clear();
    }
    bench.capture(3 * frames_in_page);
    CHECK(tmc::memory_error.is_set(bench.read(tmc::sts)));
    CHECK(bench.ledger.audit().lost_to(Loss::BusError) > 0);
    CHECK(bench.misuses() == expected);
    CHECK(bench.hang().empty());

    bench.write(tmc::ctl, 0);
    bench.use_table(pages);
    bench.capture(3 * frames_in_page - 1);
    CHECK(bench.read(tmc::sts) == at_rest);
}

TEST_CASE("a loop of links is a dead end once it holds something up, and costs no ticks") {
    const SchedulerParams pace = GENERATE(each_pace());
    const std::uint64_t links = GENERATE(1, 3);
    DmaBench bench(pace);
    bench.use_table(scattered_pages(data_base, 2));
    const Address loop = table_base + page_bytes;
    put_sg_entry(bench.memory.contents(), table_slot(1), loop, link_entry);
    for (std::uint64_t link = 0; link < links; ++link) {
        put_sg_entry(bench.memory.contents(), loop + link * page_bytes, loop + (link + 1) % links * page_bytes,
                     link_entry);
    }
    bench.start();
    bench.send(900);
    CHECK(bench.misuses() == Texts{"bad_table tmc.DBALO"});
    CHECK(bench.hang().empty());
    bench.send(900);
    const std::string reason = "the links of its table form a loop at 0x80001000";
    CHECK(bench.hang() == Texts{"tmc cannot empty its buffer: " + reason, "tmc cannot take trace: " + reason});
    CHECK(counter(bench.device, "bytes_written") == page_bytes);

    const std::uint64_t ticks = bench.scheduler.ticks();
    bench.run_for(microseconds(10));
    CHECK((pace.pace == Pace::Lockstep || bench.scheduler.ticks() == ticks));
    bench.write(tmc::ctl, 0);
    CHECK(bench.wait_until_ready() == 1);
}

TEST_CASE("a table that links back to its start never reports Full, and is named") {
    DmaBench bench(GENERATE(each_pace()));
    const Pages pages = scattered_pages(data_base, 2);
    bench.use_table(pages);
    put_sg_entry(bench.memory.contents(), table_slot(1), pages[1], normal_entry);
    put_sg_entry(bench.memory.contents(), table_slot(2), table_base, link_entry);
    bench.capture(3 * frames_in_page + 8);
    CHECK(bench.read(tmc::sts) == at_rest);
    CHECK(bench.rwp() == pages[1] + 8 * frame_size);
    // It also comes to its first page again.
    CHECK(bench.misuses() == Texts{"bad_table tmc.DBALO", "bad_table tmc.RSZ"});
}

}  // namespace
}  // namespace tracefab::test
