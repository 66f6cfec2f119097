#include "verify/session_reading.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "decode/decode.hpp"
#include "verify/period_match.hpp"

namespace tracefab::verify {
namespace {

/// Follows a decoder through a session's buffers, a period at a time.
class BufferComparison final : public decode::TraceVisitor {
public:
    BufferComparison(const ExecutionLog& log, const ReadingTerms& terms, Yield& yield)
        : log_(log),
          terms_(terms),
          yield_(yield),
          doubt_(std::max(log.files.doubt, !terms.strays.empty() ? CodeDoubt::NoImage : CodeDoubt::None)) {}

    SessionReading read() {
        const bool needs_decoder = terms_.decodes_all || std::ranges::any_of(order_, [this](std::size_t index) {
                                       const Delivery delivery = log_.files.deliveries[index];
                                       return delivery.is_stored && is_in_doubt(delivery.buffer);
                                   });
        if (needs_decoder && !log_.files.folder.empty()) {
            decode::decode_folder(log_.files.folder, *this, log_.files.symfs);
        }
        while (next_ != order_.size()) {
            begin_buffer();
        }
        end_buffer();
        return reading_;
    }

    void next_buffer() override {
        do {
            if (next_ == order_.size()) {
                end_buffer();
                fail(CpuId{}, "the file has a buffer that was never delivered");
                return;
            }
            begin_buffer();
        } while (!delivery_.is_stored);
    }
    bool wants_everything() const override { return terms_.decodes_all; }
    bool wants_buffer() const override { return terms_.decodes_all || (buffer_ != nullptr && is_in_doubt(*buffer_)); }
    decode::WantedBytes next_wanted(CpuId cpu, std::uint64_t offset) const override {
        if (terms_.decodes_all || buffer_->is_unpredictable || doubt_ != CodeDoubt::None) {
            return {};
        }
        const auto found = cpus_.find(cpu);
        const Stretches::Stretch* next = found != cpus_.end() ? found->second.wanted.next_from(offset) : nullptr;
        return next != nullptr ? decode::WantedBytes{next->first, next->end} : decode::WantedBytes{UINT64_MAX};
    }

    void instructions(const decode::InstructionRange& range) override {
        const CpuId cpu = range.where.cpu;
        Progress& progress = cpus_[cpu];
        while (progress.has_period() && progress.period().end_place <= range.offset) {
            end_period(cpu, progress);
        }
        if (!progress.has_period() || range.offset < progress.period().place) {
            yield_.misleading += range.count;
            if (buffer_ != nullptr && !buffer_->is_unpredictable && doubt_ == CodeDoubt::None) {
                fail(cpu, fmt::format("{:#x} decodes from bytes that follow no sync", raw(range.start)));
            }
        } else if (terms_.decodes_all || !is_trusted(progress.period())) {
            match_of(cpu, progress).take(range);
        }
    }
    void address_given(decode::Where where) override { note_address(where.cpu); }
    void exception(const decode::Exception& exception) override { note_address(exception.where.cpu); }
    void discontinuity(decode::Where where, decode::Discontinuity /*cause*/) override { note_address(where.cpu); }
    void unreadable(decode::Where where, Address address) override {
        hint_ = fmt::format("the trace leads to {:#x}, where the decoder knows no code", raw(address));
        if (std::optional<PeriodMatch>& match = cpus_[where.cpu].match) {
            match->lose_place(address);
        }
    }
    void error(const std::string& message) override { hint_ = message; }

private:
    /// One CPU's share of a buffer.
    struct Progress {
        std::vector<DeliveredPeriod> periods;
        std::size_t done = 0;
        Stretches wanted;  ///< Of its bytes, for the decoder.
        std::optional<PeriodMatch> match;
        bool has_picked_up = false;  ///< The period before gave all that it should.

        bool has_period() const { return done != periods.size(); }
        const DeliveredPeriod& period() const { return periods[done]; }
    };

    std::uint64_t number_of(const DeliveredPeriod& period) const {
        return log_.counts_retired ? period.retired : period.position;
    }
    /// A replicator can bring a session the trace of another, which was set up in its own way.
    bool is_own(const DeliveredPeriod& period) const {
        return period.most == 0 || log_.has_traced(terms_.cpus.at(period.encoder), number_of(period));
    }
    CodeDoubt doubt_of(const DeliveredPeriod& period) const { return std::max(doubt_, period.doubt); }
    bool has_sure_code(const DeliveredPeriod& period) const {
        return doubt_of(period) == CodeDoubt::None && is_own(period);
    }
    bool is_trusted(const DeliveredPeriod& period) const {
        return period.is_settled && (has_sure_code(period) || !delivery_.is_stored);
    }
    bool is_described(const DeliveredPeriod& period) const {
        const auto found = log_.files.lanes.find(terms_.cpus.at(period.encoder));
        return found != log_.files.lanes.end() && found->second == period.lane;
    }
    bool is_in_doubt(const DeliveredBuffer& buffer) const {
        return buffer.is_unpredictable || std::ranges::any_of(buffer.periods, [this](const DeliveredPeriod& period) {
                   return is_described(period) && !(period.is_settled && has_sure_code(period));
               });
    }

    void begin_buffer() {
        end_buffer();
        delivery_ = log_.files.deliveries[order_[next_++]];
        buffer_ = &delivery_.buffer;
        for (DeliveredPeriod period : buffer_->periods) {
            if (!is_described(period)) {
                continue;
            }
            period.place = log_.files.shifts.place_after(period.lane.value_or(padding_id), period.place);
            period.end_place = log_.files.shifts.place_after(period.lane.value_or(padding_id), period.end_place);
            cpus_[terms_.cpus.at(period.encoder)].periods.push_back(period);
        }
        for (auto& [cpu, progress] : cpus_) {
            progress.wanted = wanted_of(progress.periods);
        }
    }
    Stretches wanted_of(std::span<const DeliveredPeriod> periods) const {
        Stretches wanted;
        for (std::size_t index = 0; index < periods.size(); ++index) {
            const DeliveredPeriod& period = periods[index];
            if (is_trusted(period)) {
                continue;
            }
            // Which code a decoder takes can depend on a timestamp from before the sync.
            const bool needs_lead_in = period.doubt != CodeDoubt::None && period.follows_on && index != 0;
            // Damage can swallow the next sync.
            const bool ends_cleanly = !buffer_->has_hole && index + 1 < periods.size() && period.is_settled;
            wanted.add(periods[needs_lead_in ? index - 1 : index].place,
                       ends_cleanly ? periods[index + 1].place : UINT64_MAX);
        }
        wanted.tidied();
        return wanted;
    }
    void end_buffer() {
        for (auto& [cpu, progress] : cpus_) {
            while (progress.has_period()) {
                end_period(cpu, progress);
            }
        }
        cpus_.clear();
        hint_.clear();
        buffer_ = nullptr;
    }

    /// Whether the decoder must follow the present period from its start.
    bool is_due(const Progress& progress) const {
        const DeliveredPeriod& period = progress.period();
        return period.is_reached || (period.follows_on && progress.has_picked_up && !buffer_->has_hole);
    }
    PeriodMatch& match_of(CpuId cpu, Progress& progress) {
        if (const DeliveredPeriod& period = progress.period(); !progress.match) {
            progress.match.emplace(terms_.truth.of(cpu),
                                   PeriodMatch::Terms{.number = number_of(period),
                                                      .most = period.most,
                                                      .has_its_end = period.least == period.most,
                                                      .names_tasks = log_.names_tasks,
                                                      .may_skip = !has_sure_code(period) || !is_due(progress),
                                                      .trusts_targets = log_.files.is_riscv});
        }
        return *progress.match;
    }
    void note_address(CpuId cpu) {
        if (std::optional<PeriodMatch>& match = cpus_[cpu].match) {
            match->note_address();
        }
    }

    void end_period(CpuId cpu, Progress& progress) {
        const bool due = is_due(progress);
        const DeliveredPeriod& period = progress.periods[progress.done++];
        PeriodMatch::Result result = progress.match ? progress.match->finish() : PeriodMatch::Result{};
        progress.match.reset();
        if (has_sure_code(period)) {
            judge(cpu, period, result, due);
        }
        progress.has_picked_up = result.right != 0 || (due && period.least == 0);
        reading_.verdict.instructions += result.right;
        if (is_trusted(period)) {
            result = {.decoded = {{0, period.least}}, .right = period.least};
        }
        CpuYield& yield = yield_.cpus[cpu];
        for (const Stretches::Stretch& stretch : result.decoded) {
            yield.decoded.add(period.position + stretch.first, period.position + stretch.end);
        }
        std::uint64_t from = 0;
        result.decoded.push_back({period.least, period.least});
        for (const Stretches::Stretch& stretch : result.decoded) {
            while (from < stretch.first) {
                const std::uint64_t end = due ? end_of_doubt(cpu, period, from, stretch.first) : stretch.first;
                yield.held[due ? doubt_at(cpu, period, from) : CodeDoubt::None].add(period.position + from,
                                                                                    period.position + end);
                from = end;
            }
            from = stretch.end;
        }
        yield.perhaps_held[due ? doubt_of(period) : CodeDoubt::None].add(period.position + period.least,
                                                                         period.position + period.most);
        if (due || result.right != 0) {
            yield.useful_bytes.add(period.offset, period.end_offset);
        }
        yield_.misleading += result.misleading;
        reading_.instructions += result.right;
    }
    /// What kept the decoder from an instruction whose bytes it has.
    CodeDoubt doubt_at(CpuId cpu, const DeliveredPeriod& period, std::uint64_t index) const {
        const CodeDoubt doubt = doubt_of(period);
        if (doubt != CodeDoubt::Ambiguous || (terms_.strays.empty() && !log_.files.lacks_code_from)) {
            return doubt;
        }
        const std::optional<Address> ran = terms_.truth.of(cpu).address_at(number_of(period) + index);
        const std::optional<Address>& lacking = log_.files.lacks_code_from;
        const bool has_no_image = ran && (terms_.strays.has(raw(*ran)) || (lacking && *ran >= *lacking));
        return has_no_image ? CodeDoubt::NoImage : doubt;
    }
    /// A decoder that loses its way stays lost for the same cause, but each exception and return gives it a new start.
    std::uint64_t end_of_doubt(CpuId cpu, const DeliveredPeriod& period, std::uint64_t index, std::uint64_t end) const {
        if (doubt_of(period) != CodeDoubt::Ambiguous || !log_.files.lacks_code_from) {
            return end;
        }
        const CodeDoubt first = doubt_at(cpu, period, index);
        while (++index < end && doubt_at(cpu, period, index) == first) {
        }
        return index;
    }
    void judge(CpuId cpu, const DeliveredPeriod& period, const PeriodMatch::Result& result, bool due) {
        const bool falls_short = due && result.right < period.least;
        if (!result.first_fault.empty() && (falls_short || period.is_settled || !buffer_->has_hole)) {
            fail(cpu, result.first_fault);
        } else if (result.misleading != 0 && !buffer_->has_hole) {
            fail(cpu, fmt::format("what decodes first after instruction {} did not run", number_of(period)));
        } else if (falls_short) {
            fail(cpu,
                 fmt::format("instruction {} was delivered, but does not decode", number_of(period) + result.right));
        }
    }
    void fail(CpuId cpu, const std::string& text) {
        if (terms_.decodes_all && !reading_.verdict.failure) {
            reading_.verdict.failure =
                fmt::format("CPU {}: {}{}", raw(cpu), text, hint_.empty() ? "" : " (" + hint_ + ")");
        }
    }

    const ExecutionLog& log_;
    const ReadingTerms& terms_;
    Yield& yield_;
    CodeDoubt doubt_;
    std::vector<std::size_t> order_ = log_.files.deliveries.order();
    std::size_t next_ = 0;
    Delivery delivery_;
    const DeliveredBuffer* buffer_ = nullptr;  ///< That one's, until it has ended.
    std::map<CpuId, Progress> cpus_;
    std::string hint_;  ///< The decoder's last complaint, which in itself may be of trace that is known to be damaged.
    SessionReading reading_;
};

}  // namespace

SessionReading read_session(const ExecutionLog& log, const ReadingTerms& terms, Yield& yield) {
    return BufferComparison(log, terms, yield).read();
}

}  // namespace tracefab::verify
