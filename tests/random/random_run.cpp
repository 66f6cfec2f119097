#include "random/random_run.hpp"

#include "config/json_writer.hpp"
#include "support/host.hpp"

namespace tracefab::test {

Json draw_run(unsigned seed, const std::filesystem::path& folder) {
    Choices choices(seed);
    Settings set;
    const Board board = (seed >= first_power_seed ? seed % 3 == 0 : seed >= first_armv9_seed)
                            ? draw_armv9_board(choices, set)
                            : draw_board(choices, folder, set);
    draw_workload(choices, board, folder);
    Json config = Json::object().add("format", 1).add("platform", board.platform).add("workload", "workload.tfr");
    if ((board.platform == "juno" || board.platform == "k3") && choices.one_in(4)) {
        config.add("script", draw_script(choices, board));
    } else {
        config.add("session", draw_sessions(choices, board, set));
        if (choices.one_in(8)) {
            config.add("repeat", 2 + choices.below(3));
        } else if (choices.one_in(12)) {
            config.add("for", choices.pick({"50us", "200us"}));
        }
    }
    config.add("limit", choices.one_in(10) ? choices.pick({"45us", "70us", "130us", "400us"}) : "8ms");
    if (seed >= first_power_seed) {
        config.add("schedule", draw_power(choices, board, folder, set));
    }
    Json settings = Json::object();
    for (const auto& [path, value] : set) {
        settings.add(path, value);
    }
    config.add("set", settings);
    write_file(folder / "run.json", json_text(config));
    return config;
}

}  // namespace tracefab::test
