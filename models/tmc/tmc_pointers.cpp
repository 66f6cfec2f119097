// The TMC's buffer pointers, and reading and writing the buffer through registers.
#include <algorithm>
#include <limits>
#include <utility>

#include "tracefab/tmc/tmc.hpp"

namespace tracefab {
namespace {

constexpr unsigned high_word_shift = 32;

std::uint32_t low_word(Address address) {
    return static_cast<std::uint32_t>(raw(address));
}

std::uint32_t high_word(Address address) {
    return static_cast<std::uint32_t>(raw(address) >> high_word_shift);
}

}  // namespace

Address Tmc::from_words(std::uint32_t high, std::uint32_t low) const {
    return Address{std::uint64_t{address_high().get(high)} << high_word_shift | low};
}

Loss Tmc::claim_unnoted(std::uint64_t bytes) {
    const Loss overwritten = wrapped_ ? Loss::Wrap : Loss::Unread;
    write_pointer_ = after(write_pointer_, bytes);
    if (state_ == State::Disabled) {
        return overwritten;
    }
    if (wrapped_) {
        note_loss(Loss::Wrap);
    }
    level_ += bytes;
    if (mode_ == tmc::Mode::Circular && level_ >= buffer_size()) {
        if (!std::exchange(wrapped_, true)) {
            ++wraps_;
            first_pointer_ = read_pointer_;
        }
        level_ = buffer_size();
        read_pointer_ = write_pointer_;
    }
    return overwritten;
}

void Tmc::unclaim(Address address, std::uint64_t bytes) {
    level_ -= wrapped_ ? 0 : std::min(level_, bytes);
    jump_to(address);
}

void Tmc::jump_to(Address address) {
    write_pointer_ = address;
    if (level_ == 0 || level_ == buffer_size()) {
        read_pointer_ = address;
    }
}

void Tmc::restore_level() {
    level_ = wrapped_ ? buffer_size() : distance(read_pointer_, write_pointer_);
    if (wrapped_) {
        read_pointer_ = write_pointer_;
    }
}

void Tmc::release(std::uint64_t bytes) {
    read_pointer_ = after(read_pointer_, bytes);
    level_ -= std::min(level_, bytes);
}

std::uint64_t Tmc::room() const {
    if (mode_ == tmc::Mode::Circular || state_ == State::Disabled) {
        return std::numeric_limits<std::uint64_t>::max();
    }
    return buffer_size() - std::min(buffer_size(), level_);
}

Address Tmc::after(Address pointer, std::uint64_t bytes) const {
    // Only meeting the end wraps, so a pointer that software has left beyond it runs on.
    const std::uint64_t to_end = bytes_to_end(pointer);
    return to_end != 0 && bytes >= to_end ? buffer_base() + (bytes - to_end) : pointer + bytes;
}

std::uint64_t Tmc::distance(Address from, Address to) const {
    return (to + buffer_size() - from) % buffer_size();
}

std::optional<BufferFill> Tmc::take_highest_fill() {
    return BufferFill{std::max(level_, std::exchange(highest_level_, 0)), buffer_size()};
}

Address Tmc::confined(Address address) const {
    return aligned(configuration_ == tmc::Configuration::Etr ? address : Address{raw(address) % buffer_size()});
}

Address Tmc::oldest() const {
    if (!wrapped_ || unlanded() == 0) {
        return read_pointer_;
    }
    return has_wrapped() ? written_to() : first_pointer_;
}

void Tmc::set_read_pointer(Address address) {
    read_in_word_ = 0;
    if (confined(address) != read_pointer_) {
        read_pointer_ = confined(address);
        level_ = distance(read_pointer_, write_pointer_);
    }
}

void Tmc::add_pointer_registers() {
    // Linux moves RRP in the Stopped state, to skip what does not fit in its ring.
    registers_.add(tmc::rrp)
        .programmed_while([this] { return is_ready(); })
        .value([this] { return low_word(oldest()); })
        .on_write([this](std::uint32_t low) {
            check_alignment(tmc::rrp, low, alignment());
            set_read_pointer(from_words(high_word(read_pointer_), low));
        });
    add_setting(tmc::rwp)
        .value([this] { return low_word(written_to()); })
        .after_read([this] { note_pointer_read(); })
        .on_write([this](std::uint32_t low) {
            check_alignment(tmc::rwp, low, alignment());
            write_pointer_ = confined(from_words(high_word(write_pointer_), low));
            test_word_.clear();
        });
    registers_.add(tmc::rrd)
        .before_read([this] {
            return !memory_error_ && (!has_word_to_read() || read_in_word_ != 0 || fetch_word(read_pointer_));
        })
        .value([this] { return has_word_to_read() ? peek_word(read_pointer_ + read_in_word_) : tmc::no_data; })
        .after_read([this] { pop_word(); });
    registers_.add(tmc::rwd).on_write([this](std::uint32_t value) { push_test_word(value); });
    registers_.add(tmc::cbuflevel).value([this] { return static_cast<std::uint32_t>(level_ / tmc::word_size); });
    registers_.add(tmc::lbuflevel)
        .value([this] { return static_cast<std::uint32_t>(latched_level_ / tmc::word_size); })
        .after_read([this] { latched_level_ = level_; });
}

void Tmc::note_pointer_read() {
    unread_ = 0;
    has_hasty_reading_ =
        state_ == State::Running && mode_ == tmc::Mode::Circular && (stored_ != flushed_to_ || !packer_.empty());
}

void Tmc::add_high_pointer_registers() {
    registers_.add(tmc::rrphi)
        .programmed_while([this] { return is_ready(); })
        .value([this] { return high_word(oldest()); })
        .on_write([this](std::uint32_t high) { set_read_pointer(from_words(high, low_word(read_pointer_))); });
    add_setting(tmc::rwphi).value([this] { return high_word(written_to()); }).on_write([this](std::uint32_t high) {
        write_pointer_ = from_words(high, low_word(write_pointer_));
    });
}

bool Tmc::has_word_to_read() const {
    if (registers_.access_is_locked_out()) {
        return false;
    }
    if (state_ == State::Disabled) {
        return true;
    }
    const bool readable_mode =
        mode_ == tmc::Mode::SoftwareFifo || (mode_ == tmc::Mode::Circular && state_ == State::Stopped);
    return readable_mode && level_ >= unlanded() + memory_word_;
}

void Tmc::pop_word() {
    if (!has_word_to_read()) {
        return;
    }
    unread_ = 0;
    has_hasty_reading_ = false;
    const Address word = read_pointer_ + read_in_word_;
    read_in_word_ += tmc::word_size;
    if (shadow() != nullptr && raw(word + tmc::word_size) % frame_size == 0) {
        shadow()->read_out(location_of(word));
    }
    if (read_in_word_ == memory_word_) {
        read_in_word_ = 0;
        release(memory_word_);
        word_consumed();
        wake();
    }
}

void Tmc::push_test_word(std::uint32_t value) {
    if (state_ != State::Disabled) {
        return;
    }
    for (unsigned byte = 0; byte < tmc::word_size; ++byte) {
        test_word_.push_back(static_cast<std::uint8_t>(value >> (8 * byte)));
    }
    if (test_word_.size() == memory_word_) {
        write_test_word(test_word_);
        test_word_.clear();
    }
}

}  // namespace tracefab
