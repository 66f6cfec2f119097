#include "software/script/source.hpp"

#include <set>

#include "config/json_syntax.hpp"
#include "config/object_reader.hpp"
#include "config/quantities.hpp"
#include "software/script/expression.hpp"

namespace tracefab::script {
namespace {

constexpr std::uint64_t script_format = 1;
constexpr std::size_t most_included_files = 64;

std::filesystem::path file_named(const Json& name, const std::filesystem::path& beside) {
    std::filesystem::path file = beside.parent_path() / name.string();
    if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) {
        throw name.error("there is no file " + in_quotes(file.string()) +
                         "; a path is relative to the file that gives it");
    }
    return file;
}

class SourceReader {
public:
    Source read(const Json& root, const std::filesystem::path& file) {
        const ObjectReader keys(
            root, {"format", "description", "include", "constants", "procedures", "max_steps", "steps", "cpus"});
        source_.name = file.filename().string();
        add_definitions(root, file);
        const Json* steps = keys.find("steps");
        const Json* cpus = keys.find("cpus");
        if ((steps == nullptr) == (cpus == nullptr)) {
            throw root.error(R"(give either "steps", which CPU 0 runs, or "cpus", with a list of steps for each)");
        }
        source_.cpus = cpus != nullptr ? cpus->members() : std::vector<JsonMember>{{"0", steps->place(), *steps}};
        if (source_.cpus.empty()) {
            throw cpus->error(R"(name a CPU and its steps, such as {"cpu0": [{"delay": "1 us"}]})");
        }
        if (const Json* most = keys.find("max_steps")) {
            source_.max_steps = parse_count(*most);
        }
        return std::move(source_);
    }

private:
    /// A file's own definitions come after those that it includes, and so replace them.
    void add_definitions(const Json& root, const std::filesystem::path& file) {
        source_.files.push_back(file);
        if (const Json* names = root.find("include")) {
            for (const Json& name : names->kind() == Json::Kind::Array ? names->elements() : std::vector{*names}) {
                include(name, file);
            }
        }
        if (const Json* constants = root.find("constants")) {
            for (const JsonMember& constant : constants->members()) {
                source_.constants[checked_name(constant.key, constant.place)] = constant.value;
            }
        }
        if (const Json* procedures = root.find("procedures")) {
            for (const JsonMember& procedure : procedures->members()) {
                ObjectReader(procedure.value, {"description", "parameters", "steps"}).get("steps").elements();
                source_.procedures[procedure.key] = procedure.value;
            }
        }
    }

    void include(const Json& name, const std::filesystem::path& beside) {
        const std::filesystem::path file = file_named(name, beside);
        if (!included_.insert(std::filesystem::canonical(file)).second) {
            return;
        }
        if (included_.size() > most_included_files) {
            throw name.error("a script can include at most " + std::to_string(most_included_files) + " files");
        }
        const Json root = read_json(file);
        check_format(root, script_format);
        if (root.find("steps") != nullptr || root.find("cpus") != nullptr) {
            throw name.error("this file has steps of its own; include only files of constants and procedures");
        }
        const ObjectReader keys(root, {"format", "description", "include", "constants", "procedures"});
        add_definitions(root, file);
    }

    Source source_;
    std::set<std::filesystem::path> included_;
};

}  // namespace

Source read_source(const std::filesystem::path& file) {
    const Json root = read_json(file);
    check_format(root, script_format);
    if (root.find("platform") != nullptr || root.find("script") != nullptr) {
        throw root.error("this is a config, not a script; give it to `tracefab run` without --script");
    }
    if (root.find("programs") != nullptr) {
        throw root.error("this is a workload script, not a register script; give it to --workload");
    }
    return SourceReader().read(root, file);
}

Source read_source(const Json& value, const std::filesystem::path& config) {
    if (value.kind() != Json::Kind::Object) {
        return read_source(file_named(value, config));
    }
    if (value.find("format") != nullptr) {
        check_format(value, script_format);
    }
    return SourceReader().read(value, config);
}

}  // namespace tracefab::script
