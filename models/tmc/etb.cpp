#include "tracefab/tmc/etb.hpp"

#include <algorithm>
#include <cstring>

namespace tracefab {

ParameterTable<EtbParams> EtbParams::table() {
    static constexpr std::array common = common_table<EtbParams>();
    static constexpr std::array entries{parameter<EtbParams, &EtbParams::size>({.name = "size",
                                                                                .unit = Unit::Size,
                                                                                .min = 512,
                                                                                .max = 256 * mebibyte,
                                                                                .power_of_two = true,
                                                                                .meaning = "Size of the RAM"}),
                                        common[0],
                                        common[1],
                                        common[2],
                                        common[3],
                                        common[4],
                                        common[5]};
    return entries;
}

Etb::Etb(const sc_core::sc_module_name& name, const EtbParams& params, tmc::Configuration configuration,
         ClockDomain& clock)
    : Tmc(name, checked(static_cast<const char*>(name), params), configuration, 0, clock), ram_(params.size) {
    Register fixed_size = tmc::rsz;
    fixed_size.access = Access::ReadOnly;
    file().add(fixed_size, static_cast<std::uint32_t>(params.size / tmc::word_size));
}

void Etb::attach(Ledger& ledger) {
    Tmc::attach(ledger);
    shadow_ = &ledger.ram(name());
}

void Etb::on_reset(Loss cause) {
    Tmc::on_reset(cause);
    forget_contents(cause);
    std::ranges::fill(ram_, 0);
}

Address Etb::begin_capture() {
    forget_contents(Loss::Unread);
    return mode() == tmc::Mode::Circular ? aligned(write_pointer()) : buffer_base();
}

void Etb::abandon_capture() {
    if (mode() != tmc::Mode::Circular) {
        forget_contents(Loss::DisabledEarly);
        release(level());
    }
}

std::span<const std::uint8_t, frame_size> Etb::frame_at(Address address) const {
    return std::span(ram_).subspan(round_down(raw(address), frame_size)).first<frame_size>();
}

Cycle Etb::step(Cycle cycle) {
    take_in(cycle);
    return next_to_take_in();
}

Cycle Etb::advance(Cycle first, Cycle last) {
    while (take_ahead(first, last)) {
    }
    return next_to_take_in();
}

Promise Etb::promise(Cycle /*edge*/, Cycle until) const {
    // The first loss to a wrap sends a message with the time.
    const std::uint64_t until_loss = is_overwriting() ? 0 : ram_.size() - level();
    return {until, FramePacker::credit_for(has_lost_to(Loss::Wrap) ? room() : until_loss)};
}

std::size_t Etb::store(const std::uint8_t* frames, std::span<const FrameStamp> stamps) {
    const Address address = write_pointer();
    const std::size_t count = write_frames(frames, stamps.size());
    const Loss overwritten = claim(count * frame_size);
    stored_names_.clear();
    take_names(stamps.first(count), names(), stored_names_);
    if (shadow_ != nullptr) {
        shadow_->put(address, stored_names_, overwritten);
    }
    return count;
}

std::size_t Etb::write_frames(const std::uint8_t* frames, std::size_t most) {
    const std::uint64_t to_wrap = is_overwriting() ? ram_.size() : ram_.size() - level();
    const std::size_t count =
        std::clamp<std::uint64_t>(std::min(bytes_to_end(write_pointer()), to_wrap) / frame_size, 1, most);
    std::memcpy(&ram_[raw(write_pointer())], frames, count * frame_size);
    return count;
}

std::uint32_t Etb::peek_word(Address address) const {
    std::uint32_t word = 0;
    std::memcpy(&word, &ram_[raw(address) % ram_.size()], sizeof word);
    return word;
}

void Etb::write_test_word(std::span<const std::uint8_t> word) {
    std::copy(word.begin(), word.end(), &ram_[round_down(raw(write_pointer()), word.size())]);
    if (shadow_ != nullptr) {
        shadow_->lose(write_pointer(), divide_up(word.size(), frame_size), Loss::Unread);
    }
    claim(word.size());
}

void Etb::forget_contents(Loss cause) {
    if (shadow_ != nullptr) {
        shadow_->lose(buffer_base(), ram_.size() / frame_size, cause);
    }
}

}  // namespace tracefab
