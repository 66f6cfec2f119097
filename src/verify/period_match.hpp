#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "decode/trace_visitor.hpp"
#include "verify/stretches.hpp"
#include "verify/truth.hpp"

namespace tracefab::verify {

/// Lays what a decoder makes of one sync period over what ran in it.
class PeriodMatch {
public:
    struct Terms {
        std::uint64_t number = 0;  ///< Of its first instruction, as CpuTruth counts.
        std::uint64_t most = 0;
        bool has_its_end = false;  ///< Then it has just that many instructions.
        bool names_tasks = false;
        /// The decoder may lose its way and find it again, as where it lacks the code.
        bool may_skip = false;
        bool trusts_targets = false;  ///< Those of indirect branches, even without note_address().
    };
    struct Result {
        std::vector<Stretches::Stretch> decoded;  ///< Counted from the period's first instruction.
        std::uint64_t right = 0;
        std::uint64_t misleading = 0;  ///< Instructions that decode, and did not run there.
        std::string first_fault;       ///< Unless it may skip.
    };

    PeriodMatch(CpuTruth& truth, const Terms& terms) : truth_(truth), terms_(terms) {}

    void take(const decode::InstructionRange& range);
    /// The decoder has lost its way, perhaps on coming to an address.
    void lose_place(std::optional<Address> next);
    /// The trace gives the next address in full.
    void note_address() { basis_ = Basis::Given; }
    Result finish();

private:
    /// How the decoder came by an address.
    enum class Basis : std::uint8_t {
        Given,
        Code,         ///< It follows from the instruction before.
        ReturnStack,  ///< That is out of step after code that the decoder could not follow.
    };
    struct Step {
        Address address{};
        Basis basis = Basis::Code;
    };

    /// Where what decodes and what ran agree again.
    struct Meeting {
        std::size_t wrong_steps = 0;
        std::uint64_t index = 0;
    };

    std::optional<Address> ran_at(std::uint64_t index);
    /// What ran next, as far as one block goes.
    Block ran_next();
    /// Accepts the first instructions that are those which ran next, and returns how many.
    std::uint32_t take_next(const Block& decoded, TaskId task);
    [[gnu::noinline]] void note_fault(const Block& ran, Address address, TaskId task);
    /// Returns how many it has dealt with.
    [[gnu::noinline]] std::uint32_t take_astray(const Block& decoded);
    void accept(std::uint64_t index, std::uint64_t count);
    /// Finds where the steps ran that have decoded since the place was lost.
    void place_steps(std::optional<Address> next);
    /// Where steps ran of which the first was given. `next` follows the last.
    std::optional<std::uint64_t> locate(std::span<const Step> steps, std::optional<Address> next);
    /// For steps that began astray, and may happen to come right. As diff does, it passes over the least of both.
    std::optional<Meeting> meet_nearby(std::span<const Step> steps);
    std::optional<std::uint64_t> find(std::span<const Step> steps);
    std::size_t agreement(std::span<const Step> steps, std::uint64_t index);

    CpuTruth& truth_;
    Terms terms_;
    Result result_;
    std::uint64_t next_ = 0;  ///< Nothing before it is left to find.
    bool has_place_ = true;
    Basis basis_ = Basis::Given;
    std::vector<Step> steps_;
    std::vector<Address> ran_;  ///< What a search has looked at, from `ran_from_` on.
    std::uint64_t ran_from_ = 0;
    unsigned vain_searches_ = 0;
};

}  // namespace tracefab::verify
