#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "decode/trace_visitor.hpp"
#include "files/address_space.hpp"
#include "files/trace_source.hpp"

namespace tracefab::decode {

/// The code that a task runs; null if none is known.
using CodeOfTask = std::function<const AddressSpace*(TaskId)>;

/// Decodes the packets of one ETMv4 through OpenCSD.
class SourceDecoder {
public:
    /// Throws InputError, naming `place`, if OpenCSD refuses the registers.
    SourceDecoder(const TraceSource& source, CodeOfTask code_of, TraceVisitor& visitor, const std::string& place);
    SourceDecoder(const SourceDecoder&) = delete;
    SourceDecoder& operator=(const SourceDecoder&) = delete;

    /// Ends the stream so far. The next starts with this discontinuity, and is `task`'s until a context ID shows.
    void restart(Discontinuity cause, TaskId task);
    void feed(ByteView packets);
    /// Hands over the events that OpenCSD still holds.
    void finish();

private:
    struct Callbacks;
    struct TreeDeleter {
        void operator()(void* tree) const;
    };

    void enter(TaskId task);
    void reset();
    void rethrow_from_visitor();
    void report_error(const std::string& what);

    std::unique_ptr<void, TreeDeleter> tree_;
    CodeOfTask code_of_;
    TraceVisitor& visitor_;
    Where where_;
    TaskId default_task_ = unknown_task;
    const AddressSpace* code_ = nullptr;
    std::optional<Discontinuity> due_ = Discontinuity::NewBuffer;  ///< Set until the stream has had bytes.
    bool exception_lacks_address_ = false;
    std::uint64_t bytes_fed_ = 0;
    std::exception_ptr from_visitor_;
};

}  // namespace tracefab::decode
