#include "files/riscv/splitter.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <utility>

#include "files/riscv/etrace_reader.hpp"
#include "files/riscv/ntrace_reader.hpp"

namespace tracefab {
namespace {

/// Standard messages have at most 38 bytes. This leaves room for a vendor's.
constexpr std::size_t longest_ntrace_message = 256;

/// Other harts' packets may come between the two with which an encoder opens.
constexpr std::size_t longest_etrace_opening = 4096;

bool is_etrace_null(std::uint8_t byte) {
    return etrace_header::length.get(byte) == 0;
}

constexpr Field whole_byte{0, 8};

/// From the two bytes after the first, each of which has its data in `data`.
std::uint32_t src_of(ByteView message, Field data, unsigned src_bits) {
    const std::uint32_t high = message.size() > 2 ? data.get(message[2]) : 0;
    return Field{0, src_bits}.get(data.get(message[1]) | high << data.width);
}

/// The first byte whose MSEO ends a message or is reserved, or else the size.
std::size_t find_ntrace_end(ByteView bytes) {
    // Lengths cannot be predicted, so it looks at eight bytes with one branch.
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t high_mseo_bits = 0x0202'0202'0202'0202;
    for (std::size_t done = 0; done < bytes.size(); done += sizeof(std::uint64_t)) {
        std::uint64_t word = 0;
        if (bytes.size() - done >= sizeof(word)) {
            std::memcpy(&word, &bytes[done], sizeof(word));
        } else {
            std::memcpy(&word, &bytes[done], bytes.size() - done);
        }
        if ((word & high_mseo_bits) != 0) {
            return done + std::countr_zero(word & high_mseo_bits) / CHAR_BIT;
        }
    }
    return bytes.size();
}

}  // namespace

RiscvSplitter::RiscvSplitter(const riscv::TraceSettings& settings, bool whole) : settings_(settings), whole_(whole) {
    restart();
}

void RiscvSplitter::restart() {
    nulls_ = 0;
    state_ = whole_ ? State::Aligned : State::Unknown;
}

void RiscvSplitter::append(ByteView piece) {
    bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<std::ptrdiff_t>(position_));
    dropped_ += std::exchange(position_, 0);
    bytes_.insert(bytes_.end(), piece.begin(), piece.end());
}

void RiscvSplitter::found(std::size_t size, const char* damage) {
    message_ = {.bytes = {&bytes_[position_], size}, .offset = dropped_ + position_, .damage = damage};
    position_ += size;
}

bool RiscvSplitter::found_cut_end(bool at_end) {
    if (!at_end || !whole_ || position_ == bytes_.size()) {
        return false;
    }
    found(bytes_.size() - position_, "the trace ends in the middle of a message; it is cut off");
    return true;
}

bool RiscvSplitter::find_ntrace(bool at_end) {
    using namespace ntrace_byte;
    while (position_ < bytes_.size()) {
        const ByteView rest = ByteView(bytes_).subspan(position_);
        if (state_ == State::Hunting || rest.front() == idle) {
            state_ = mseo.get(rest.front()) == message_ends ? State::Aligned : state_;
            ++position_;
            continue;
        }
        const std::size_t limit = std::min(rest.size(), longest_ntrace_message);
        const std::size_t last = find_ntrace_end(rest.first(limit));
        if (last == rest.size()) {
            return found_cut_end(at_end);
        }
        const bool doubtful = std::exchange(state_, State::Aligned) == State::Unknown;
        if (mseo.get(rest[last]) != message_ends) {
            found(last + 1, last == limit ? "the message has no end" : "the message has a byte with reserved MSEO 2");
            state_ = State::Hunting;
        } else if (mseo.get(rest.front()) != more_follows) {
            found(last + 1, "no message can begin with this byte");
        } else {
            found(last + 1, nullptr);
            message_.src = src_of(message_.bytes, mdo, settings_.src_bits);
            message_.doubtful = doubtful;
        }
        if (!doubtful || looks_like_sync()) {
            return true;
        }
    }
    return false;
}

bool RiscvSplitter::looks_like_sync() const {
    if (message_.damage != nullptr || !is_sync(ntrace_code(message_.bytes))) {
        return false;
    }
    try {
        const NTraceMessage sync = read_ntrace(message_.bytes, settings_);
        return sync.starts_tracing() || sync.is_routine_sync();
    } catch (const BadTrace&) {
        return false;
    }
}

std::size_t RiscvSplitter::etrace_size(std::uint8_t header) const {
    return 1 + etrace_prefix_size(settings_, etrace_header::extend.is_set(header)) + etrace_header::length.get(header);
}

/// Whether the bytes begin as an encoder's stream does: with a support packet that says that it is on, and then its
/// sync. Nothing if they are too few to tell.
std::optional<bool> RiscvSplitter::opens_etrace(ByteView bytes) const {
    constexpr std::uint32_t longest_support = 3;
    const std::uint8_t opening = bytes.front();
    if (etrace_header::length.get(opening) > longest_support) {
        return false;
    }
    for (std::size_t at = 0; at < longest_etrace_opening;) {
        if (at < bytes.size() && is_etrace_null(bytes[at])) {
            ++at;
            continue;
        }
        if (at == bytes.size() || at + etrace_size(bytes[at]) > bytes.size()) {
            return std::nullopt;
        }
        const ByteView next = bytes.subspan(at, etrace_size(bytes[at]));
        if (etrace_header::flow.get(next.front()) != etrace_header::flow.get(opening) ||
            (etrace_header::extend.is_set(next.front()) && !settings_.timestamps)) {
            return false;
        }
        const ETracePacket packet = read_etrace(next, settings_);
        if (at == 0 && (packet.kind != ETracePacket::Kind::Support || packet.ends_tracing())) {
            return false;
        }
        if (at != 0 && src_of(next, whole_byte, settings_.src_bits) == src_of(bytes, whole_byte, settings_.src_bits)) {
            return packet.is_sync() && !packet.has_surplus;
        }
        at += next.size();
    }
    return false;
}

inline bool RiscvSplitter::reach_etrace(bool at_end) {
    const std::size_t alignment = etrace_alignment_size(settings_);
    for (; position_ < bytes_.size(); ++position_) {
        const bool null = is_etrace_null(bytes_[position_]);
        if (!null && state_ == State::Unknown && nulls_ < alignment) [[unlikely]] {
            const std::optional<bool> opens = opens_etrace(ByteView(bytes_).subspan(position_));
            if (!opens && !at_end) {
                return false;
            }
            state_ = opens.value_or(false) ? State::Aligned : State::Hunting;
        }
        if (!null && (state_ == State::Aligned || nulls_ >= alignment)) {
            break;
        }
        nulls_ = null ? nulls_ + 1 : 0;
    }
    return position_ != bytes_.size();
}

bool RiscvSplitter::find_etrace(bool at_end) {
    if (!reach_etrace(at_end)) {
        return false;
    }
    const std::size_t alignment = etrace_alignment_size(settings_);
    const ByteView rest = ByteView(bytes_).subspan(position_);
    state_ = State::Aligned;
    const bool extended = etrace_header::extend.is_set(rest.front());
    const std::size_t size = etrace_size(rest.front());
    if (size > rest.size()) {
        return found_cut_end(at_end);
    }
    const char* damage =
        extended && !settings_.timestamps ? "the packet has a timestamp, but none is expected" : nullptr;
    if (!whole_ && is_etrace_null(rest[size - 1])) {
        // A packet that lost its end takes in the start of the next alignment sequence, which then seems too short.
        const ByteView after = rest.subspan(size, std::min(rest.size() - size, alignment));
        const ByteView packet = rest.first(size);
        const std::size_t outside = std::ranges::find_if_not(after, is_etrace_null) - after.begin();
        const std::size_t inside = std::find_if_not(packet.rbegin(), packet.rend(), is_etrace_null) - packet.rbegin();
        if (outside < alignment && outside == after.size() && !at_end) {
            return false;
        }
        if (outside < alignment && inside + outside >= alignment && outside != after.size()) {
            found(size - inside, "an alignment sequence cuts the packet short");
            nulls_ = 0;
            return true;
        }
    }
    found(size, damage);
    message_.src = src_of(message_.bytes, whole_byte, settings_.src_bits);
    message_.follows_alignment = std::exchange(nulls_, 0) >= alignment;
    return true;
}

}  // namespace tracefab
