#include "decode/print.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <ostream>
#include <string_view>

#include "decode/decode.hpp"
#include "decode/time_order.hpp"

namespace tracefab::decode {
namespace {

class OutputFailed : public std::exception {};

/// Counts what it sees, and gathers text into large writes.
class Printer : public TraceVisitor {
public:
    explicit Printer(std::ostream& out) : out_(out) {}

    Totals print(const std::filesystem::path& folder) {
        try {
            decode_folder(folder, *this);
            finish(totals_);
        } catch (const OutputFailed&) {
            return totals_;
        }
        write_out();
        out_.flush();
        return totals_;
    }

    void instructions(const InstructionRange& range) override { totals_.instructions += range.count; }
    void exception(const Exception& /*exception*/) override { ++totals_.exceptions; }
    void discontinuity(Where /*where*/, Discontinuity cause) override {
        totals_.gaps += cause == Discontinuity::Overflow || cause == Discontinuity::LostSync ? 1 : 0;
    }
    void unreadable(Where /*where*/, Address /*address*/) override { ++totals_.gaps; }
    void error(const std::string& /*message*/) override { ++totals_.errors; }

protected:
    virtual void finish(const Totals& /*totals*/) {}

    fmt::appender text() {
        if (text_.size() >= 64 * kibibyte && !write_out()) {
            throw OutputFailed();
        }
        fmt::appender end(text_);
        return end;
    }

private:
    bool write_out() {
        out_.write(text_.data(), static_cast<std::streamsize>(text_.size()));
        text_.clear();
        return out_.good();
    }

    std::ostream& out_;
    fmt::memory_buffer text_;
    Totals totals_;
};

std::int32_t printed_task(Where where) {
    return static_cast<std::int32_t>(raw(where.task));
}

class AddressPrinter : public Printer {
public:
    using Printer::Printer;

    void instructions(const InstructionRange& range) override {
        Printer::instructions(range);
        order_.add(range);
    }
    void timestamp(Where where, std::uint64_t value) override { order_.set_time(where.cpu, value); }

private:
    void finish(const Totals& /*totals*/) override { order_.finish(); }
    void print_range(const InstructionRange& range) {
        for (std::uint64_t index = 0; index < range.count; ++index) {
            fmt::format_to(text(), FMT_COMPILE("{} {:x}\n"), printed_task(range.where),
                           raw(range.start + index * Block::full_size));
        }
    }

    TimeOrder order_{[this](const InstructionRange& range) { print_range(range); }};
};

std::string_view ending_name(const InstructionRange& range) {
    switch (range.last) {
        case BranchKind::None: return "";
        case BranchKind::Barrier: return ", barrier";
        case BranchKind::Jump: return ", jump";
        case BranchKind::Conditional: return range.taken ? ", branch taken" : ", branch not taken";
        case BranchKind::Call: return ", call";
        case BranchKind::IndirectJump: return ", indirect jump";
        case BranchKind::IndirectCall: return ", indirect call";
        case BranchKind::Return: return ", return";
        case BranchKind::TrapReturn: return ", return from exception";
        case BranchKind::Swap: return ", co-routine swap";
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

std::string_view discontinuity_name(Discontinuity cause) {
    switch (cause) {
        case Discontinuity::NewBuffer: return "new buffer";
        case Discontinuity::TraceOn: return "trace on";
        case Discontinuity::Overflow: return "gap: the tracer overflowed";
        case Discontinuity::LostSync: return "gap: trace was lost";
    }
    return "";
}

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

class ListingPrinter : public Printer {
public:
    using Printer::Printer;

    void instructions(const InstructionRange& range) override {
        Printer::instructions(range);
        fmt::format_to(line(range.where), "{:x}..{:x}  {}{}\n", raw(range.start), raw(range.end) - Block::full_size,
                       counted(range.count, "instruction"), ending_name(range));
    }
    void exception(const Exception& exception) override {
        Printer::exception(exception);
        fmt::format_to(line(exception.where), "exception: {}, returns to {:x}\n", exception_name(exception.type),
                       raw(exception.return_address));
    }
    void exception_return(Where where) override { fmt::format_to(line(where), "exception return\n"); }
    void timestamp(Where where, std::uint64_t value) override { fmt::format_to(line(where), "timestamp {}\n", value); }
    void cycle_count(Where where, std::optional<Cycle> cycles) override {
        fmt::format_to(line(where), "{}\n", cycles ? counted(cycles->count(), "cycle") : "too many cycles to count");
    }
    void discontinuity(Where where, Discontinuity cause) override {
        Printer::discontinuity(where, cause);
        fmt::format_to(line(where), "{}\n", discontinuity_name(cause));
    }
    void unreadable(Where where, Address address) override {
        Printer::unreadable(where, address);
        fmt::format_to(line(where), "gap: no image holds {:x}\n", raw(address));
    }
    void error(const std::string& message) override {
        Printer::error(message);
        fmt::format_to(text(), "error: {}\n", message);
    }

private:
    fmt::appender line(Where where) {
        return fmt::format_to(text(), "cpu {}  tid {}  ", raw(where.cpu), printed_task(where));
    }

    void finish(const Totals& totals) override {
        fmt::format_to(text(), "total: {}, {}, {}, {}\n", counted(totals.instructions, "instruction"),
                       counted(totals.exceptions, "exception"), counted(totals.gaps, "gap"),
                       counted(totals.errors, "error"));
    }
};

}  // namespace

Totals print_addresses(const std::filesystem::path& folder, std::ostream& out) {
    return AddressPrinter(out).print(folder);
}

Totals print_listing(const std::filesystem::path& folder, std::ostream& out) {
    return ListingPrinter(out).print(folder);
}

}  // namespace tracefab::decode
