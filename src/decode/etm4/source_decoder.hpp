#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "decode/code.hpp"
#include "decode/etm4/backlog.hpp"
#include "decode/etm4/pending_elements.hpp"
#include "decode/etm4/sync_search.hpp"
#include "decode/trace_visitor.hpp"
#include "files/trace_source.hpp"
#include "host/binary_file.hpp"

namespace tracefab::decode {

/// Decodes the packets of one ETMv4 or ETE through OpenCSD.
class SourceDecoder {
public:
    /// Throws InputError, naming `place`, if OpenCSD refuses the registers.
    SourceDecoder(const TraceSource& source, CodeOfTask code_of, TraceVisitor& visitor, const std::string& place);
    SourceDecoder(const SourceDecoder&) = delete;
    SourceDecoder& operator=(const SourceDecoder&) = delete;

    /// Ends the stream so far. The next starts with this discontinuity, and is `task`'s until a context ID shows.
    void restart(Discontinuity cause, TaskId task);
    /// Counts offsets from here.
    void start_buffer();
    void feed(ByteView packets);
    /// Hands over the events that OpenCSD still holds.
    void finish();
    /// All of that, for the next `size` bytes of a file that has no frames.
    void decode_buffer(FileReader& file, std::uint64_t size, TaskId task);

private:
    struct Callbacks;
    struct TreeDeleter {
        void operator()(void* tree) const;
    };

    void take(ByteView packets);
    void decode(ByteView packets);
    /// Comes to the state in which it would be if it had decoded the packets that it has skipped.
    void catch_up();
    /// Returns whether that has told it all that it would know otherwise.
    bool try_lead_in(const Backlog::LeadIn& lead_in);
    /// Forgets all, and goes back that many bytes.
    void start_again(std::size_t bytes);
    void enter(TaskId task);
    void follow_timestamp(std::uint64_t value);
    void reset();
    /// Among the bytes fed, for an index of OpenCSD's.
    std::uint64_t offset_of(std::uint32_t index) const;
    void rethrow_from_visitor();
    void report_error(const std::string& what);

    std::unique_ptr<void, TreeDeleter> tree_;
    CodeOfTask code_of_;
    TraceVisitor* visitor_;
    Etm4Registers registers_;
    Where where_;
    PendingElements pending_;
    TaskId default_task_ = unknown_task;
    std::optional<std::uint64_t> timestamp_;
    MemorySpace space_ = MemorySpace::Any;
    bool is_in_aarch64_ = true;
    Code code_;
    std::optional<Discontinuity> due_ = Discontinuity::NewBuffer;  ///< Set until the stream has had bytes.
    bool exception_lacks_address_ = false;
    struct {
        std::uint32_t index = 0;  ///< Of its packet, as OpenCSD counts.
        std::optional<Address> return_address;
        bool is_overrun = false;  ///< OpenCSD has gone looking for that address beyond it.
    } last_exception_;
    std::uint32_t last_packet_ = 0;     ///< Its index, as OpenCSD counts.
    bool was_sent_context_id_ = false;  ///< Since reset().
    bool was_sent_vmid_ = false;
    std::uint64_t bytes_fed_ = 0;
    std::uint64_t buffer_start_ = 0;  ///< Among the bytes fed.
    WantedBytes wanted_;
    SyncSearch sync_search_;
    std::unique_ptr<Backlog> backlog_;  ///< While it may skip the packets of another decoder's turn.
    bool has_context_id_ = false;       ///< Since start_again().
    std::exception_ptr from_visitor_;
};

}  // namespace tracefab::decode
