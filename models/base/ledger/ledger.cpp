#include "tracefab/base/ledger/ledger.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <stdexcept>

namespace tracefab {
namespace {

[[noreturn]] void out_of_balance(const std::string& what) {
    throw std::logic_error("the ledger does not balance: " + what);
}

std::string describe(const ByteRange& range) {
    return "bytes " + std::to_string(range.offset) + " to " + std::to_string(range.end()) + " of encoder " +
           std::to_string(raw(range.encoder));
}

/// Of a byte's copies, the last with the greatest weight tells why it is missing. The causes that the fabric comes to
/// by itself all differ, since batches do not keep the order of losses on different paths.
int weight_of(Loss cause) {
    // A replicator also feeds sinks that nobody uses, and whatever stays in a buffer is unread in the end.
    constexpr std::array lighter{Loss::Filtered, Loss::PortClosed, Loss::SinkStopped, Loss::Unread, Loss::BusError};
    return static_cast<int>(std::ranges::find(lighter, cause) - lighter.begin());
}

}  // namespace

std::uint64_t ByteAccount::total_lost() const {
    return std::accumulate(lost.begin(), lost.end(), std::uint64_t{0});
}

EncoderId Ledger::add_encoder() {
    streams_.emplace_back();
    series_.emplace_back();
    return static_cast<EncoderId>(streams_.size());
}

void Ledger::add_holder(std::string name, const Holder& holder) {
    holders_.emplace_back(std::move(name), &holder);
}

Shadow& Ledger::ram(const std::string& owner) {
    const auto [entry, is_new] = shadows_.try_emplace(owner, *this);
    if (is_new) {
        add_holder(owner, entry->second);
    }
    return entry->second;
}

Copies& Ledger::Stream::all_copies() {
    if (entered != produced) {
        copies.create(entered, produced);
        entered = produced;
    }
    return copies;
}

void Ledger::mark_sync(EncoderId encoder, const SyncPoint& point) {
    book_series(encoder);
    enter_or_keep(encoder, point);
}

void Ledger::mark_flush(EncoderId encoder) {
    book_series(encoder);
    enter_or_keep(encoder, FlushPoint{stream(encoder).produced, stream(encoder).traced});
}

void Ledger::postpone_entries(std::function<void(EncoderId, const SyncEntry&)> keep) {
    book_all_series();
    keep_ = std::move(keep);
}

void Ledger::enter_or_keep(EncoderId encoder, const SyncEntry& entry) const {
    if (keep_) {
        keep_(encoder, entry);
    } else {
        log(encoder, entry);
    }
}

void Ledger::enter(EncoderId encoder, const SyncEntry& entry) {
    book_series(encoder);
    log(encoder, entry);
}

void Ledger::log(EncoderId encoder, const SyncEntry& entry) const {
    SyncLog& syncs = stream(encoder).syncs;
    if (const auto* bytes = std::get_if<SettledBytes>(&entry)) {
        syncs.settle(bytes->begin, bytes->end, bytes->fate, bytes->buffer, bytes->cause);
    } else if (const auto* sync = std::get_if<SyncPoint>(&entry)) {
        if (!sync->is_minor) {
            syncs.mark(*sync);
        }
        if (witness_ != nullptr) {
            witness_->synced(encoder, *sync);
        }
    } else {
        syncs.mark_flush(std::get<FlushPoint>(entry));
        if (witness_ != nullptr) {
            witness_->flushed(encoder, std::get<FlushPoint>(entry));
        }
    }
}

[[gnu::noinline]] void Ledger::begin_series(ByteRange range, Treatment treatment) {
    book_series(range.encoder);
    const std::optional<std::uint64_t> reach = stream(range.encoder).all_copies().reach(range.offset, range.end());
    if (!reach) {
        out_of_balance(describe(range) + " were used after their last copy had gone");
    }
    series_[raw(range.encoder) - 1] = {range.offset, range.end(), *reach, treatment};
}

void Ledger::book_series(EncoderId encoder) const {
    Series& series = series_.at(raw(encoder) - 1);
    if (series.begin == series.end) {
        return;
    }
    stream(encoder).copies.update(std::exchange(series.begin, series.end), series.end, [&](Copies::Run& run) {
        if (series.treatment.action == Action::Copy) {
            ++run.copies;
        } else if (series.treatment.action == Action::Lose) {
            book_loss(encoder, run, series.treatment.cause);
        } else {
            book_delivery(encoder, run, series.treatment);
        }
    });
}

void Ledger::book_all_series() const {
    for (std::size_t number = 1; number <= streams_.size(); ++number) {
        book_series(static_cast<EncoderId>(number));
    }
}

void Ledger::book_loss(EncoderId encoder, Copies::Run& run, Loss cause) const {
    if (!run.delivered && (!run.telling_loss || weight_of(cause) >= weight_of(*run.telling_loss))) {
        run.telling_loss = cause;
    }
    if (--run.copies == 0 && !run.delivered) {
        const Loss last_cause = *run.telling_loss;
        totals_.lost[raw(last_cause)] += run.size();
        enter_or_keep(encoder, SettledBytes{run.begin, run.end, SyncLog::Fate::Lost, last_cause});
    }
}

void Ledger::book_delivery(EncoderId encoder, Copies::Run& run, const Treatment& treatment) const {
    --run.copies;
    run.telling_loss.reset();
    if (std::exchange(run.delivered, true)) {
        totals_.repeated += run.size();
        return;
    }
    const bool with_id = treatment.action == Action::Deliver;
    const auto fate = with_id ? SyncLog::Fate::Delivered : SyncLog::Fate::DeliveredWithoutId;
    totals_.delivered += run.size();
    enter_or_keep(encoder, SettledBytes{run.begin, run.end, fate, {}, treatment.buffer});
}

bool Ledger::may_deliver(EncoderId encoder, std::uint64_t begin, std::uint64_t end) const {
    book_series(encoder);
    const Stream& output = streams_.at(raw(encoder) - 1);
    return end > output.entered || output.copies.has_any(begin, end);
}

ByteAccount Ledger::audit() const {
    book_all_series();
    ByteAccount account = totals_;
    std::vector<Copies> unseen;
    unseen.reserve(streams_.size());
    for (const Stream& output : streams_) {
        account.produced += output.produced;
        unseen.push_back(Stream{output.produced, 0, output.entered, output.copies}.all_copies());
    }
    for (const auto& holder : holders_) {
        std::vector<ByteRange> held;
        holder.second->list_held(held);
        std::erase_if(held, [](const ByteRange& range) { return range.encoder == no_encoder; });
        const auto count = [&](Copies::Run& run) {
            if (--run.copies == 0 && !run.delivered) {
                account.in_flight += run.size();
                account.in_flight_at[holder.first] += run.size();
            }
        };
        for (const ByteRange& range : held) {
            if (!unseen.at(raw(range.encoder) - 1).update(range.offset, range.end(), count)) {
                out_of_balance(holder.first + " holds an unrecorded copy of " + describe(range));
            }
        }
    }
    for (std::size_t index = 0; index < unseen.size(); ++index) {
        if (!unseen[index].empty()) {
            out_of_balance("bytes of encoder " + std::to_string(index + 1) +
                           " vanished without a cause; a model must lose() what it drops, put() in a Shadow what it "
                           "stores, and give the rest in list_held()");
        }
    }
    if (account.produced != account.delivered + account.total_lost() + account.in_flight) {
        out_of_balance("delivered, lost and in flight do not add up to produced");
    }
    return account;
}

SyncPoint Ledger::end_of(EncoderId encoder) const {
    const Stream& output = streams_.at(raw(encoder) - 1);
    return {.offset = output.produced, .traced = output.traced};
}

Decodability Ledger::decodability(EncoderId encoder) const {
    book_series(encoder);
    const Stream& output = streams_.at(raw(encoder) - 1);
    return output.syncs.summary(output.produced, output.traced);
}

}  // namespace tracefab
