#pragma once

#include "software/linux/coresight/sink.hpp"

namespace tracefab::os {

/// Linux only ever stops a TPIU, and leaves the rest to an external debugger. Starting capture plays that debugger's
/// part: the widest port, in continuous mode.
class TpiuDriver final : public Sink {
public:
    using Sink::Sink;

    /// Stops it, so that it cannot slow a replicator.
    void probe(Processor& cpu) override;
    std::optional<SinkLease> lease_for_sysfs(std::optional<std::uint64_t> /*size*/) override { return SinkLease{}; }

private:
    bool start_capture(Processor& cpu) override;
    void stop_capture(Processor& cpu) override;
    void flush_and_stop(Processor& cpu);
};

}  // namespace tracefab::os
