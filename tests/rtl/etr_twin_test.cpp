// Our ETR and memory against their twin in Verilog, edge by edge.
#include <numeric>

#include "models/support/paces.hpp"
#include "models/support/report_listener.hpp"
#include "rtl/twin/dma.hpp"
#include "support/catch.hpp"
#include "tracefab/formats/frame.hpp"
#include "tracefab/tmc/tmc_registers.hpp"

namespace tracefab::test {
namespace {

using Target = DmaSetup::Target;

DmaSetup any_setup(std::uint64_t seed, Target target) {
    Draws draws(~seed);
    DmaSetup setup{.stimulus = {seed},
                   .word_size = draws.pick({4U, 8U, 8U, 16U, 32U}),
                   .write_buffer = draws.pick({4U, 8U, 16U, 32U, 32U, 128U}),
                   .outstanding_writes = draws.pick({1U, 2U, 3U, 8U, 32U}),
                   .write_latency = Cycle{draws.pick({0U, 1U, 2U, 7U, 40U, 300U})},
                   .read_latency = Cycle{draws.pick({0U, 1U, 5U, 40U, 1500U})},
                   .target = target,
                   .stall_length = draws.pick({1U, 1U, 5U, 90U})};
    for (std::uint32_t& share : setup.stall_shares) {
        share = draws.pick({0U, 0U, 40U, 128U, 230U});
    }
    const std::uint32_t burst = draws.pick({1U, 6U, 150U});
    setup.stimulus.sources[0] = {.ids = {draws.any_id(), draws.any_id()},
                                 .other_ids = draws.pick({0U, 0U, 4U, 128U}),
                                 .odd_sizes = draws.pick({0U, 0U, 16U, 256U}),
                                 .between_beats = {burst, Cycle{draws.pick({0U, 0U, 1U, 3U, 20U})} * burst},
                                 .before_acknowledging = {draws.pick({1U, 4U}), Cycle{draws.pick({0U, 3U, 60U})}}};
    return setup;
}

/// Software that looks at an ETR now and then, and starts, flushes, stops or disables it.
class DmaDriver {
public:
    static constexpr Cycle length{30'000};

    DmaDriver(Dma& dma, const DmaSetup& setup, LinkLog& log)
        : dma_(dma),
          log_(log),
          draws_(setup.stimulus.seed * 16 + 15),
          alignment_(std::max<std::uint32_t>(frame_size, setup.word_size)) {}

    void run() {
        const std::uint32_t longest_step = draws_.pick({8U, 200U, 3000U});
        const std::uint32_t steps_per_action = 1 + draws_.pick({100U, 3000U, 20'000U}) / longest_step;
        for (Cycle edge; edge < length;) {
            const bool is_ready = look(edge);
            if (!is_enabled_ && is_ready) {
                start();
            } else if (is_enabled_ && is_ready && draws_.below(2) == 0) {
                set_enable(false);
            } else if (is_enabled_ && draws_.below(steps_per_action) == 0) {
                interfere();
            }
            edge += Cycle{1 + draws_.below(longest_step)};
            dma_.run_to(edge);
        }
    }

    std::uint64_t wraps = 0;
    std::uint64_t stops = 0;

private:
    /// Returns TMCReady.
    bool look(Cycle edge) {
        std::uint32_t status = dma_.read(tmc::sts) & mask_of(tmc::full, tmc::ready);
        if (!is_enabled_ && !tmc::ready.is_set(status)) {
            // While it is Disabling, Full need not wait for the response.
            status = 0;
        }
        log_.add_value(place::status, edge, status << 4U | tmc::flush_in_progress.get(dma_.read(tmc::ffsr)));
        const std::uint64_t high = dma_.read(tmc::rwphi);
        log_.add_value(place::write_pointer, edge, high << 32U | dma_.read(tmc::rwp));
        if (edge >= next_digest_) {
            dma_.read_memory(DmaSetup::memory_base, contents_);
            log_.add_value(place::memory, edge, digest_of(contents_));
            next_digest_ = edge + Cycle{500};
        }
        wraps += !std::exchange(was_full_, tmc::full.is_set(status)) && tmc::full.is_set(status) ? 1 : 0;
        stops += is_enabled_ && tmc::ready.is_set(status) ? 1 : 0;
        return tmc::ready.is_set(status);
    }

    void interfere() {
        const std::uint32_t choice = draws_.below(8);
        if (choice == 0) {
            set_enable(false);
        } else {
            dma_.write(tmc::ffcr, mask_of(tmc::enable_formatting, tmc::flush_manual) |
                                      (choice < 4 ? tmc::stop_on_flush.mask() : 0));
        }
    }

    void set_enable(bool is_enabled) {
        is_enabled_ = is_enabled;
        dma_.write(tmc::ctl, is_enabled ? tmc::capture_enable.mask() : 0);
    }

    void start() {
        const bool walks = draws_.below(2) == 0;
        const auto [base, size] = walks ? make_table() : any_flat_buffer();
        dma_.write(tmc::dbalo, static_cast<std::uint32_t>(raw(base)));
        dma_.write(tmc::dbahi, static_cast<std::uint32_t>(raw(base) >> 32U));
        dma_.write(tmc::rsz, size / tmc::word_size);
        dma_.write(tmc::axictl, tmc::axi_longest_burst.of(draws_.pick({15U, 15U, 0U, draws_.below(16)})) |
                                    (walks ? tmc::axi_scatter_gather.mask() : 0));
        dma_.write(tmc::pscr, draws_.pick({0U, 7U, 10U}));
        dma_.write(tmc::ffcr, tmc::enable_formatting.mask());
        set_enable(true);
    }

    std::pair<Address, std::uint32_t> any_flat_buffer() {
        const auto aligned_below = [&](std::uint32_t bound) { return draws_.below(bound / alignment_) * alignment_; };
        const std::uint32_t offset = draws_.pick({0U, aligned_below(DmaSetup::page_size)});
        return {DmaSetup::memory_base + offset, 512 + aligned_below(draws_.pick({512U, 3 * DmaSetup::page_size}))};
    }

    /// Up to four data pages, in any order, with links between their entries.
    std::pair<Address, std::uint32_t> make_table() {
        constexpr std::uint32_t last = 1;
        constexpr std::uint32_t normal = 2;
        constexpr std::uint32_t link = 3;
        std::vector<std::uint32_t> unused(DmaSetup::pages);
        std::iota(unused.begin(), unused.end(), 0);
        const auto any_page = [&] {
            std::swap(unused[draws_.below(static_cast<std::uint32_t>(unused.size()))], unused.back());
            const Address page = DmaSetup::memory_base + std::uint64_t{unused.back()} * DmaSetup::page_size;
            unused.pop_back();
            return page;
        };
        const Address first = any_page();
        const std::uint32_t data_pages = 1 + draws_.below(4);
        Address slot = first;
        for (std::uint32_t left = data_pages; left != 0;) {
            const bool links = unused.size() > left && draws_.below(3) == 0;
            const Address page = any_page();
            left -= links ? 0 : 1;
            const std::uint32_t type = left == 0 ? last : normal;
            const auto entry = static_cast<std::uint32_t>(raw(page) >> 12U << 4U) | (links ? link : type);
            dma_.write_memory(slot, {reinterpret_cast<const std::uint8_t*>(&entry), sizeof entry});
            slot = links ? page : slot + sizeof entry;
        }
        return {first, data_pages * DmaSetup::page_size};
    }

    Dma& dma_;
    LinkLog& log_;
    Draws draws_;
    std::uint32_t alignment_;
    std::vector<std::uint8_t> contents_ = std::vector<std::uint8_t>(DmaSetup::memory_size);
    Cycle next_digest_;
    bool is_enabled_ = false;
    bool was_full_ = false;
};

struct DmaRound {
    DmaRound(const DmaSetup& ours, const DmaSetup& theirs, const SchedulerParams& pace) {
        // Disabling early is a misuse, which is reported.
        const ReportListener reports;
        DmaDriver(*make_model_dma(ours, model, pace), ours, model).run();
        const std::unique_ptr<Dma> verilated = make_verilated_dma(theirs, twin);
        DmaDriver driver(*verilated, theirs, twin);
        driver.run();
        wraps = driver.wraps;
        stops = driver.stops;
    }

    std::string difference() const { return first_difference(model, twin); }

    LinkLog model{LinkLog::Depth::Whole};
    LinkLog twin{LinkLog::Depth::Whole};
    std::uint64_t wraps = 0;
    std::uint64_t stops = 0;
};

TEST_CASE("an ETR writes and reads on the same edges as its twin") {
    const Target target = GENERATE(Target::WatchedMemory, Target::SlowMemory, Target::Memory);
    constexpr std::uint64_t rounds = 100;
    std::uint64_t beats = 0;
    std::uint64_t table_reads = 0;
    std::uint64_t wraps = 0;
    std::uint64_t stops = 0;
    for (std::uint64_t seed = raw(target) * rounds; seed < (raw(target) + 1U) * rounds; ++seed) {
        CAPTURE(seed);
        const DmaSetup setup = any_setup(seed, target);
        const DmaRound round(setup, setup, {Pace::RunAhead});
        REQUIRE_THAT(round.difference(), Catch::Equals(""));
        beats += round.twin.count(place::source, Signal::Transfer);
        table_reads += round.twin.count(place::axi + raw(AxiChannel::ReadData), Signal::Value);
        wraps += round.wraps;
        stops += round.stops;
    }
    // Two ETRs that both hung would agree too.
    CHECK(beats > 500'000);
    CHECK(wraps > 100);
    CHECK(stops > 300);
    CHECK((target == Target::Memory || table_reads > 1000));
}

TEST_CASE("an ETR agrees with its twin at every pace") {
    const SchedulerParams pace = GENERATE(each_pace());
    const Target target = GENERATE(Target::WatchedMemory, Target::SlowMemory, Target::Memory);
    const auto seed = GENERATE(range<std::uint64_t>(1000, 1003));
    CAPTURE(seed);
    const DmaSetup setup = any_setup(seed, target);
    CHECK_THAT(DmaRound(setup, setup, pace).difference(), Catch::Equals(""));
}

TEST_CASE("a write latency that is one longer in the twin shows at the first response") {
    const auto seed = GENERATE(range<std::uint64_t>(0, 4));
    CAPTURE(seed);
    const DmaSetup setup = any_setup(seed, Target::WatchedMemory);
    DmaSetup slower = setup;
    slower.write_latency += one_cycle;
    CHECK_THAT(DmaRound(setup, slower, {Pace::RunAhead}).difference(), Catch::StartsWith("value at B"));
}

}  // namespace
}  // namespace tracefab::test
