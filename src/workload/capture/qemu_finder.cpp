#include "workload/capture/qemu_finder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <optional>
#include <set>

#include "files/elf/elf.hpp"
#include "host/child_process.hpp"
#include "host/folders.hpp"
#include "host/input_error.hpp"
#include "host/user_cache.hpp"
#include "qemu/capture/targets.hpp"
#include "qemu/plugin_options.hpp"
#include "text/names.hpp"

namespace tracefab {
namespace {

std::vector<std::filesystem::path> qemu_candidates(const QemuWanted& wanted) {
    std::vector<std::filesystem::path> folders = search_folders();
    if (!user_cache().empty()) {
        for (const std::string_view package : {qemu_user_package, qemu_system_package}) {
            folders.push_back(prepared_qemu_folder(package) / "bin");
        }
    }
    std::vector<std::filesystem::path> found;
    std::set<std::filesystem::path> seen;
    for (const std::filesystem::path& folder : folders) {
        for (const std::string& name : wanted.names) {
            if (is_executable(folder / name) && seen.insert(std::filesystem::canonical(folder / name)).second) {
                found.push_back(std::filesystem::absolute(folder / name));
            }
        }
    }
    return found;
}

std::string first_words_of(const BriefRun& run) {
    return run.output.empty() ? "it says nothing" : run.output.substr(0, run.output.find('\n'));
}

/// Where a QEMU that has passed its trial is noted, since asking it again takes as long as a short capture.
class PassedQemu {
public:
    explicit PassedQemu(const Qemu& qemu) {
        // What a script starts may change while it stays the same.
        if (!user_cache().empty() && is_elf_file(qemu.program)) {
            note_ = user_cache() / "passed" / qemu.program.filename();
            files_ = describe(qemu.program) + describe(qemu.plugin);
        }
    }

    std::optional<QemuRelease> release() const {
        std::ifstream note(note_);
        QemuRelease release{};
        std::string files;
        note >> release[0] >> release[1] >> release[2];
        return std::getline(note, files) && files == files_ ? std::optional(release) : std::nullopt;
    }
    void note(const QemuRelease& release) const {
        // A note that is not written, or only in part, just leads to another trial.
        if (std::error_code ignored; !note_.empty()) {
            std::filesystem::create_directories(note_.parent_path(), ignored);
            std::ofstream(note_) << fmt::format("{} {} {}{}\n", release[0], release[1], release[2], files_);
        }
    }

private:
    static std::string describe(const std::filesystem::path& file) {
        return fmt::format(" {} {} {}", file.string(), file_size(file),
                           last_write_time(file).time_since_epoch().count());
    }

    std::filesystem::path note_;
    std::string files_;
};

/// Fills in the release. Returns why this QEMU will not do, if it will not.
std::optional<std::string> fault_of_qemu(Qemu& qemu, const QemuWanted& wanted) {
    const BriefRun asked = run_briefly({qemu.program, "-version"});
    auto& [major, minor, patch] = qemu.release;
    const std::size_t at = std::min(asked.output.find(" version "), asked.output.size());
    if (std::sscanf(asked.output.c_str() + at, " version %d.%d.%d", &major, &minor, &patch) < 2) {
        return fmt::format("does not tell its version ({})", first_words_of(asked));
    }
    const std::string is = "is " + qemu.name();
    if (const std::string_view objection = wanted.objection_to(qemu.release); !objection.empty()) {
        return fmt::format("{}, {}", is, objection);
    }
    // qemu-user wants the name of a program before it looks at plugins.
    std::vector<std::string> trial{qemu.program, "-plugin",
                                   qemu.plugin_option(fmt::format("{}on", qemu::trial_argument)), "/dev/null"};
    if (qemu.program.filename().string().starts_with("qemu-system")) {
        trial.back() = "-nodefaults";
        trial.insert(trial.end(), {"-machine", "none", "-display", "none"});
    }
    const BriefRun tried = run_briefly(trial);
    const int status = tried.ending.by_signal ? 0 : tried.ending.number;
    if (status == qemu::trial_passed) {
        return std::nullopt;
    }
    if (status == qemu::trial_too_new) {
        return is + ", whose plugin interface is newer than tracefab knows";
    }
    const bool lacks_option = tried.output.find("unknown option") != std::string::npos ||
                              tried.output.find("plugin interface not enabled") != std::string::npos;
    return lacks_option ? is + ", built without plugins"
                        : fmt::format("{}, and does not load our plugin ({})", is, first_words_of(tried));
}

}  // namespace

std::string with_commas_doubled(const std::string& text) {
    return replaced(text, ',', ",,");
}

std::string Qemu::name() const {
    return fmt::format("QEMU {}.{}.{}", release[0], release[1], release[2]);
}

std::string Qemu::plugin_option(const std::string& arguments) const {
    // Each QEMU takes a range of versions, and this is within it.
    const int version = release >= QemuRelease{11, 1}   ? 7
                        : release >= QemuRelease{11, 0} ? 6
                        : release >= QemuRelease{9, 0}  ? 2
                                                        : 1;
    return fmt::format("file={},{},{}{}", with_commas_doubled(plugin), arguments, qemu::version_argument, version);
}

QemuWanted qemu_user_for(const Isa& isa, const std::filesystem::path& plugin) {
    const std::string target(qemu::target_for(isa).name);
    // The second is conda-forge's name.
    return {{"qemu-" + target, "qemu-execve-" + target},
            plugin,
            "tracefab capture --prepare",
            [](QemuRelease release) -> std::string_view {
                return release < QemuRelease{7, 2} ? "older than 7.2" : "";
            }};
}

std::filesystem::path prepared_qemu_folder(std::string_view package) {
    return required_user_cache() / package;
}

Qemu find_qemu(const QemuWanted& wanted) {
    if (!is_file(wanted.plugin)) {
        throw InputError(wanted.plugin.string(), "the QEMU plugin is missing; build or install tracefab again");
    }
    std::string faults;
    for (const std::filesystem::path& program : qemu_candidates(wanted)) {
        Qemu qemu{program, std::filesystem::absolute(wanted.plugin)};
        const PassedQemu passed(qemu);
        if (const std::optional<QemuRelease> release = passed.release();
            release && wanted.objection_to(*release).empty()) {
            qemu.release = *release;
            return qemu;
        }
        const std::optional<std::string> fault = fault_of_qemu(qemu, wanted);
        if (!fault) {
            passed.note(qemu.release);
            return qemu;
        }
        faults += fmt::format("{}{} {}", faults.empty() ? "" : "; ", program.string(), *fault);
    }
    throw InputError(wanted.names.front(),
                     fmt::format("{}; run `{}` once, which fetches one that will do",
                                 faults.empty() ? "it is not in PATH" : faults, wanted.prepare_command));
}

}  // namespace tracefab
