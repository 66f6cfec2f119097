#include "batch/sweep/journal.hpp"

#include <fmt/core.h>

#include <random>
#include <set>
#include <sstream>

#include "batch/sweep/inputs.hpp"
#include "config/json_syntax.hpp"
#include "config/json_writer.hpp"
#include "config/object_reader.hpp"
#include "config/quantities.hpp"
#include "host/binary_file.hpp"
#include "host/folders.hpp"
#include "host/lists.hpp"

namespace tracefab::sweep {
namespace {

/// The first had no "failed".
constexpr std::uint64_t journal_format = 2;

/// Tells a whole line from one that is cut, damaged, or of other inputs.
std::string seal_of(const std::string& inputs, const std::string& id, const std::string& text) {
    return digest_of(inputs + id + text);
}

Unmet read_unmet(const Json& object) {
    const ObjectReader keys(object, {"path", "message"});
    return {keys.get("path").string(), keys.get("message").string()};
}

}  // namespace

Json unmet_json(const std::vector<Unmet>& failed) {
    return Json::array_of(
        failed, [](const Unmet& each) { return Json::object().add("path", each.path).add("message", each.message); });
}

std::string result_as_text(const PointResult& result) {
    return one_line_json(Json::object()
                             .add("format", journal_format)
                             .add("status", status_names.at(raw(result.status)))
                             .add("reason", result.reason)
                             .add("failed", unmet_json(result.failed))
                             .add("warnings", Json::array_of(result.warnings))
                             .add("measures", Json::array_of(result.measures)));
}

PointResult result_from_text(std::string_view text) {
    const Json root = parse_json(text, "a point's result");
    check_format(root, journal_format);
    const ObjectReader keys(root, {"format", "status", "reason", "failed", "warnings", "measures"});
    const Json* failed = keys.find("failed");
    return {.status = static_cast<TestStatus>(parse_choice(keys.get("status"), status_names, "status")),
            .reason = keys.get("reason").string(),
            .failed = failed != nullptr ? list_of(failed->elements(), read_unmet) : std::vector<Unmet>{},
            .warnings = list_of(keys.get("warnings").elements(), &Json::string),
            .measures = keys.get("measures").elements()};
}

void Journal::read() {
    std::error_code failure;
    const std::set<std::filesystem::path> files(std::filesystem::directory_iterator(folder_, failure), {});
    if (failure != std::errc::no_such_file_or_directory) {
        require_success(failure, folder_, "listed");
    }
    for (const std::filesystem::path& file : files) {
        const Bytes content = read_whole_file(file);
        std::istringstream lines(std::string(content.begin(), content.end()));
        for (std::string line; std::getline(lines, line);) {
            std::istringstream fields(line);
            std::string seal;
            std::string id;
            std::string text;
            if (std::getline(fields >> seal >> id >> std::ws, text) && seal == seal_of(inputs_, id, text)) {
                remember(id, result_from_text(text));
            }
        }
    }
}

void Journal::adopt(const std::filesystem::path& other_folder) {
    Journal other(other_folder, inputs_);
    other.read();
    for (const auto& [id, result] : other.results_) {
        if (remember(id, result)) {
            append(id, result);
        }
    }
}

void Journal::forget_unfinished() {
    std::erase_if(results_, [](const auto& entry) { return !entry.second.is_finished(); });
}

void Journal::add(const std::string& key, const PointResult& result) {
    append(digest_of(key), result);
    remember(digest_of(key), result);
}

const PointResult* Journal::find(const std::string& key) const {
    const auto entry = results_.find(digest_of(key));
    return entry != results_.end() ? &entry->second : nullptr;
}

bool Journal::remember(const std::string& id, const PointResult& result) {
    const auto [entry, is_new] = results_.try_emplace(id, result);
    const bool is_better = !entry->second.is_finished() && result.is_finished();
    if (is_better) {
        entry->second = result;
    }
    return is_new || is_better;
}

void Journal::append(const std::string& id, const PointResult& result) {
    if (own_file_.empty()) {
        create_folders(folder_);
        // Process IDs repeat across the machines that share a folder.
        std::random_device random;
        own_file_ = folder_ / fmt::format("{:08x}{:08x}", random(), random());
    }
    const std::string text = result_as_text(result);
    FileWriter writer(own_file_, FileWriter::Mode::Append);
    writer.write(fmt::format("{} {} {}\n", seal_of(inputs_, id, text), id, text));
    writer.close();
}

}  // namespace tracefab::sweep
