#include "tracefab/tmc/catu.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "tracefab/base/management.hpp"

namespace tracefab {

ParameterTable<CatuParams> CatuParams::table() {
    static constexpr std::array entries{
        parameter<CatuParams, &CatuParams::address_width>({.name = "address_width",
                                                           .unit = Unit::Bits,
                                                           .min = 32,
                                                           .max = 52,
                                                           .multiple_of = 4,
                                                           .meaning = "Width of the addresses that it sends"})};
    return entries;
}

Catu::Catu(const sc_core::sc_module_name& name, const CatuParams& params, ClockDomain& clock)
    : Component(name, clock, Sway::Fabric), params_(checked(this->name(), params)) {
    add_registers();
    in.assurance = this;
}

void Catu::add_registers() {
    using namespace catu;
    for (const Register& setting : {mode, axictrl, irqen, sladdrlo, sladdrhi, inaddrlo, inaddrhi}) {
        registers_.add(setting).programmed_while([this] { return is_ready(); });
    }
    registers_.add(control).on_write([this](std::uint32_t /*value*/) { follow_enable(); });
    registers_.add(status).value([this] { return errors_seen_ | ready.when(is_ready()); });
    management::add_all(registers_,
                        {.part = part, .devid = id_address_width.of(params_.address_width), .has_lock = false});
}

void Catu::follow_enable() {
    const bool enabled = catu::enable.is_set(registers_[catu::control]);
    if (std::exchange(enabled_, enabled) == enabled) {
        return;
    }
    translating_ = enabled && catu::translate.is_set(registers_[catu::mode]);
    errors_seen_ = enabled ? 0 : errors_seen_;
    write_page_ = next_write_page_ = read_page_ = std::nullopt;
    if (lookup_ && lookup_->requested) {
        lookup_->slot = nullptr;
    } else {
        lookup_.reset();
    }
    if (translating_) {
        input_base_ = address_in(catu::inaddrlo, catu::inaddrhi, CatuEntry::bytes_per_table);
        walk_ = CatuWalk(address_in(catu::sladdrlo, catu::sladdrhi, table_page_size));
    }
}

void Catu::on_reset(Loss /*cause*/) {
    follow_enable();
    errors_seen_ = 0;
}

Address Catu::address_in(const Register& low, const Register& high, std::uint64_t alignment) const {
    const std::uint64_t address = std::uint64_t{registers_[high]} << 32U | registers_[low];
    if (address % alignment != 0) {
        registers_.report_misuse(
            MisuseKind::UnalignedPointer, low.offset,
            hex_text(address) + " is not a multiple of " + format_value({.unit = Unit::Size}, alignment));
    }
    return Address{align_down(address, alignment)};
}

Cycle Catu::tick(Cycle cycle) {
    const std::array progress{pass_write_response(), pass_read_data(),
                              pass_address(AxiChannel::WriteAddress, write_page_, writes_), pass_write_data(),
                              read_table() || pass_address(AxiChannel::ReadAddress, read_page_, reads_)};
    const bool has_lookup_to_send = lookup_ && !lookup_->requested && !out.waiting(AxiChannel::ReadAddress);
    return has_lookup_to_send || std::count(progress.begin(), progress.end(), true) != 0 ? cycle + one_cycle : asleep;
}

std::optional<CatuEntry> Catu::translate(Address address, Slot& slot) {
    if (!translating_) {
        return CatuEntry{true, Address{align_down(raw(address), table_page_size)}};
    }
    if (address < input_base_) {
        return CatuEntry{};
    }
    const std::uint64_t page = (address - input_base_) / table_page_size;
    if (&slot == &write_page_ && next_write_page_ && next_write_page_->page == page) {
        write_page_ = std::exchange(next_write_page_, std::nullopt);
    }
    if (slot && slot->page == page) {
        return slot->entry;
    }
    if (!lookup_) {
        lookup_ = {page, &slot};
    }
    return std::nullopt;
}

bool Catu::pass_address(AxiChannel channel, Slot& slot, std::deque<Open>& open) {
    const AxiTransfer* request = in.front(channel);
    const std::optional<CatuEntry> entry = request != nullptr ? translate(request->address, slot) : std::nullopt;
    if (channel == AxiChannel::WriteAddress) {
        write_misses_ = request != nullptr && !entry;
    }
    if (!entry || (entry->valid && !out.can_send(channel))) {
        return false;
    }
    open.push_back({entry->valid ? Open::Kind::Passed : Open::Kind::Refused, request->beats});
    if (entry->valid) {
        AxiTransfer translated = *request;
        translated.address = narrowed(entry->page + raw(request->address) % table_page_size);
        if (translated.witness != nullptr) {
            translated.witness->moved_to(translated.address);
        }
        out.send(channel, translated);
    } else {
        refuse(request->address);
    }
    in.pop(channel);
    return true;
}

void Catu::refuse(Address address) {
    ++refused_;
    errors_seen_ |= catu::address_error.mask();
    if (address < input_base_) {
        registers_.report_misuse(MisuseKind::DmaOutsideBuffer, catu::inaddrlo.offset,
                                 hex_text(raw(address)) + " lies below the input address");
    } else {
        registers_.report_misuse(MisuseKind::BadTable, catu::sladdrlo.offset,
                                 "no valid entry maps " + hex_text(raw(address)));
    }
}

bool Catu::pass_write_data() {
    const auto write =
        std::find_if(writes_.begin(), writes_.end(), [](const Open& each) { return each.beats_left != 0; });
    const AxiTransfer* beat = in.front(AxiChannel::WriteData);
    if (write == writes_.end() || beat == nullptr) {
        return false;
    }
    if (write->kind == Open::Kind::Passed) {
        if (!out.can_send(AxiChannel::WriteData)) {
            return false;
        }
        out.send(AxiChannel::WriteData, *beat);
    }
    --write->beats_left;
    in.pop(AxiChannel::WriteData);
    return true;
}

bool Catu::pass_write_response() {
    if (writes_.empty() || writes_.front().beats_left != 0) {
        return false;
    }
    const bool refused = writes_.front().kind == Open::Kind::Refused;
    const AxiTransfer* reply = out.front(AxiChannel::WriteResponse);
    if ((!refused && reply == nullptr) || !in.can_send(AxiChannel::WriteResponse)) {
        return false;
    }
    in.send(AxiChannel::WriteResponse, refused ? AxiTransfer{.response = AxiResponse::SlaveError} : *reply);
    if (!refused) {
        out.pop(AxiChannel::WriteResponse);
    }
    writes_.pop_front();
    return true;
}

bool Catu::pass_read_data() {
    if (reads_.empty()) {
        return false;
    }
    Open& read = reads_.front();
    const bool refused = read.kind == Open::Kind::Refused;
    const AxiTransfer* reply = out.front(AxiChannel::ReadData);
    if (!refused && reply == nullptr) {
        return false;
    }
    if (read.kind == Open::Kind::TableRead) {
        take_table_word(*reply);
    } else if (in.can_send(AxiChannel::ReadData)) {
        in.send(AxiChannel::ReadData,
                refused ? AxiTransfer{.last = read.beats_left == 1, .response = AxiResponse::SlaveError} : *reply);
    } else {
        return false;
    }
    if (!refused) {
        out.pop(AxiChannel::ReadData);
    }
    if (--read.beats_left == 0) {
        reads_.pop_front();
    }
    return true;
}

bool Catu::read_table() {
    const std::uint64_t next_page = write_page_ ? write_page_->page + 1 : 0;
    if (!lookup_ && translating_ && !(next_write_page_ && next_write_page_->page == next_page)) {
        lookup_ = {next_page, &next_write_page_};
    }
    if (!lookup_ || lookup_->requested || !out.can_send(AxiChannel::ReadAddress)) {
        return false;
    }
    out.send(AxiChannel::ReadAddress, {.address = walk_.step_towards(lookup_->page), .beat_size = CatuEntry::size});
    reads_.push_back({Open::Kind::TableRead, 1});
    lookup_->requested = true;
    ++table_reads_;
    return true;
}

void Catu::take_table_word(const AxiTransfer& reply) {
    std::uint64_t word = 0;
    if (reply.response == AxiResponse::Okay) {
        std::memcpy(&word, reply.data.data(), sizeof word);
    } else {
        errors_seen_ |= catu::axi_error.mask();
    }
    lookup_->requested = false;
    if (lookup_->slot == nullptr) {
        lookup_.reset();
    } else if (const std::optional<CatuEntry> entry = walk_.take(lookup_->page, word)) {
        *lookup_->slot = {lookup_->page, *entry};
        lookup_.reset();
    }
}

bool Catu::peek(Address address, std::span<std::uint8_t> bytes) const {
    if (!translating_ || address < input_base_) {
        return !translating_ && out.peek(narrowed(address), bytes);
    }
    const std::uint64_t page = (address - input_base_) / table_page_size;
    CatuWalk walk = walk_;
    for (std::array<std::uint8_t, CatuEntry::size> word{}; out.peek(walk.step_towards(page), word);) {
        if (const std::optional<CatuEntry> entry = walk.take(page, std::bit_cast<std::uint64_t>(word))) {
            return entry->valid && out.peek(narrowed(entry->page + raw(address) % table_page_size), bytes);
        }
    }
    return false;
}

bool Catu::accepts(Address address, std::uint64_t bytes) const {
    if (!translating_) {
        return narrowed(address + bytes) == address + bytes && out.is_sure_of(address, bytes);
    }
    const std::uint64_t offset = raw(address) % table_page_size;
    if (address < input_base_ || offset + bytes > table_page_size) {
        return false;
    }
    const auto page_of = [this](Address input) { return (input - input_base_) / table_page_size; };
    const auto is_sure = [&](const Slot& slot) {
        return slot && slot->page == page_of(address) && slot->entry.valid &&
               out.is_sure_of(narrowed(slot->entry.page + offset), bytes);
    };
    // A write to another page would take the translation's place first.
    const bool is_next =
        in.empty(AxiChannel::WriteAddress) || page_of(in.oldest(AxiChannel::WriteAddress).address) == page_of(address);
    return is_sure(next_write_page_) || (is_next && is_sure(write_page_));
}

void Catu::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"table_reads", table_reads_, "Table entries read, links included"});
    counters.push_back({"refused_bursts", refused_, "Bursts with no valid translation"});
}

std::optional<Cause> Catu::read_cause() const {
    using enum AxiChannel;
    if (reads_.empty()) {
        return out.back_pressure(ReadAddress);
    }
    const bool has_answer = reads_.front().kind == Open::Kind::Refused || !out.empty(ReadData);
    return has_answer ? in.back_pressure(ReadData) : out.open_request(ReadData);
}

std::optional<Cause> Catu::write_cause() const {
    using enum AxiChannel;
    if (writes_.empty()) {
        return write_misses_ ? read_cause() : out.back_pressure(WriteAddress);
    }
    const bool has_answer = writes_.front().kind == Open::Kind::Refused || !out.empty(WriteResponse);
    return has_answer ? in.back_pressure(WriteResponse) : out.open_request(WriteResponse);
}

void Catu::list_waits(std::vector<Wait>& waits) const {
    using enum AxiChannel;
    add_wait(waits, in.sending(ReadData), read_cause());
    add_wait(waits, in.sending(WriteResponse), write_cause());
    add_wait(waits, in.taking(ReadAddress), out.back_pressure(ReadAddress));
    add_wait(waits, out.taking(ReadData), in.back_pressure(ReadData));
    // A lookup's answer queues behind the reads that have passed.
    const std::optional<Cause> address_cause = write_misses_ ? read_cause() : out.back_pressure(WriteAddress);
    const bool takes_data = std::ranges::any_of(writes_, [](const Open& each) { return each.beats_left != 0; });
    add_wait(waits, in.taking(WriteAddress), address_cause);
    add_wait(waits, in.taking(WriteData), takes_data ? out.back_pressure(WriteData) : address_cause);
}

}  // namespace tracefab
