#include "software/guest/selftests/package.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "host/lists.hpp"
#include "text/names.hpp"
#include "text/shell_words.hpp"

namespace tracefab::guest {
namespace {

namespace fs = std::filesystem;

const fs::path perf_core = "usr/lib/perf-core";
const fs::path shell_tests = perf_core / "tests/shell";

/// They trace a workload that is built into perf, and look for its functions or lines by name.
constexpr auto need_symbols_of_perf =
    std::to_array<std::string_view>({"callchain", "concurrent_threads", "context_switch_thread", "deterministic"});

std::vector<SelftestScript> all_in(const fs::path& root) {
    std::vector<SelftestScript> scripts;
    std::error_code no_folder;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / shell_tests, no_folder)) {
        const fs::path name = entry.path().lexically_relative(root / shell_tests);
        if (name.extension() == ".sh" && name.string().find("coresight") != std::string::npos &&
            *name.begin() != "lib") {
            SelftestScript& script = scripts.emplace_back(SelftestScript{"/" / shell_tests / name});
            if (std::ranges::count(need_symbols_of_perf, script.name()) != 0) {
                script.why_left_out = "it needs perf's own symbols, which Debian's package lacks";
            }
        }
    }
    std::ranges::sort(scripts, {}, &SelftestScript::path);
    return scripts;
}

}  // namespace

std::vector<SelftestScript> find_selftests(const Release& release, const std::vector<std::string>& names) {
    if (!fs::is_directory(release.tools_folder())) {
        throw InputError(release.tools_folder().string(),
                         "the tools for perf's tests are not here; run `" + release.prepare_command() + "` once");
    }
    std::vector<SelftestScript> scripts = all_in(release.guest_folder());
    if (scripts.empty()) {
        throw InputError((release.guest_folder() / shell_tests).string(), "perf's CoreSight tests are not here");
    }
    const std::vector<std::string> known = list_of(scripts, &SelftestScript::name);
    for (const std::string& name : names) {
        if (std::ranges::count(known, name) == 0) {
            throw InputError("--selftest", fmt::format("perf {} has no CoreSight test {}; it has {}", release.version(),
                                                       in_quotes(name), fmt::join(known, ", ")));
        }
    }
    std::erase_if(scripts, [&names](const SelftestScript& script) {
        return !names.empty() && std::ranges::count(names, script.name()) == 0;
    });
    return scripts;
}

void add_selftests(BootFiles& boot, const Release& release, const fs::path& ours) {
    for (const fs::path& part : {shell_tests, perf_core / "scripts/python"}) {
        boot.add(part, release.guest_folder() / part);
    }
    boot.add("", release.tools_folder() / "selftests");
    boot.add("selftests/run", ours / "guest-selftests");
    boot.add("selftests/bin/perf", ours / "guest-perf");
}

std::string selftest_command(const std::string& command, std::span<const SelftestScript> scripts) {
    std::string text = command.empty() ? "" : "sh -c " + single_quoted(command) + " || exit\n";
    text += "exec /selftests/run";
    for (const SelftestScript& script : scripts) {
        text += script.why_left_out.empty() ? " " + single_quoted(script.path.string()) : "";
    }
    return text + '\n';
}

}  // namespace tracefab::guest
