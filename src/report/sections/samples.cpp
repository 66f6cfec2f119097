#include "report/sections/samples.hpp"

#include <fmt/core.h>

#include <array>

#include "text/wording.hpp"

namespace tracefab {
namespace {

struct ChainFinding {
    std::string_view key;
    std::uint64_t ChainCounts::*count;
    std::string_view words;
};

constexpr std::array<ChainFinding, 7> chain_findings{{
    {"exact", &ChainCounts::exact, "exact"},
    {"innermost_missing", &ChainCounts::innermost_missing, "without the innermost function"},
    {"caller_missing", &ChainCounts::caller_missing, "without its caller"},
    {"duplicated", &ChainCounts::duplicated, "with a function twice"},
    {"outer_wrong", &ChainCounts::outer_wrong, "wrong or short further out"},
    {"capped", &ChainCounts::capped, "cut at the greatest depth"},
    {"underived", &ChainCounts::underived, "with a value that is not known, as in code without frame pointers"},
}};

Json& add_chain_counts(Json& object, const ChainCounts& counts) {
    object.add("samples", counts.samples);
    for (const ChainFinding& finding : chain_findings) {
        object.add(finding.key, counts.*finding.count);
    }
    return object;
}

Json shapes_json(const SampleTally& tally) {
    // In the order of FrameState.
    static constexpr std::array<std::string_view, 4> states{"no_frame", "frame_built", "call_returned", "frame_popped"};
    return Json::array_of(tally.shapes, [](const decltype(tally.shapes)::value_type& entry) {
        const auto& [shape, samples] = entry;
        return Json::object().add("state", states[raw(shape.first)]).add("chain", shape.second).add("samples", samples);
    });
}

std::string_view rule_name(const SampleTally& tally) {
    return call_chain_names[raw(tally.rule)];
}

}  // namespace

void add_samples(Json& root, const SampleTally& tally) {
    root.add(
        "samples",
        Json::object().add("count", tally.user + tally.kernel).add("user", tally.user).add("kernel", tally.kernel));
    if (tally.chains.samples != 0) {
        Json chains = Json::object().add("rule", rule_name(tally));
        Json in_kernel = Json::object();
        add_chain_counts(chains, tally.chains)
            .add("in_kernel", add_chain_counts(in_kernel, tally.chains_in_kernel))
            .add("shapes", shapes_json(tally));
        root.add("callchains", chains);
    }
}

std::string sample_lines(const SampleTally& tally) {
    std::string text = labelled(
        "Sampled",
        fmt::format("{}, {} of them in the kernel", counted(tally.user + tally.kernel, "time"), grouped(tally.kernel)));
    for (const ChainFinding& finding : chain_findings) {
        const std::uint64_t count = tally.chains.*finding.count;
        const bool is_heading = finding.count == &ChainCounts::exact;
        if (is_heading ? tally.chains.samples != 0 : count != 0) {
            const double share = share_of(count, tally.chains.samples);
            text += labelled(is_heading ? "Chains" : "",
                             fmt::format("{} ({}) {}{}", grouped(count), percentage(share), finding.words,
                                         is_heading ? fmt::format(" under {}", rule_name(tally)) : ""));
        }
    }
    return text;
}

}  // namespace tracefab
