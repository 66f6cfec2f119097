#include <elf.h>
#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <csignal>
#include <iostream>

#include "cli/placed_images.hpp"
#include "cli/verb.hpp"
#include "config/quantities.hpp"
#include "decode/decode.hpp"
#include "decode/print/print.hpp"
#include "files/elf/elf.hpp"
#include "files/elf/image_cache.hpp"
#include "files/riscv/settings_table.hpp"
#include "text/wording.hpp"
#include "tracefab/formats/isa/rv64.hpp"

namespace tracefab::cli {
namespace {

constexpr std::array<Flag, 24> decode_flags{{
    {"pcs", "", "One \"TID HEXADDRESS\" line for each instruction"},
    {"branches", "", "One line for each taken branch, with the functions at its ends"},
    {"folded", "", "One \"NAME;OUTER;INNER INSTRUCTIONS\" line for each call stack, for flame graph tools"},
    {"packets", "", "One line for each packet of RISC-V trace, with its offset and fields"},
    {"symfs", "DIR", "Where the programs and libraries of a perf.data are (default: symfs beside it)"},
    {"buffer", "NAME", "Decode only this buffer of a snapshot"},
    {"format", "ntrace|etrace", "Decode FILE, a RISC-V stream without frames. The options below are for that"},
    {"elf", "ELF[@BIAS]...", "The code that ran, and how far from its linked address it was loaded", 0, true},
    {"image", "FILE@ADDRESS", "Code that is not ELF, such as a dump of memory, and where it lay", 0, true},
    {"rv32", "", "The hart has 32 bits. An ELF file says so itself"},
    {"address-bits", "N", "The width of the encoder's addresses, which RV64 sign-extends (default 32 or 64)"},
    {"src-bits", "N", "The width of SRC or srcID (default 0)"},
    {"src", "N", "Decode only this source"},
    {"timestamps", "", "The trace has timestamps"},
    {"partial", "", "The stream may begin and end anywhere, as after a wrap"},
    {"extend-address", "", "N-Trace: the top bit of an address field is extended"},
    {"skip-unknown", "", "N-Trace: vendor and reserved messages do not bear on the path"},
    {"sifive", "", "N-Trace: the encoder is SiFive's, with XOR timestamps and messages of its own"},
    {"timestamp-bits", "N", "N-Trace: the width of the time counter, which may wrap (default 64)"},
    {"full-address", "", "E-Trace: addresses are no differences, whatever the support packets say"},
    {"implicit-return", "", "E-Trace: returns are implicit, whatever the support packets say"},
    {"return-stack", "N", "E-Trace: the entries of the encoder's return stack (default 8)"},
    {"dropped-bits", "N", "E-Trace: the low address bits that are not sent (default 1)"},
    {"timestamp-bytes", "N", "E-Trace: the size of a timestamp (default 8)"},
}};

std::uint32_t number_flag(const Arguments& arguments, std::string_view flag, std::uint32_t otherwise) {
    const std::optional<Json> value = arguments.value(flag);
    if (value && parse_count(*value) > UINT16_MAX) {
        throw value->error(fmt::format("{} is too large", value->scalar()));
    }
    return value ? static_cast<std::uint32_t>(parse_count(*value)) : otherwise;
}

riscv::TraceSettings stream_settings(const Arguments& arguments, const Json& format) {
    constexpr std::array<std::string_view, 2> formats{"etrace", "ntrace"};
    riscv::TraceSettings settings{.format = static_cast<riscv::Format>(parse_choice(format, formats, "format"))};
    const bool ntrace = settings.format == riscv::Format::NTrace;
    if (ntrace) {
        arguments.refuse({"full-address", "implicit-return", "return-stack", "dropped-bits", "timestamp-bytes"},
                         "N-Trace needs no such option; leave it out");
    } else {
        arguments.refuse({"extend-address", "skip-unknown", "sifive", "timestamp-bits"},
                         "E-Trace needs no such option; leave it out");
    }
    const std::uint32_t return_stack = number_flag(arguments, "return-stack", 8);
    if (!std::has_single_bit(return_stack)) {
        throw InputError("--return-stack", "it must be a power of two");
    }
    settings.timestamps =
        arguments.has("timestamps") || arguments.has("timestamp-bytes") || arguments.has("timestamp-bits");
    // N-Trace that reports every return decodes the same way.
    settings.implicit_return = ntrace || arguments.has("implicit-return");
    settings.extend_address = arguments.has("extend-address");
    settings.full_address = arguments.has("full-address");
    settings.src_bits = number_flag(arguments, "src-bits", 0);
    settings.return_stack_bits = std::countr_zero(return_stack);
    settings.dropped_low_bits = number_flag(arguments, "dropped-bits", settings.dropped_low_bits);
    settings.timestamp_bytes = number_flag(arguments, "timestamp-bytes", settings.timestamp_bytes);
    if (const std::optional<std::string> flaw = flaw_in(settings)) {
        throw InputError("command line", *flaw);
    }
    return settings;
}

decode::StreamOptions stream_options(const Arguments& arguments, const riscv::TraceSettings& settings, bool is_rv32) {
    decode::StreamOptions options{.partial = arguments.has("partial"),
                                  .task = TaskId{0},
                                  .infer_low_bits = !arguments.has("dropped-bits"),
                                  .skip_unknown = arguments.has("skip-unknown"),
                                  .is_rv32 = is_rv32,
                                  .address_bits = number_flag(arguments, "address-bits", is_rv32 ? 32 : 64),
                                  .is_sifive = arguments.has("sifive"),
                                  .timestamp_bits = number_flag(arguments, "timestamp-bits", 64)};
    if (arguments.has("src")) {
        options.only_src = number_flag(arguments, "src", 0);
        if (*options.only_src >> settings.src_bits != 0) {
            throw InputError("--src", fmt::format("{} does not fit in {}; give --src-bits", *options.only_src,
                                                  counted(settings.src_bits, "bit")));
        }
    }
    return options;
}

/// The code that the command line names.
struct StreamCode {
    std::vector<Mapping> mappings;
    std::optional<bool> is_rv32;

    void add_elf(const std::string& word) {
        const std::string path = file_and_bias(word).first;
        const ElfFile elf = place_elf(word, mappings);
        if (elf.machine != rv64::isa.elf_machine || elf.content->at(EI_DATA) != ELFDATA2LSB || elf.code.empty()) {
            throw InputError(path, "this is not a linked RISC-V program or library");
        }
        if (is_rv32 == elf.little_endian_64) {
            throw InputError(path, fmt::format("this is {} code, and the rest is not", *is_rv32 ? "RV64" : "RV32"));
        }
        is_rv32 = !elf.little_endian_64;
    }

    /// It replaces what it covers, since it shows the code as that was patched.
    void add_dump(const Json& word) {
        const auto [path, address] = file_and_bias(word.string());
        if (!address) {
            throw word.error(fmt::format("say where it lay, as in {}@0x80000000", path));
        }
        const std::shared_ptr<const Bytes> bytes = dumps.load(path);
        mappings.push_back({Address{parse_count(Json::from_flag("--image", *address))}, bytes->size(), 0, path, bytes});
    }

    ImageCache dumps{};
};

decode::Totals print_decoded(const Arguments& arguments, const decode::Decoding& decoding) {
    // A reader such as head may leave early, which is no failure.
    std::signal(SIGPIPE, SIG_IGN);
    if (arguments.has("folded")) {
        arguments.refuse({"pcs", "branches", "packets"}, "it cannot be given with --folded");
        return decode::print_folded(decoding, std::cout);
    }
    if (arguments.has("pcs")) {
        arguments.refuse({"branches", "packets"}, "it cannot be given with --pcs");
        return decode::print_addresses(decoding, std::cout);
    }
    if (arguments.has("branches")) {
        arguments.refuse({"packets"}, "it cannot be given with --branches");
        return decode::print_branches(decoding, std::cout);
    }
    return (arguments.has("packets") ? decode::print_packets : decode::print_listing)(decoding, std::cout);
}

ExitStatus decode_stream_file(const Arguments& arguments, const Json& format) {
    const riscv::TraceSettings settings = stream_settings(arguments, format);
    // The files that follow the first after --elf come as operands too.
    std::vector<std::string> images = arguments.operands(arguments.has("elf") ? SIZE_MAX : 1);
    const auto stream =
        std::ranges::find_if(images, [](const std::string& word) { return !is_elf_file(file_and_bias(word).first); });
    if (stream == images.end()) {
        throw InputError("decode", "name the file that holds the trace, such as out/streams/encoder0.bin");
    }
    const std::string file = *stream;
    images.erase(stream);
    if (std::error_code error; !std::filesystem::exists(file, error)) {
        throw InputError(file, "there is no such file");
    }
    for (const Json& image : arguments.values("elf")) {
        images.push_back(image.string());
    }
    if (images.empty() && !arguments.has("image") && !arguments.has("packets")) {
        throw InputError("decode", "name the program that ran with --elf, or ask for --packets");
    }
    StreamCode code{.is_rv32 = arguments.has("rv32") ? std::optional(true) : std::nullopt};
    for (const std::string& word : images) {
        code.add_elf(word);
    }
    for (const Json& word : arguments.values("image")) {
        code.add_dump(word);
    }
    const decode::StreamOptions options = stream_options(arguments, settings, code.is_rv32.value_or(false));
    const decode::Totals totals = print_decoded(arguments, [&](decode::TraceVisitor& visitor) {
        decode::decode_file(file, settings, code.mappings, visitor, options);
    });
    for (const std::string& error : totals.first_errors) {
        std::cerr << "tracefab: " << printable(fmt::format("{}: {}", file, error)) << '\n';
    }
    if (totals.errors > totals.first_errors.size()) {
        std::cerr << "tracefab: and " << counted(totals.errors - totals.first_errors.size(), "more error") << '\n';
    }
    return totals.errors == 0 ? ExitStatus::Success : ExitStatus::BadInput;
}

ExitStatus perform_decode(const Arguments& arguments) {
    if (const std::optional<Json> format = arguments.value("format")) {
        arguments.refuse({"symfs"}, "it is for a perf.data; name the programs with --elf");
        arguments.refuse({"buffer"}, "it is for a snapshot; leave it out");
        return decode_stream_file(arguments, *format);
    }
    arguments.refuse({"elf", "src-bits", "src", "timestamps", "partial", "extend-address", "skip-unknown",
                      "full-address", "implicit-return", "return-stack", "dropped-bits", "timestamp-bytes", "image",
                      "rv32", "address-bits", "sifive", "timestamp-bits"},
                     "it is for a file of RISC-V trace; add --format ntrace or --format etrace");
    const std::vector<std::string>& folders = arguments.operands(1);
    if (folders.empty()) {
        throw InputError("decode", "name the folder that a run wrote, such as out, or a perf.data");
    }
    if (arguments.has("buffer")) {
        arguments.refuse({"symfs"}, "it cannot be given with --buffer");
    }
    const decode::Totals totals = print_decoded(
        arguments, decode::decoding_of(folders.front(), arguments.text("symfs"), arguments.text("buffer")));
    if (std::cout.flush() && totals.unreadable != 0 && !totals.missing_images.empty()) {
        print_warnings(
            std::array{fmt::format("the trace leads to unknown code in {}, and these are missing: {}",
                                   counted(totals.unreadable, "place"), fmt::join(totals.missing_images, ", "))});
    }
    if (std::cout.flush() && totals.instructions == 0 && totals.unsynced_bytes != 0) {
        print_warnings(std::array{"no instruction decodes, and there is no sync in " +
                                  counted(totals.unsynced_bytes, "byte") + " of the trace"});
    }
    if (std::cout.flush() && totals.errors != 0) {
        print_warnings(std::array{"the trace is damaged in " + counted(totals.errors, "place") +
                                  "; the first: " + totals.first_errors.front()});
    }
    return ExitStatus::Success;
}

}  // namespace

Verb decode_verb() {
    return {.name = "decode",
            .purpose = "List the instructions in a run's trace, a perf.data, an OpenCSD snapshot or a RISC-V stream",
            .usage =
                "tracefab decode DIR | PERF.DATA [--symfs DIR | --buffer NAME] [--pcs | --branches | --folded | "
                "--packets]\n"
                "       tracefab decode FILE --format ntrace|etrace --elf ELF... [OPTION]...",
            .example = "tracefab decode out --pcs | head",
            .flags = decode_flags,
            .perform = perform_decode};
}

}  // namespace tracefab::cli
