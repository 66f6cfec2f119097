// The worked examples of the N-Trace specification, and messages packed by hand.
#include "files/riscv/ntrace_reader.hpp"
#include "src/decode/riscv/vectors.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// The specification's two programs. Both have a branch at 0x102 to 0x200, and A another at 0x10A to 0x300.
std::vector<Mapping> example_code(char name) {
    const std::string start = "01 00  63 0F 00 0E  13 00 00 00 ";
    const std::string rest =
        name == 'A' ? "63 0B 00 1E  01 00  13 00 00 00" : "13 00 00 00  13 00 00 00  13 00 00 00  13 00 00 00  01 00";
    return {code_at(0x100, hex_bytes(start + rest)), code_at(0x200, hex_bytes("01 00")),
            code_at(0x300, hex_bytes("13 00 00 00"))};
}

/// What follows a sync at 0x100.
Recorder ntrace_after_sync(const std::string& messages, const std::vector<Mapping>& code = example_code('A'),
                           const decode::StreamOptions& options = {}) {
    Recorder found;
    decode::decode_stream(hex_bytes("24 0D 00 0B " + messages), riscv::TraceSettings{}, code, found, options);
    return found;
}

/// The same without keeping the instructions, of which there may be millions.
std::string errors_after_sync(const std::string& messages, const std::vector<Mapping>& code) {
    struct : decode::TraceVisitor {
        void error(const std::string& message) override { text += message; }
        std::string text;
    } errors;
    decode::decode_stream(hex_bytes("24 0D 00 0B " + messages), riscv::TraceSettings{}, code, errors);
    return errors.text;
}

TEST_CASE("the N-Trace specification's messages have the fields that it gives") {
    const auto [bytes, fields] = GENERATE(table<std::string, std::string>({
        {"70 D0 1D 1D F8 FF", "IndirectBranchHist B-TYPE=0 I-CNT=125 U-ADDR=0x7 HIST=0xffe"},
        {"08 C8 3B", "Ownership FORMAT=2 PRV=0 V=1 CONTEXT=0x1d"},
        {"08 33", "Ownership FORMAT=0 PRV=3 V=0 CONTEXT=0x0"},
        {"6C 44 54 54 54 54 57", "ResourceFull RCODE=1 HIST=0x55555555"},
        {"6C 48 54 54 54 54 55 2B", "ResourceFull RCODE=2 HREPEAT=10 HIST=0x55555555"},
        {"6C 48 05 58 0B", "ResourceFull RCODE=2 HREPEAT=150 HIST=0x5"},
        {"6C 24 2B", "ResourceFull RCODE=9 RDATA=0x28"},
        {"24 0D 08 E0 7F", "ProgTraceSync SYNC=3 I-CNT=0 F-ADDR=0x1fe02"},
        {"10 11 D8 7B", "IndirectBranch B-TYPE=0 I-CNT=1 U-ADDR=0x7b6"},
        {"10 11 D0 93", "IndirectBranch B-TYPE=0 I-CNT=1 U-ADDR=0x934"},
    }));
    CHECK(describe(read_ntrace(hex_bytes(bytes), {})) == fields);
}

TEST_CASE("N-Trace addresses are extended as the specification shows") {
    const auto [field, address] = GENERATE(table<std::string, std::uint64_t>({
        {"FC FC FC FC FC 7D", 0xFFFFFFFFE},
        {"FC FC FC FC 7C F1", 0xFFFFFFFE3FFFFFFE},
        {"FC FC FC FC FC FC 01", 0x1FFFFFFFFE},
        {"FC FC FC FC FC FC FC FC FC FC 15", 0xBFFFFFFFFFFFFFFE},
    }));
    const Bytes sync = hex_bytes("24 0D " + field + " 03");
    CHECK(read_ntrace(sync, {.timestamps = true, .extend_address = true}).address == address);
}

TEST_CASE("N-Trace addresses build on the last that was sent") {
    const Bytes jump = hex_bytes("02 85");
    Recorder found;
    decode::decode_stream(hex_bytes("24 0D 08 E0 7F  10 11 D8 7B  10 11 D0 93  84 00 07"), riscv::TraceSettings{},
                          std::vector{code_at(0x3FC04, jump), code_at(0x3F368, jump), code_at(0x3E100, jump)}, found);
    CHECK(addresses_in(found) == Addresses{0x3FC04, 0x3F368, 0x3E100});
}

TEST_CASE("the N-Trace specification's traces decode") {
    const Addresses straight{0x100, 0x102, 0x106, 0x10A, 0x10E, 0x110};
    const Addresses second_taken{0x100, 0x102, 0x106, 0x10A, 0x300};
    const Addresses long_run{0x100, 0x102, 0x106, 0x10A, 0x10E, 0x112, 0x116, 0x11A};
    const auto [code, messages, pcs] = GENERATE_COPY(table<char, std::string, Addresses>({
        {'A', "0C 0F  84 00 07", {0x100, 0x102, 0x200}},
        {'A', "0C 1F  84 00 0B", second_taken},
        {'A', "84 00 2B", straight},
        {'A', "84 40 11 0F", {0x100, 0x102, 0x200}},
        {'A', "84 40 25 17", second_taken},
        {'A', "84 40 29 13", straight},
        {'B', "6C 40 0B  84 40 15 0B", long_run},
        {'B', "24 50 09 24 0B  84 00 17", long_run},
        {'A', "0C 0F  20 00 07  24 1D 00 1B  84 00 0B", {0x100, 0x102, 0x300}},
        // Idles, and Nexus's messages for data acquisition and for a write.
        {'A', "FF FF  1C 01 07  0C 0F  FF  14 03  84 00 07  FF", {0x100, 0x102, 0x200}},
        // SiFive's counts: two branches not taken; then one not taken and one taken.
        {'A', "6C A3  84 40 29 07", straight},
        {'A', "6C 63  6C 67  84 40 25 07", second_taken},
        // DirectBranchSync.
        {'A', "2C C9 00 13  84 00 07", {0x100, 0x102, 0x200}},
    }));
    CAPTURE(messages);
    const Recorder found = ntrace_after_sync(messages, example_code(code));
    CHECK_THAT(found.errors, Catch::Equals(Texts{}));
    CHECK(addresses_in(found) == pcs);
    CHECK(found.count(decode::Discontinuity::Overflow) == (messages.find("20 00 07") != std::string::npos ? 1 : 0));
}

TEST_CASE("N-Trace that contradicts the program is rejected at its byte") {
    const auto [messages, error] = GENERATE(table<std::string, std::string>({
        {"0C 13  84 00 07", "byte 4: I-CNT ends at 0x108, in the middle of an instruction"},
        {"0C 07", "byte 4: I-CNT ends before 0x102, and not at a conditional branch"},
        {"10 11 03", "byte 4: I-CNT ends before 0x102, and not at an indirect jump"},
        {"84 40 05 0F", "byte 4: HIST has more branches"},
        {"84 40 11 07", "byte 4: HIST lacks the branch at 0x102"},
        {"84 40 05 03", "byte 4: HIST lacks its stop bit"},
        {"24 49 00 1B  84 00 03", "byte 4: the sync is at 0x300, but the trace before it leads to 0x102"},
        {"78 07", "byte 4: RepeatBranch has no branch message"},
        {"0C FC FC FC FF", "byte 4: I-CNT has more than 22 bits"},
        {"0C 0D 03", "byte 4: the message has a field too many"},
        {"10 13", "byte 4: the message ends before its last field"},
        {"0C 0E 03", "byte 4: the message has a byte with reserved MSEO"},
        {"84 00 03  0C 0F", "byte 7: tracing had stopped"},
        {"84 00 03  0C 0E 03", "byte 7: the message has a byte with reserved MSEO"},
        {"0C", "byte 4: the trace ends in the middle of a message"},
        {"6C 6B  84 00 2B", "byte 4: ResourceFull has the unknown RCODE 10"},
        {"6C 4F  84 00 2B", "byte 4: ResourceFull has the unknown RCODE 3"},
        {"20 23  84 00 2B", "byte 4: the encoder reports an error of unknown ETYPE 8"},
        {"E0 01 07  84 00 2B", "byte 4: TCODE 56 is a vendor's"},
        {"28 03  84 00 2B", "byte 4: TCODE 10 is reserved"},
    }));
    const bool partial = GENERATE(false, true);
    CAPTURE(messages, partial);
    const Recorder found = ntrace_after_sync(messages, example_code('A'), {.partial = partial});
    CHECK(found.ranges.empty());
    if (partial && messages == "0C") {
        CHECK(found.errors.empty());
        return;
    }
    REQUIRE(found.errors.size() == 1);
    CHECK_THAT(found.errors.front(), Catch::StartsWith(error));
}

TEST_CASE("N-Trace's unknown messages are skipped only on request") {
    const std::string messages = "E0 01 07  0C 0F  28 03  84 00 07  24 0D 00 1B  84 00 0B";
    CHECK(addresses_in(ntrace_after_sync(messages)) == Addresses{0x300});
    const Recorder found = ntrace_after_sync(messages, example_code('A'), {.skip_unknown = true});
    CHECK(addresses_in(found) == Addresses{0x100, 0x102, 0x200, 0x300});
    CHECK(found.errors.empty());
}

TEST_CASE("a cut N-Trace message that looks like a sync to no code counts as none") {
    const std::vector code{code_at(0x300, hex_bytes("13 00 00 00"))};
    const Recorder found = ntrace_after_sync("0C 0F  24 09 00 1B  84 00 0B", code, {.partial = true});
    CHECK(addresses_in(found) == Addresses{0x300});
    CHECK(found.errors.empty());
    CHECK_THAT(ntrace_after_sync("0C 0F", code, {.partial = true}).errors.at(0), Catch::Contains("without having had"));
}

TEST_CASE("an N-Trace sync that follows an overflow shows a gap, even without the Error") {
    CHECK(ntrace_after_sync("0C 0F  24 1D 00 1B  84 00 0B").count(decode::Discontinuity::Overflow) == 1);
}

TEST_CASE("N-Trace resumes at the next sync after an error, and at the next address after leaving the images") {
    CHECK(addresses_in(ntrace_after_sync("0C 13  0C 0F  24 09 00 1B  84 00 0B")) == Addresses{0x300});

    // An interrupt to 0x400, and from there a jump to 0x300.
    const Recorder found = ntrace_after_sync("10 1D 00 2B  10 11 00 3B  84 00 0B");
    CHECK(addresses_in(found) == Addresses{0x100, 0x300});
    CHECK(found.unreadable_addresses == Addresses{0x400});
    CHECK(found.exceptions == std::vector<decode::Exception>{{decode::Where{}, 14, Address{0x102}}});
}

TEST_CASE("no N-Trace count or repeat keeps the decoder in a loop") {
    const std::vector spin{code_at(0x100, hex_bytes("01 A0"))};
    CHECK_THAT(errors_after_sync("6C 48 05 FC FC FF", spin), Catch::Contains("more instructions than I-CNT can count"));

    // A branch to itself at 0x102, which a jump closes when it falls through: I-CNT 0x3FFFFE, 2^18 - 1 more times.
    const std::vector loop{code_at(0x100, hex_bytes("01 00  01 C1  FD BF"))};
    CHECK_THAT(errors_after_sync("0C F8 FC FC 3F  78 FC FC FF", loop), Catch::Contains("stands for more than"));
}

TEST_CASE("N-Trace gives what a sync says of earlier instructions an earlier offset") {
    const Recorder found = ntrace_after_sync("FF  24 50 09 24 0B  84 00 17", example_code('B'));
    REQUIRE(found.ranges.size() == 3);
    CHECK(found.ranges[1].end == Address{0x112});
    CHECK(found.ranges[1].offset < 5);
    CHECK(found.ranges[2].offset == 10);
}

TEST_CASE("N-Trace with SRC and timestamps gives the hart, the task and the time") {
    Recorder found;
    decode::decode_stream(hex_bytes("24 18 00 15 00 09 A0 3F  08 18 00 88 FC 2D 03  84 18 00 50 11 0D 0F"),
                          {.timestamps = true, .src_bits = 12}, example_code('A'), found);
    CHECK(found.by_task == AddressesByTask{{1535, {0x100, 0x102, 0x200}}});
    CHECK(found.ranges.front().where.cpu == CpuId{6});
    CHECK(found.timestamps == std::vector<std::uint64_t>{1000, 1000, 1003});
}

}  // namespace
}  // namespace tracefab::test
