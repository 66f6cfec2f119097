// What the ETR can promise and write ahead of time.
#include <algorithm>
#include <array>
#include <bit>

#include "tracefab/tmc/etr.hpp"

namespace tracefab {

Cycle Etr::advance(Cycle first, Cycle last) {
    do {
        write_ahead(first, last);
        // Room that comes back edge by edge is best promised all at once, when it is needed.
    } while ((axi.target().answers_ahead() || in.next_due() <= first) && take_ahead(first, last));
    return next_edge();
}

void Etr::write_ahead(Cycle first, Cycle last) {
    // A frame that waits for room is stored on the very edge on which a beat leaves.
    if (has_waiting_frame() || write_waits_) {
        return;
    }
    AxiAssurance& target = axi.target();
    std::uint64_t sure = target.answers_ahead() && !is_fetching() ? sure_bytes() : 0;
    if (!writer_.send_rest(first, last, sure != 0) || sure == 0) {
        return;
    }
    in.note_time();
    const Cycle known_until = std::min(last, in.next_due());
    while (true) {
        const NextBurst next = next_burst(first);
        const Cycle start = writer_.can_start() ? next.edge : Cycle::never();
        const Cycle until = std::min(known_until, start);
        if (!writer_.idle() || start == until) {
            target.answer_through(until);
        }
        if (const Cycle due = response_due(); due <= until) {
            finish_burst(due);
        } else if (start == until && next.bytes <= sure && is_routine(next.bytes) &&
                   target.takes_run(start, memory_word())) {
            sure -= next.bytes;
            start_burst(next.bytes);
            writer_.send(start, last);
        } else {
            return;
        }
    }
}

bool Etr::is_routine(std::uint32_t bytes) const {
    // A page's first burst leads to a read, and its last may show a fault in the table.
    const bool is_amid_page = !walk_ || (walk_->room() != table_page_size && bytes < walk_->room());
    return is_amid_page && (!is_overwriting() || has_lost_to(Loss::Wrap));
}

std::uint64_t Etr::sure_bytes() const {
    if (!is_capturing() || until_sure_ != 0 || fetch_ || !is_inside(write_pointer(), 1)) {
        return 0;
    }
    if (!walk_) {
        if (axi.is_sure_of(buffer_base(), buffer_size())) {
            return BufferFill::not_yet_known;
        }
        const std::uint64_t rest_of_page =
            std::min(table_page_size - raw(write_pointer()) % table_page_size, bytes_to_end(write_pointer()));
        return axi.is_sure_of(write_pointer(), rest_of_page) ? rest_of_page : 0;
    }
    const std::uint64_t rest_of_page = walk_->room() % table_page_size;
    if (!axi.is_sure_of(write_pointer(), rest_of_page)) {
        return 0;
    }
    const std::optional<Address> untouched = walk_->room() == table_page_size ? write_pointer() : walk_->next_page();
    if (untouched && rest_of_page < Promise::most_credit / 2 && is_sure_of_page(*untouched)) {
        return rest_of_page + table_page_size;
    }
    const std::uint64_t first_burst = mode() == tmc::Mode::Circular ? std::min(longest_burst(), capacity_) : 1;
    return rest_of_page + first_burst - 1;
}

bool Etr::is_sure_of_page(Address page) const {
    // Its first burst leads to a read, and only this ETR's writes could change what that finds.
    const Address table{align_down(raw(walk_->entry()), table_page_size)};
    std::array<std::uint8_t, SgEntry::size> entry{};
    return axi.target().answers_ahead() && table != page && write_pointer() - table >= table_page_size &&
           (writer_.idle() || writer_.oldest_address() - table >= table_page_size) &&
           axi.is_sure_of(page, table_page_size) && axi.is_sure_of(walk_->entry(), entry.size()) &&
           axi.peek(walk_->entry(), entry) && walk_->names_page(std::bit_cast<std::uint32_t>(entry));
}

Cycle Etr::sure_until() const {
    if (!is_fetching()) {
        return Cycle::never();
    }
    const bool is_on_its_way = !walk_->wanted() && !reads_.empty() && axi.is_sure_of(walk_->entry(), SgEntry::size);
    return is_on_its_way ? clock().edge_at(entry_read_at_) + axi.target().least_read_latency() : Cycle{};
}

Promise Etr::promise(Cycle edge, Cycle until) const {
    const std::uint64_t sure = sure_bytes();
    const std::uint64_t in_all = sure - std::min<std::uint64_t>(sure, unassigned_.size());
    Promise made{std::min(until, sure_until()), FramePacker::credit_for(std::min(room_after(edge), in_all))};
    if (const std::int32_t pace = made.credit != 0 ? sure_pace() : 0; pace != 0) {
        made.refill = {.per_edge = pace,
                       .up_to = FramePacker::credit_for(capacity_ - longest_burst()),
                       .in_all = FramePacker::credit_for(in_all) - made.credit};
    }
    return made;
}

std::int32_t Etr::sure_pace() const {
    // A boundary and the end of the buffer may each cut a burst short, and so may a flush that came before.
    const std::uint64_t spare_bursts = 2 + std::max(writer_.outstanding(), 1U);
    const AxiAssurance::Steadiness target = axi.target().steadiness(memory_word());
    const std::uint64_t most_writes = std::min(params_.outstanding_writes, target.most_writes);
    if (mode() != tmc::Mode::Circular || longest_burst() >= capacity_ || most_writes <= spare_bursts ||
        target.latency == Cycle::never() || buffer_size() < AxiTransfer::burst_boundary) {
        return 0;
    }
    constexpr std::uint32_t handshakes = 2;
    const std::uint32_t beats = tmc::axi_longest_burst.get(file()[tmc::axictl]) + 1;
    const std::uint64_t round_trip = target.latency.count() + handshakes + beats;
    const std::uint64_t window = (most_writes - spare_bursts) * beats;
    const std::uint64_t for_a_beat = memory_word() * (frame_size - 2) / frame_size;
    return static_cast<std::int32_t>(window >= round_trip ? for_a_beat : for_a_beat * window / round_trip);
}

}  // namespace tracefab
