// Register scripts that take captures one after another, some of them carelessly.
#include <fmt/core.h>

#include <utility>

#include "random/random_run.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

class ScriptDrawing {
public:
    ScriptDrawing(Choices& choices, bool is_riscv) : choices_(choices), is_riscv_(is_riscv) {
        sink_ = choices.pick({"tmc_etr0", "tmc_etf0", is_riscv ? "tmc_etf0" : "tpiu0"});
        open_path();
        const bool keeps_tracing = choices.one_in(2);
        for (unsigned left = 1 + choices.below(3); left != 0; --left) {
            start_sink();
            start_tracer();
            run();
            if (!keeps_tracing || (left == 1 && !choices.one_in(3))) {
                stop_tracer();
            }
            stop_sink();
            if (is_tracing_ && choices.one_in(2)) {
                run();
            }
        }
    }

    const Json& steps() const { return steps_; }

private:
    void write(const std::string& target, const std::string& value) {
        steps_.push(Json::object().add("write", target).add("value", value));
    }
    void call(const std::string& name, const Settings& arguments) {
        Json with = Json::object();
        for (const auto& [key, value] : arguments) {
            with.add(key, value);
        }
        steps_.push(Json::object().add("call", name).add("with", with));
    }
    void run() { steps_.push(Json::object().add("run", 50 + choices_.below(5000))); }

    void open_path() {
        if (sink_ != "tmc_etf0") {
            call("start_tmc", {{"tmc", "tmc_etf0"}, {"mode", "2"}});
        }
        call("open_funnel", {{"funnel", "funnel0"}, {"input", is_riscv_ ? "0" : "1"}});
        if (is_riscv_) {
            write("rv_funnel0.trFunnelControl", "3");
            write("atb_bridge0.trAtbBridgeControl", "0x103");
            return;
        }
        if (!choices_.one_in(20)) {
            call("open_funnel", {{"funnel", "funnel2"}, {"input", "0"}});
        }
        write("tpiu0.LAR", "$unlock_key");
        write("tpiu0.0x004", "1 << 15");
        if (sink_ == "tpiu0" || choices_.one_in(3)) {
            write("tpiu0.FFCR", choices_.pick({"1", "2"}));
        }
        if (sink_ != "tpiu0" && choices_.one_in(2)) {
            write("replicator0.LAR", "$unlock_key");
            write("replicator0.IDFILTER0", "0xFF");
        }
    }
    void start_sink() {
        if (sink_ == "tmc_etr0") {
            call("set_buffer", {{"address", "$memory"}, {"size", choices_.pick({"1K", "4K", "64K"})}});
        }
        if (sink_ != "tpiu0") {
            call("start_tmc", {{"tmc", sink_}});
        }
    }
    void stop_sink() {
        if (sink_ == "tpiu0") {
            steps_.push(Json::object().add("delay", choices_.pick({"0 us", "20 us"})));
            return;
        }
        call("stop_tmc", {{"tmc", sink_}, {"on_timeout", "continue"}});
        for (unsigned dumps = choices_.one_in(6) ? choices_.below(3) : 1; dumps != 0; --dumps) {
            steps_.push(Json::object().add("dump", "trace.bin").add("sink", sink_));
        }
        write(sink_ + ".CTL", "0");
    }
    void start_tracer() {
        if (std::exchange(is_tracing_, true)) {
            return;
        }
        if (is_riscv_) {
            write("encoder0.trTeControl", riscv_control_ + " | 1");
            write("encoder0.trTeControl", riscv_control_ + (choices_.one_in(20) ? " | 3" : " | 7"));
            return;
        }
        const auto unless_forgotten = [this](const std::string& target, const std::string& value) {
            if (!choices_.one_in(25)) {
                write("etm0." + target, value);
            }
        };
        unless_forgotten("LAR", "$unlock_key");
        unless_forgotten("TRCOSLAR", "0");
        unless_forgotten("TRCTRACEIDR", choices_.one_in(8) ? "0x12" : "0x10");
        unless_forgotten("TRCSYNCPR", "8");
        unless_forgotten("TRCCONFIGR", choices_.one_in(6) ? choices_.pick({"0x1001", "0x41", "0x9"}) : "1");
        unless_forgotten("TRCVICTLR", "0x600201");
        unless_forgotten("TRCPRGCTLR", "1");
    }
    void stop_tracer() {
        is_tracing_ = false;
        if (is_riscv_) {
            write("encoder0.trTeControl", riscv_control_ + " | 1");
            steps_.push(Json::object().add("delay", "5 us"));
        } else {
            call("stop_etm", {{"on_timeout", "continue"}});
        }
    }

    Choices& choices_;
    bool is_riscv_;
    /// Branch history and periodic syncs, in N-Trace or in E-Trace.
    std::string riscv_control_ = choices_.pick({"0x01220060", "0x00220060"});
    std::string sink_;
    bool is_tracing_ = false;
    Json steps_ = Json::array();
};

}  // namespace

Json draw_script(Choices& choices, const Board& board) {
    return Json::object()
        .add("include", (source_dir() / "configs/script-library.json").string())
        .add("steps", ScriptDrawing(choices, board.is_riscv).steps());
}

}  // namespace tracefab::test
