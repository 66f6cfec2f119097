#include "decode/etm4/pending_elements.hpp"

#include <utility>

namespace tracefab::decode {
namespace {

constexpr Field transaction_start_is_uncounted{30};  ///< TRCIDR0.COMMTRANS

bool is_among(const ocsd_etmv4_i_pkt& packet, ocsd_etmv4_i_pkt_type first, ocsd_etmv4_i_pkt_type last) {
    return packet.type >= first && packet.type <= last;
}

bool has_address_and_context(const ocsd_etmv4_i_pkt& packet) {
    return is_among(packet, ETM4_PKT_I_ADDR_CTXT_L_32IS0, ETM4_PKT_I_ADDR_CTXT_L_64IS1);
}

bool inverts_an_atom(const ocsd_etmv4_i_pkt& packet) {
    return is_among(packet, ETM4_PKT_I_CANCEL_F1_MISPRED, ETM4_PKT_I_CANCEL_F3);
}

}  // namespace

bool is_address_packet(const ocsd_etmv4_i_pkt& packet) {
    return has_address_and_context(packet) || is_among(packet, ETM4_PKT_I_ADDR_MATCH, ETM4_PKT_I_ADDR_L_64IS1);
}

PendingElements::PendingElements(const TraceSource& source)
    : most_depth_(static_cast<std::int32_t>(source.registers.trcidr8)),
      counts_transaction_starts_(!transaction_start_is_uncounted.is_set(source.registers.trcidr0)),
      counts_function_returns_(source.core == CoreKind::Microcontroller) {}

void PendingElements::reset() {
    stage_ = Stage::BeforeSync;
    elements_.clear();
    depth_ = 0;
    awaits_address_ = false;
}

bool PendingElements::admit(const ocsd_etmv4_i_pkt& packet) {
    if (stage_ != Stage::Decoding) {
        await_start(packet);
        return true;
    }
    if (packet.type == ETM4_PKT_I_DISCARD || packet.type == ETM4_PKT_I_OVERFLOW) {
        reset();
        return true;
    }
    if (packet.type == ETM4_PKT_I_Q && packet.Q_pkt.addr_present == 0) {
        return false;
    }
    const bool is_atoms = is_among(packet, ETM4_PKT_I_ATOM_F6, ETM4_PKT_I_ATOM_F3);
    if (is_atoms && most_depth_ == 0 && depth_ == 0 && elements_.empty()) [[likely]] {
        return true;
    }
    if (is_atoms || (inverts_an_atom(packet) && packet.atom.num != 0)) {
        add(Kind::Atoms, packet.atom.num);
    } else {
        add_elements_of(packet);
    }
    const std::uint64_t stated = packet.type == ETM4_PKT_I_COMMIT ? packet.commit_elements : 0;
    const bool cancels = is_among(packet, ETM4_PKT_I_CANCEL_F1, ETM4_PKT_I_CANCEL_F3);
    return commit(depth_ > most_depth_ ? depth_ - most_depth_ : stated) &&
           (!cancels || cancel(packet.cancel_elements)) && (!inverts_an_atom(packet) || mispredict());
}

void PendingElements::await_start(const ocsd_etmv4_i_pkt& packet) {
    if (packet.type == ETM4_PKT_I_ASYNC) {
        stage_ = Stage::BeforeTraceInfo;
    } else if (packet.type == ETM4_PKT_I_TRACE_INFO && stage_ == Stage::BeforeTraceInfo) {
        stage_ = Stage::Decoding;
        depth_ = packet.pkt_valid.bits.spec_depth_valid != 0 ? static_cast<std::int32_t>(packet.curr_spec_depth) : 0;
    }
}

void PendingElements::add_elements_of(const ocsd_etmv4_i_pkt& packet) {
    if (packet.type == ETM4_PKT_I_CTXT || has_address_and_context(packet)) {
        add(Kind::Context);
    }
    if (is_address_packet(packet)) {
        add_address();
    } else if (is_among(packet, ETE_PKT_I_SRC_ADDR_MATCH, ETE_PKT_I_SRC_ADDR_L_64IS1)) {
        add(Kind::SourceAddress, 1);
    }
    switch (packet.type) {
        case ETM4_PKT_I_EXCEPT:
            elements_.push_back({Kind::Exception, 1});
            awaits_address_ = true;
            break;
        case ETM4_PKT_I_Q: add(Kind::Q, 1); break;
        case ETM4_PKT_I_FUNC_RET:
            if (counts_function_returns_) {
                add(Kind::OtherCounted, 1);
            }
            break;
        case ETE_PKT_I_TRANS_ST: counts_transaction_starts_ ? add(Kind::OtherCounted, 1) : add(Kind::Other); break;
        case ETM4_PKT_I_TIMESTAMP:
        case ETE_PKT_I_TS_MARKER:
        case ETM4_PKT_I_CCNT_F1:
        case ETM4_PKT_I_CCNT_F2:
        case ETM4_PKT_I_CCNT_F3:
        case ETM4_PKT_I_EVENT: add(Kind::Timing); break;
        case ETM4_PKT_I_TRACE_ON:
        case ETM4_PKT_I_EXCEPT_RTN:
        case ETE_PKT_I_TRANS_COMMIT:
        case ETE_PKT_I_TRANS_FAIL: add(Kind::Other); break;
        default: break;
    }
}

void PendingElements::add(Kind kind, std::uint32_t count) {
    elements_.push_back({kind, count});
    depth_ += count;
}

void PendingElements::add_address() {
    add(Kind::Address);
    depth_ += std::exchange(awaits_address_, false) ? 1 : 0;
}

bool PendingElements::commit(std::uint64_t count) {
    depth_ -= static_cast<std::int64_t>(count);
    while (count != 0 && !elements_.empty()) {
        Element& oldest = elements_.front();
        if (oldest.count > count) {
            oldest.count -= static_cast<std::uint32_t>(count);
            return true;
        }
        count -= oldest.count;
        const Kind kind = oldest.kind;
        elements_.pop_front();
        if (kind == Kind::Exception && !commit_return_address()) {
            return false;
        }
        // OpenCSD drops the element after a Q element unread.
        if (kind == Kind::Q && !elements_.empty()) {
            elements_.pop_front();
        }
    }
    // OpenCSD itself finds fault with a commit of more than there is.
    return true;
}

bool PendingElements::commit_return_address() {
    if (!elements_.empty() && elements_.front().kind == Kind::Context) {
        elements_.pop_front();
    }
    if (elements_.empty() || elements_.front().kind != Kind::Address) {
        return false;
    }
    elements_.pop_front();
    return true;
}

bool PendingElements::cancel(std::uint64_t count) {
    depth_ -= static_cast<std::int64_t>(count);
    std::size_t kept = 0;
    while (count != 0 && !elements_.empty()) {
        Element& newest = elements_.back();
        const std::uint32_t counted = newest.kind == Kind::SourceAddress ? 0 : newest.count;
        if (counted > count) {
            newest.count -= static_cast<std::uint32_t>(std::exchange(count, 0));
        } else {
            count -= counted;
            kept += newest.kind == Kind::Timing ? 1 : 0;
            elements_.pop_back();
        }
    }
    elements_.insert(elements_.end(), kept, {Kind::Timing});
    return count == 0;
}

bool PendingElements::mispredict() {
    for (std::size_t newer = 0; newer < elements_.size();) {
        const auto element = elements_.end() - static_cast<std::ptrdiff_t>(newer + 1);
        if (element->kind == Kind::Atoms) {
            return true;
        }
        if (element->kind != Kind::Address) {
            ++newer;
        } else if (newer < elements_.size() / 2) {
            elements_.erase(element);
        } else {
            // OpenCSD erases the address from under its own iterator, which survives that only in the newer half.
            return false;
        }
    }
    return false;
}

}  // namespace tracefab::decode
