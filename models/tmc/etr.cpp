#include "tracefab/tmc/etr.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace tracefab {

ParameterTable<EtrParams> EtrParams::table() {
    static constexpr std::array common = common_table<EtrParams>();
    static constexpr std::array entries{
        common[0], common[1], common[2],
        parameter<EtrParams, &EtrParams::write_buffer>({.name = "write_buffer",
                                                        .min = 4,
                                                        .max = 128,
                                                        .power_of_two = true,
                                                        .meaning = "Entries of the write buffer, each a memory word",
                                                        .why_min = "it must hold a frame"}),
        parameter<EtrParams, &EtrParams::outstanding_writes>(
            {.name = "outstanding_writes", .min = 1, .max = 32, .meaning = "Bursts that may await their response"})};
    return entries;
}

Etr::Etr(const sc_core::sc_module_name& name, const EtrParams& params, ClockDomain& clock)
    : Tmc(name, checked(static_cast<const char*>(name), params), tmc::Configuration::Etr,
          tmc::id_write_buffer.of(std::countr_zero(params.write_buffer)) | tmc::id_no_scatter_gather.mask(), clock),
      params_(params),
      capacity_(std::size_t{params.write_buffer} * memory_word()),
      write_buffer_(capacity_ + AxiTransfer::widest) {
    for (const Register& plain : {tmc::rsz, tmc::axictl, tmc::dbalo, tmc::dbahi}) {
        file().add(plain);
    }
    add_high_pointer_registers();
}

void Etr::attach(Ledger& ledger) {
    Tmc::attach(ledger);
    shadow_ = &ledger.memory();
}

Address Etr::buffer_base() const {
    return aligned(Address{std::uint64_t{file()[tmc::dbahi]} << 32U | file()[tmc::dbalo]});
}

std::uint64_t Etr::buffer_size() const {
    return std::max(alignment(), align_down(std::uint64_t{file()[tmc::rsz]} * tmc::word_size, alignment()));
}

Address Etr::begin_capture() {
    drop_unassigned(Loss::DisabledEarly);
    return buffer_base();
}

void Etr::store(const Frame& frame, const FrameNames& names) {
    buffer(frame);
    unassigned_payloads_.push_back(names.payloads.front());
    for (const ByteRange& range : names.ranges) {
        unassigned_names_.push(range);
    }
}

void Etr::write_test_word(std::span<const std::uint8_t> word) {
    if (buffered_ + word.size() <= capacity_) {
        buffer(word);
    }
}

void Etr::buffer(std::span<const std::uint8_t> bytes) {
    for (std::size_t done = 0; done < bytes.size(); done += tmc::word_size) {
        std::memcpy(&write_buffer_[(oldest_ + buffered_ + done) & (capacity_ - 1)], &bytes[done], tmc::word_size);
    }
    buffered_ += bytes.size();
    unassigned_ += bytes.size();
    awaits_frame_ = false;
}

[[gnu::flatten]] Cycle Etr::tick(Cycle cycle) {
    move_out();
    return take_in() || can_move_out() ? cycle + one_cycle : asleep;
}

void Etr::move_out() {
    if (const AxiTransfer* reply = axi.front(AxiChannel::WriteResponse)) {
        finish_burst(reply->response);
        axi.pop(AxiChannel::WriteResponse);
    }
    if (const std::uint32_t bytes = next_burst_size(); bytes != 0) {
        start_burst(bytes);
    }
    send_burst();
    if (fetch_) {
        serve_fetch();
    }
}

bool Etr::can_move_out() {
    return (beats_unsent_ != 0 && !axi.waiting(AxiChannel::WriteData)) ||
           (address_unsent_ && !axi.waiting(AxiChannel::WriteAddress)) || !axi.empty(AxiChannel::WriteResponse) ||
           next_burst_size() != 0;
}

std::uint32_t Etr::next_burst_size() {
    if ((awaits_frame_ && !must_empty()) || address_unsent_ || beats_unsent_ != 0 || unassigned_ == 0 ||
        bursts_.size() == params_.outstanding_writes) {
        return 0;
    }
    const std::uint64_t wanted = largest_burst();
    awaits_frame_ = unassigned_ < wanted && can_store() && !must_empty();
    return awaits_frame_ ? 0 : static_cast<std::uint32_t>(align_down(std::min(wanted, unassigned_), memory_word()));
}

std::uint32_t Etr::largest_burst() const {
    const std::uint64_t longest = (tmc::axi_longest_burst.get(file()[tmc::axictl]) + 1ULL) * memory_word();
    const std::uint64_t to_boundary = AxiTransfer::burst_boundary - raw(write_pointer()) % AxiTransfer::burst_boundary;
    const std::uint64_t to_end = bytes_to_end(write_pointer());
    return static_cast<std::uint32_t>(std::min({longest, to_boundary, to_end != 0 ? to_end : longest, room()}));
}

void Etr::start_burst(std::uint32_t bytes) {
    Burst& burst = bursts_.emplace_back();
    burst.shadow = shadow_;
    burst.address = write_pointer();
    burst.bytes = bytes;
    std::swap(burst.names, spare_names_);
    burst.overwritten = claim(bytes);
    unassigned_ -= bytes;
    unlanded_ += bytes;
    while (unassigned_payloads_.size() > divide_up(unassigned_, frame_size)) {
        unassigned_names_.pop_frame(unassigned_payloads_.front(), burst.names);
        unassigned_payloads_.pop_front();
    }
    address_unsent_ = true;
    beats_unsent_ = bytes / memory_word();
}

void Etr::send_burst() {
    if (address_unsent_ && axi.can_send(AxiChannel::WriteAddress)) {
        Burst& burst = bursts_.back();
        axi.send(AxiChannel::WriteAddress, {.address = burst.address,
                                            .beats = burst.bytes / memory_word(),
                                            .beat_size = memory_word(),
                                            .witness = &burst});
        address_unsent_ = false;
    }
    if (beats_unsent_ != 0 && axi.can_send(AxiChannel::WriteData)) {
        AxiTransfer beat{.beat_size = memory_word(), .last = --beats_unsent_ == 0};
        std::memcpy(beat.data.data(), &write_buffer_[oldest_], AxiTransfer::widest);
        oldest_ = (oldest_ + memory_word()) & (capacity_ - 1);
        buffered_ -= memory_word();
        axi.send(AxiChannel::WriteData, beat);
    }
}

void Etr::Burst::stored() {
    if (shadow != nullptr && !names.payloads.empty()) {
        shadow->put(address, names, overwritten);
        names.clear();
    }
}

void Etr::finish_burst(AxiResponse response) {
    Burst& burst = bursts_.front();
    unlanded_ -= burst.bytes;
    if (response != AxiResponse::Okay) {
        lose_all(burst.names.ranges, Loss::BusError);
        drop_unassigned(Loss::BusError);
        raise_memory_error();
    } else {
        ++total_bursts_;
        total_bytes_ += burst.bytes;
        burst.stored();
    }
    spare_names_ = std::move(burst.names);
    spare_names_.clear();
    bursts_.pop_front();
}

void Etr::drop_unassigned(Loss cause) {
    for (const ByteRange& range : unassigned_names_.ranges()) {
        lose(range, cause);
    }
    unassigned_names_.clear();
    unassigned_payloads_.clear();
    buffered_ -= std::exchange(unassigned_, 0);
}

bool Etr::fetch_word(Address address) {
    fetch_ = {.address = address};
    wake();
    sc_core::wait(fetched_);
    scheduler().settle();
    return fetch_->reply->response == AxiResponse::Okay;
}

void Etr::serve_fetch() {
    if (!fetch_->requested && axi.can_send(AxiChannel::ReadAddress)) {
        axi.send(AxiChannel::ReadAddress, {.address = fetch_->address, .beat_size = memory_word()});
        fetch_->requested = true;
    }
    if (const AxiTransfer* reply = axi.front(AxiChannel::ReadData)) {
        fetch_->reply = *reply;
        axi.pop(AxiChannel::ReadData);
        if (fetch_->reply->response != AxiResponse::Okay) {
            drop_unassigned(Loss::BusError);
            raise_memory_error();
        }
        scheduler().notify(fetched_);
    }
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

void Etr::list_counters(std::vector<Counter>& counters) const {
    Tmc::list_counters(counters);
    counters.push_back({"bursts", total_bursts_, "Write bursts completed"});
    counters.push_back({"bytes_written", total_bytes_, "Bytes in those bursts"});
    counters.push_back({"axi_stall_cycles", axi.stall_cycles(AxiChannel::WriteData).count(),
                        "Cycles with write data offered and not taken"});
}

void Etr::list_held(std::vector<ByteRange>& held) const {
    Tmc::list_held(held);
    held.insert(held.end(), unassigned_names_.ranges().begin(), unassigned_names_.ranges().end());
    for (const Burst& burst : bursts_) {
        held.insert(held.end(), burst.names.ranges.begin(), burst.names.ranges.end());
    }
}

}  // namespace tracefab
