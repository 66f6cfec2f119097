#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "software/linux/coresight/sink.hpp"
#include "tracefab/formats/armv9_cores.hpp"

namespace tracefab::os {

/// It serves only perf, and has the TRBE fill a part of the ring at a time. Its interrupt moves on to the next part.
class TrbeDriver final : public Sink {
public:
    TrbeDriver(LinuxMachine& machine, const ComponentDescription& description);

    void probe(Processor& cpu) override;
    std::optional<SinkLease> lease_for_sysfs(std::optional<std::uint64_t> /*size*/) override { return std::nullopt; }
    std::optional<SinkLease> lease_to_fill(const Buffer& ring, RingHandles& handles) override;
    void release(const SinkLease& lease) const override;
    bool writes_frames() const override { return false; }
    bool save_for_idle(Processor& cpu) override;
    void restore_after_idle(Processor& cpu) override;
    /// This comes before perf stops its event, which then finds nothing to harvest.
    void cpu_goes_down(Processor& cpu) override;

private:
    enum class Event : std::uint8_t { Wrap, Spurious, Fatal };

    bool start_capture(Processor& cpu) override;
    void stop_capture(Processor& cpu) override { drain_and_disable(cpu); }
    Harvest collect(Processor& cpu, const BufferPart& space) override;

    void probe_here(Processor& cpu);
    void clear_registers(Processor& cpu);
    void program(Processor& cpu, Address base, Address pointer, Address limit);
    /// False, with a warning, if the part of the ring does not suit them.
    bool apply_workarounds(Processor& cpu, Address& base, Address& pointer, Address& limit);
    void handle_interrupt(Processor& cpu);
    Event judge(Processor& cpu, std::uint32_t status) const;
    Harvest measure(Processor& cpu, bool has_wrapped);
    void truncate(Processor& cpu);
    /// Tells the ledger why no harvest will have what the TRBE has written.
    void write_off(const Processor& cpu, Loss cause) const;

    void drain(Processor& cpu) const;
    void set_enabled(Processor& cpu, std::uint64_t limit_word) const;
    void set_disabled(Processor& cpu) const;
    void drain_and_disable(Processor& cpu) const;
    void clear_interrupt(Processor& cpu) const;
    RingHandles& handles() const { return *lease().handles; }

    armv9::TrbeErrata errata_;
    std::uint64_t alignment_ = 1;
    bool has_tables_ = false;
    std::uint64_t saved_limit_ = 0;
    std::array<std::uint64_t, 3> saved_{};
};

}  // namespace tracefab::os
