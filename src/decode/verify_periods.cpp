#include "decode/verify_periods.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "decode/decode.hpp"

namespace tracefab::decode {
namespace {

struct Discrepancy : std::runtime_error {
    Discrepancy(CpuId cpu, const std::string& text) : std::runtime_error(fmt::format("CPU {}: {}", raw(cpu), text)) {}
};

class PeriodComparison final : public TraceVisitor {
public:
    PeriodComparison(std::span<const ExpectedBuffer> buffers, Execution& execution)
        : buffers_(buffers), execution_(execution) {}

    void next_buffer() override {
        finish_buffer();
        if (buffers_.empty()) {
            throw Discrepancy(CpuId{}, "the file has a buffer that was never delivered");
        }
        for (const auto& [cpu, periods] : buffers_.front()) {
            progress_[cpu] = {periods};
        }
        buffers_ = buffers_.subspan(1);
    }

    void instructions(const InstructionRange& range) override {
        const CpuId cpu = range.where.cpu;
        const auto found = progress_.find(cpu);
        if (found == progress_.end()) {
            throw Discrepancy(cpu, "instructions decode from a buffer that has none of its bytes");
        }
        Progress& progress = found->second;
        pass_periods_before(range.offset, cpu, progress);
        if (progress.periods.empty() || range.offset < progress.periods.front().offset) {
            return;
        }
        for (std::uint32_t index = 0; index < range.count; ++index) {
            check(range.address_of(index), range.where, progress);
        }
    }
    void unreadable(Where /*where*/, Address address) override {
        hint_ = fmt::format("the trace leads to {:#x}, where the decoder knows no code", raw(address));
    }
    void error(const std::string& message) override { hint_ = message; }

    void finish() {
        while (!buffers_.empty()) {
            next_buffer();
        }
        finish_buffer();
    }
    std::uint64_t matched() const { return matched_; }

private:
    struct Progress {
        std::span<const ExpectedPeriod> periods;
        std::uint64_t done = 0;  ///< Of the first.
    };

    void check(Address decoded, Where where, Progress& progress) {
        const ExpectedPeriod& period = progress.periods.front();
        const std::uint64_t position = period.position + progress.done;
        const auto truth = progress.done < period.count ? execution_.at(where.cpu, position) : std::nullopt;
        if (!truth) {
            throw Discrepancy(where.cpu,
                              fmt::format("{:#x} decodes after the last instruction of its sync period", raw(decoded)));
        }
        if (truth->address != decoded) {
            throw Discrepancy(where.cpu, fmt::format("instruction {} ran at {:#x}, but decodes as {:#x}{}", position,
                                                     raw(truth->address), raw(decoded), hint()));
        }
        if (truth->task && truth->task != where.task) {
            throw Discrepancy(where.cpu, fmt::format("instruction {} is task {}'s, but decodes as task {}'s", position,
                                                     raw(*truth->task), static_cast<std::int32_t>(where.task)));
        }
        ++progress.done;
        ++matched_;
    }

    void pass_periods_before(std::uint64_t offset, CpuId cpu, Progress& progress) {
        for (; !progress.periods.empty() && progress.periods.front().end <= offset;
             progress = {progress.periods.subspan(1)}) {
            if (const ExpectedPeriod& period = progress.periods.front(); progress.done < period.promised()) {
                throw Discrepancy(cpu, fmt::format("instruction {} was delivered, but does not decode{}",
                                                   period.position + progress.done, hint()));
            }
        }
    }

    void finish_buffer() {
        for (auto& [cpu, progress] : progress_) {
            pass_periods_before(UINT64_MAX, cpu, progress);
        }
        progress_.clear();
        hint_.clear();
    }
    std::string hint() const { return hint_.empty() ? "" : " (" + hint_ + ")"; }

    std::span<const ExpectedBuffer> buffers_;
    Execution& execution_;
    std::map<CpuId, Progress> progress_;
    std::string hint_;  ///< The decoder's last complaint, which in itself may be of trace that is known to be damaged.
    std::uint64_t matched_ = 0;
};

}  // namespace

Verdict verify_periods(const std::filesystem::path& folder, std::span<const ExpectedBuffer> buffers,
                       Execution& execution) {
    PeriodComparison comparison(buffers, execution);
    try {
        decode_folder(folder, comparison);
        comparison.finish();
    } catch (const Discrepancy& discrepancy) {
        return {comparison.matched(), discrepancy.what()};
    }
    return {comparison.matched(),
            comparison.matched() == 0 ? std::optional("the trace holds no instruction") : std::nullopt};
}

}  // namespace tracefab::decode
