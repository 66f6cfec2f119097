// What `tracefab decode` reads. An input is a folder: each file's name, and then its content.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ostream>
#include <sstream>

#include "decode/print/print.hpp"
#include "files/perf/symfs.hpp"
#include "fuzz/targets/helpers.hpp"
#include "host/binary_file.hpp"
#include "host/folders.hpp"
#include "decode/trace_import.hpp"
#include "fuzz/targets/recording.hpp"

namespace tracefab::fuzz {
namespace {

/// Fails when it is full, which ends the printing: a few valid bytes can stand for millions of instructions.
class SmallPage final : public std::streambuf {
public:
    SmallPage() { setp(text_.begin(), text_.end()); }

private:
    std::array<char, 16'384> text_{};
};

/// Those of the files that short runs write which the patterns match, with one seed for each run.
Texts folder_seeds(const std::string& patterns) {
    scratch_file("brief.json", R"({"format": 1, "programs": {
        "main": [{"compute": 300, "call_depth": 2}, {"fork": [{"compute": 100}]}, {"wait": "all"}]}})");
    Texts seeds;
    for (const std::string options :
         {"etb10 -e cs_etm/@etb0/u --per-thread", "db410c -e cs_etm/timestamp/ -C 0,1 -Se4K",
          "k3 -e rvtrace//u --per-thread", "ramsink -e rvtrace//u"}) {
        const std::string names = output_of(fmt::format(
            "tracefab run --workload brief.json --out seed --platform {} >&2 && cd seed && find {} -type f | sort",
            options, patterns));
        Texts parts;
        std::istringstream lines(names);
        for (std::string name; std::getline(lines, name);) {
            parts.push_back(name + "\n" + test::read_file(scratch() / "seed" / name));
        }
        seeds.push_back(join_parts(parts));
    }
    return seeds;
}

void unpack(std::string_view input, const test::ScratchDir& folder) {
    for (const std::string_view part : split_parts(input)) {
        const std::string name(part.substr(0, part.find('\n')));
        const auto is_plain = [](unsigned char letter) { return letter > ' '; };
        if (name.size() < part.size() && name.size() < 100 && std::ranges::all_of(name, is_plain)) {
            // Which keeps it inside the folder.
            const std::filesystem::path file = symfs_file(folder.path(), name);
            create_folders(file.parent_path());
            write_whole_file(file, bytes_of(part.substr(name.size() + 1)));
        }
    }
}

void attempt_import(std::string_view input) {
    const test::ScratchDir folder;
    unpack(input, folder);
    decode::import_trace({.source = folder.path(), .output = scratch() / "imported.tfr", .max_instructions = 100'000});
    check_import(scratch() / "imported.tfr");
}

void attempt_decoding(std::string_view input) {
    const test::ScratchDir folder;
    unpack(input, folder);
    static constexpr std::array printers{decode::print_listing, decode::print_addresses, decode::print_branches,
                                         decode::print_folded};
    SmallPage page;
    std::ostream out(&page);
    printers.at(std::hash<std::string_view>{}(input) % printers.size())(decode::decoding_of(folder.path()), out);
}

}  // namespace

Target perf_data_target() {
    return {"perf_data", Target::Shape::Parts, [] { return folder_seeds("perf.data symfs"); }, attempt_decoding};
}

Target snapshot_target() {
    return {"snapshot", Target::Shape::Parts, [] { return folder_seeds("snapshot"); }, attempt_decoding};
}

Target trace_import_target() {
    return {"trace_import", Target::Shape::Parts, [] { return folder_seeds("perf.data symfs"); }, attempt_import};
}

}  // namespace tracefab::fuzz
