#pragma once

#include <array>
#include <cstdint>

#include "os/coresight/source_driver.hpp"
#include "tracefab/etm4/etm4_registers.hpp"

namespace tracefab::os {

class Etm4Driver final : public SourceDriver {
public:
    using SourceDriver::SourceDriver;

    void probe(Processor& cpu) override;
    bool enable(Processor& cpu, const TraceOptions& options, TraceId id) override;
    void disable(Processor& cpu) override;
    TraceSource describe(const TraceOptions& options, TraceId id) const override;
    std::string_view kind() const override { return "ETM"; }

private:
    void read_features(Processor& cpu);
    void program(Processor& cpu, const TraceOptions& options, TraceId id);
    void program_resources(Processor& cpu, bool request_timestamps);
    void clear(Processor& cpu, const Register& array);

    std::array<std::uint32_t, etm4::idr.count> features_{};
    std::uint32_t speculation_depth_ = 0;
    std::uint32_t authentication_ = 0;
};

}  // namespace tracefab::os
