#pragma once

#include "tracefab/base/bus/atb.hpp"

namespace tracefab {

/// Passes flush and sync requests from an output to an input on the same clock.
class RequestRelay {
public:
    RequestRelay(AtbInput& in, AtbOutput& out) : in_(in), out_(out) {}

    void pass_requests() {
        if (out_.take_sync_request()) {
            in_.request_sync();
        }
        if (out_.flush_requested() && !flushing_) {
            flushing_ = true;
            in_.request_flush();
        }
    }
    /// Whether a flush now waits only for what the owner has taken from its input.
    bool input_flushed() const { return flushing_ && in_.flushed(); }
    void acknowledge_flush() {
        flushing_ = false;
        out_.acknowledge_flush();
    }
    void reset() { flushing_ = false; }

private:
    AtbInput& in_;
    AtbOutput& out_;
    bool flushing_ = false;
};

}  // namespace tracefab
