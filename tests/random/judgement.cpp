#include "random/judgement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "config/json_syntax.hpp"
#include "config/json_writer.hpp"
#include "decode/decode.hpp"
#include "files/recording/reader.hpp"
#include "support/host.hpp"
#include "support/judges.hpp"
#include "support/truth_csv.hpp"
#include "workload/generate/stand_ins.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {
namespace {

/// Each block of a workload, and where it led, straight from the recording.
struct Paths {
    explicit Paths(const std::filesystem::path& recording) {
        const auto reader = std::make_shared<RecordingReader>(recording);
        tool = make_stand_in_tool(*reader->tasks().front().isa).image;
        for (std::size_t number = 0; number < reader->tasks().size(); ++number) {
            Replay replay(reader, number, 0);
            for (const CpuEvent* event = replay.peek(); event != nullptr; replay.pop(), event = replay.peek()) {
                const auto* block = std::get_if<Block>(event);
                if (block != nullptr) {
                    add(*block);
                }
            }
        }
    }

    void add(const Block& block) {
        steps.emplace(block.address_of(block.count - 1), block.next);
        const bool is_new = blocks.emplace(block.start, block.count, block.short_mask).second;
        for (std::uint32_t index = 0; is_new && index < block.count; ++index) {
            ran.insert(block.address_of(index));
        }
    }
    bool is_of_workload(Address address) const {
        return raw(address) <= INT64_MAX && address - tool.start >= tool.size;
    }

    Mapping tool;
    std::set<std::tuple<Address, std::uint32_t, std::uint64_t>> blocks;
    std::set<Address> ran;
    std::set<std::pair<Address, Address>> steps;
};

/// Counts what a decoder gives, and those of its ranges that the workload never ran or never came to that way.
class Tally final : public decode::TraceVisitor {
public:
    Tally(const Paths& paths, const std::filesystem::path& folder) : paths_(paths) {
        decode::decode_folder(folder, *this);
    }

    void instructions(const decode::InstructionRange& range) override {
        count += range.count;
        const Address last = range.address_of(range.count - 1);
        const auto from = branches_.extract(range.where.cpu);
        if (!paths_.is_of_workload(range.start)) {
            return;
        }
        if (!paths_.ran.contains(range.start) || !paths_.ran.contains(last)) {
            ++invented;
        } else if (from && !paths_.steps.contains({from.mapped(), range.start})) {
            ++leaps;
        }
        if (range.last != BranchKind::None) {
            branches_[range.where.cpu] = last;
        }
    }
    void exception(const decode::Exception& exception) override { branches_.erase(exception.where.cpu); }
    void discontinuity(decode::Where where, decode::Discontinuity /*cause*/) override { branches_.erase(where.cpu); }
    void unreadable(decode::Where where, Address /*address*/) override {
        branches_.erase(where.cpu);
        lacks_code = true;
    }

    std::uint64_t count = 0;
    std::uint64_t invented = 0;
    std::uint64_t leaps = 0;  ///< From one that ran to another that did, with nothing to show a gap.
    bool lacks_code = false;

private:
    const Paths& paths_;
    std::map<CpuId, Address> branches_;  ///< That ended each CPU's last range.
};

std::uint64_t number_in(const Json& value) {
    return std::stoull(value.scalar());
}

std::uint64_t sum_of(const Json& counts) {
    std::uint64_t total = 0;
    for (const JsonMember& member : counts.members()) {
        total += number_in(member.value);
    }
    return total;
}

class Judgement {
public:
    Judgement(const Json& config, std::filesystem::path folder) : config_(config), folder_(std::move(folder)) {}

    std::string faults(unsigned seed) {
        const CommandResult result = run("--verify --out out");
        if (result.status > 1) {
            return fmt::format("exit status {}: {}", result.status, result.err);
        }
        report_ = read_json(folder_ / "out/report.json");
        judge_report(result);
        judge_files();
        judge_further(seed);
        if (seed % 4 == 3) {
            judge_truth();
        }
        return faults_;
    }

private:
    CommandResult run(const std::string& flags) const {
        return shell(fmt::format("cd {} && exec timeout -k 5 120 {} run run.json {}", quoted_word(folder_),
                                 quoted_word(build_dir() / "bin/tracefab"), flags));
    }
    const Json& at(const std::string& group, const std::string& key) const { return *report_.find(group)->find(key); }
    std::uint64_t count(const std::string& group, const std::string& key) const { return number_in(at(group, key)); }
    bool is_script() const { return config_.find("script") != nullptr; }

    void require(bool holds, const std::string& fault) { faults_ += holds ? "" : fault + "\n"; }
    void require_equal(std::uint64_t one, std::uint64_t other, const std::string& what) {
        require(one == other, fmt::format("{}: {} against {}", what, one, other));
    }

    void judge_report(const CommandResult& result) {
        require_equal(count("bytes", "delivered") + count("bytes", "in_flight") + sum_of(at("bytes", "lost")),
                      count("bytes", "produced"), "the ledger");
        const std::uint64_t missing = count("instructions", "missing");
        require_equal(count("instructions", "delivered") + missing, count("instructions", "traced"),
                      "delivered and missing");
        require_equal(sum_of(at("instructions", "missing_to")), missing, "the causes of the missing");
        const bool has_empty_trace = !report_.find("empty_traces")->elements().empty();
        if (!at("verify", "passed").boolean()) {
            const std::string& failure = at("verify", "failure").string();
            require(failure.ends_with("the trace holds no instruction") && has_empty_trace, "verify: " + failure);
        }
        require(has_empty_trace == (result.out.find("\nEmpty ") != std::string::npos), "the summary's Empty line");
        const bool is_whole = missing == 0 && count("instructions", "dropped") == 0 && !has_empty_trace;
        require(is_whole || result.out.find("Lost       nothing") == std::string::npos, "it says that it lost nothing");
        // A tracer that has lost its claim tag can be taken by a second session, and both then have its gaps.
        const bool may_share =
            config_.find("schedule") != nullptr && !is_script() && config_.find("session")->elements().size() > 1;
        if (!is_script() && !may_share && count("gap_totals", "count") == report_.find("gaps")->elements().size()) {
            judge_gaps();
        }
    }
    void judge_gaps() {
        std::map<std::string, std::uint64_t> by_cause;
        for (const Json& gap : report_.find("gaps")->elements()) {
            by_cause[gap.find("cause")->string()] += number_in(*gap.find("instructions"));
        }
        for (const JsonMember& missing : at("instructions", "missing_to").members()) {
            require_equal(by_cause[missing.key], number_in(missing.value), "gaps of " + missing.key);
        }
        require_equal(by_cause["overflow"], count("instructions", "dropped"), "gaps of overflow");
    }

    bool is_called_empty(std::size_t session) const {
        return std::ranges::any_of(report_.find("empty_traces")->elements(),
                                   [session](const Json& each) { return number_in(*each.find("session")) == session; });
    }
    void judge_files() {
        const Paths paths(folder_ / "workload.tfr");
        const std::uint64_t misleading = count("instructions", "misleading");
        std::uint64_t decoded = 0;
        std::filesystem::path out = folder_ / "out";
        for (std::size_t session = 1; exists(out); out = folder_ / "out" / fmt::format("session{}", ++session)) {
            if (!exists(out / "snapshot")) {
                require(session != 1 || is_called_empty(session) || count("instructions", "retired") == 0,
                        "no snapshot, and no cause");
                continue;
            }
            const Tally all(paths, out);
            decoded += all.count;
            require(all.invented <= misleading, fmt::format("{} ranges never ran", all.invented));
            // With the wrong registers, a decoder passes over a return whose address it lacks.
            require(
                all.leaps == 0 || misleading != 0 || at("instructions", "missing_to").find("reconfigured") != nullptr,
                fmt::format("{} branches were never taken", all.leaps));
            require(all.count != 0 || is_called_empty(session), "an empty trace has no cause");
            require(all.count <= misleading || !is_called_empty(session), "a trace is called empty, and is not");
            if (exists(out / "perf.data")) {
                judge_snapshots(paths, out, all);
            }
        }
        require_equal(decoded, count("verify", "instructions") + misleading, "decoded and verified");
        if (count("bytes", "repeated") == 0) {
            require_equal(decoded - misleading, count("instructions", "delivered"), "decoded and delivered");
        }
        require(count("instructions", "delivered") <= decoded - misleading, "more is delivered than decodes");
    }
    void judge_snapshots(const Paths& paths, const std::filesystem::path& out, const Tally& of_perf_data) {
        std::uint64_t total = 0;
        bool lacks_code = of_perf_data.lacks_code || at("instructions", "missing_to").find("no_task") != nullptr;
        const bool may_mislead =
            count("instructions", "misleading") != 0 ||
            json_text(*report_.find("warnings")).find("return stack out of step") != std::string::npos;
        for (const auto& entry : std::filesystem::directory_iterator(out)) {
            if (entry.path().filename().string().starts_with("snapshot")) {
                const Tally snapshot(paths, entry.path());
                total += snapshot.count;
                lacks_code |= snapshot.lacks_code;
                require(snapshot.invented + snapshot.leaps == 0 || may_mislead,
                        fmt::format("{} ranges of a snapshot never ran", snapshot.invented + snapshot.leaps));
            }
        }
        // A snapshot has one address space, and needs no context IDs.
        require(total == of_perf_data.count || lacks_code || may_mislead,
                fmt::format("the snapshots give {}, and perf.data {}", total, of_perf_data.count));
    }

    void require_same_report(const std::string& flags) {
        const CommandResult result = run(flags + " --out other");
        if (result.status > 1) {
            require(false, flags + ": " + result.err);
            return;
        }
        const Json other = read_json(folder_ / "other/report.json");
        for (const char* key : {"instructions", "bytes", "gaps", "gap_totals", "empty_traces"}) {
            require(json_text(*other.find(key)) == json_text(*report_.find(key)),
                    fmt::format("{} differs with '{}'", key, flags));
        }
    }
    void judge_truth() {
        require_same_report("--truth");
        const Json* sessions = config_.find("session");
        faults_ += truth_against_report(folder_ / "other", !is_script() && sessions->elements().size() == 1);
    }
    void judge_further(unsigned seed) {
        const bool is_perf = exists(folder_ / "out/perf.data");
        const std::string& platform = config_.find("platform")->string();
        if (seed % 8 == 0) {
            require_same_report("");
        } else if (seed % 16 == 1 && is_perf) {
            require_same_report("--count-only");
        } else if (const bool switches = config_.find("schedule") != nullptr; seed % (switches ? 4 : 16) == 2) {
            run(seed % (switches ? 16 : 128) == 2 ? "--verify --out other --shuffle 1 --lockstep"
                                                  : "--verify --out other --shuffle 1");
            const CommandResult comparison = shell("cd " + quoted_word(folder_) + " && diff -rq out other");
            require(comparison.status == 0, "another pace: " + comparison.out);
        } else if (seed % 16 == 3 && platform != "k3" && platform != "ramsink" && exists(folder_ / "out/snapshot") &&
                   count("instructions", "misleading") == 0) {
            // The lister can crash where a return stack runs out.
            if (const Tally ours(Paths(folder_ / "workload.tfr"), folder_ / "out/snapshot"); !ours.lacks_code) {
                require_equal(judge_with_lister(folder_ / "out").addresses().size(), ours.count,
                              "the lister and decode");
            }
        }
    }

    const Json& config_;
    std::filesystem::path folder_;
    Json report_;
    std::string faults_;
};

}  // namespace

std::string faults_of_run(unsigned seed, const Json& config, const std::filesystem::path& folder) {
    return Judgement(config, folder).faults(seed);
}

}  // namespace tracefab::test
