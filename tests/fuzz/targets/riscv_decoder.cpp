// The RISC-V decoders. Each input is tried under several settings, so that the streams of
// tests/data/riscv serve as seeds just as they are.
#include <filesystem>
#include <string>
#include <vector>

#include "decode/decode.hpp"
#include "files/elf/elf.hpp"
#include "fuzz/targets/helpers.hpp"

namespace tracefab::fuzz {
namespace {

/// Objects to anything that a visitor could not rely on.
class FuzzChecker final : public decode::TraceVisitor {
public:
    struct Enough {};

    FuzzChecker(std::size_t size, bool lists_packets) : size_(size), lists_packets_(lists_packets) {}

    void instructions(const decode::InstructionRange& range) override {
        require(range.count != 0 && range.address_of(range.count) == range.end && range.offset < size_,
                "a range is impossible");
        // A few valid bytes can stand for millions of instructions, which would only slow the search.
        if (++ranges_ == 20'000) {
            throw Enough{};
        }
    }
    void error(const std::string& message) override {
        const std::string prefix = "byte ";
        require(message.starts_with(prefix) && std::stoull(message.substr(prefix.size())) <= size_, message);
    }
    bool wants_packets() const override { return lists_packets_; }

private:
    std::size_t size_;
    bool lists_packets_;
    std::uint64_t ranges_ = 0;
};

std::vector<Mapping> code_of_vector(const std::string& program) {
    const std::filesystem::path folder = test::source_dir() / "tests/data/riscv";
    std::vector<Mapping> code = read_elf(folder / program / (program + ".elf")).code_mappings(0, program);
    code.push_back(read_elf(folder / "handler.elf").code_mappings(0, "handler").front());
    return code;
}

void attempt_riscv_stream(std::string_view input) {
    using riscv::Format;
    static const std::vector programs{code_of_vector("loops"), code_of_vector("calls"), code_of_vector("ecalls")};
    static const std::vector<riscv::TraceSettings> all_settings{
        {.format = Format::NTrace, .implicit_return = true},
        {.format = Format::NTrace, .timestamps = true, .extend_address = true, .src_bits = 12},
        {.format = Format::ETrace, .return_stack_bits = 2},
        {.format = Format::ETrace, .timestamps = true, .implicit_return = true, .src_bits = 11, .timestamp_bytes = 3},
    };
    const std::size_t choice = input.size();
    const bool is_rv32 = choice % 5 == 4;
    const unsigned rv64_bits = choice % 5 == 3 ? 49 : 64;
    const decode::StreamOptions options{.partial = choice % 4 == 3,
                                        .infer_low_bits = true,
                                        .is_rv32 = is_rv32,
                                        .address_bits = is_rv32 ? 32U : rv64_bits,
                                        .is_sifive = choice % 7 < 2,
                                        .timestamp_bits = choice % 7 == 0 ? 40U : 64U};
    for (const riscv::TraceSettings& settings : all_settings) {
        try {
            FuzzChecker checker(input.size(), choice % 11 == 10);
            decode::decode_stream(bytes_of(input), settings, programs[choice % programs.size()], checker, options);
        } catch (const FuzzChecker::Enough&) {
        }
    }
}

}  // namespace

Target riscv_decoder_target() {
    return {"riscv_decoder", Target::Shape::Plain, [] { return shipped_files("tests/data/riscv/*/*.?trace"); },
            attempt_riscv_stream};
}

}  // namespace tracefab::fuzz
