#include "cli/perf_record_flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "host/lists.hpp"
#include "host/replacement.hpp"

namespace tracefab::cli {
namespace {

namespace fs = std::filesystem;

enum class Treatment : std::uint8_t {
    Ignored,
    Noted,  ///< It would add something other than trace to the file.
    Refused,
};

struct OtherFlag {
    Treatment treatment;
    char letter;
    std::string_view name;
    std::string_view value{};
    std::string_view advice = "the model of perf lacks it; `tracefab linux` runs the real one";
};

constexpr std::string_view attaches = "nothing runs before the session does; name a program, or use -a or -C";
constexpr std::string_view by_control =
    "the session starts with the program; to trace part of it, use --filter, "
    "or aux-action=start-paused, or the real perf in `tracefab linux`";
constexpr std::string_view branch_stacks = "branch stacks are not sampled; make them from the trace with --itrace=il";

using enum Treatment;
constexpr auto other_flags = std::to_array<OtherFlag>({
    {Ignored, 'v', "verbose"},
    {Ignored, 's', "stat"},
    {Ignored, 'N', "no-buildid-cache"},
    {Ignored, 'B', "no-buildid"},
    {Ignored, 0, "no-bpf-event"},
    {Ignored, 0, "no-buffering"},
    {Ignored, 0, "strict-freq"},
    {Ignored, 0, "sample-identifier"},
    {Ignored, 0, "vmlinux", "FILE"},
    {Ignored, 0, "proc-map-timeout", "MS"},
    {Ignored, 0, "num-thread-synthesize", "N"},
    {Ignored, 0, "debuginfod", "[URL]"},
    {Noted, 0, "kcore", "", "perf.data stays a file, since the kernel's code is in symfs"},
    {Noted, 0, "buildid-all"},
    {Noted, 0, "buildid-mmap"},
    {Noted, 0, "switch-events"},
    {Noted, 0, "namespaces"},
    {Noted, 0, "all-cgroups"},
    {Noted, 0, "timestamp-boundary"},
    {Noted, 0, "running-time"},
    {Noted, 0, "sample-cpu"},
    {Noted, 0, "phys-data"},
    {Noted, 'P', "period"},
    {Noted, 'R', "raw-samples"},
    {Noted, 'd', "data"},
    {Noted, 'W', "weight"},
    {Refused, 'p', "pid", "PID", attaches},
    {Refused, 't', "tid", "TID", attaches},
    {Refused, 'u', "uid", "USER", attaches},
    {Refused, 'G', "cgroup", "NAME", attaches},
    {Refused, 'D', "delay", "MS", by_control},
    {Refused, 0, "control", "FIFO", by_control},
    {Refused, 'b', "branch-any", "", branch_stacks},
    {Refused, 'j', "branch-filter", "KINDS", branch_stacks},
    {Refused, 0, "all-user", "", "give the event the modifier u, as in cs_etm//u"},
    {Refused, 0, "all-kernel", "", "give the event the modifier k, as in cs_etm//k"},
    {Refused, 'i', "no-inherit", "", "to trace only the first thread, use --per-thread"},
    {Refused, 0, "overwrite", "", "for snapshot mode, use -S"},
    {Refused, 0, "switch-output", "[WHEN]"},
    {Refused, 0, "aux-sample", "[SIZE]"},
    {Refused, 'n', "no-samples"},
    {Refused, 0, "dry-run"},
    {Refused, 0, "timestamp-filename", "", "name the file with -o"},
    {Refused, 0, "max-size", "SIZE"},
    {Refused, 'r', "realtime", "PRIORITY"},
    {Refused, 'k', "clockid", "CLOCK"},
    {Refused, 'z', "compression-level", "[LEVEL]"},
});

}  // namespace

std::vector<Flag> other_perf_flags() {
    return list_of(other_flags, [](const OtherFlag& flag) {
        return Flag{flag.name, flag.value, "", flag.letter, true};
    });
}

std::vector<std::string> check_other_perf_flags(const Arguments& arguments) {
    std::vector<std::string> warnings;
    for (const OtherFlag& flag : other_flags) {
        if (!arguments.has(flag.name) || flag.treatment == Ignored) {
            continue;
        }
        const std::string name =
            flag.letter != 0 ? fmt::format("-{}, --{}", flag.letter, flag.name) : fmt::format("--{}", flag.name);
        if (flag.treatment == Refused) {
            throw InputError(name, std::string(flag.advice));
        }
        warnings.push_back(fmt::format("{} changes no trace, and has no effect here{}", name,
                                       flag.advice != OtherFlag{}.advice ? fmt::format(": {}", flag.advice) : ""));
    }
    return warnings;
}

PerfOutput::PerfOutput(const Json& name, const RunConfig& config, std::span<const fs::path> inputs)
    : original_(config.out / "perf.data"), file_(name.string()) {
    if (file_ == "-" || file_.empty()) {
        throw name.error(file_.empty() ? "the name is empty" : "perf's pipe mode is not modelled; name a file");
    }
    const auto* const request = std::get_if<os::PerfRequest>(&config.session);
    if (request == nullptr || config.script || request->drain.count_only) {
        throw name.error("this run writes no perf.data; the folder for its results is --out");
    }
    if (!file()) {
        return;
    }
    const auto place_of = [](const fs::path& path) { return fs::weakly_canonical(fs::absolute(path) / ""); };
    const bool is_in_out = place_of(fs::absolute(file_).parent_path()) == place_of(config.out);
    if (is_in_out && file_.filename() == original_.filename()) {
        file_ = original_;
        return;
    }
    if (place_of(file_) == place_of(config.out)) {
        throw name.error("that is the folder of the other results; name a file, such as trace.data");
    }
    constexpr std::array endings_of_results{".json", ".html", ".txt", ".csv", ".vcd"};
    if (is_in_out && std::ranges::count(endings_of_results, file_.extension()) != 0) {
        throw name.error("that could be the name of another result; choose one such as trace.data");
    }
    if (std::error_code ignored; is_elf_file(file_) || std::ranges::any_of(inputs, [&](const fs::path& input) {
                                     return fs::equivalent(input, file_, ignored);
                                 })) {
        throw name.error("it would replace a program or an input of this run; choose another name");
    }
    if (!is_in_out || fs::exists(config.out)) {
        write_whole_file(temporary_name_for(file_, "trace.data"), {});
        fs::remove(temporary_name_for(file_, "trace.data"));
    }
}

void PerfOutput::write() const {
    if (!file() || file_ == original_) {
        return;
    }
    const fs::path temporary = temporary_name_for(file_, "trace.data");
    try {
        fs::copy_file(original_, temporary, fs::copy_options::overwrite_existing);
        if (fs::exists(file_)) {
            fs::rename(file_, file_.string() + ".old");
        }
    } catch (const fs::filesystem_error& error) {
        fs::remove(temporary);
        throw InputError(file_.string(), fmt::format("cannot be written: {}; the trace is in {}",
                                                     error.code().message(), original_.string()));
    }
    move_into_place(temporary, file_);
}

std::optional<fs::path> PerfOutput::file() const {
    return file_ == "/dev/null" ? std::nullopt : std::optional(file_);
}

}  // namespace tracefab::cli
