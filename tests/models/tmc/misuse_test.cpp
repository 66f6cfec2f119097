#include "models/tmc/dma_bench.hpp"

#include "models/support/report_listener.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a correct sequence is no misuse, and nor is a test write after it") {
    DmaBench bench(GENERATE(each_pace()));
    bench.use_table(scattered_pages(data_base, 2));
    bench.capture(3 * frames_in_page);
    bench.rwp();
    bench.write(tmc::rrp, raw(data_base));
    bench.write(tmc::ctl, 0);
    bench.use_flat(data_base, page_bytes);
    bench.write(tmc::rwp, raw(data_base));
    bench.write(tmc::rwd, 1);
    bench.write(tmc::rwd, 2);
    bench.run_for(Cycle{200});
    bench.capture(2 * frames_in_page);
    bench.write(tmc::ctl, 0);
    bench.write(management::lar, 0);
    unlock(*bench.device.registers());
    CHECK(bench.misuses().empty());
}

TEST_CASE("an ETR is restarted over unread trace unless software has read RWP since") {
    DmaBench bench(GENERATE(each_pace()));
    const bool reads_pointer = GENERATE(false, true);
    bench.use_flat(data_base, page_bytes);
    bench.capture(9);
    if (reads_pointer) {
        bench.rwp();
    }
    bench.write(tmc::ctl, 0);
    bench.start();
    REQUIRE(bench.misuses() == (reads_pointer ? Texts{} : Texts{"restarted_over_unread tmc.CTL"}));
    if (!reads_pointer) {
        CHECK_THAT(bench.misuse.entries()[0].text, Catch::Contains(std::to_string(payload_of(8)) + " bytes"));
    }
}

TEST_CASE("RWP may be read during capture, but the last reading must follow a flush") {
    DmaBench bench(GENERATE(each_pace()));
    const bool reads_again = GENERATE(false, true);
    bench.use_flat(data_base, page_bytes);
    bench.start();
    bench.send(10);
    bench.rwp();
    bench.stop();
    if (reads_again) {
        bench.rwp();
    }
    bench.write(tmc::ctl, 0);
    CHECK(bench.misuses() == (reads_again ? Texts{} : Texts{"pointers_without_flush tmc.RWP"}));
}

TEST_CASE("each misuse is named with its register and the time of its first occurrence") {
    DmaBench bench(GENERATE(each_pace()), {.catu = CatuParams{}});
    RegisterFile& translator = *bench.catu->registers();
    bench.use_flat(data_base, page_bytes);
    const auto expect = [&](const std::string& expected, const std::function<void()>& act) {
        bench.run_to(Time{50'500});
        act();
        REQUIRE(bench.misuses() == Texts{expected});
        CHECK(bench.misuse.entries()[0].time == Time{50'500});
    };
    SECTION("a write while locked") {
        bench.write(management::lar, 0);
        expect("write_while_locked tmc.CTL", [&] { bench.write(tmc::ctl, 1); });
        bench.run_for(Cycle{5});
        bench.write(tmc::ctl, 1);
        CHECK(bench.device.state() == Tmc::State::Disabled);
        CHECK(bench.misuse.entries()[0].count == 2);
        CHECK(bench.misuse.entries()[0].time == Time{50'500});
    }
    SECTION("programming a running TMC") {
        const Register which = GENERATE(tmc::rsz, tmc::mode, tmc::dbahi, tmc::axictl, tmc::rwp, tmc::rrp, tmc::trg);
        bench.start();
        expect("programmed_while_running tmc." + std::string(which.name), [&] { bench.write(which, 0); });
    }
    SECTION("programming a running CATU") {
        write_register(translator, catu::control, 1);
        expect("programmed_while_running catu.MODE", [&] { write_register(translator, catu::mode, 1); });
    }
    SECTION("a table that names a page twice, though no trace comes that far") {
        Pages pages = scattered_pages(data_base, 1100);
        pages[1050] = pages[7];
        bench.use_table(pages);
        expect("bad_table tmc.DBALO", [&] { bench.write(tmc::ctl, 1); });
        CHECK_THAT(bench.misuse.entries()[0].text, Catch::Contains(hex_text(raw(pages[7])) + " twice"));
    }
    SECTION("an unaligned pointer") {
        const Register which = GENERATE(tmc::rwp, tmc::rrp);
        expect("unaligned_pointer tmc." + std::string(which.name), [&] { bench.write(which, 8); });
    }
    SECTION("an unaligned buffer") {
        const Register which = GENERATE(tmc::dbalo, tmc::rsz);
        bench.write(which, bench.read(which) + 2);
        expect("unaligned_pointer tmc." + std::string(which.name), [&] { bench.write(tmc::ctl, 1); });
    }
    SECTION("an unaligned input address") {
        write_register(translator, catu::mode, 1);
        write_register(translator, catu::inaddrlo, 0x8'0000);
        expect("unaligned_pointer catu.INADDRLO", [&] { write_register(translator, catu::control, 1); });
    }
    SECTION("disabling without a flush") {
        bench.start();
        expect("disabled_without_flush tmc.CTL", [&] { bench.write(tmc::ctl, 0); });
    }
}

TEST_CASE("a bad entry is named on the edge on which it arrives") {
    DmaBench bench(GENERATE(each_pace()));
    bench.use_table({data_base});
    put_sg_entry(bench.memory.contents(), table_base, data_base, 0);
    bench.start();
    bench.run_for(Cycle{200});
    REQUIRE(bench.misuses() == Texts{"bad_table tmc.DBALO"});
    CHECK(bench.misuse.entries()[0].time == nanoseconds(1 + 3 + 100));
    CHECK(bench.misuse.entries()[0].text == "the entry at 0x80000000 is 0x900000, which has the reserved type");
}

TEST_CASE("an ETR that is reprogrammed before it is ready writes outside its buffer only if it resumes") {
    using enum EtrParams::EarlyEnable;
    const EtrParams::EarlyEnable early_enable = GENERATE(Waits, Resumes);
    const bool scatters = GENERATE(false, true);
    DmaBench bench(GENERATE(each_pace()), {.etr = {.early_enable = early_enable}, .write_latency = microseconds(1)});
    const Address second = data_base + mebibyte;
    const auto use = [&](Address page, Address table) {
        scatters ? bench.use_table({page}, table) : bench.use_flat(page, page_bytes);
    };
    use(data_base, table_base);
    bench.start();
    bench.queue_bytes(payload_of(7));
    bench.request_stop();
    bench.run_to(Cycle{500});
    bench.write(tmc::ctl, 0);
    use(second, table_base + page_bytes);
    bench.start();
    bench.run_to(Cycle{2000});
    bench.send(10);
    bench.stop();

    const Address landed = early_enable == Resumes ? data_base + 128 : second;
    CHECK(deformat(bench.contents(landed, 64)) == pattern_between(payload_of(7), payload_of(7) + 40));
    CHECK(bench.rwp() == landed + 64);
    const Texts misuses = bench.misuses();
    CHECK(misuses.front() == "disabled_without_flush tmc.CTL");
    CHECK(std::count(misuses.begin(), misuses.end(), "programmed_while_running tmc.CTL") == 1);
    REQUIRE(std::count(misuses.begin(), misuses.end(), "dma_outside_buffer tmc.RWP") ==
            (early_enable == Resumes ? 1 : 0));
    if (early_enable == Resumes) {
        // The beats, two edges, and the flush.
        CHECK(bench.misuse.entries().back().time == nanoseconds(2000 + 10 + 2 + 4));
    }
}

TEST_CASE("a TMC reports lost trace when it first overwrites some, and not when its buffer is just full") {
    const std::uint64_t extra_frames = GENERATE(0U, 40U);
    DmaBench bench({Pace::RunAhead});
    ReportListener listener;
    bench.use_flat(data_base, page_bytes);
    bench.capture(frames_in_page + extra_frames);
    REQUIRE(listener.heard().size() == (extra_frames == 0 ? 0 : 1));
    for (const std::string& line : listener.heard()) {
        CHECK_THAT(line, Catch::StartsWith("info tracefab/loss/wrap: "));
    }
}

}  // namespace
}  // namespace tracefab::test
