#pragma once

#include <memory>

#include "software/findings.hpp"
#include "software/hardware.hpp"
#include "software/linux/kernel/kernel.hpp"
#include "software/linux/plan.hpp"

namespace tracefab::os {

/// The drivers, the kernel and the sessions of a plan, on its hardware. Make it during elaboration.
class System {
public:
    System(const Plan& plan, Hardware& hardware, const std::shared_ptr<RecordingReader>& recording,
           const std::filesystem::path& folder);

    /// Leaves the sessions' files in the folder.
    Findings run();
    Kernel& kernel() { return kernel_; }

private:
    std::vector<Session*> add_sessions(const std::filesystem::path& folder);
    std::string subject() const;

    const Plan& plan_;
    Hardware& hardware_;
    std::shared_ptr<RecordingReader> recording_;
    CoresightBus devices_;
    std::vector<std::unique_ptr<Session>> sessions_;
    Kernel kernel_;
};

}  // namespace tracefab::os
