#include "models/tmc/dma_bench.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a SoC-600 ETR has its own part number and address width, and no lock or scatter-gather") {
    DmaBench bench({}, {.etr = soc600_etr(44)});
    CHECK(bench.read(management::pidr[0]) == 0xE8);
    CHECK(bench.read(management::pidr[1]) == 0xB9);
    CHECK(bench.read(management::devid) == (1U << 24U | 44U << 17U | 1U << 16U | 0x2B40U));
    bench.write(management::lar, 0);
    CHECK(bench.read(management::lsr) == 0);
    bench.write(tmc::axictl, 0xFFFF'FFFF);
    CHECK(bench.read(tmc::axictl) == 0xF0F3F);
    for (const Register& high : {tmc::dbahi, tmc::rrphi, tmc::rwphi}) {
        bench.write(high, 0xFFFF'FFFF);
        CHECK(bench.read(high) == 0xFFF);
    }
}

TEST_CASE("a SoC-400 ETR reloads its pointers and clears Full when enabled, whatever software wrote") {
    DmaBench bench(GENERATE(each_pace()));
    bench.use_flat(data_base, page_bytes);
    bench.capture(frames_in_page + 8);
    bench.write(tmc::ctl, 0);
    bench.write(tmc::sts, tmc::full.mask());
    bench.start();
    CHECK(bench.read(tmc::sts) == tmc::empty.mask());
    CHECK(bench.rwp() == data_base);
}

TEST_CASE("a SoC-600 ETR goes on from its pointers and keeps Full, at any address") {
    DmaBench bench(GENERATE(each_pace()), {.etr = soc600_etr(48)});
    const Address base = GENERATE(Address{data_base}, Address{0x7FFF'FFFF'0000});
    bench.use_flat(base, page_bytes);
    bench.set_pointers(base);
    bench.capture(96);
    bench.write(tmc::ctl, 0);
    bench.capture(96);
    CHECK(bench.read(tmc::sts) == at_rest);
    CHECK(bench.rrp() == base);
    CHECK(bench.rwp() == base + 192 * frame_size);
    CHECK(deformat(bench.contents(base, page_bytes)) == pattern_between(0, 2 * payload_of(95)));

    for (const std::uint64_t oldest : {32, 128}) {
        bench.write(tmc::ctl, 0);
        bench.capture(96);
        CHECK(bench.read(tmc::sts) == (at_rest | tmc::full.mask()));
        CHECK(bench.rwp() == base + oldest * frame_size);
        CHECK(bench.rrp() == bench.rwp());
    }
    CHECK(bench.ledger.audit().lost_to(Loss::Wrap) == payload_of(95) + payload_of(32));
    CHECK(bench.misuses().empty());
}

TEST_CASE("software sets and clears a SoC-600 ETR's Full") {
    DmaBench bench(GENERATE(each_pace()), {.etr = soc600_etr()});
    bench.use_flat(data_base, page_bytes);
    for (const bool is_full : {true, false}) {
        bench.set_pointers(data_base + 1024);
        bench.write(tmc::sts, tmc::full.when(is_full));
        bench.capture(8);
        CHECK(bench.read(tmc::sts) == (at_rest | tmc::full.when(is_full)));
        CHECK(bench.rwp() == data_base + 1024 + 128);
        CHECK(bench.rrp() == (is_full ? bench.rwp() : data_base + 1024));
        bench.write(tmc::ctl, 0);
    }
}

TEST_CASE("a SoC-600 ETR whose pointers were not written misses its buffer") {
    DmaBench bench(GENERATE(each_pace()), {.etr = soc600_etr()});
    bench.use_flat(data_base, page_bytes);
    bench.capture(8);
    CHECK(tmc::memory_error.is_set(bench.read(tmc::sts)));
    CHECK(bench.misuses() == Texts{"dma_outside_buffer tmc.RWP"});
}

TEST_CASE("with StallOnStop, a stopped SoC-600 ETR holds its input until software disables it") {
    const bool is_soc600 = GENERATE(false, true);
    DmaBench bench(GENERATE(each_pace()), {.etr = is_soc600 ? soc600_etr() : EtrParams{}});
    bench.use_flat(data_base, page_bytes);
    bench.set_pointers(data_base);
    bench.run_for(one_cycle);
    bench.write(tmc::mode, 1U << 4U);
    bench.write(tmc::ctl, 1);
    bench.stop();
    bench.send(10);
    CHECK(bench.ledger.audit().lost_to(Loss::SinkStopped) == (is_soc600 ? 0 : 40));
    CHECK(bench.hang().empty());
    if (is_soc600) {
        CHECK(holdup_of(bench.parts, bench.source) == "tmc cannot take trace: it has stopped, with StallOnStop set");
    }
    bench.write(tmc::ctl, 0);
    bench.run_for(Cycle{20});
    CHECK(bench.ledger.audit().lost_to(Loss::SinkStopped) == 40);
}

}  // namespace
}  // namespace tracefab::test
