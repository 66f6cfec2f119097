#pragma once

#include "software/linux/plan.hpp"
#include "software/software.hpp"

namespace tracefab::os {

/// The Linux model as a run's software: with the untraced run beside it, a line of progress, and an ear for Ctrl-C.
class Model final : public Software {
public:
    Model(const Plan& plan, std::optional<Time> longest_workload) : plan_(plan), longest_workload_(longest_workload) {}

    std::string_view name() const override { return "the Linux model"; }
    Replays prepare(Stage& stage) override;
    FileNames file_names(const Stage& stage) const override;
    Findings run(Stage& stage) override;

private:
    const Plan& plan_;
    std::optional<Time> longest_workload_;
};

}  // namespace tracefab::os
