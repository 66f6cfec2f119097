// What sound device trees import as.
#include <fmt/ranges.h>

#include "platform/device_tree/summary.hpp"
#include "src/config/refusal.hpp"
#include "src/platform/device_tree/trees.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

dt::ImportedPlatform board_with(const std::string& fragments) {
    return import_blob(board_blob(fragments));
}

/// Such as "a>b c>d ".
std::string pairs_in(const dt::ImportedPlatform& imported, std::string_view list = "links") {
    std::string text;
    for (const Json& pair : imported.file.find(list)->elements()) {
        text += pair.elements().at(0).string() + ">" + pair.elements().at(1).string() + " ";
    }
    return text;
}

std::string warnings_of(const dt::ImportedPlatform& imported) {
    return fmt::to_string(fmt::join(imported.warnings, "\n"));
}

const ComponentDescription& part_of(const dt::ImportedPlatform& imported, std::string_view name) {
    const ComponentDescription* component = imported.description.find(name);
    CAPTURE(name);
    REQUIRE(component != nullptr);
    return *component;
}

bool assumes(const ComponentDescription& component, const std::string& key) {
    return std::ranges::count(component.assumed, key) != 0;
}

TEST_CASE("a device tree's graph becomes links between components that have Linux's names") {
    const dt::ImportedPlatform board = board_with("");
    CHECK(pairs_in(board) ==
          "etm0>funnel1.in0 etm1>funnel1.in1 funnel1>funnel0.in3 funnel0>tmc_etf0 tmc_etf0>replicator0 "
          "replicator0.out0>tpiu0 replicator0.out1>tmc_etr0 tmc_etr0>interconnect interconnect>memory ");
    CHECK(board.description.description == "Invented board");
    CHECK(!part_of(board, "funnel1").base);
    CHECK(part_of(board, "funnel0").parameter("inputs") == 4);
    CHECK(board.warnings.empty());
}

TEST_CASE("an ETR keeps the size that firmware gives its buffers") {
    const dt::ImportedPlatform board = board_with("&etr { arm,buffer-size = <0x400000>; };");
    CHECK(part_of(board, "tmc_etr0").parameter("buffer_size") == 4 * mebibyte);
    CHECK(board.warnings.empty());
    CHECK(part_of(board_with(""), "tmc_etr0").parameter("buffer_size") == 0);
}

TEST_CASE("a reg goes through the ranges of every bus above it") {
    CHECK(part_of(board_with(""), "etm0").base == Address{0x1'2000'0000 + (0x540000 - 0x500000) + 0x2000});
    CHECK(part_of(board_with("&debug { ranges; }; &{/soc} { ranges; };"), "etm0").base == Address{0x2000});
    CHECK_THAT(warnings_of(board_with("&debug { ranges = <0 0x540000 0x7000>; }; &etr { reg = <0x7000 4>, <0 4>; };")),
               Contains("has a reg that the ranges of its buses do not map: tmc@7000"));
}

TEST_CASE("the older binding of ports, the older compatible strings and a bare peripheral ID are understood") {
    const dt::ImportedPlatform board = import_blob(old_ports_blob());
    CHECK(pairs_in(board) ==
          "etm0>funnel0.in5 funnel0>replicator0 replicator0.out0>etb0 replicator0.out1>tmc_etr0 "
          "tmc_etr0>interconnect interconnect>memory ");
    CHECK(!part_of(board, "replicator0").base);
    CHECK(part_of(board, "etb0").type->name == "etb10");
    CHECK(board.description.frequency_of(part_of(board, "cpu0")) == megahertz(800));
    CHECK_THAT(dt::import_summary(board), Contains("type = etr for tmc_etr0"));
    // It has no memory, and its registers lie where that is usually assumed.
    CHECK(part_of(board, "memory").parameter("base") == 3 * gibibyte);
    CHECK(assumes(part_of(board, "memory"), "base"));
}

TEST_CASE("an import takes what the tree says, and marks and lists the rest as assumed") {
    const dt::ImportedPlatform board = board_with("&{/soc} { dma-coherent; };");
    CHECK(board.description.frequency_of(part_of(board, "cpu0")) == megahertz(1300));
    CHECK(board.description.frequency_of(part_of(board, "apb")) == megahertz(24));
    const ComponentDescription& etr = part_of(board, "tmc_etr0");
    CHECK(etr.parameter("scatter_gather") == 1);
    CHECK(etr.parameter("iommu") == 0);
    CHECK(etr.parameter("coherent") == 1);
    CHECK(etr.parameter("max_burst") == 8);
    CHECK(part_of(board, "memory").parameter("base") == 0x8'0000'0000);
    CHECK(part_of(board, "memory").parameter("size") == 512 * mebibyte);
    CHECK(!assumes(part_of(board, "memory"), "size"));
    CHECK(!assumes(part_of(board, "etm0"), "core"));
    CHECK(assumes(part_of(board, "etm1"), "core"));
    CHECK(assumes(part_of(board, "tmc_etf0"), "size"));
    CHECK_THAT(dt::import_summary(board), Contains("2 of 2 CPUs") && Contains("clocks.cluster1 = 1 GHz") &&
                                              Contains("core = cortex-a72 for etm1\n") &&
                                              Contains("size = 64 KiB for tmc_etf0\n") && !Contains("cluster0") &&
                                              !Contains("clocks.apb"));

    const dt::ImportedPlatform unsized = board_with("&memory { reg = <0 0x40000000 0 0>; };");
    CHECK(part_of(unsized, "memory").parameter("base") == gibibyte);
    CHECK(assumes(part_of(unsized, "memory"), "size"));
}

TEST_CASE("the CPU that the header says boots is cpu0") {
    const dt::ImportedPlatform board = import_blob(board_blob("", "-b 256"));
    CHECK(part_of(board, "cpu0").affinity == 0x100);
    CHECK_THAT(pairs_in(board), Contains("etm0>funnel1.in1"));
}

TEST_CASE("an ETM that is reached by system registers gets an assumed page") {
    const dt::ImportedPlatform board = board_with(R"(
        &big_etm { compatible = "arm,coresight-etm4x-sysreg"; /delete-property/ reg; };
        &little_etm { /delete-property/ reg; };)");
    CHECK(part_of(board, "etm1").base == *part_of(board, "tmc_etr0").base + 0x1000);
    CHECK(part_of(board, "etm0").base == *part_of(board, "tmc_etr0").base + 0x2000);
    CHECK(assumes(part_of(board, "etm1"), "base"));
}

TEST_CASE("a PrimeCell with a CPU and an output is assumed to be an ETMv4") {
    CHECK_THAT(dt::import_summary(board_with(R"(&big_etm { compatible = "arm,primecell"; };)")),
               Contains("type = etm4 for etm1\n"));
}

TEST_CASE("an ETR keeps its CATU and loses any other helper") {
    const auto with_helper = [](const std::string& compatible) {
        return board_with(R"(&etr { out-ports { port { to: endpoint { remote-endpoint = <&from>; }; }; }; };
            &debug { helper@8000 { reg = <0x8000 0x1000>; compatible = ")" +
                          compatible +
                          R"("; in-ports { port { from: endpoint { remote-endpoint = <&to>; }; }; }; }; };)");
    };
    CHECK_THAT(pairs_in(with_helper("arm,coresight-catu")), Contains("tmc_etr0>catu0 catu0>interconnect"));
    CHECK_THAT(pairs_in(with_helper("acme,counter")), Contains("tmc_etr0>interconnect"));
}

TEST_CASE("a CTI is imported with its wires to sinks") {
    const dt::ImportedPlatform board = board_with(R"(&debug {
        cti@8000 { compatible = "arm,coresight-cti"; reg = <0x8000 0x1000>; };
        cti@9000 { compatible = "arm,coresight-cti"; reg = <0x9000 0x1000>;
            trig-conns@0 { arm,cs-dev-assoc = <&etf>; arm,trig-in-sigs = <4 20>; arm,trig-in-types = <12 13>;
                           arm,trig-out-sigs = <1 2>; arm,trig-out-types = <16 15>; }; }; };)");
    CHECK(pairs_in(board, "triggers") ==
          "tmc_etf0.full>cti_sys1.in4 cti_sys1.out1>tmc_etf0.trigin cti_sys1.out2>tmc_etf0.flushin ");
    CHECK_THAT(warnings_of(board), Contains("cti_sys1.in20") && Contains("no wire to a sink or a tracer: cti@8000"));
}

TEST_CASE("a core's CTI is imported by its architecture, or with the wires to a tracer that it lists") {
    const dt::ImportedPlatform board = board_with(R"(&debug {
        cti@8000 { compatible = "arm,coresight-cti-v8-arch", "arm,coresight-cti"; reg = <0x8000 0x1000>;
                   cpu = <&{/cpus/cpu@0}>; };
        cti@9000 { compatible = "arm,coresight-cti-v8-arch", "arm,coresight-cti"; reg = <0x9000 0x1000>; };
        cti@a000 { compatible = "arm,coresight-cti"; reg = <0xa000 0x1000>;
            trig-conns@0 { arm,cs-dev-assoc = <&big_etm>; arm,trig-in-sigs = <2 3>; arm,trig-in-types = <10 10>;
                           arm,trig-out-sigs = <1>; arm,trig-out-types = <11>; }; }; };)");
    CHECK(part_of(board, "cti_cpu0").type->is_core_cti);
    CHECK(part_of(board, "cti_cpu0").cpu == CpuId{0});
    CHECK(pairs_in(board, "triggers") ==
          "etm1.extout0>cti_sys0.in2 etm1.extout1>cti_sys0.in3 cti_sys0.out1>etm1.extin0 ");
    CHECK_THAT(warnings_of(board), Contains("names a working CPU: cti@9000"));
}

TEST_CASE("an STM is imported with its stimulus ports, and needs no CPU") {
    const std::string stm = R"(&big_etm { compatible = "arm,coresight-stm"; /delete-property/ cpu;
                                          reg = <0x1000 0x1000>, <0xA000 0x3000>; )";
    const dt::ImportedPlatform board = board_with(stm + R"(reg-names = "stm-base", "stm-stimulus-base"; };)");
    CHECK_THAT(pairs_in(board), Contains("stm0>funnel1.in1"));
    CHECK(part_of(board, "stm0").window()->base == *part_of(board, "stm0").base + 0x9000);
    CHECK(part_of(board, "stm0").parameter("ports") == 0x3000 / 256);
    CHECK_THAT(warnings_of(board_with(stm + "};")), Contains("stm-stimulus-base"));
}

TEST_CASE("a source that is not modelled is named and left out") {
    const std::string compatible = GENERATE("arm,coresight-etm3x", "arm,coresight-dummy-source", "acme,snooper");
    const dt::ImportedPlatform board = board_with("&big_etm { compatible = \"" + compatible + "\"; };");
    CHECK(warnings_of(board) == "left out, since it is not modelled (\"" + compatible + "\"): etm@1000");
    CHECK(board.description.find("etm1") == nullptr);
    CHECK(part_of(board, "cpu1").affinity == 0x100);
}

TEST_CASE("a link that is not modelled is named and passed through") {
    const dt::ImportedPlatform board =
        board_with(R"(&funnel { compatible = "qcom,coresight-tpda"; }; &replicator { compatible = "acme,fork"; };)");
    CHECK_THAT(pairs_in(board), Contains("funnel0>link0.in0 link0>tmc_etf0 tmc_etf0>link1 ") &&
                                    Contains("link1.out0>tpiu0 link1.out1>tmc_etr0"));
    CHECK_THAT(warnings_of(board), Contains("funnel@3000 is not modelled (\"qcom,coresight-tpda\")") &&
                                       Contains("static replicator link1"));
}

TEST_CASE("what is disabled is left out with all that depends on it, unless it is asked for") {
    const std::string blob = board_blob(R"(&replicator { status = "disabled"; }; &etf { status = "okay"; };)");
    const dt::ImportedPlatform board = import_blob(blob);
    CHECK_THAT(pairs_in(board), Catch::EndsWith("funnel0>tmc_etf0 "));
    CHECK_THAT(warnings_of(board), Contains("is disabled: replicator@5000") &&
                                       Contains("fed by nothing that is modelled: tpiu@6000, tmc@7000"));
    CHECK(pairs_in(import_blob(blob, {.include_disabled = true})) == pairs_in(board_with("")));
}

TEST_CASE("a loop through a programmable replicator is opened there") {
    const dt::ImportedPlatform board = board_with(R"(/delete-node/ &tpiu;
        &replicator_out0 { remote-endpoint = <&funnel_in0>; }; &funnel_in0 { remote-endpoint = <&replicator_out0>; };)");
    CHECK_THAT(pairs_in(board), Contains("replicator0.out1>tmc_etr0") && !Contains("replicator0.out0"));
    CHECK_THAT(warnings_of(board), Contains("funnel0 -> tmc_etf0 -> replicator0 -> funnel0"));
}

/// A monitor that we do not model, and a funnel from it to the main funnel's spare input.
constexpr std::string_view side_branch = R"(&funnel_in0 { remote-endpoint = <&side_out>; };
    &debug {
        monitor: monitor@8000 { compatible = "qcom,coresight-tpdm"; reg = <0x8000 0x1000>;
            out-ports { port { monitor_out: endpoint { remote-endpoint = <&side_in>; }; }; }; };
        side: funnel@9000 { compatible = "arm,coresight-dynamic-funnel"; reg = <0x9000 0x1000>;
            in-ports { port { side_in: endpoint { remote-endpoint = <&monitor_out>; }; }; };
            out-ports { port { side_out: endpoint { remote-endpoint = <&funnel_in0>; }; }; }; }; };)";

TEST_CASE("a branch that carries no CPU's trace is left out, whatever is odd about it") {
    const std::string oddity = GENERATE(
        "", "&side { reg = <0x9010 0x10>; };", "&side { reg = <0x3000 0x1000>; };", "&side { reg = [00 01]; };",
        "&side { out-ports { port@1 { reg = <1>; endpoint { remote-endpoint = <&merger_in0>; }; }; }; };",
        "&side { in-ports { port@20 { reg = <0x20>; endpoint { }; }; }; };",
        "&side_out { remote-endpoint = <&side_in>; };", "&side_out { remote-endpoint = <0x999>; };",
        "&side_out { remote-endpoint = <&big_out>; };", "&monitor_out { remote-endpoint = <&{/}>; };",
        R"(&side { clocks = <0x999>; clock-names = "apb_pclk"; };)", "&funnel_in0 { remote-endpoint = <0x999>; };",
        "&funnel { in-ports { port@0 { reg = <20>; }; }; };",
        R"(&monitor { compatible = "arm,coresight-stm"; reg = <0x8000 0x1000>, <0xA000 0x3000>;
                      reg-names = "stm-base", "stm-stimulus-base"; };
           &side { reg = <0x9010 0x10>; };)",
        R"(&funnel { out-ports { port@1 { reg = <1>; endpoint { remote-endpoint = <&side_in>; source = <&monitor>; }; }; }; };)");
    CAPTURE(oddity);
    const dt::ImportedPlatform board = board_with(std::string(side_branch) + oddity);
    // Linux counts the side funnel too.
    CHECK(pairs_in(board) ==
          "etm0>funnel2.in0 etm1>funnel2.in1 funnel2>funnel0.in3 funnel0>tmc_etf0 tmc_etf0>replicator0 "
          "replicator0.out0>tpiu0 replicator0.out1>tmc_etr0 tmc_etr0>interconnect interconnect>memory ");
    CHECK_THAT(warnings_of(board),
               Contains("fed by nothing that is modelled: funnel@9000") && Contains("monitor@8000"));
}

TEST_CASE("a sink that gets no trace stays, unless its branch is at fault") {
    const std::string tree = std::string(side_branch) + R"(&side_out { remote-endpoint = <&idle_in>; };
        &funnel_in0 { remote-endpoint = <&idle_out>; };
        &debug { idle: etf@a000 { compatible = "arm,coresight-tmc"; reg = <0xa000 0x1000>;
            in-ports { port { idle_in: endpoint { remote-endpoint = <&side_out>; }; }; };
            out-ports { port { idle_out: endpoint { remote-endpoint = <&funnel_in0>; }; }; }; }; };)";
    CHECK_THAT(pairs_in(board_with(tree)), Contains("funnel1>tmc_etf1 tmc_etf1>funnel0.in0 "));
    const std::string fault = GENERATE("&idle { reg = <0x4000 0x1000>; };", "&side { reg = [00 01]; };");
    const dt::ImportedPlatform board = board_with(tree + fault);
    CHECK(pairs_in(board) == pairs_in(board_with(std::string(side_branch))));
    CHECK_THAT(warnings_of(board), Contains("funnel@9000 is left out over this"));
}

TEST_CASE("an output that is kept for one source takes no other's trace") {
    const std::string reserved =
        "&replicator_out0 { " + std::string(GENERATE("source", "filter-source")) + " = <&little_etm>; };";
    const dt::ImportedPlatform shared = board_with(reserved);
    CHECK_THAT(pairs_in(shared), Contains("replicator0.out1>tmc_etr0") && !Contains("tpiu0"));
    CHECK_THAT(warnings_of(shared), Contains("replicator@5000 keeps its output 0 for /soc/debug/etm@2000") &&
                                        Contains("etm@1000 would get through"));

    CHECK_THAT(pairs_in(board_with(reserved + R"(&big_etm { status = "disabled"; };)")), Contains("out0>tpiu0"));
    CHECK_THAT(pairs_in(board_with(reserved + R"(&little_etm { status = "disabled"; };)")), !Contains("tpiu0"));
    const dt::ImportedPlatform with_stm = board_with(reserved + R"(&big_etm { compatible = "arm,coresight-stm";
        reg = <0x1000 0x1000>, <0xA000 0x3000>; reg-names = "stm-base", "stm-stimulus-base"; };)");
    CHECK_THAT(pairs_in(with_stm), Contains("out0>tpiu0") && !Contains("stm0"));

    const std::string no_way = board_blob("&funnel_out { filter-source = <&big_etm>; };");
    CHECK_THAT(refusal_of([&] { import_blob(no_way); }), Contains("funnel@3000, which keeps its output 0 for"));
}

TEST_CASE("a CTI that cannot be imported costs nothing but itself, and the cause is given") {
    const auto cti_at = [](const std::string& name, const std::string& base, const std::string& sink) {
        return fmt::format(R"(&debug {{ {} {{ compatible = "arm,coresight-cti"; reg = <{} 0x1000>; trig-conns {{
            arm,cs-dev-assoc = <&{}>; arm,trig-in-sigs = <4>; arm,trig-in-types = <12>; }}; }}; }};)",
                           name, base, sink);
    };
    const dt::ImportedPlatform board = board_with(cti_at("odd", "0x3000", "etf") + cti_at("sound", "0x9000", "etr"));
    CHECK(pairs_in(board, "triggers") == "tmc_etr0.full>cti_sys1.in4 ");
    CHECK_THAT(warnings_of(board), Contains("/soc/debug/odd is left out over this") && Contains("overlaps funnel0"));
}

TEST_CASE("a sink that is not modelled is left out, even if its port faces the wrong way") {
    const dt::ImportedPlatform board = board_with(R"(&replicator_out0 { remote-endpoint = <&dummy_in>; };
        / { dummy { compatible = "qcom,coresight-dummy";
                    out-ports { port { dummy_in: endpoint { remote-endpoint = <&replicator_out0>; }; }; }; }; };)");
    CHECK_THAT(pairs_in(board), Contains("replicator0.out1>tmc_etr0") && !Contains("replicator0.out0"));
}

TEST_CASE("a buffer with an output is assumed to be an ETF") {
    const std::string claim = GENERATE(R"(compatible = "arm,coresight-etb10";)", "arm,primecell-periphid = <0xbb9e9>;");
    const dt::ImportedPlatform board = board_with("&etf { " + claim + " };");
    CHECK(pairs_in(board) == pairs_in(board_with("")));
    CHECK_THAT(dt::import_summary(board), Contains("type = etf for tmc_etf0"));
}

TEST_CASE("RISC-V's components are imported, and Arm's behind them are made wide enough") {
    const dt::ImportedPlatform board = import_blob(riscv_blob());
    CHECK(pairs_in(board) ==
          "encoder1>atb_bridge0 atb_bridge0>rv_funnel0.in1 rv_funnel0>tmc_etr0 tmc_etr0>interconnect "
          "interconnect>memory ");
    CHECK(part_of(board, "encoder1").cpu == CpuId{1});
    CHECK(part_of(board, "rv_funnel0").parameter("timestamp_present") == 1);
    CHECK(assumes(part_of(board, "tmc_etr0"), "width"));
    CHECK(board.warnings.empty());
    const std::string rv32 = riscv_blob(R"(&hart { riscv,isa-base = "rv32i"; };)");
    CHECK_THAT(refusal_of([&] { import_blob(rv32); }), Contains("cpu@1") && Contains("rv32"));
}

TEST_CASE("an encoder that feeds an Arm part is told of the bridge that it lacks, and not of its width") {
    const std::string blob = riscv_blob(R"(/delete-node/ &bridge; /delete-node/ &funnel;
        &encoder_out { remote-endpoint = <&sink_in>; }; &sink_in { remote-endpoint = <&encoder_out>; };)");
    CHECK_THAT(refusal_of([&] { import_blob(blob); }), Contains("put an rv_atb_bridge between them"));
}

TEST_CASE("a RISC-V component that does not say what it is, is known by its links") {
    const auto nameless = [](std::initializer_list<std::string_view> labels) {
        std::string fragments;
        for (const std::string_view label : labels) {
            fragments += fmt::format(R"(&{} {{ compatible = "acme,trace", "riscv,trace-component"; }};)", label);
        }
        return fragments;
    };
    const std::string all_three = nameless({"encoder", "bridge", "funnel"});
    CHECK(pairs_in(import_blob(riscv_blob(all_three))) == pairs_in(import_blob(riscv_blob())));
    const std::string unbridged = R"(/delete-node/ &bridge; &encoder_out { remote-endpoint = <&funnel_in>; };
                                     &funnel_in { remote-endpoint = <&encoder_out>; };)";
    const dt::ImportedPlatform board = import_blob(riscv_blob(all_three + nameless({"sink"}) + unbridged));
    CHECK_THAT(pairs_in(board), Contains("encoder1>rv_funnel0.in1 rv_funnel0>ram_sink0 "));
    CHECK_THAT(dt::import_summary(board), Contains("type = rv_ram_sink for ram_sink0"));
    CHECK_THAT(pairs_in(import_blob(riscv_blob(all_three + unbridged))),
               Contains("encoder1>atb_bridge0 atb_bridge0>tmc_etr0 "));
}

TEST_CASE("a tree with no ETMv4 that reaches a sink is told what it lacks") {
    const auto [fragments, message] = GENERATE(table<std::string, std::string>({
        {R"(/delete-node/ &merger; /delete-node/ &debug;)", "describes no trace device at all"},
        {R"(&big_etm { compatible = "arm,coresight-etm3x"; }; &little_etm { compatible = "arm,coresight-etm3x"; };)",
         "\"arm,coresight-etm3x\""},
        {R"(&debug { status = "disabled"; };)", "/soc/debug/etm@1000 is disabled; --include-disabled"},
        {R"(&funnel { status = "disabled"; };)", "etm@1000 leads to /soc/debug/funnel@3000, which is disabled"},
        {R"(&funnel { /delete-property/ reg; };)", "funnel@3000, which has no reg"},
        {R"(&funnel_out { /delete-property/ remote-endpoint; };)", "funnel@3000, which has no link from its output"},
        {R"(&big { status = "fail"; }; &little_etm { /delete-property/ cpu; };)", "etm@1000 has no cpu property"},
    }));
    const std::string blob = board_blob(fragments);
    CHECK_THAT(refusal_of([&] { import_blob(blob); }), Contains("t.dtb: ") && Contains(message));
}

}  // namespace
}  // namespace tracefab::test
