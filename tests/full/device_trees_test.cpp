// Every device tree of Debian's arm64 kernel. What each should give is worked out apart, from dtc's text of it.
#include <algorithm>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

std::vector<std::filesystem::path> debian_trees() {
    std::vector<std::filesystem::path> trees;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(prepared_dir() / "guest/usr/lib")) {
        if (entry.path().extension() == ".dtb") {
            trees.push_back(entry.path());
        }
    }
    std::ranges::sort(trees);
    REQUIRE(!trees.empty());
    return trees;
}

/// Reads dtc's text of a tree. All of Debian's use `out-ports`.
class Decompiled {
public:
    explicit Decompiled(const std::filesystem::path& dtb) {
        const CommandResult dtc = shell("dtc -q -I dtb -O dts " + quoted_word(dtb));
        REQUIRE(dtc.status == 0);
        std::istringstream lines(dtc.out);
        std::string path;
        for (std::string line; std::getline(lines >> std::ws, line);) {
            if (line.ends_with(" {")) {
                path += "/" + line.substr(0, line.size() - 2);
            } else if (line == "};") {
                path.erase(path.rfind('/'));
            } else if (const std::size_t equals = line.find(" = "); equals != std::string::npos) {
                add(path, line.substr(0, equals), line.substr(equals + 3));
            }
        }
    }

    /// Whatever has a CPU and an output is a tracer, since none of these trees has an ETE or an ETMv3.
    std::size_t tracers_with_a_sink(bool heed_status) const {
        return std::ranges::count_if(with_cpu_, [&](const std::string& node) {
            std::set<std::string> seen;
            return reaches_sink(node, heed_status, seen);
        });
    }

private:
    void add(const std::string& path, const std::string& key, const std::string& value) {
        if (key == "cpu") {
            with_cpu_.insert(path);
        } else if (key == "status" && value != "\"okay\";") {
            disabled_.insert(path);
        } else if (key == "phandle") {
            owners_[value] = path.substr(0, path.find("/in-ports/"));
        } else if (key == "remote-endpoint" && path.find("/out-ports/") != std::string::npos) {
            outputs_.emplace(path.substr(0, path.find("/out-ports/")), value);
        } else if (key == "compatible" &&
                   (value.starts_with("\"arm,coresight-tmc") || value.starts_with("\"arm,coresight-tpiu"))) {
            sinks_.insert(path);
        }
    }

    bool reaches_sink(const std::string& node, bool heed_status, std::set<std::string>& seen) const {
        if ((heed_status && disabled_.contains(node)) || !seen.insert(node).second) {
            return false;
        }
        const auto [first, last] = outputs_.equal_range(node);
        return sinks_.contains(node) || std::any_of(first, last, [&](const auto& output) {
                   return reaches_sink(owners_.at(output.second), heed_status, seen);
               });
    }

    std::set<std::string> with_cpu_;
    std::set<std::string> disabled_;
    std::set<std::string> sinks_;
    std::map<std::string, std::string> owners_;        ///< The device of each phandle.
    std::multimap<std::string, std::string> outputs_;  ///< The phandles that each device leads to.
};

/// Traces every CPU at once, so that each ETM's path is used. The trace fits a board whose only sink is an ETF.
void check_imported(const std::filesystem::path& dtb, const std::string& options, std::size_t tracers) {
    const Workspace work;
    const CommandResult result = work.tracefab("platform import -o board.json " + options + quoted_word(dtb));
    INFO(result.err);
    REQUIRE(result.status == 0);
    CHECK_THAT(result.out, Catch::Contains(": " + std::to_string(tracers) + " of "));
    const CommandResult run = work.run("--platform board.json -a --verify --workload " + shipped("traces/fork.tfr"));
    CHECK_THAT(run.out, Catch::Contains("Verified"));
    CHECK(work.count("instructions.traced") == work.count("instructions.retired"));
    CHECK(work.count("bytes.delivered") == work.count("bytes.produced"));
    CHECK(work.shell(R"(jq '[.components | to_entries[] | select(.key | test("^etm")) | select(.value.bytes > 0)])"
                     " | length' out/report.json")
              .out == std::to_string(tracers) + "\n");
}

void check_refused(const std::filesystem::path& dtb, const std::string& lack) {
    const Workspace work;
    const CommandResult result = work.tracefab("platform import -o board.json " + quoted_word(dtb));
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Catch::Contains(lack));
    CHECK(!std::filesystem::exists(work / "board.json"));
}

TEST_CASE("each of Debian's device trees runs a verified trace, or is told what it lacks") {
    std::map<std::string, unsigned> counts;
    for (const std::filesystem::path& dtb : debian_trees()) {
        CAPTURE(dtb);
        const Decompiled tree(dtb);
        if (const std::size_t tracers = tree.tracers_with_a_sink(true)) {
            check_imported(dtb, "", tracers);
            ++counts["run a verified trace"];
        } else if (const std::size_t disabled_tracers = tree.tracers_with_a_sink(false)) {
            check_refused(dtb, "is disabled");
            check_imported(dtb, "--include-disabled ", disabled_tracers);
            ++counts["need --include-disabled"];
        } else {
            check_refused(dtb, "has no ETMv4");
            ++counts["have no ETMv4"];
        }
    }
    CHECK(counts.size() == 3);
    for (const auto& [outcome, count] : counts) {
        std::cout << count << " trees " << outcome << '\n';
    }
}

TEST_CASE("the shipped boards have the names, addresses and wires of their device trees") {
    // Juno boots on its first Cortex-A53, which the boot loader writes into the header.
    const auto [platform, name, boot_cpu] = GENERATE(table<std::string, std::string, std::string>({
        {"juno", "juno.dtb", "256"},
        {"juno-r2", "juno-r2.dtb", "256"},
        {"db410c", "apq8016-sbc.dtb", "0"},
        {"hikey", "hi6220-hikey.dtb", "0"},
        {"hikey960", "hi3660-hikey960.dtb", "0"},
        {"sc7180", "sc7180-idp.dtb", "0"},
    }));
    const std::vector<std::filesystem::path> trees = debian_trees();
    const auto dtb = std::ranges::find(trees, name, [](const auto& path) { return path.filename().string(); });
    REQUIRE(dtb != trees.end());
    const Workspace work;
    REQUIRE(work.shell("dtc -q -I dtb -O dtb -o booted.dtb -b " + boot_cpu + " " + quoted_word(*dtb)).status == 0);
    REQUIRE(work.tracefab("platform import booted.dtb -o imported.json").status == 0);
    // A device tree does not show resizers. A shipped board has its cores' CTIs only if some CTI is wired to a sink.
    const auto facts_of = [&](const std::string& file) {
        const CommandResult facts = work.tracefab("platform show --json " + file + R"( | jq -Sc '
            reduce (.components | to_entries[] | select(.value.type == "resizer").key) as $name (.;
                (.links[] | select(.[0] == $name)[1]) as $next
                | .links |= map(select(.[0] != $name) | if .[1] == $name then [.[0], $next] else . end)
                | del(.components[$name]))
            | if .triggers then . else del(.components[] | select(.type == "core_cti")) end
            | (.components | del(.rom_table, .interconnect, (.[] | select(.type == "pmu_stub" or .type == "power_domain")))
                | to_entries | sort_by(.key)[]
                | [.key, (.value | {type, base, cpu, affinity, core, inputs, scatter_gather, iommu,
                                    loses_context, skip_power_up})]),
            (.links + (.triggers // []) | map(select(.[1] != "interconnect" and .[1] != "memory")) | sort[])')");
        REQUIRE(facts.status == 0);
        return facts.out;
    };
    CHECK(facts_of(platform) == facts_of("imported.json"));
}

}  // namespace
}  // namespace tracefab::test
