// The drawing is read as a person reads it, by following its lines, and must give back the platform's links.
#include "platform/views/drawing.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "catalogue/component_types.hpp"
#include "config/json_syntax.hpp"
#include "platform/description/load.hpp"
#include "src/platform/example.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

using Strings = std::vector<std::string>;

/// "etm0..2" is etm0, etm1 and etm2. The dots that stand for another piece are nothing.
Strings names_in(const std::string& word) {
    const std::size_t dots = word.find("..");
    if (dots == 0 || dots == std::string::npos) {
        return dots == 0 ? Strings{} : Strings{word};
    }
    const std::size_t digits = word.find_last_not_of("0123456789", dots - 1) + 1;
    Strings names;
    for (int number = std::stoi(word.substr(digits)); number <= std::stoi(word.substr(dots + 2)); ++number) {
        names.push_back(word.substr(0, digits) + std::to_string(number));
    }
    return names;
}

/// The names whose wires lead to the arrow at this place.
Strings names_before(const Strings& lines, std::size_t row, std::size_t arrow) {
    const auto is_one_of = [&](std::size_t at, std::string_view letters) {
        return at < lines.size() && arrow <= lines[at].size() &&
               letters.find(lines[at][arrow - 1]) != std::string_view::npos;
    };
    std::size_t top = row;
    std::size_t bottom = row;
    while (is_one_of(top, "+|'") && is_one_of(top - 1, "+|")) {
        --top;
    }
    while (is_one_of(bottom, "+|")) {
        ++bottom;
    }
    Strings names;
    for (std::size_t at = top; at <= bottom; ++at) {
        const std::string& line = lines.at(at);
        if (top == bottom || line.at(arrow - 2) == '-') {
            const std::size_t end = line.find_last_not_of("-+' ", arrow) + 1;
            const std::size_t begin = line.rfind(' ', end - 1) + 1;
            const Strings more = names_in(line.substr(begin, end - begin));
            names.insert(names.end(), more.begin(), more.end());
        }
    }
    return names;
}

Strings drawn_links(const Strings& lines) {
    Strings links;
    for (std::size_t row = 0; row < lines.size(); ++row) {
        const std::string& line = lines[row];
        for (std::size_t arrow = 0; (arrow = line.find("-> ", arrow + 1)) != std::string::npos;) {
            const Strings from = names_before(lines, row, arrow);
            const Strings to = names_in(line.substr(arrow + 3, line.find(' ', arrow + 3) - arrow - 3));
            for (std::size_t index = 0; index < from.size(); ++index) {
                links.push_back(from[index] + " " + to.at(to.size() == 1 ? 0 : index));
            }
        }
    }
    std::sort(links.begin(), links.end());
    return links;
}

Strings true_links(const PlatformDescription& platform) {
    Strings links;
    for (const ComponentDescription* cpu : platform.with_role(Role::Cpu)) {
        if (const ComponentDescription* source = platform.source_of(*cpu->cpu)) {
            links.push_back(cpu->name + " " + source->name);
        }
    }
    for (const ComponentDescription& from : platform.components) {
        for (const Connection& link : from.outputs) {
            links.push_back(from.name + " " + platform.target(link).name);
        }
    }
    std::sort(links.begin(), links.end());
    return links;
}

Strings checked_drawing(const PlatformDescription& platform) {
    Strings lines = fabric_drawing(platform);
    std::string text;
    for (const std::string& line : lines) {
        text += line + "\n";
    }
    INFO(platform.name << "\n" << text);
    CHECK(drawn_links(lines) == true_links(platform));
    CHECK(std::all_of(lines.begin(), lines.end(), [](const std::string& line) { return line.size() <= 96; }));
    return lines;
}

/// Grows from the sources: each new component takes open outputs at random, and ETRs take those that are left.
class TangledPlatform {
public:
    explicit TangledPlatform(unsigned seed) : random_(seed) {
        for (auto cpus = 1 + random_() % 24; cpus != 0; --cpus) {
            const std::string cpu = add("cpu", R"("clock": "atb")");
            open_.push_back(add("etm4", base() + R"(, "cpu": ")" + cpu + '"'));
        }
        for (auto steps = random_() % 30; steps != 0; --steps) {
            grow();
        }
        while (!open_.empty()) {
            feed(add("etr", base() + R"(, "clock": "atb")"));
        }
    }

    PlatformDescription description() const {
        return describe_platform(
            parse_json(R"({"format": 1, "name": "tangle", "clocks": {"atb": "1 GHz"}, "components": {)" + components_ +
                           R"(}, "links": [)" + links_ + "]}",
                       "tangle"),
            shipped_types());
    }

private:
    void grow() {
        if (random_() % 2 == 0) {
            const std::string name = add("replicator", R"("clock": "atb")");
            feed(name);
            open_.insert(open_.end(), {name + ".out0", name + ".out1"});
            return;
        }
        const std::string name = add("funnel", R"("clock": "atb", "inputs": 4)");
        for (auto port = random_() % 5; port < 4 && !open_.empty(); ++port) {
            feed(name + ".in" + std::to_string(port));
        }
        open_.push_back(name);
    }

    std::string add(const std::string& type, const std::string& keys) {
        std::string name = type + "_" + std::to_string(counts_[type]++);
        components_ += '"' + name + R"(": {"type": ")" + type + R"(", )" + keys + "},";
        return name;
    }

    void feed(const std::string& input) {
        const auto output = open_.begin() + static_cast<std::ptrdiff_t>(random_() % 2 * (random_() % open_.size()));
        links_ += R"([")" + *output + R"(", ")" + input + R"("],)";
        open_.erase(output);
    }

    std::string base() { return R"("base": )" + std::to_string(last_base_ += 4096); }

    std::mt19937 random_;
    std::map<std::string, unsigned> counts_;
    unsigned last_base_ = 0;
    Strings open_;
    std::string components_;
    std::string links_;
};

TEST_CASE("Juno is drawn with each funnel's inputs in the order of their ports") {
    CHECK(fabric_drawing(juno_with()) ==
          Strings{"cpu1 -> etm1 -+-> funnel1 -> upsizer1 -+-> funnel0 -> tmc_etf0 -> replicator0 ...",
                  "cpu2 -> etm2 -'                        |",
                  "cpu0 -> etm0 -+-> funnel2 -> upsizer2 -+",  //
                  "cpu3 -> etm3 -+                        |",  //
                  "cpu4 -> etm4 -+                        |",  //
                  "cpu5 -> etm5 -'                        |",  //
                  "                             stm0 -----'",  //
                  "",                                          //
                  "... replicator0 -+-> downsizer0 -> tpiu0",  //
                  "                 '-> tmc_etr0 ---> memory"});
}

TEST_CASE("each shipped platform's drawing shows every link once, and fits on a screen") {
    for (const std::filesystem::path& file : platform_files(source_dir() / "platforms")) {
        CHECK(checked_drawing(load_platform(file, shipped_types())).size() <= 24);
    }
}

TEST_CASE("a fabric that forks and joins at random is drawn with every link once") {
    for (unsigned seed = 0; seed < 60; ++seed) {
        CAPTURE(seed);
        checked_drawing(TangledPlatform(seed).description());
    }
}

}  // namespace
}  // namespace tracefab::test
