#include "software/guest/verdict/sync_backlog.hpp"

#include <algorithm>
#include <type_traits>

namespace tracefab::guest {

static_assert(std::is_trivially_copyable_v<SyncEntry>);

SyncBacklog::SyncBacklog(Ledger& ledger) : ledger_(ledger) {
    ledger.postpone_entries([this](EncoderId encoder, const SyncEntry& entry) { keep(queue_of(encoder), entry); });
}

void SyncBacklog::keep(Queue& queue, const SyncEntry& entry) {
    // A sink loses a frame or a beat at a time.
    auto* last = queue.newest.empty() ? nullptr : std::get_if<SettledBytes>(&queue.newest.back());
    if (const auto* next = std::get_if<SettledBytes>(&entry);
        last != nullptr && next != nullptr && last->end == next->begin && last->fate == next->fate &&
        last->cause == next->cause && last->buffer == next->buffer) {
        last->end = next->end;
        return;
    }
    queue.newest.push_back(entry);
    if (queue.newest.size() == entries_in_chunk) {
        const TemporaryFile& file = file_ ? *file_ : file_.emplace(TemporaryFile::Kind::OnDisk);
        queue.chunks.push_back(file.append(std::as_bytes(std::span(queue.newest))));
        queue.newest.clear();
    }
}

void SyncBacklog::refill(Queue& queue) const {
    if (queue.chunks.empty()) {
        queue.oldest.swap(queue.newest);
    } else {
        queue.oldest.resize(entries_in_chunk);
        file_->read(queue.chunks.front(), std::as_writable_bytes(std::span(queue.oldest)));
        queue.chunks.pop_front();
    }
    std::ranges::reverse(queue.oldest);
}

void SyncBacklog::enter_until(EncoderId encoder, std::uint64_t offset) {
    Queue& queue = queue_of(encoder);
    while (queue.horizon <= offset) {
        if (queue.oldest.empty()) {
            refill(queue);
        }
        if (queue.oldest.empty()) {
            return;
        }
        ledger_.enter(encoder, queue.oldest.back());
        if (const auto* sync = std::get_if<SyncPoint>(&queue.oldest.back())) {
            queue.horizon = sync->offset;
        }
        queue.oldest.pop_back();
    }
}

void SyncBacklog::enter_all() {
    for (std::size_t number = 1; number <= queues_.size(); ++number) {
        enter_until(static_cast<EncoderId>(number), UINT64_MAX);
    }
}

}  // namespace tracefab::guest
