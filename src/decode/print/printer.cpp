#include "decode/print/printer.hpp"

#include <ostream>

namespace tracefab::decode {
namespace {

std::string_view discontinuity_name(Discontinuity cause) {
    switch (cause) {
        case Discontinuity::NewBuffer: return "new buffer";
        case Discontinuity::TraceOn: return "trace on";
        case Discontinuity::Overflow: return "gap: the tracer overflowed";
        case Discontinuity::LostSync: return "gap: trace was lost";
    }
    return "";
}

}  // namespace

std::string_view ending_name(const InstructionRange& range) {
    if (!range.taken && !falls_through(range.last)) {
        return "branch not taken";
    }
    switch (range.last) {
        case BranchKind::None: return "";
        case BranchKind::Barrier: return "barrier";
        case BranchKind::Wait: return "wait";
        case BranchKind::Jump: return "jump";
        case BranchKind::Conditional: return "branch taken";
        case BranchKind::Call: return "call";
        case BranchKind::IndirectJump: return "indirect jump";
        case BranchKind::IndirectCall: return "indirect call";
        case BranchKind::Return: return "return";
        case BranchKind::TrapReturn: return "return from exception";
        case BranchKind::Swap: return "co-routine swap";
    }
    return "";
}

std::string exception_name(std::uint32_t type) {
    switch (type) {
        case 0: return "reset";
        case 1: return "debug halt";
        case 2: return "call";
        case 3: return "trap";
        case 4: return "system error";
        case 6: return "instruction debug";
        case 7: return "data debug";
        case 10: return "alignment";
        case 11: return "instruction fault";
        case 12: return "data fault";
        case 14: return "IRQ";
        case 15: return "FIQ";
        default: return fmt::format("type {}", type);
    }
}

Totals Printer::print(const Decoding& decoding) {
    try {
        decoding(*this);
        finish(totals_);
        write_out();
        out_.flush();
    } catch (const OutputFailed&) {
        text_.clear();
    } catch (const InputError&) {
        // After a break, that is the likelier cause.
        if (!first_break_) {
            throw;
        }
    }
    if (first_break_) {
        throw InputError(*first_break_);
    }
    return totals_;
}

void Printer::discontinuity(Where where, Discontinuity cause) {
    if (is_gap(cause)) {
        ++totals_.gaps;
        in_gap_.insert(where.cpu);
    } else {
        in_gap_.erase(where.cpu);
    }
}

void Printer::unsynced(Where where, std::uint64_t bytes) {
    totals_.unsynced_bytes += bytes;
    // After a barrier they only lengthen its gap.
    totals_.gaps += in_gap_.contains(where.cpu) ? 0 : 1;
}

void Printer::error(const std::string& message) {
    constexpr std::uint64_t kept_errors = 10;
    if (++totals_.errors <= kept_errors) {
        totals_.first_errors.push_back(message);
    }
}

bool Printer::write_out() {
    out_.write(text_.data(), static_cast<std::streamsize>(text_.size()));
    text_.clear();
    return out_.good();
}

void EventPrinter::discontinuity(Where where, Discontinuity cause) {
    Printer::discontinuity(where, cause);
    fmt::format_to(line(where), "{}\n", discontinuity_name(cause));
}

void EventPrinter::unreadable(Where where, Address address) {
    Printer::unreadable(where, address);
    fmt::format_to(line(where), "gap: no image holds {:x}\n", raw(address));
}

void EventPrinter::unsynced(Where where, std::uint64_t bytes) {
    Printer::unsynced(where, bytes);
    fmt::format_to(line(where), "gap: no sync in {} byte{}\n", bytes, bytes == 1 ? "" : "s");
}

void EventPrinter::error(const std::string& message) {
    Printer::error(message);
    fmt::format_to(text(), "error: {}\n", message);
}

fmt::appender EventPrinter::line(Where where) {
    return fmt::format_to(text(), "cpu {}  tid {}  ", raw(where.cpu), printed_task(where));
}

}  // namespace tracefab::decode
