// Idle states, and a schedule of switches.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "config/json_syntax.hpp"
#include "random/random_run.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

struct Switchable {
    std::vector<std::string> clocks;
    std::vector<std::string> gates;  ///< The clocks that no CPU has.
    std::vector<std::string> cpus;
    std::vector<std::string> parts;  ///< On the path of trace.
};

Switchable switchable_on(const Board& board, const std::filesystem::path& folder) {
    shell(fmt::format("cd {} && {} platform show {} --json >shown.json", quoted_word(folder),
                      quoted_word(build_dir() / "bin/tracefab"), board.platform));
    const Json shown = read_json(folder / "shown.json");
    Switchable all;
    for (const JsonMember& clock : shown.find("clocks")->members()) {
        all.clocks.push_back(clock.key);
    }
    all.gates = all.clocks;
    for (const JsonMember& part : shown.find("components")->members()) {
        if (part.value.find("type")->string() == "cpu") {
            all.cpus.push_back(part.key);
            std::erase(all.gates, part.value.find("clock")->string());
        }
    }
    for (const Json& link : shown.find("links")->elements()) {
        const std::string& from = link.elements()[0].string();
        if (from != "interconnect") {
            all.parts.push_back(from.substr(0, from.find('.')));
        }
    }
    return all;
}

}  // namespace

Json draw_power(Choices& choices, const Board& board, const std::filesystem::path& folder, Settings& set) {
    set["os.hang_patience"] = "400us";
    if (choices.one_in(2)) {
        set["os.idle_power_down"] = choices.pick({"0", "2us", "30us"});
        set["driver.pm_save"] = choices.pick({"never", "always", "always"});
    }
    const std::string request = choices.pick({"ignored", "ignored", "honoured"});
    for (unsigned cpu = 0; cpu < board.cpus && board.tracer == "etm" && !board.is_riscv; ++cpu) {
        set[fmt::format("etm{}.power_request", cpu)] = request;
    }
    const Switchable all = switchable_on(board, folder);
    std::map<unsigned, std::pair<std::string, std::string>> by_nanosecond;
    for (unsigned left = 1 + choices.below(8); left != 0; --left) {
        const unsigned time = 20'000 + choices.below(choices.one_in(2) ? 150'000 : 700'000);
        const unsigned later = time + 1 + choices.below(choices.one_in(3) ? 200'000 : 3'000);
        const unsigned kind = choices.below(8);
        if (kind < 3) {
            by_nanosecond[time] = {"clocks." + choices.pick(all.clocks),
                                   choices.pick({"133 MHz", "450 MHz", "1.7 GHz"})};
        } else if (kind < 6 && !all.gates.empty()) {
            const std::string gate = "clocks." + choices.pick(all.gates);
            by_nanosecond[time] = {gate, "off"};
            by_nanosecond[later] = {gate, "on"};
        } else if (kind == 6) {
            by_nanosecond[time] = {choices.pick(all.parts), "reset"};
        } else if (all.cpus.size() > 1) {
            const std::string& cpu = all.cpus[choices.below(static_cast<unsigned>(all.cpus.size() - 1))];
            by_nanosecond[time] = {cpu, "off"};
            by_nanosecond[later] = {cpu, "on"};
        }
    }
    Json schedule = Json::object();
    for (const auto& [time, change] : by_nanosecond) {
        schedule.add(fmt::format("{} ns", time), Json::object().add(change.first, change.second));
    }
    return schedule;
}

}  // namespace tracefab::test
