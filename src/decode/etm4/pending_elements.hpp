#pragma once

#include <opencsd/c_api/opencsd_c_api.h>

#include <cstdint>
#include <deque>

#include "files/trace_source.hpp"

namespace tracefab::decode {

bool is_address_packet(const ocsd_etmv4_i_pkt& packet);

/// Keeps count of the elements that OpenCSD holds until they are committed, to tell which packets it cannot be given.
/// Releases 1.3.3 to 1.5.5 read a count that they never set where a cancel or a mispredict finds too few of them, and
/// read beyond their queue where an exception is committed without its address. They free a Q element that has no
/// address of its own, and then read it.
class PendingElements {
public:
    explicit PendingElements(const TraceSource& source);

    /// Returns false if the packet would lead OpenCSD into such a fault. The trace is then damaged.
    bool admit(const ocsd_etmv4_i_pkt& packet);
    /// Call it whenever OpenCSD is reset.
    void reset();

private:
    enum class Stage : std::uint8_t { BeforeSync, BeforeTraceInfo, Decoding };
    enum class Kind : std::uint8_t {
        Atoms,
        Exception,
        Q,
        SourceAddress,  ///< OpenCSD counts it in a commit, but not in a cancel.
        OtherCounted,
        Address,
        Context,
        Timing,  ///< Timestamps, cycle counts and events, which outlast a cancel.
        Other,
    };
    struct Element {
        Kind kind = Kind::Other;
        std::uint32_t count = 0;  ///< How much of a commit it takes up.
    };

    void await_start(const ocsd_etmv4_i_pkt& packet);
    void add_elements_of(const ocsd_etmv4_i_pkt& packet);
    void add(Kind kind, std::uint32_t count = 0);
    void add_address();
    bool commit(std::uint64_t count);
    bool commit_return_address();
    bool cancel(std::uint64_t count);
    bool mispredict();

    std::int64_t most_depth_;
    bool counts_transaction_starts_;
    bool counts_function_returns_;
    Stage stage_ = Stage::BeforeSync;
    std::deque<Element> elements_;  ///< The oldest is first.
    std::int64_t depth_ = 0;
    bool awaits_address_ = false;  ///< The newest exception adds to the depth only with that.
};

}  // namespace tracefab::decode
