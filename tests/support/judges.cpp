#include "support/judges.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>
#include <stdexcept>
#include <string_view>

#include "support/host.hpp"

namespace tracefab::test {
namespace {

CommandResult run_judge(const std::string& command) {
    CommandResult result = shell(command);
    if (result.status != 0) {
        throw std::runtime_error(command + " exited with " + std::to_string(result.status) + ": " + result.err);
    }
    return result;
}

template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
    while (!text.empty()) {
        const std::size_t length = std::min(text.find('\n'), text.size());
        visit(text.substr(0, length));
        text.remove_prefix(std::min(length + 1, text.size()));
    }
}

/// Takes from `rest` everything up to the end of the number that follows `marker` and any blanks.
template <class Number>
Number take_number(std::string_view& rest, std::string_view marker, int base) {
    const std::size_t found = rest.find(marker);
    const std::size_t start =
        found == std::string_view::npos ? found : rest.find_first_not_of(' ', found + marker.size());
    Number value = 0;
    const auto result =
        std::from_chars(rest.data() + std::min(start, rest.size()), rest.data() + rest.size(), value, base);
    if (result.ec != std::errc{}) {
        throw std::runtime_error("a judge printed something unexpected: " + std::string(rest));
    }
    rest.remove_prefix(result.ptr - rest.data());
    return value;
}

bool has_any(std::string_view line, std::initializer_list<std::string_view> words) {
    return std::any_of(words.begin(), words.end(),
                       [line](std::string_view word) { return line.find(word) != std::string_view::npos; });
}

}  // namespace

PerfVerdict judge_with_perf(const std::filesystem::path& folder, const std::string& options) {
    const CommandResult result = run_judge("perf script -i " + quoted_word(folder / "perf.data") + " --symfs " +
                                           quoted_word(folder / "symfs") + " --itrace=i1i -F tid,ip " + options);
    PerfVerdict verdict{.messages = result.err};
    for_each_line(result.out, [&verdict](std::string_view line) {
        const auto tid = take_number<std::int64_t>(line, "", 10);
        verdict.by_tid[tid].push_back(take_number<std::uint64_t>(line, "", 16));
    });
    return verdict;
}

std::string lister_output(const std::filesystem::path& folder, const std::string& options) {
    const std::filesystem::path snapshot =
        std::filesystem::exists(folder / "snapshot.ini") ? folder : folder / "snapshot";
    // Whatever its options, the lister appends to a log in the current folder.
    const ScratchDir log_folder;
    const CommandResult result =
        run_judge("cd " + quoted_word(log_folder.path()) + " && trc_pkt_lister -ss_dir " +
                  quoted_word(std::filesystem::absolute(snapshot)) + " -decode -logstdout " + options);
    return result.out + result.err;
}

ListerVerdict judge_with_lister(const std::filesystem::path& folder, const std::string& options) {
    constexpr std::uint64_t instruction_size = 4;
    ListerVerdict verdict;
    std::map<unsigned, bool> continues;
    bool finished = false;
    for_each_line(lister_output(folder, options), [&](std::string_view line) {
        if (has_any(line, {"ELEM_INSTR_RANGE"})) {
            const auto id = take_number<unsigned>(line, "ID:", 16);
            const auto start = take_number<std::uint64_t>(line, "range=0x", 16);
            const auto end = take_number<std::uint64_t>(line, "[0x", 16);
            std::vector<Addresses>& stretches = verdict.stretches[id];
            stretches.resize(stretches.size() + (continues[id] ? 0 : 1));
            continues[id] = true;
            for (std::uint64_t address = start; address < end; address += instruction_size) {
                stretches.back().push_back(address);
            }
            return;
        }
        if (has_any(line, {"ELEM_TRACE_ON", "ELEM_NO_SYNC", "ELEM_ADDR_NACC"})) {
            std::string_view rest = line;
            continues[take_number<unsigned>(rest, "ID:", 16)] = false;
        }
        const bool names_a_path = has_any(line, {"-ss_dir", "Filename=", "snapshot from path"});
        if (!names_a_path &&
            has_any(line, {"ERR", "rror", "Failed", "I_BAD", "I_RESERVED", "bad-packet", "ADDR_NACC"})) {
            verdict.errors.emplace_back(line);
        }
        finished = finished || has_any(line, {"Trace buffer done"});
    });
    if (!finished) {
        verdict.errors.emplace_back("the lister did not reach the end of the buffer");
    }
    return verdict;
}

Addresses ListerVerdict::addresses() const {
    Addresses all;
    for (const auto& [id, of_source] : stretches) {
        for (const Addresses& stretch : of_source) {
            all.insert(all.end(), stretch.begin(), stretch.end());
        }
    }
    return all;
}

std::string difference(const Addresses& actual, const Addresses& expected) {
    const auto [got, wanted] = std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end());
    if (got == actual.end() && wanted == expected.end()) {
        return "";
    }
    std::ostringstream text;
    text << actual.size() << " addresses for " << expected.size() << " expected, the same up to index "
         << got - actual.begin();
    if (got != actual.end() && wanted != expected.end()) {
        text << std::hex << ", which is " << *got << " for " << *wanted;
    }
    return text.str();
}

bool is_part_of(const Addresses& part, const Addresses& whole) {
    return part.empty() || std::search(whole.begin(), whole.end(), part.begin(), part.end()) != whole.end();
}

}  // namespace tracefab::test
