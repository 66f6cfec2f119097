#include "tracefab/formats/ntrace_messages.hpp"

#include "tracefab/formats/field.hpp"

namespace tracefab::ntrace {
namespace {

constexpr Field mdo{2, 6};
// MSEO, the two bits under it
constexpr std::uint8_t end_of_field = 1;
constexpr std::uint8_t end_of_message = 3;
/// An address field has 63 bits. With this many bytes, the last holds the top three and nothing is left to extend.
constexpr std::uint32_t whole_address_bytes = 11;

}  // namespace

MessageWriter::MessageWriter(std::vector<std::uint8_t>& out, Tcode code, const riscv::TraceSettings& settings)
    : out_(out), extends_(settings.extend_address) {
    put(raw(code));
    bits(Field{0, settings.src_bits}.get(settings.src_id), settings.src_bits);
}

void MessageWriter::put(std::uint64_t data) {
    out_.push_back(static_cast<std::uint8_t>(mdo.of(data)));
}

MessageWriter& MessageWriter::bits(std::uint32_t value, std::uint32_t width) {
    partial_ |= value << partial_bits_;
    for (partial_bits_ += width; partial_bits_ >= mdo.width; partial_bits_ -= mdo.width) {
        put(partial_);
        partial_ >>= mdo.width;
    }
    return *this;
}

MessageWriter& MessageWriter::variable(std::uint64_t value) {
    put(partial_ | value << partial_bits_);
    for (value >>= mdo.width - partial_bits_; value != 0; value >>= mdo.width) {
        put(value);
    }
    out_.back() |= end_of_field;
    partial_ = 0;
    partial_bits_ = 0;
    return *this;
}

MessageWriter& MessageWriter::address(Address target, Address reference) {
    const std::uint64_t difference = raw(target) ^ raw(reference);
    if (!extends_) {
        return variable(difference >> 1U);
    }
    for (std::uint32_t sent = 1;; ++sent) {
        put(difference >> 1U >> (sent - 1) * mdo.width);
        if (sent == whole_address_bytes) {
            break;
        }
        // The top bit that was sent, and all above it.
        const std::int64_t rest = static_cast<std::int64_t>(difference) >> sent * mdo.width;
        if (rest == 0 || rest == -1) {
            break;
        }
    }
    out_.back() |= end_of_field;
    return *this;
}

void MessageWriter::end() {
    out_.back() |= end_of_message;
}

}  // namespace tracefab::ntrace
