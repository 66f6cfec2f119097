// Recordings. No changed file would pass its checksums, so an input is the unpacked form of one: its header, then
// each section, the directory last. The directory has a token wherever the file has a section's place and checksum.
#include "fuzz/targets/recording.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include <future>

#include "files/recording/reader.hpp"
#include "fuzz/targets/helpers.hpp"
#include "models/support/bench.hpp"
#include "run/simulation.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab::fuzz {
namespace {

std::string section_token(std::size_t part) {
    return fmt::format("<section {}>", part);
}

std::string section_entry(std::uint64_t offset, std::string_view stored, std::uint64_t size) {
    Bytes entry;
    for (const std::uint64_t field : {offset, stored.size(), size}) {
        put_le(entry, field);
    }
    put_le(entry, recording::checksum_of(bytes_of(stored)));
    return {entry.begin(), entry.end()};
}

void replace_each(std::string& text, const std::string& from, const std::string& to) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
        text.replace(at, from.size(), to);
    }
}

std::string unpacked(std::string_view file) {
    Texts parts{std::string(file.substr(0, recording::header_size))};
    Texts entries{""};
    for (std::size_t offset = recording::header_size; offset < file.size() - recording::trailer_size;) {
        const std::string_view stored =
            file.substr(offset, ZSTD_findFrameCompressedSize(&file[offset], file.size() - offset));
        std::string& part = parts.emplace_back(ZSTD_getFrameContentSize(stored.data(), stored.size()), '\0');
        ZSTD_decompress(part.data(), part.size(), stored.data(), stored.size());
        entries.push_back(section_entry(offset, stored, part.size()));
        offset += stored.size();
    }
    for (std::size_t part = 1; part < parts.size(); ++part) {
        replace_each(parts.back(), entries[part], section_token(part));
    }
    return join_parts(parts);
}

/// An input of one part is the file itself.
std::filesystem::path packed(std::string_view input) {
    Texts parts = split_parts(input);
    std::string file = parts.front();
    for (std::size_t part = 1; part < parts.size(); ++part) {
        std::string stored(ZSTD_compressBound(parts[part].size()), '\0');
        stored.resize(ZSTD_compress(stored.data(), stored.size(), parts[part].data(), parts[part].size(), 1));
        const std::string entry = section_entry(file.size(), stored, parts[part].size());
        file += stored;
        if (part + 1 < parts.size()) {
            replace_each(parts.back(), section_token(part), entry);
        } else {
            file += entry + std::string(recording::last_magic);
        }
    }
    return scratch_file("input.tfr", file);
}

Texts recording_seeds() {
    Texts seeds{unpacked(shipped_files("traces/sleep.tfr").front())};
    // Every kind of request, in few instructions.
    const std::filesystem::path script = scratch_file("family.json", R"({"format": 1, "programs": {
        "main": [{"compute": 400}, {"print": "a"}, {"fork": [{"pin": [1]}, {"exec": "other"}]}, {"wait": "all"}],
        "other": [{"thread": [{"sleep": "1 us"}]}, {"wait": "all"}]}})");
    for (const Isa* isa : known_isas()) {
        generate_recording(script, scratch() / "seed.tfr", std::nullopt, isa);
        seeds.push_back(unpacked(test::read_file(scratch() / "seed.tfr")));
    }
    return seeds;
}

/// The reader does not check that tasks, traps and code agree with each other, so the kernel must bear any of them.
}  // namespace

void simulate_briefly(const std::filesystem::path& file) {
    const auto reader = std::make_shared<RecordingReader>(file);
    const bool is_arm = reader->tasks().front().isa->name == "aarch64";
    os::PerfRequest session{.aux_size = "16K", .samples = {.count = 200, .call_graph = true}};
    session.set_events({is_arm ? "cs_etm/@etb0/u" : "rvtrace//u", "cycles"});
    const RunConfig config{.platform = is_arm ? "etb10" : "ramsink",
                           .settings = {parse_setting("os.exec_time=20us"), parse_setting("os.fork_time=1us")},
                           .workload = file,
                           .session = session,
                           .limit = milliseconds(1)};
    const RunPlan plan(config, installation());
    const test::ScratchDir out;
    // SystemC's coroutines leave AddressSanitizer with wrong bounds for the stack, so each run gets a new one.
    std::async(std::launch::async, [&] {
        const test::FreshKernel kernel;
        simulate(config, plan, reader, out.path());
    }).get();
}

void read_every_event(const std::filesystem::path& file) {
    const auto reader = std::make_shared<RecordingReader>(file);
    for (std::size_t task = 0; task < reader->tasks().size(); ++task) {
        const std::uint64_t instructions = reader->tasks()[task].instructions;
        for (const std::uint64_t start : {std::uint64_t{0}, instructions / 2}) {
            std::uint64_t retired = start;
            for (Replay replay(reader, task, start); const CpuEvent* event = replay.peek(); replay.pop()) {
                const auto* block = std::get_if<Block>(event);
                retired += block != nullptr ? block->count : 0;
            }
            require(retired == instructions, "a task's events do not add up to its length");
        }
    }
}

void check_import(const std::filesystem::path& file) {
    require_acceptance([&] { read_every_event(file); });
    simulate_briefly(file);
}

Target recording_target() {
    return {"recording", Target::Shape::Parts, recording_seeds,
            [](std::string_view input) { read_every_event(packed(input)); }};
}

Target replay_target() {
    return {"replay", Target::Shape::Parts, recording_seeds,
            [](std::string_view input) { simulate_briefly(packed(input)); }};
}

}  // namespace tracefab::fuzz
