#include "config/json_writer.hpp"
#include "src/config/refusal.hpp"
#include "src/platform/device_tree/trees.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

std::string refusal_of_blob(const std::string& blob) {
    return refusal_of([&] { import_blob(blob); });
}

std::string with_replaced(std::string blob, const std::string& from, const std::string& to) {
    REQUIRE(blob.find(from) != std::string::npos);
    return blob.replace(blob.find(from), to.size(), to);
}

TEST_CASE("a tree that contradicts itself is refused, with the node at fault") {
    const auto [fragments, message] = GENERATE(table<std::string, std::string>({
        {"&big_out { remote-endpoint = <0x999>; };",
         "etm@1000/out-ports/port/endpoint: remote-endpoint names phandle 0x999"},
        {"&big_etm { cpu = <0x999>; };", "etm@1000: cpu names phandle 0x999"},
        {"&big_out { remote-endpoint = <&big_out>; };", "not the endpoint of an input port"},
        {"&big_out { remote-endpoint = <&{/}>; };", "names /, which is not the endpoint"},
        {"&big_out { remote-endpoint = <&merger_in0>; };", "doubled link: funnel1.in0"},
        {"&etf_out { remote-endpoint = <&funnel_in0>; };", "funnel@3000: the links form a loop"},
        {"&funnel_out { remote-endpoint = <&funnel_in0>; };", "funnel0 -> funnel0"},
        {"&merger { out-ports { port@1 { reg = <1>; endpoint { remote-endpoint = <&funnel_in0>; source = <&big_etm>; "
         "}; }; }; };",
         "/merger: this funnel has 2 outputs (port 0 to /soc/debug/funnel@3000, port 1 to /soc/debug/funnel@3000)"},
        {"&replicator { out-ports { port@2 { reg = <2>; endpoint { remote-endpoint = <&etr_in>; }; }; }; };",
         "replicator@5000: this replicator has 3 outputs"},
        {"&big_etm { cpu = <&little>; };", "cpu0 is already traced"},
        {"&tpiu { reg = <0x7000 0x1000>; };", "tmc@7000: tmc_etr0 at 0x120047000 overlaps tpiu0"},
        {"&tpiu { reg = <0x6004 0x1000>; };", "tpiu@6000: tpiu0 at 0x120046004 is unaligned"},
        {"&tpiu { reg = <0x6000>; };", "tpiu@6000: reg has 1 cells"},
        {"&tpiu { reg = [00 01]; };", "tpiu@6000: reg has 2 bytes"},
        {"&tpiu { compatible = [61 72 6d]; };", "tpiu@6000: compatible should be text"},
        {"&debug { #address-cells = <0x40000000>; };", "debug: #address-cells is"},
        {"&debug { #address-cells = <0>; #size-cells = <0>; };", "entries of 0"},
        {"&funnel { in-ports { port@3 { reg = <0xffffffff>; }; }; };", "funnel@3000: funnel0.inputs"},
        {"&replicator { out-ports { port@1 { reg = <2>; }; }; };", "replicator@5000: dangling link"},
        {"&big { /delete-property/ reg; };", "cpu@100: this CPU has no reg"},
        {"&pll { phandle = <77>; }; &memory { phandle = <77>; };", "has phandle 0x4d too"},
    }));
    CHECK_THAT(refusal_of_blob(board_blob(fragments, "--force -E no-explicit_phandles -E no-phandle_references")),
               Catch::Contains("t.dtb: /") && Catch::Contains(message));
}

TEST_CASE("a tree that is cut off anywhere is refused") {
    const std::string blob = old_ports_blob();
    for (std::size_t size = 0; size < blob.size(); ++size) {
        CHECK_THROWS_AS(import_blob(blob.substr(0, size)), InputError);
    }
    CHECK_THAT(refusal_of_blob(blob.substr(0, 100)), Catch::Contains("cut off"));
    CHECK_THAT(refusal_of_blob("/dts-v1/;\n/ { };\n"), Catch::Contains("dtc -O dtb"));
}

// The format has no checksum, so some changes give another sound tree.
TEST_CASE("a tree with any one byte changed is refused or gives a valid platform") {
    const std::string sound = old_ports_blob();
    const int flipped_bits = GENERATE(0x01, 0xFF);
    std::size_t refused = 0;
    for (std::size_t offset = 0; offset < sound.size(); ++offset) {
        std::string blob = sound;
        blob[offset] = static_cast<char>(blob[offset] ^ flipped_bits);
        try {
            import_blob(blob);
        } catch (const InputError& error) {
            CHECK_THAT(error.what(), Catch::Contains("t.dtb: "));
            ++refused;
        }
    }
    CHECK(refused > sound.size() / 2);
}

TEST_CASE("a property whose length leads back to its own start is refused") {
    std::string blob = board_blob();
    constexpr std::size_t length_before_value = 8;
    blob.replace(blob.find("Invented board") - length_before_value, 4, "\xFF\xFF\xFF\xF4");
    CHECK_THAT(refusal_of_blob(blob), Catch::Contains("t.dtb: byte ") && Catch::Contains("damaged"));
}

TEST_CASE("a tree that nests without end is refused") {
    std::string nodes;
    for (int depth = 0; depth < 100; ++depth) {
        nodes.insert(0, "n { ").append("}; ");
    }
    CHECK_THAT(refusal_of_blob(board_blob("/ { " + nodes + "};")), Catch::Contains("nest more than 64 deep"));
}

TEST_CASE("hostile names are refused, and a hostile model stays text") {
    const std::string blob = board_blob();
    for (const char* name : {"\x1B[2J", "../a", "a\nb", "\xFF"}) {
        CHECK_THAT(refusal_of_blob(with_replaced(blob, "tpiu@6000", name)), Catch::Contains("a node's name"));
    }
    CHECK(import_blob(with_replaced(blob, "tpiu@6000", "\"},{%s")).description.find("tpiu0")->description ==
          "/soc/debug/\"},{%s000");
    CHECK_THAT(json_text(import_blob(with_replaced(blob, "Invented", "\"{}\x1B\xFF")).file),
               Catch::Contains("\"\\\"{} \uFFFDted board\""));
}

}  // namespace
}  // namespace tracefab::test
