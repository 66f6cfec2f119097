// The shipped boards, made small and slow enough to lose trace, and fabrics that nobody has built.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/json_writer.hpp"
#include "random/random_run.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

/// Some ETMs into a funnel, then a chain of links, then a sink, with perhaps a TPIU on a branch.
class InventedBoard {
public:
    explicit InventedBoard(Choices& choices) : choices_(choices) {
        board_ = {.platform = "board.json", .cpus = 2 + choices.below(3), .perf_sinks = {"sink"}};
        for (unsigned number = 0; number < board_.cpus; ++number) {
            const std::string cpu = fmt::format("cpu{}", number);
            const std::string etm = fmt::format("etm{}", number);
            components_.add(cpu, clocked("cpu").add("ipc", choices.pick({"0.5", "1", "2.3"})));
            components_.add(
                etm,
                at_base(of_type("etm4"))
                    .add("cpu", cpu)
                    .add("core", choices.pick({"cortex-a53", "cortex-a53", "cortex-a57", "cortex-a55", "neoverse-n1"}))
                    .add("fifo_size", choices.pick({"32", "128", "1024"})));
            link(etm, fmt::format("join.in{}", number));
        }
        components_.add("join", at_base(clocked("funnel")).add("inputs", board_.cpus));
        for (unsigned links = choices.below(4); links != 0; --links) {
            add_link();
        }
        add_sink();
    }

    Board write(const std::filesystem::path& folder) const {
        write_file(folder / board_.platform, json_text(Json::object()
                                                           .add("format", 1)
                                                           .add("name", "random")
                                                           .add("clocks", Json::object())
                                                           .add("components", components_)
                                                           .add("links", links_)));
        return board_;
    }

private:
    static Json of_type(const std::string& type) { return Json::object().add("type", type); }
    std::string clock() { return choices_.pick({"97 MHz", "211 MHz", "400 MHz", "733 MHz"}); }
    Json clocked(const std::string& type) { return of_type(type).add("clock", clock()); }
    Json at_base(Json component) { return component.add("base", next_base_ += 4096); }
    void link(const std::string& from, const std::string& to) { links_.push(Json::array().push(from).push(to)); }
    std::string new_name() const { return fmt::format("link{}", components_.members().size()); }
    void append(const std::string& name, const Json& component) {
        components_.add(name, component);
        link(std::exchange(last_, name), name);
    }

    void add_link() {
        switch (choices_.below(5)) {
            case 0: append(new_name(), at_base(clocked("etf")).add("size", choices_.pick({"512", "4096"}))); break;
            case 1: append(new_name(), clocked("sync_bridge")); break;
            case 2: append(new_name(), clocked("async_bridge").add("out_clock", clock())); break;
            case 3: add_wide_stretch(); break;
            default: add_replicator();
        }
    }
    /// Its upsizer can strand a few bytes.
    void add_wide_stretch() {
        append(new_name(), clocked("resizer"));
        append(new_name(), clocked("sync_bridge").add("width", 128));
        append(new_name(), clocked("resizer"));
    }
    void add_replicator() {
        append(new_name(), at_base(clocked("replicator")));
        const unsigned output = choices_.below(2);
        if (board_.port.empty() && choices_.one_in(2)) {
            board_.port = "port";
            components_.add("port", at_base(clocked("tpiu")).add("port_clock", clock()));
            link(fmt::format("{}.out{}", last_, 1 - output), "port");
        }
        last_ += fmt::format(".out{}", output);
    }
    void add_sink() {
        const bool in_memory = choices_.one_in(2);
        Json sink = at_base(clocked(in_memory ? "etr" : "etb"));
        sink.add("memory_width", choices_.pick({"32", "64", "256"}));
        if (choices_.one_in(4)) {
            sink.add("pscr_reset", choices_.pick({"8", "10"}));
        }
        if (in_memory) {
            sink.add("write_buffer", choices_.pick({"4", "32"})).add("scatter_gather", true);
            board_.etrs = {"sink"};
        } else {
            sink.add("size", choices_.pick({"2048", "65536"}));
        }
        append("sink", sink);
        if (in_memory && choices_.one_in(2)) {
            append("smmu", clocked("smmu")
                               .add("entries", choices_.pick({"1", "32"}))
                               .add("miss_time", choices_.pick({"300ns", "8us"})));
        }
    }

    Choices& choices_;
    Board board_;
    unsigned next_base_ = 0x2000'0000;
    Json components_ = Json::object();
    Json links_ = Json::array();
    std::string last_ = "join";
};

Board shipped_board(const std::string& name) {
    const std::vector<std::string> tmcs{"tmc_etr0", "tmc_etr0", "tmc_etf0"};
    const std::vector<Board> boards{{"juno", 6, false, tmcs, {"tmc_etr0"}, "tpiu0"},
                                    {"hikey", 8, false, tmcs, {"tmc_etr0"}, "tpiu0"},
                                    {"db410c", 4, false, tmcs, {"tmc_etr0"}, "tpiu0"},
                                    {"sc7180", 8, false, tmcs, {"tmc_etr0"}},
                                    {"soc600", 4, false, tmcs, {"tmc_etr0"}},
                                    {"percpu", 4, false, {}, {"tmc_etr0", "tmc_etr1", "tmc_etr2", "tmc_etr3"}},
                                    {"etb10", 2, false, {"etb0"}},
                                    {"k3", 8, true, tmcs, {"tmc_etr0"}},
                                    {"ramsink", 4, true, {"ram_sink0"}}};
    return *std::ranges::find(boards, name, &Board::platform);
}

}  // namespace

Board draw_board(Choices& choices, const std::filesystem::path& folder, Settings& set) {
    if (choices.one_in(6)) {
        return InventedBoard(choices).write(folder);
    }
    Board board = shipped_board(choices.pick({"juno", "juno", "juno", "juno", "hikey", "db410c", "sc7180", "soc600",
                                              "percpu", "etb10", "k3", "k3", "k3", "ramsink", "ramsink"}));
    const bool is_ram_sink = board.platform == "ramsink";
    if (choices.one_in(3)) {
        set[is_ram_sink ? "clocks.trace" : "clocks.atb"] = choices.pick({"19MHz", "97MHz"});
    }
    if (std::ranges::count(board.perf_sinks, "tmc_etf0") != 0) {
        set["tmc_etf0.size"] = choices.pick({"1K", "2K", "16K"});
    }
    if (is_ram_sink) {
        set["ram_sink0.sram_size"] = choices.pick({"2K", "8K"});
        set["ram_sink0.system_memory"] = choices.pick({"true", "false"});
    }
    if (board.platform == "juno" && choices.one_in(10)) {
        set["memory.write_latency"] = choices.pick({"2us", "20us", "150us", "100ns-2us:49 40us:1", "0ns-20us:1"});
    }
    if (board.is_riscv && choices.one_in(2)) {
        const std::string period = choices.pick({"0", "256"});
        for (unsigned hart = 0; hart < board.cpus; ++hart) {
            set[fmt::format("encoder{}.alignment_period", hart)] = period;
        }
    }
    return board;
}

Board draw_armv9_board(Choices& choices, Settings& set) {
    Board board =
        choices.one_in(4) ? Board{"n2-etr", 4, false, {"tmc_etr0", "tmc_etf0"}, {"tmc_etr0"}} : Board{"n2", 4};
    board.tracer = "ete";
    const auto set_each = [&](const std::string& unit, const std::string& key, const std::vector<std::string>& values) {
        const std::string value = choices.pick(values);
        for (unsigned cpu = 0; cpu < board.cpus; ++cpu) {
            set[fmt::format("{}{}.{}", unit, cpu, key)] = value;
        }
    };
    set["os.vhe"] = choices.pick({"true", "false"});
    set_each("ete", "core", {"neoverse-n2", "neoverse-n2", "neoverse-v2", "cortex-a510"});
    set_each("ete", "revision", {"0x02"});
    set_each("ete", "source_addresses", {"true", "false"});
    set_each("ete", "timestamp_markers", {"true", "false"});
    set_each("ete", "speculation_depth", {"0", "0", "1", "32"});
    if (board.has_trbes()) {
        set_each("trbe", "interrupt_latency", {"0ns", "500ns", "4us"});
        set_each("trbe", "sync_on_enable", {"true", "true", "false"});
        set_each("trbe", "fifo_size", {"64", "512"});
        set["driver.trbe_workarounds"] = choices.one_in(4) ? "false" : "true";
        if (choices.one_in(5)) {
            set["memory.write_latency"] = choices.pick({"2us", "20us", "100ns-2us:19 20us:1"});
        }
    } else {
        set["tmc_etf0.size"] = choices.pick({"1K", "16K"});
    }
    return board;
}

}  // namespace tracefab::test
