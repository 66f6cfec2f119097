// What `tracefab decode` reads. An input is a folder: each file's name, and then its content.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ostream>
#include <sstream>

#include "decode/print/print.hpp"
#include "decode/trace_import.hpp"
#include "files/perf/symfs.hpp"
#include "fuzz/targets/helpers.hpp"
#include "fuzz/targets/recording.hpp"
#include "host/binary_file.hpp"
#include "host/folders.hpp"
#include "src/files/perf/other_forms.hpp"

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

/// Adds a copy of the seed in which that file is what `change` makes of it.
template <class Change>
void add_changed(Texts& seeds, const std::string& seed, const std::string& name, Change change) {
    Texts parts;
    for (const std::string_view part : split_parts(seed)) {
        const bool is_it = part.starts_with(name + "\n");
        const Bytes changed = is_it ? change(bytes_of(part.substr(name.size() + 1))) : Bytes();
        parts.push_back(is_it ? name + "\n" + std::string(changed.begin(), changed.end()) : std::string(part));
    }
    seeds.push_back(join_parts(parts));
}

Texts perf_data_seeds() {
    using test::PerfParts;
    Texts seeds = folder_seeds("perf.data symfs");
    const auto add = [&seeds](auto change) {
        add_changed(seeds, seeds.at(1), "perf.data", [&](ByteView file) { return change(PerfParts(file)); });
    };
    add([](PerfParts parts) { return parts.describe_in_version(0).piped(); });
    add([](PerfParts parts) { return parts.compress(83).piped(); });
    add([](PerfParts parts) { return parts.as_simpleperf(true).file(); });
    add([](PerfParts parts) {
        parts.features[2] = PerfParts::build_id("[vdso]", Bytes(20, 1)).bytes();
        return parts.as_simpleperf(false).file();
    });
    return seeds;
}

Texts snapshot_seeds() {
    Texts seeds = folder_seeds("snapshot");
    const auto as_bytes = [](const std::string& text) { return Bytes(text.begin(), text.end()); };
    // Another writer's, with a second buffer from a trace port.
    add_changed(seeds, seeds.front(), "snapshot/snapshot.ini", [&](ByteView file) {
        const std::string text(file.begin(), file.end());
        return as_bytes(text.substr(0, text.find("[tracefab]")));
    });
    add_changed(seeds, seeds.back(), "snapshot/trace.ini", [&](ByteView file) {
        std::string text(file.begin(), file.end());
        text.insert(text.find("buffers=") + std::string_view("buffers=").size(), "port,");
        return as_bytes(text + "[port]\nname=etb0\nfile=port.bin\nformat=dstream_coresight\n");
    });
    seeds.back() =
        join_parts({seeds.back(), "snapshot/port.bin\n\xFF\xFF\xFF\x7F!the bytes \xFF\x7F of a frame and more"});
    return seeds;
}

Texts import_seeds() {
    Texts seeds = folder_seeds("perf.data symfs");
    seeds.push_back(folder_seeds("snapshot").front());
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
    return {"perf_data", Target::Shape::Parts, perf_data_seeds, attempt_decoding};
}

Target snapshot_target() {
    return {"snapshot", Target::Shape::Parts, snapshot_seeds, attempt_decoding};
}

Target trace_import_target() {
    return {"trace_import", Target::Shape::Parts, import_seeds, attempt_import};
}

}  // namespace tracefab::fuzz
