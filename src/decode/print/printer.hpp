// What the ways of printing trace share.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <exception>
#include <iosfwd>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "decode/print/print.hpp"
#include "decode/trace_visitor.hpp"

namespace tracefab::decode {

/// Counts what it sees, and gathers text into large writes.
class Printer : public TraceVisitor {
public:
    explicit Printer(std::ostream& out) : out_(out) {}

    Totals print(const Decoding& decoding);

    bool wants_everything() const override { return true; }
    void instructions(const InstructionRange& range) override { totals_.instructions += range.count; }
    void exception(const Exception& /*exception*/) override { ++totals_.exceptions; }
    void discontinuity(Where where, Discontinuity cause) override;
    void unreadable(Where /*where*/, Address /*address*/) override {
        ++totals_.gaps;
        ++totals_.unreadable;
    }
    void unsynced(Where where, std::uint64_t bytes) override;
    void file_broken(const InputError& error) override { first_break_ = first_break_.value_or(error); }
    void image_missing(const std::string& path) override { totals_.missing_images.push_back(path); }
    void error(const std::string& message) override;

protected:
    virtual void finish(const Totals& /*totals*/) {}
    void count_gap() { ++totals_.gaps; }

    fmt::appender text() {
        if (text_.size() >= 64 * kibibyte && !write_out()) {
            throw OutputFailed();
        }
        fmt::appender end(text_);
        return end;
    }

private:
    class OutputFailed : public std::exception {};

    bool write_out();

    std::ostream& out_;
    fmt::memory_buffer text_;
    Totals totals_;
    std::optional<InputError> first_break_;
    std::set<CpuId> in_gap_;  ///< Those whose latest discontinuity was one.
};

/// Has a line for each error and each gap.
class EventPrinter : public Printer {
public:
    using Printer::Printer;

    void discontinuity(Where where, Discontinuity cause) override;
    void unreadable(Where where, Address address) override;
    void unsynced(Where where, std::uint64_t bytes) override;
    void error(const std::string& message) override;

protected:
    fmt::appender line(Where where);
};

inline std::int32_t printed_task(Where where) {
    return static_cast<std::int32_t>(raw(where.task));
}

/// Empty if the range ends in no branch.
std::string_view ending_name(const InstructionRange& range);
std::string exception_name(std::uint32_t type);

}  // namespace tracefab::decode
