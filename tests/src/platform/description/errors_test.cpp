#include "src/config/refusal.hpp"
#include "src/platform/example.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

std::string error_of(std::initializer_list<Edit> edits) {
    return refusal_of([&] { example_with(edits); });
}

std::string error_of_set(const std::string& setting) {
    return refusal_of([&] { example_with({}, {setting}); });
}

/// Matches a message that starts with the place and goes on to say `text`.
class At final : public Catch::MatcherBase<std::string> {
public:
    At(const std::string& place, std::string text) : start_(place + ": "), text_(std::move(text)) {}

    bool match(const std::string& message) const override {
        return message.starts_with(start_) && message.find(text_, start_.size()) != std::string::npos;
    }
    std::string describe() const override { return "reads " + start_ + "... " + text_; }

private:
    std::string start_;
    std::string text_;
};

constexpr Edit with_etr = more_components(R"(,"etr": { "type": "etr", "base": "0x20070000", "clock": "atb" })");
constexpr Edit with_replicator = more_components(R"(,"r": { "type": "replicator", "clock": "atb" })");

TEST_CASE("a broken or foreign file is refused") {
    CHECK_THAT(error_of({{R"("cpu0" },)", R"("cpu0" })"}}), At("p:6:1", "a comma before this"));
    CHECK_THAT(error_of({{R"("0x23040000")", "x23040000"}}), At("p:5:35", "text in double quotes"));
    CHECK_THAT(error_of({{R"("format": 1)", R"("format": 2, "new": 0)"}}), At("p:1:13", "newer tracefab"));
    CHECK_THAT(error_of({{R"("funnel0": {)", R"("etm0": {)"}}), At("p:6:1", "also at p:5:1"));
}

TEST_CASE("an unknown name is refused with the nearest known one") {
    CHECK_THAT(error_of({{"clocks", "clock"}}), At("p:2:1", R"(unknown key "clock"; did you mean "clocks"?)"));
    CHECK_THAT(error_of({{"size", "szie"}}), At("p:7:52", R"(unknown key "szie"; did you mean "size"?)"));
    CHECK_THAT(error_of({{"type", "tpye"}}), At("p:4:11", R"(did you mean "type"?)"));
    CHECK_THAT(error_of({{R"("funnel")", R"("funel")"}}),
               At("p:6:22", R"(unknown type "funel"; did you mean "funnel"?)"));
    CHECK_THAT(error_of({{R"("little" })", R"("litle" })"}}),
               At("p:4:53", R"(unknown clock "litle"; did you mean "little"?)"));
    CHECK_THAT(error_of({{R"("cpu0" })", R"("cpu1" })"}}), At("p:5:56", R"(unknown CPU "cpu1"; did you mean "cpu0"?)"));
    CHECK_THAT(error_of({{R"("cpu0" })", R"("funnel0" })"}}), At("p:5:56", "unknown CPU"));
    CHECK_THAT(error_of({{R"("inputs": 4)", R"("assumed": ["input"])"}}), At("p:6:66", R"(did you mean "inputs"?)"));
    CHECK_THAT(error_of({{R"("components")", R"("assumed_clocks": ["abt"], "components")"}}),
               At("p:3:20", R"("atb"?)"));
}

TEST_CASE("a missing key is refused at its object") {
    CHECK_THAT(error_of({{R"("type": "etm4", )", ""}}), At("p:5:9", R"(no "type")"));
    CHECK_THAT(error_of({{R"("base": "0x23040000", )", ""}}), At("p:5:9", R"(no "base")"));
    CHECK_THAT(error_of({{R"(, "cpu": "cpu0")", ""}}), At("p:5:9", R"(no "cpu")"));
    CHECK_THAT(error_of({{R"(, "clock": "atb")", ""}}), At("p:6:12", R"(no "clock")"));
}

TEST_CASE("a value out of range is refused with the range") {
    CHECK_THAT(error_of({{R"("inputs": 4)", R"("inputs": 9)"}}),
               At("p:6:64", "funnel0.inputs: 9 is out of range; use 1 to 8"));
    CHECK_THAT(error_of({{"64 KiB", "48 KiB"}}), At("p:7:60", "not a power of two"));
    CHECK_THAT(error_of({{"64 KiB", "64 KB"}}), At("p:7:60", "ambiguous"));
    CHECK_THAT(error_of({{"400 MHz", "0 Hz"}}), At("p:2:41", "a clock of 0 Hz is out of range"));
    CHECK_THAT(error_of({{"400 MHz", "400 GHz"}}), At("p:2:41", "use 1 Hz to 100 GHz"));
    CHECK_THAT(error_of({{R"("cpu0" })", R"("cpu0", "fifo_size": 4 })"}}), At("p:5:77", "larger than a packet"));
}

TEST_CASE("a name must be a plain identifier, and not reserved") {
    for (const char* name : {R"("a b": {)", R"("a.b": {)", R"("0a": {)", R"("": {)", R"("../a": {)"}) {
        CHECK_THAT(error_of({{R"("funnel0": {)", name}}), At("p:6:1", "not a plain name"));
    }
    for (const char* name : {R"("driver": {)", R"("os": {)", R"("tool": {)", R"("clocks": {)", R"("memory": {)"}) {
        CHECK_THAT(error_of({{R"("funnel0": {)", name}}), At("p:6:1", "reserved"));
    }
    CHECK_THAT(error_of({{"little", "lit-tle"}}), At("p:2:13", "not a plain name"));
}

TEST_CASE("a CPU has one ETM, and a platform one memory") {
    CHECK_THAT(error_of({more_components(R"(,"etm1": { "type": "etm4", "cpu": "cpu0", "base": 4096 })")}),
               At("p:8:35", "cpu0 is already traced by etm0"));
    CHECK_THAT(error_of({more_components(R"(,"a": { "type": "memory" }, "b": { "type": "memory" })")}),
               At("p:8:29", "one component of type memory, and that is a"));
}

TEST_CASE("addresses must be aligned and apart") {
    CHECK_THAT(error_of({{"0x20010000", "0x230c0000"}}),
               At("p:7:38", "tmc_etf0 at 0x230c0000 overlaps funnel0 (p:6:40)"));
    CHECK_THAT(error_of({{"0x20010000", "0x20010800"}}), At("p:7:38", "unaligned"));
    CHECK_THAT(error_of({{"0x20010000", "0x1000000000000"}}), At("p:7:38", "48 bits"));
    const auto memory_at = [](const std::string& base) {
        return refusal_of([&] { example_with({}, {"memory.base=" + base, "memory.size=8K"}); });
    };
    CHECK(memory_at("0x2000e000") == "accepted");
    CHECK_THAT(memory_at("0x2000f000"), At("p:7:38", "overlaps the memory, 0x2000f000 to 0x20010fff"));
    CHECK_THAT(memory_at("0x20010000"), At("p:7:38", "overlaps the memory"));
    CHECK(memory_at("0x20011000") == "accepted");
    CHECK_THAT(memory_at("0xfffffffff000"), At("p:3:15", "ends beyond 48 bits"));
    CHECK_THAT(error_of({more_components(R"(,"rom": { "type": "rom_table", "base": "0x200000000" })")}),
               At("p:5:35", "out of reach of rom"));
}

TEST_CASE("a link must join ports that exist") {
    CHECK_THAT(error_of({{R"("tmc_etf0"])", R"("tmc_etf1"])"}}),
               At("p:11:13", R"(dangling link: unknown component "tmc_etf1"; did you mean "tmc_etf0"?)"));
    CHECK_THAT(error_of({{"in0", "in4"}}), At("p:10:10", R"(no input port "in4"; use one of: in0, in1, in2, in3)"));
    CHECK_THAT(error_of({{"funnel0.in0", "funnel0"}}), At("p:10:10", "name one, from funnel0.in0 to funnel0.in3"));
    CHECK_THAT(error_of({{"funnel0.in0", "cpu0"}}), At("p:10:10", "cpu0 has no input"));
    CHECK_THAT(error_of({{R"(, "funnel0.in0")", ""}}), At("p:10:1", "a link has two ends"));
}

TEST_CASE("trace must have somewhere to go, and a sink something to take") {
    CHECK_THAT(error_of({{R"(["etm0", "funnel0.in0"],)", ""}}), At("p:5:1", "etm0 leads nowhere"));
    CHECK_THAT(error_of({{R"("funnel0.in0"],)", R"("tmc_etf0"])"}, {R"(["funnel0", "tmc_etf0"])", ""}}),
               At("p:6:1", "funnel0 leads nowhere"));
    CHECK_THAT(error_of({with_replicator, more_links(R"(,["tmc_etf0", "r"])")}), At("p:8:2", "r leads nowhere"));
    CHECK_THAT(error_of({with_etr}), At("p:8:2", "nothing leads to etr"));
    CHECK(error_of({with_replicator, {R"("tmc_etf0"])", R"("r"], ["r.out0", "tmc_etf0"])"}}) == "accepted");
}

TEST_CASE("a port takes one link") {
    CHECK_THAT(error_of({more_links(R"(,["etm0", "funnel0.in0"])")}), At("p:12:3", "etm0 is already linked at p:10:2"));
    CHECK_THAT(error_of({more_links(R"(,["etm0.out", "funnel0.in1"])")}), At("p:12:3", "add a replicator"));
    CHECK_THAT(error_of({with_replicator, more_links(R"(,["r.out0", "funnel0.in0"])")}),
               At("p:12:13", "funnel0.in0 is already linked at p:10:10"));
}

TEST_CASE("a loop is refused with its path") {
    CHECK_THAT(error_of({with_replicator, more_links(R"(,["tmc_etf0", "r"], ["r.out1", "funnel0.in1"])")}),
               At("p:12:21", "loop: funnel0 -> tmc_etf0 -> r -> funnel0"));
    CHECK_THAT(error_of({{R"("tmc_etf0"])", R"("funnel0.in1"])"}}), At("p:11:1", "loop: funnel0 -> funnel0;"));
}

TEST_CASE("the ends of a link must agree in protocol, and the input be wide enough") {
    CHECK_THAT(error_of({more_links(R"(,["tmc_etf0", "memory"])")}),
               At("p:12:2", "ATB output, but memory has an AXI input"));
    CHECK_THAT(error_of({with_etr, more_links(R"(,["etr", "funnel0.in1"])")}), At("p:12:2", "etr has an AXI output"));
    CHECK_THAT(error_of_set("funnel0.width=64"), At("p:11:1", "64 bits wide, but tmc_etf0 takes 32; put a resizer"));
    CHECK(error_of_set("tmc_etf0.width=64") == "accepted");
}

TEST_CASE("a bad setting is refused at its flag") {
    const auto check = [](const std::string& setting, const std::string& text) {
        CHECK_THAT(error_of_set(setting), At("--set " + setting, text));
    };
    check("tmc_etf.size=8K", R"(unknown component "tmc_etf"; did you mean "tmc_etf0"?)");
    check("drivr.x=1", R"(did you mean "driver"?)");
    check("tmc_etf0.siz=8K", R"(did you mean "size"?)");
    check("tmc_etf0.type=etb", "unknown tmc_etf0 parameter");
    check("tmc_etf0.size=1", "out of range");
    check("tmc_etf0.base=0x230c0000", "overlaps funnel0");
    check("tmc_etf0.clock=axi", "unknown clock");
    check("tmc_etf0.clock=0MHz", "0 Hz");
    check("clocks.atb=0", "0 Hz");
    check("clocks.littel=1GHz", R"(did you mean "little"?)");
    CHECK(error_of_set("driver.anything=1") == "accepted");
}

}  // namespace
}  // namespace tracefab::test
