// Trigger wires and integration registers, in whole platforms.
#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "models/support/paces.hpp"
#include "platform/platform.hpp"
#include "src/config/refusal.hpp"
#include "src/platform/example.hpp"
#include "support/catch.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/etm4/etm4_registers.hpp"
#include "tracefab/system/cti_registers.hpp"
#include "tracefab/tmc/tmc_registers.hpp"
#include "tracefab/tpiu/tpiu_registers.hpp"

namespace tracefab::test {
namespace {

struct UnlockedBoard : Bench {
    explicit UnlockedBoard(const PlatformDescription& description, const SchedulerParams& pace = {})
        : Bench(pace), platform(description, scheduler, ledger) {
        run_for(nanoseconds(10));
        for (const auto& component : platform.components()) {
            if (RegisterFile* file = component->registers()) {
                unlock(*file);
            }
        }
    }

    std::uint32_t read(std::string_view name, const Register& which) const {
        return read_register(*platform.find(name)->registers(), which);
    }
    /// Also lets its effects spread.
    void write(std::string_view name, const Register& which, std::uint32_t value) {
        write_register(*platform.find(name)->registers(), which, value);
        run_for(nanoseconds(500));
    }

    Ledger ledger;
    Platform platform;
};

constexpr Register at(std::uint32_t offset) {
    return {.offset = offset};
}

TEST_CASE("on Juno, the end of the ETF's capture flushes and stops the TPIU through the CTI") {
    UnlockedBoard juno(juno_with(), GENERATE(each_pace()));
    juno.write("tpiu0", tpiu::ffcr, mask_of(tpiu::flush_on_flush_in, tpiu::stop_on_flush));
    juno.write("tmc_etf0", tmc::ffcr, mask_of(tmc::enable_formatting, tmc::flush_on_flush_in, tmc::stop_on_flush));
    juno.write("tmc_etf0", tmc::ctl, 1);
    // The trigger numbers are those of Linux's device tree.
    juno.write("cti_sys0", cti::outen[7], 0b01);
    juno.write("cti_sys0", cti::inen[1], 0b10);
    juno.write("cti_sys0", cti::outen[2], 0b10);
    juno.write("cti_sys0", cti::control, 1);
    CHECK(!tmc::ready.is_set(juno.read("tmc_etf0", tmc::sts)));
    CHECK(!tpiu::formatter_stopped.is_set(juno.read("tpiu0", tpiu::ffsr)));

    juno.write("cti_sys0", cti::apppulse, 0b01);
    CHECK(tmc::ready.is_set(juno.read("tmc_etf0", tmc::sts)));
    CHECK(tpiu::formatter_stopped.is_set(juno.read("tpiu0", tpiu::ffsr)));
    CHECK(counter(*juno.platform.find("cti_sys0"), "triggers") == 2);
}

TEST_CASE("on Juno, a channel reaches each input of an ETM, and each of its events the other cores") {
    UnlockedBoard juno(juno_with(), GENERATE(each_pace()));
    const unsigned pin = GENERATE(0, 3);
    // Its event of that number is its external input of that number.
    juno.write("etm2", etm4::extinselr, pin);
    juno.write("etm2", etm4::rsctlr[2], 1);
    juno.write("etm2", etm4::eventctl0r, etm4::event[pin].of(2));
    juno.write("etm2", etm4::oslar, 0);
    juno.write("etm2", etm4::prgctlr, 1);
    juno.write("cti_cpu2", cti::outen[4 + pin], 0b01);
    juno.write("cti_cpu2", cti::inen[4 + pin], 0b10);
    juno.write("cti_cpu2", cti::control, 1);
    juno.write("cti_sys0", cti::control, 1);
    CHECK(juno.read("cti_cpu5", cti::chinstatus) == 0);

    juno.write("cti_sys0", cti::appset, 0b01);
    CHECK(juno.read("cti_cpu2", cti::triginstatus) == 1U << (4 + pin));
    CHECK(juno.read("cti_cpu5", cti::chinstatus) == 0b11);
    juno.write("cti_sys0", cti::appclear, 0b01);
    CHECK(juno.read("cti_cpu5", cti::chinstatus) == 0);
}

TEST_CASE("a sink in integration mode senses a trigger, and does not act on it") {
    UnlockedBoard juno(juno_with());
    juno.write("tmc_etf0", tmc::ctl, 1);
    juno.write("tmc_etf0", management::itctrl, 1);
    juno.write("cti_sys0", management::itctrl, 1);
    juno.write("cti_sys0", cti::ittrigout, 1U << 6U);
    CHECK(juno.read("tmc_etf0", at(0xEE8)) == 0b01);
    CHECK(!tmc::triggered.is_set(juno.read("tmc_etf0", tmc::sts)));

    juno.write("cti_sys0", cti::ittrigout, 0);
    juno.write("tmc_etf0", management::itctrl, 0);
    juno.write("cti_sys0", cti::ittrigout, 1U << 6U);
    CHECK(tmc::triggered.is_set(juno.read("tmc_etf0", tmc::sts)));
}

TEST_CASE("static links and bridges pass integration signals through") {
    UnlockedBoard board(example_with(
        {more_components(R"(, "f": {"type": "funnel", "clock": "atb"}, "b": {"type": "async_bridge", "clock": "atb"},
             "r": {"type": "replicator", "clock": "atb"}, "one": {"type": "etb10", "base": "0x1000", "clock": "atb"},
             "two": {"type": "tpiu", "base": "0x2000", "clock": "atb"})"),
         more_links(R"(, ["tmc_etf0", "f.in1"], ["f", "b"], ["b", "r"], ["r.out0", "one"], ["r.out1", "two"])")}));
    board.write("tmc_etf0", at(0xEDC), 1);
    board.write("one", management::itctrl, 1);
    board.write("two", management::itctrl, 1);
    CHECK(board.read("one", at(0xEF8)) == 0);
    board.write("tmc_etf0", management::itctrl, 1);
    CHECK(board.read("one", at(0xEF8)) == 1);
    CHECK(board.read("two", at(0xEF8)) == 1);
    CHECK(board.read("tmc_etf0", at(0xEF8)) == 0);

    board.write("one", at(0xEF0), 1);
    CHECK(board.read("tmc_etf0", at(0xED4)) == 0);
    board.write("two", at(0xEF0), 1);
    CHECK(board.read("tmc_etf0", at(0xED4)) == 1);
}

TEST_CASE("a wrong trigger is refused") {
    const auto refusal = [](const std::string& wires) {
        const std::string list = R"("triggers": [)" + wires + R"(], "links")";
        return refusal_of([&] {
            example_with({more_components(R"(, "cti": {"type": "cti", "base": "0x1000", "clock": "atb"},
                "core": {"type": "core_cti", "base": "0x2000", "cpu": "cpu0"})"),
                          {R"("links")", list}});
        });
    };
    using Catch::Contains;
    CHECK_THAT(refusal(R"(["tmc_etf0.full"])"), Catch::StartsWith("p:") && Contains("a trigger has two ends"));
    CHECK_THAT(refusal(R"(["etf.full", "cti.in0"])"), Contains(R"(component "etf")"));
    CHECK_THAT(refusal(R"(["funnel0.full", "cti.in0"])"), Contains("funnel0 has no trigger output"));
    CHECK_THAT(refusal(R"(["tmc_etf0", "cti.in0"])"), Contains("one of: full, acqcomp"));
    CHECK_THAT(refusal(R"(["tmc_etf0.full", "cti.in8"])"), Contains(R"("cti.in8" is no trigger input)"));
    CHECK_THAT(refusal(R"(["tmc_etf0.full", "tmc_etf0.trigin"])"), Contains("joins a sink and a CTI"));
    CHECK_THAT(refusal(R"(["cti.out0", "tmc_etf0.trigin"], ["cti.out1", "tmc_etf0.trigin"])"),
               Contains("already driven by cti.out0"));
    CHECK_THAT(refusal(R"(["cti.out0", "etm0.extin1"])"), Contains("already driven by core.out5"));
    CHECK_THAT(refusal(R"(["core.out0", "tmc_etf0.trigin"])"), Contains("core is a core's CTI"));
    CHECK_THAT(refusal_of([] {
                   example_with({more_components(R"(, "a": {"type": "core_cti", "base": "0x1000", "cpu": "cpu0"},
                                                      "b": {"type": "core_cti", "base": "0x2000", "cpu": "cpu0"})")});
               }),
               Contains("CPU 0 already has the CTI a"));
}

}  // namespace
}  // namespace tracefab::test
