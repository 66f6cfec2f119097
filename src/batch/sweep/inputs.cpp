#include "batch/sweep/inputs.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "files/manifest.hpp"
#include "platform/description/load.hpp"
#include "software/guest/device_tree.hpp"
#include "text/wording.hpp"

namespace tracefab::sweep {
namespace {

std::string stamp_of(const std::filesystem::path& file) {
    struct stat status {};
    if (stat(file.c_str(), &status) != 0) {
        return "";
    }
    return fmt::format("{} {} {} {}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace

std::string digest_of(std::string_view text) {
    std::uint64_t fnv1a = 0xcbf29ce484222325;
    for (const unsigned char letter : text) {
        fnv1a = (fnv1a ^ letter) * 0x100000001b3;
    }
    return fmt::format("{:016x}", fnv1a);
}

std::string content_mark(const std::filesystem::path& file) {
    const Fingerprint fingerprint = fingerprint_of(file);
    return fmt::format("{} bytes, CRC {:08x}", fingerprint.size, fingerprint.crc32);
}

Inputs::Inputs(const Plan& plan, const Installation& installation) {
    const RunConfig& config = plan.request.base;
    // Points are forks of this process, so a new program on disk cannot reach them.
    marks_.add("the build of tracefab", content_mark("/proc/self/exe"));
    watch("the config", plan.request.config);
    watch_platforms(plan, installation);
    if (const auto* workload = std::get_if<std::filesystem::path>(&config.workload)) {
        watch_workload(*workload);
    } else if (const auto* command = std::get_if<RunConfig::Command>(&config.workload)) {
        marks_.add("the program", content_mark(command->front()));
    }
    for (std::size_t index = 0; config.script && index < config.script->files.size(); ++index) {
        watch(index == 0 ? "the script" : fmt::format("the script's include {}", index), config.script->files[index]);
    }
    if (config.guest) {
        watch_guest(plan, installation);
    }
}

void Inputs::watch_workload(const std::filesystem::path& path) {
    if (!std::filesystem::is_directory(path)) {
        watch("the workload", path);
        return;
    }
    // The sweep runs on its own import, so the images of a perf.data cannot change under it.
    std::set<std::filesystem::path> files;
    for (const std::filesystem::path& folder : {path, path / "snapshot"}) {
        std::error_code absent;
        std::copy_if(std::filesystem::directory_iterator(folder, absent), {}, std::inserter(files, files.end()),
                     [](const std::filesystem::directory_entry& entry) { return entry.is_regular_file(); });
    }
    for (const std::filesystem::path& file : files) {
        watch("the workload's " + printable(file.lexically_relative(path).string()), file);
    }
}

void Inputs::watch_platforms(const Plan& plan, const Installation& installation) {
    const bool are_varied = std::ranges::any_of(plan.knobs(), &Knob::is_platform);
    std::map<std::string, std::filesystem::path> files;  // By role, so that the order of the axis plays no part.
    for (const RunConfig& config : plan.bases) {
        files[are_varied ? "the platform " + json_string(config.platform->string()) : "the platform"] =
            find_platform(*config.platform, installation.platforms(), config.platform_relative_to);
    }
    std::string roles;
    for (const auto& [role, file] : files) {
        const std::vector<std::filesystem::path> sources = platform_sources(file, installation.platforms());
        for (std::size_t index = 0; index < sources.size(); ++index) {
            watch(index == 0 ? role : fmt::format("{}'s base {}", role, index), sources[index]);
        }
        roles += role;
    }
    if (are_varied) {
        marks_.add("the list of platforms", digest_of(roles));
    }
}

void Inputs::watch_guest(const Plan& plan, const Installation& installation) {
    std::vector<std::string> drivers;
    for (const PlatformDescription& platform : plan.platforms) {
        for (const std::string& module : guest::drivers_for(platform)) {
            if (std::ranges::count(drivers, module) == 0) {
                drivers.push_back(module);
            }
        }
    }
    const guest::BootFiles boot(plan.request.base.guest->supplies, drivers, installation.guest_init());
    watch("the guest's kernel", boot.kernel);
    std::string names;
    for (const auto& [name, file] : boot.root) {
        names += name + '\0';
        if (std::filesystem::is_directory(file)) {
            stamps_.emplace(file, stamp_of(file));
        } else {
            watch("the guest's /" + printable(name), file);
        }
    }
    marks_.add("the list of the guest's files", digest_of(names));
}

void Inputs::watch(const std::string& role, const std::filesystem::path& file) {
    stamps_.emplace(file, stamp_of(file));
    marks_.add(role, content_mark(file));
}

// Equal content would prove nothing: a point may have read what was there in between.
void Inputs::require_unchanged() const {
    for (const auto& [file, stamp] : stamps_) {
        if (stamp_of(file) != stamp) {
            throw InputError(file.string(),
                             "it was touched during the sweep; if its content is as it was, the same command resumes");
        }
    }
}

}  // namespace tracefab::sweep
