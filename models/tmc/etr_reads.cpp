// The ETR's reads: table entries, and memory words for RRD.
#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "tracefab/tmc/etr.hpp"

namespace tracefab {

void Etr::take_read_data() {
    if (const AxiTransfer* reply = axi.front(AxiChannel::ReadData)) {
        take_read(*reply);
        axi.pop(AxiChannel::ReadData);
    }
    // What the bus sent before it could see the refusal is still taken, above.
    const bool refuses =
        params_.read_ready == EtrParams::ReadReady::UnlessWriteWaits && !reads_.empty() && write_waits_;
    if (std::exchange(refuses_reads_, refuses) != refuses) {
        axi.refuse(AxiChannel::ReadData, refuses);
    }
}

void Etr::send_read() {
    if (!axi.can_send(AxiChannel::ReadAddress)) {
        return;
    }
    if (fetch_ && !fetch_->requested) {
        axi.send(AxiChannel::ReadAddress,
                 {.address = fetch_->address, .beat_size = memory_word(), .witness = &*fetch_});
        fetch_->requested = true;
        reads_.push_back(Read::Word);
    } else {
        axi.send(AxiChannel::ReadAddress, {.address = walk_->entry(), .beat_size = SgEntry::size});
        walk_->note_request();
        entry_read_at_ = now();
        ++table_reads_;
        reads_.push_back(Read::Entry);
    }
}

void Etr::take_read(const AxiTransfer& reply) {
    if (reads_.front() == Read::Entry) {
        take_entry(reply);
    } else if (reads_.front() == Read::Word) {
        fetch_->reply = reply;
        if (reply.response != AxiResponse::Okay) {
            fail();
        }
        scheduler().notify(fetched_);
    }
    reads_.pop_front();
}

void Etr::take_entry(const AxiTransfer& reply) {
    std::uint32_t word = 0;
    std::memcpy(&word, reply.data.data(), sizeof word);
    const bool arrived = reply.response == AxiResponse::Okay;
    if (const std::optional<std::string> fault = walk_->take(arrived ? std::optional(word) : std::nullopt)) {
        // A slave error says nothing against the table.
        if (reply.response != AxiResponse::SlaveError) {
            file().report_misuse(MisuseKind::BadTable, tmc::dbalo.offset, *fault);
        }
        fail();
    } else if (walk_->loops()) {
        file().report_misuse(MisuseKind::BadTable, tmc::dbalo.offset,
                             "the link at " + hex_text(raw(walk_->entry())) + " leads back to itself");
    }
    turn_page();
}

void Etr::turn_page() {
    const bool was_whole = walk_->is_whole();
    if (const std::optional<Address> page = walk_->turn_page()) {
        jump_to(*page);
        check_for_repeat(*walk_, *page);
        const std::uint64_t pages_in_size = divide_up(programmed_size(), table_page_size);
        if (!was_whole && pages_in_size != 0 && walk_->bytes_mapped() == (pages_in_size + 1) * table_page_size) {
            file().report_misuse(
                MisuseKind::BadTable, tmc::rsz.offset,
                "the table has no last entry within the buffer's size, and goes on to " + hex_text(raw(*page)));
        }
    }
}

void Etr::check_for_repeat(const TableWalk& walk, Address page) const {
    if (walk.repeats_page()) {
        file().report_misuse(MisuseKind::BadTable, tmc::dbalo.offset,
                             "the table names the page at " + hex_text(raw(page)) + " twice");
    }
}

void Etr::survey_table() {
    if (const std::pair table(walk_->first_entry(), programmed_size()); std::exchange(surveyed_, table) == table) {
        return;
    }
    TableWalk walk(walk_->first_entry());
    while (walk.wanted() && !walk.is_whole() && walk.bytes_mapped() < programmed_size()) {
        std::array<std::uint8_t, SgEntry::size> entry{};
        if (!axi.peek(walk.entry(), entry) || walk.take(std::bit_cast<std::uint32_t>(entry))) {
            return;
        }
        if (const std::optional<Address> page = walk.turn_page()) {
            check_for_repeat(walk, *page);
            walk.fill(table_page_size);
        }
    }
}

void Etr::halt_walk(bool halted) {
    if (walk_) {
        walk_->halt(halted);
        turn_page();
    }
}

bool Etr::fetch_word(Address address) {
    fetch_.emplace(address);
    wake();
    sc_core::wait(fetched_);
    scheduler().settle();
    return fetch_ && fetch_->reply->response == AxiResponse::Okay;
}

std::uint32_t Etr::peek_word(Address address) const {
    std::array<std::uint8_t, tmc::word_size> bytes{};
    if (fetch_ && fetch_->reply && address - fetch_->address < memory_word()) {
        std::copy_n(&fetch_->reply->data[address - fetch_->address], bytes.size(), bytes.begin());
    } else if (!axi.peek(address, bytes)) {
        return tmc::no_data;
    }
    return std::bit_cast<std::uint32_t>(bytes);
}

}  // namespace tracefab
