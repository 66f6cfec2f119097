#pragma once

#include <cstdint>
#include <optional>

#include "software/linux/coresight/riscv/device.hpp"
#include "software/linux/coresight/source_driver.hpp"

namespace tracefab::os {

/// Starts and stops an encoder in the order that the K3's driver does.
class RvEncoderDriver final : public rv::Controlled<SourceDriver> {
public:
    using Controlled::Controlled;

    void probe(Processor& cpu) override;
    bool enable(Processor& cpu, const TraceOptions& options, TraceId id) override;
    void disable(Processor& cpu) override;
    void pause(Processor& cpu) override;
    void resume(Processor& cpu) override;
    TraceSource describe(const TraceOptions& options, TraceId id) const override;
    std::string_view kind() const override { return "encoder"; }

private:
    struct Programming {
        std::uint32_t control = 0;
        std::uint32_t features = 0;
        std::uint32_t timestamps = 0;
    };

    Programming programming_for(const RvtraceParams& asked) const;
    bool start_tracing(Processor& cpu);
    void program_filter(Processor& cpu, const TraceOptions& options) const;

    std::uint32_t most_src_bits_ = 0;
    /// An encoder has no claim tags, so only this keeps a second session out.
    std::optional<Programming> in_use_;
};

}  // namespace tracefab::os
