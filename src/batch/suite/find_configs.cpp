#include "batch/suite/find_configs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "config/json_syntax.hpp"
#include "files/output_folder.hpp"
#include "host/folders.hpp"
#include "text/names.hpp"

namespace tracefab {
namespace {

/// Broken JSON counts as a config, so that it fails as one.
bool is_other_json(const std::filesystem::path& file) {
    static constexpr std::array keys_of_configs{"platform", "session", "workload", "linux", "expect"};
    try {
        const Json root = read_json(file);
        return root.kind() != Json::Kind::Object ||
               std::ranges::none_of(keys_of_configs, [&root](const char* key) { return root.find(key) != nullptr; });
    } catch (const InputError&) {
        return false;
    }
}

bool is_report_of_a_run(const std::filesystem::path& file) {
    return file.filename() == "report.json" && std::filesystem::exists(file.parent_path() / manifest_name);
}

void list_json_files(const std::filesystem::path& folder, std::vector<std::filesystem::path>& files) {
    std::error_code failure;
    std::vector<std::filesystem::path> entries(std::filesystem::directory_iterator(folder, failure), {});
    require_success(failure, folder, "listed");
    std::sort(entries.begin(), entries.end());
    for (const std::filesystem::path& entry : entries) {
        if (entry.filename().string().starts_with('.')) {
            continue;
        }
        if (type_at(entry) == std::filesystem::file_type::directory) {
            list_json_files(entry, files);
        } else if (lower_case(entry.extension().string()) == ".json" && !std::filesystem::is_other(entry, failure) &&
                   !is_report_of_a_run(entry)) {
            files.push_back(entry);
        }
    }
}

class ConfigCollector {
public:
    FoundConfigs found;

    void add_folder(const std::filesystem::path& folder) {
        std::vector<std::filesystem::path> files;
        list_json_files(folder, files);
        for (const std::filesystem::path& file : files) {
            if (is_other_json(file)) {
                found.skipped.push_back(file);
            } else {
                add(file, file.lexically_relative(folder), true);
            }
        }
    }

    void add(const std::filesystem::path& file, std::filesystem::path short_path, bool is_from_folder) {
        // A link to a config is another test: its paths are relative to the link.
        if (!seen_.insert(std::filesystem::canonical(std::filesystem::absolute(file).parent_path()) / file.filename())
                 .second) {
            return;
        }
        std::string stem = short_path.replace_extension().string();
        std::replace(stem.begin(), stem.end(), '/', '-');
        std::string name = stem;
        for (unsigned number = 2; !names_.insert(name).second; ++number) {
            name = fmt::format("{}-{}", stem, number);
        }
        found.tests.push_back({file, name, is_from_folder});
    }

private:
    std::set<std::filesystem::path> seen_;
    std::set<std::string> names_{"", ".", ".."};
};

}  // namespace

FoundConfigs find_configs(std::span<const std::string> operands) {
    ConfigCollector collector;
    for (const std::filesystem::path operand : operands) {
        std::error_code failure;
        const bool is_folder = std::filesystem::is_directory(operand, failure);
        require_success(failure, operand, "read");
        if (is_folder) {
            collector.add_folder(operand);
        } else {
            collector.add(operand, operand.filename(), false);
        }
    }
    return std::move(collector.found);
}

}  // namespace tracefab
