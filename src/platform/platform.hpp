// The wired hardware of a platform.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "platform/description/description.hpp"
#include "platform/power_control.hpp"
#include "tracefab/base/component.hpp"
#include "tracefab/base/registers/misuse.hpp"
#include "tracefab/base/registers/register_access.hpp"
#include "tracefab/formats/execution.hpp"

namespace tracefab {

class ApbBus;
class AtbOutput;
class AxiInitiator;
class Cpu;
class Memory;
class Stm;
class Tpiu;
class TraceEncoder;

/// A link with its sending socket, for probes. It has neither if that socket is not one of ours.
struct WiredLink {
    std::size_t from = 0;  ///< This and `to` are indexes of components.
    std::size_t to = 0;
    std::string output;
    std::string input;
    const AtbOutput* atb = nullptr;
    const AxiInitiator* axi = nullptr;
};

/// Make it during elaboration. Its components are top-level SystemC modules, named as in the description.
class Platform {
public:
    Platform(PlatformDescription description, Scheduler& scheduler, Ledger& ledger);

    const PlatformDescription& description() const { return description_; }

    /// In the order of description().components.
    const std::vector<std::unique_ptr<Component>>& components() const { return components_; }
    const std::vector<WiredLink>& links() const { return links_; }
    /// In the order of description().clocks.
    const std::deque<ClockDomain>& clocks() const { return clocks_; }
    /// By its name or by Linux's old name; null if there is none.
    Component* find(std::string_view name) const;

    /// Indexed by CPU number.
    const std::vector<Cpu*>& cpus() const { return cpus_; }
    Cpu& cpu(CpuId id) const { return *cpus_.at(raw(id)); }
    /// Null if the CPU has none.
    TraceEncoder* encoder(CpuId id) const { return raw(id) < encoders_.size() ? encoders_[raw(id)] : nullptr; }
    /// Null unless it is a source that traces no CPU.
    Stm* stm(const ComponentDescription& component) const;
    std::vector<Tpiu*> tpius() const;
    ApbBus& apb() const { return *apb_; }
    /// Of every access to a register: on that bus, or of a CPU to its own.
    void observe_registers(const RegisterObserver& observer) const;
    void set_kernel_level(KernelLevel level) const;
    Memory& memory() const;
    PowerControl& power() const { return *power_; }

    /// What every component waits for at the caller's time.
    std::vector<Wait> waits() const;
    MisuseLog& misuse() { return misuse_; }
    const MisuseLog& misuse() const { return misuse_; }

private:
    /// Null for null.
    template <class Module>
    Module* module_of(const ComponentDescription* component) const;

    void connect_links();
    void connect_sources();
    void connect_triggers();
    void map_registers();

    PlatformDescription description_;
    MisuseLog misuse_;
    std::deque<ClockDomain> clocks_;
    std::vector<std::unique_ptr<Component>> components_;
    std::vector<WiredLink> links_;
    std::vector<Cpu*> cpus_;
    std::vector<TraceEncoder*> encoders_;  ///< Indexed as those are.
    ApbBus* apb_ = nullptr;
    std::unique_ptr<PowerControl> power_;
};

}  // namespace tracefab
