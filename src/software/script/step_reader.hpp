#pragma once

#include <string>

#include "config/object_reader.hpp"
#include "software/script/program.hpp"

namespace tracefab::script {

/// Reads one of the steps that hold no others, and tries whatever of it needs no variable.
/// Throws InputError, or StepError for a fault of the step as a whole.
class StepReader {
public:
    StepReader(const Json& step, Scope& scope, const AddressMap& map) : step_(step), scope_(scope), map_(map) {}

    Step::Action write() const;
    Step::Action modify() const;
    Step::Action read() const;
    Step::Action expect() const;
    Step::Action poll() const;
    Step::Action delay() const;
    Step::Action barrier() const;
    Step::Action power_switch() const;
    Step::Action signal() const;
    Step::Action wait() const;
    Step::Action fill() const;
    Step::Action run() const;
    Step::Action dump() const;
    Step::Action message() const;
    /// Of an "if".
    If::Condition condition() const;

private:
    const Json& follow(const Json& value) const { return *scope_.follow(value).value; }
    bool is_on(std::string_view key) const;
    std::string text_of(std::string_view key) const;
    Time time_of(std::string_view key, Time otherwise) const;
    /// `refused` is the kind of register that the step would be lost on.
    Target target_of(const Json& written, Access refused) const;
    WantedBits wanted_bits(const Target& target) const;
    std::string file_name(const Json& written) const;

    const Json& step_;
    Scope& scope_;
    const AddressMap& map_;
};

}  // namespace tracefab::script
