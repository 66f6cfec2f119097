#pragma once

#include <vector>

#include "decode/decode.hpp"
#include "src/files/toy_trace.hpp"

namespace tracefab::test {

/// Keeps all that a decoder finds.
struct Recorder : decode::TraceVisitor {
    void instructions(const decode::InstructionRange& range) override {
        ranges.push_back(range);
        for (std::uint32_t index = 0; index < range.count; ++index) {
            by_task[static_cast<std::int32_t>(raw(range.where.task))].push_back(raw(range.address_of(index)));
        }
    }
    void exception(const decode::Exception& exception) override { exceptions.push_back(exception); }
    void exception_return(decode::Where /*where*/) override { ++exception_returns; }
    void timestamp(decode::Where /*where*/, std::uint64_t value) override { timestamps.push_back(value); }
    void cycle_count(decode::Where /*where*/, std::optional<Cycle> cycles) override { cycle_counts.push_back(cycles); }
    void discontinuity(decode::Where /*where*/, decode::Discontinuity cause) override {
        discontinuities.push_back(cause);
    }
    void unreadable(decode::Where /*where*/, Address address) override { unreadable_addresses.push_back(raw(address)); }
    void error(const std::string& message) override { errors.push_back(message); }

    std::ptrdiff_t count(decode::Discontinuity cause) const {
        return std::count(discontinuities.begin(), discontinuities.end(), cause);
    }

    AddressesByTask by_task;
    std::vector<decode::InstructionRange> ranges;
    std::vector<decode::Exception> exceptions;
    unsigned exception_returns = 0;
    std::vector<std::uint64_t> timestamps;
    std::vector<std::optional<Cycle>> cycle_counts;
    std::vector<decode::Discontinuity> discontinuities;
    Addresses unreadable_addresses;
    std::vector<std::string> errors;
};

inline Recorder decoded(const std::filesystem::path& folder) {
    Recorder recorder;
    decode::decode_folder(folder, recorder);
    return recorder;
}

}  // namespace tracefab::test
