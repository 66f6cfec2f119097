#pragma once

#include "software/script/compiler.hpp"
#include "software/software.hpp"

namespace tracefab::script {

/// A register script as a run's software.
class Script final : public Software {
public:
    Script(Source source, bool has_workload, bool verifies)
        : source_(std::move(source)), has_workload_(has_workload), verifies_(verifies) {}

    std::string_view name() const override { return "the script"; }
    Replays prepare(Stage& stage) override;
    FileNames file_names(const Stage& stage) const override;
    Findings run(Stage& stage) override;

private:
    Source source_;
    bool has_workload_;
    bool verifies_;
    Program program_;
    std::optional<Time> limit_;
};

}  // namespace tracefab::script
