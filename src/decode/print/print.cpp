#include "decode/print/print.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <string_view>

#include "decode/decode.hpp"
#include "decode/print/printer.hpp"
#include "decode/print/time_order.hpp"
#include "text/wording.hpp"

namespace tracefab::decode {
namespace {

class AddressPrinter : public Printer {
public:
    using Printer::Printer;

    void instructions(const InstructionRange& range) override {
        Printer::instructions(range);
        order_.add(range.where.cpu, range);
    }
    void timestamp(Where where, std::uint64_t value) override { order_.set_time(where.cpu, value); }

private:
    void finish(const Totals& /*totals*/) override { order_.finish(); }
    void print_range(const InstructionRange& range) {
        for (std::uint32_t index = 0; index < range.count; ++index) {
            fmt::format_to(text(), FMT_COMPILE("{} {:x}\n"), printed_task(range.where), raw(range.address_of(index)));
        }
    }

    TimeOrder<InstructionRange> order_{[this](const InstructionRange& range) { print_range(range); }};
};

std::string content_text(const stp::Message& message) {
    if (message.kind == stp::Kind::Data) {
        return fmt::format("data 0x{:0{}x}{}", message.value, message.bits / 4, message.is_marked ? ", marked" : "");
    }
    return message.kind == stp::Kind::Flag ? "flag" : fmt::format("trigger {}", message.value);
}

std::string plainly_counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

class ListingPrinter : public EventPrinter {
public:
    using EventPrinter::EventPrinter;

    void instructions(const InstructionRange& range) override {
        EventPrinter::instructions(range);
        fmt::format_to(line(range.where), "{:x}..{:x}  {}{}{}\n", raw(range.start),
                       raw(range.address_of(range.count - 1)), plainly_counted(range.count, "instruction"),
                       range.last != BranchKind::None ? ", " : "", ending_name(range));
    }
    void exception(const Exception& exception) override {
        EventPrinter::exception(exception);
        const std::uint64_t address = raw(exception.return_address);
        fmt::format_to(line(exception.where), "exception: {}{}\n", exception_name(exception.type),
                       address != 0 ? fmt::format(", returns to {:x}", address) : "");
    }
    void unknown_path(const UnknownPath& path) override {
        count_gap();
        fmt::format_to(line(path.where), "gap: {} by an unknown path from {:x} to {:x}\n",
                       plainly_counted(path.count, "instruction"), raw(path.start), raw(path.next));
    }
    void transaction(Where where, Transaction step) override {
        constexpr std::array<std::string_view, 3> verbs{"starts", "commits", "fails"};
        fmt::format_to(line(where), "transaction {}\n", verbs.at(raw(step)));
    }
    void exception_return(Where where) override { fmt::format_to(line(where), "exception return\n"); }
    void timestamp(Where where, std::uint64_t value) override { fmt::format_to(line(where), "timestamp {}\n", value); }
    void cycle_count(Where where, std::optional<Cycle> cycles) override {
        fmt::format_to(line(where), "{}\n",
                       cycles ? plainly_counted(cycles->count(), "cycle") : "too many cycles to count");
    }

    bool wants_stm_messages() const override { return true; }
    void stm_message(const StmSource& stm, const stp::PlacedMessage& placed) override {
        const stp::Message& message = placed.message;
        ++messages_;
        fmt::format_to(text(), "{}  master {:#x}  channel {}  {}{}\n", printable(stm.name), raw(message.master),
                       raw(message.channel), content_text(message),
                       message.timestamp ? fmt::format(", timestamp {}", *message.timestamp) : "");
    }
    void stm_gap(const StmSource& stm, std::optional<stp::Master> master) override {
        count_gap();
        fmt::format_to(text(), "{}  {}\n", printable(stm.name),
                       master ? fmt::format("master {:#x}  gap: messages were dropped", raw(*master))
                              : "gap: messages were dropped or lost");
    }

private:
    void finish(const Totals& totals) override {
        fmt::format_to(text(), "total: {}, {}{}, {}, {}\n", plainly_counted(totals.instructions, "instruction"),
                       messages_ != 0 ? plainly_counted(messages_, "message") + ", " : "",
                       plainly_counted(totals.exceptions, "exception"), plainly_counted(totals.gaps, "gap"),
                       plainly_counted(totals.errors, "error"));
    }

    std::uint64_t messages_ = 0;
};

class PacketPrinter : public EventPrinter {
public:
    using EventPrinter::EventPrinter;

    bool wants_packets() const override { return true; }
    void next_buffer() override { fmt::format_to(text(), "buffer {}\n", ++buffers_); }
    void packet(CpuId cpu, std::uint64_t offset, const std::string& fields) override {
        fmt::format_to(text(), "cpu {}  byte {}  {}\n", raw(cpu), offset, fields);
    }
    void discontinuity(Where where, Discontinuity cause) override {
        if (cause == Discontinuity::LostSync) {
            fmt::format_to(text(), "cpu {}  barrier\n", raw(where.cpu));
        }
    }

private:
    std::uint64_t buffers_ = 0;
};

}  // namespace

Decoding decoding_of(const std::filesystem::path& folder, const std::optional<std::filesystem::path>& symfs,
                     const std::optional<std::string>& buffer) {
    return [folder, symfs, buffer](TraceVisitor& visitor) { decode_folder(folder, visitor, symfs, buffer); };
}

Totals print_addresses(const Decoding& decoding, std::ostream& out) {
    return AddressPrinter(out).print(decoding);
}

Totals print_listing(const Decoding& decoding, std::ostream& out) {
    return ListingPrinter(out).print(decoding);
}

Totals print_packets(const Decoding& decoding, std::ostream& out) {
    return PacketPrinter(out).print(decoding);
}

}  // namespace tracefab::decode
