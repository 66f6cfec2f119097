#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "batch/sweep/plan.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab::sweep {

/// One capture of a config's program, or one import of its trace, that suits every point.
class ProgramCapture {
public:
    static bool is_needed(const RunConfig& config);

    ProgramCapture(const Plan& plan, const Installation& installation);

    /// Where the capture is cut, in words.
    std::string bound() const;
    /// Returns the capture's warnings. Throws InputError or Interrupted, which leave no file.
    std::vector<std::string> write(const std::filesystem::path& file) const;

private:
    const RunConfig& config_;
    const Installation& installation_;
    PlatformDescription platform_;              ///< That of the point with the fastest CPU.
    const ArchitectureLevel* level_ = nullptr;  ///< The lowest of any point, if they can differ.
    CpuId cpu_{};
    std::uint64_t instructions_ = 0;
};

}  // namespace tracefab::sweep
