#include "decode/verify.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "decode/decode.hpp"
#include "tracefab/base/hidden_log.hpp"

namespace tracefab::decode {
namespace {

struct Mismatch : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Walks forwards through the instructions of an execution.
class ExecutionCursor {
public:
    explicit ExecutionCursor(EventSource& source) : source_(source) {}

    /// `index` must not go back.
    Address address_of(std::uint64_t index) {
        while (index - block_index_ >= block_.count) {
            const CpuEvent* event = source_.peek();
            if (event == nullptr) {
                throw Mismatch("the trace has more instructions than ran");
            }
            if (const auto* block = std::get_if<Block>(event)) {
                block_index_ += block_.count;
                block_ = *block;
            }
            source_.pop();
        }
        return block_.address_of(static_cast<std::uint32_t>(index - block_index_));
    }

private:
    EventSource& source_;
    Block block_;
    std::uint64_t block_index_ = 0;
};

class Comparison final : public TraceVisitor {
public:
    Comparison(EventSource& execution, std::span<const DeliveredStretch> expected, std::optional<CpuId> only)
        : cursor_(execution), only_(only), expected_(expected) {}

    void instructions(const InstructionRange& range) override {
        for (std::uint32_t index = 0; is_judged(range.where) && index < range.count; ++index) {
            check(range.address_of(index));
        }
    }
    void discontinuity(Where where, Discontinuity cause) override {
        if (is_judged(where) && cause != Discontinuity::TraceOn && done_ != 0 && !expected_.front().whole) {
            next_stretch();
        }
    }
    void unreadable(Where where, Address address) override {
        if (is_judged(where)) {
            damage(fmt::format("the trace leads to {:#x}, where the program has no code", raw(address)));
        }
    }
    void error(const std::string& message) override { damage(message); }

    void finish() const {
        for (const DeliveredStretch& stretch : expected_) {
            if (stretch.whole) {
                throw Mismatch(fmt::format("instruction {} was delivered, but does not decode",
                                           stretch.first + (&stretch == expected_.data() ? done_ : 0)));
            }
        }
        if (matched_ == 0) {
            throw Mismatch("the trace holds no instruction");
        }
    }
    std::uint64_t matched() const { return matched_; }

private:
    bool is_judged(Where where) const { return !only_ || where.cpu == *only_; }
    /// Trace that breaks off in mid-packet may confuse the decoder, but no other may.
    void damage(const std::string& message) {
        if (expected_.empty() || expected_.front().whole) {
            throw Mismatch(message);
        }
        next_stretch();
    }
    void check(Address decoded) {
        for (; !expected_.empty(); next_stretch()) {
            const DeliveredStretch& stretch = expected_.front();
            const Address truth = cursor_.address_of(retired_before(stretch, stretch.first + done_));
            if (truth == decoded) {
                ++matched_;
                if (++done_ == stretch.count) {
                    next_stretch();
                }
                return;
            }
            // A stretch that lost its end may give nothing at all, but what it gives must be right.
            if (stretch.whole || done_ != 0) {
                throw Mismatch(fmt::format("instruction {} ran at {:#x}, but decodes as {:#x}", stretch.first + done_,
                                           raw(truth), raw(decoded)));
            }
        }
        throw Mismatch(fmt::format("{:#x} decodes after the last instruction that was delivered", raw(decoded)));
    }
    static std::uint64_t retired_before(const DeliveredStretch& stretch, std::uint64_t number) {
        return number + (stretch.hidden != nullptr ? stretch.hidden->run_at(number).hidden_before : 0);
    }
    void next_stretch() {
        expected_ = expected_.subspan(1);
        done_ = 0;
    }

    ExecutionCursor cursor_;
    std::optional<CpuId> only_;
    std::span<const DeliveredStretch> expected_;
    std::uint64_t done_ = 0;  ///< Of the first stretch.
    std::uint64_t matched_ = 0;
};

}  // namespace

Verdict verify(const std::filesystem::path& folder, EventSource& execution, std::span<const DeliveredStretch> expected,
               std::optional<CpuId> only) {
    Comparison comparison(execution, expected, only);
    try {
        decode_folder(folder, comparison);
        comparison.finish();
    } catch (const Mismatch& mismatch) {
        return {comparison.matched(), mismatch.what()};
    }
    return {comparison.matched(), std::nullopt};
}

}  // namespace tracefab::decode
