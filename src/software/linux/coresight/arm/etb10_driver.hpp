#pragma once

#include "software/linux/coresight/sink.hpp"

namespace tracefab::os {

/// The first-generation ETB, whose pointers count words and are reset only by software.
class Etb10Driver final : public Sink {
public:
    using Sink::Sink;

    void probe(Processor& cpu) override;
    std::optional<SinkLease> lease_for_sysfs(std::optional<std::uint64_t> /*size*/) override {
        return allocate_for_sysfs(ram_size_);
    }

private:
    bool start_capture(Processor& cpu) override;
    void stop_capture(Processor& cpu) override;
    /// Its harvest has started it again.
    bool rearm_capture(Processor& /*cpu*/) override { return true; }
    Harvest collect(Processor& cpu, const BufferPart& space) override;
    void clear_and_enable(Processor& cpu);
    void flush_and_stop(Processor& cpu);
    /// Reads the newest trace that fits.
    Harvest read_ram(Processor& cpu, const BufferPart& space);

    std::uint64_t ram_size_ = 0;
};

}  // namespace tracefab::os
