#include "end_to_end/tool.hpp"

#include <sstream>

#include "config/json_syntax.hpp"
#include "support/catch.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {

std::string tracefab_program() {
    return quoted_word(build_dir() / "bin/tracefab");
}

std::string shipped(const std::string& name) {
    return quoted_word(source_dir() / name);
}

CommandResult Workspace::shell(const std::string& command) const {
    return test::shell("cd " + quoted_word(folder_.path()) + " && " + command);
}

CommandResult Workspace::run_sort(const std::string& arguments, int status) const {
    return run("--platform juno --workload " + shipped("traces/sort.tfr") + " " + arguments, status);
}

CommandResult Workspace::run_variant(const std::string& config, const std::string& arguments) const {
    CommandResult result = tracefab("run " + shipped("configs/" + config) + " " + arguments);
    INFO(arguments << "\n" << result.out << result.err);
    REQUIRE(result.status <= 1);
    return result;
}

CommandResult Workspace::run(const std::string& arguments, int status) const {
    CommandResult result = tracefab("run " + arguments);
    INFO(arguments << "\n" << result.out << result.err);
    REQUIRE(result.status == status);
    return result;
}

Json Workspace::report(const std::string& path) const {
    const Json root = read_json(out() / "report.json");
    const Json* value = &root;
    std::istringstream keys(path);
    for (std::string key; value != nullptr && std::getline(keys, key, '.');) {
        value = value->kind() == Json::Kind::Array ? &value->elements().at(std::stoul(key)) : value->find(key);
    }
    return value != nullptr ? *value : Json();
}

std::uint64_t Workspace::count(const std::string& path) const {
    const Json value = report(path);
    return value.kind() == Json::Kind::Null ? 0 : std::stoull(value.scalar(), nullptr, 0);
}

Json Workspace::wait(const std::string& component, const std::string& name) const {
    const Json waits = report("waits");
    for (const Json& entry : waits.elements()) {
        if (entry.find("component")->string() == component && entry.find("name")->string() == name) {
            return entry;
        }
    }
    throw std::runtime_error("the report has no wait for " + name + " of " + component);
}

std::string Workspace::writes_to(const std::string& component) const {
    return shell("awk -F, '$3 == \"" + component + R"(" && $5 == "write" && $4 !~ /^(LAR|CLAIM)/ )" +
                 R"({ sub(/0x0*/, "", $6); printf "%s=%s ", $4, $6 == "" ? 0 : $6 }' out/registers.csv)")
        .out;
}

Addresses Workspace::by_perf(const std::string& options) const {
    const PerfVerdict verdict = judge_with_perf(out(), options);
    CHECK_THAT(verdict.messages, Catch::Equals(""));
    REQUIRE(verdict.by_tid.size() <= 1);
    return verdict.by_tid.empty() ? Addresses{} : verdict.by_tid.begin()->second;
}

Addresses Workspace::by_lister(const std::string& options) const {
    const ListerVerdict verdict = judge_with_lister(out(), options);
    CHECK_THAT(verdict.errors, Catch::Equals(std::vector<std::string>{}));
    return verdict.addresses();
}

Addresses Workspace::by_decode() const {
    std::istringstream lines(tracefab("decode out --pcs").out);
    Addresses addresses;
    for (std::string task, address; lines >> task >> address;) {
        addresses.push_back(std::stoull(address, nullptr, 16));
    }
    return addresses;
}

Addresses recorded_addresses(const std::filesystem::path& recording) {
    Addresses addresses;
    Replay replay(recording);
    for (const CpuEvent* event = replay.peek(); event != nullptr; event = replay.peek()) {
        const auto* block = std::get_if<Block>(event);
        for (std::uint32_t index = 0; block != nullptr && index < block->count; ++index) {
            addresses.push_back(raw(block->address_of(index)));
        }
        replay.pop();
    }
    return addresses;
}

const Addresses& shipped_sort_addresses() {
    static const Addresses addresses = recorded_addresses(source_dir() / "traces/sort.tfr");
    return addresses;
}

Addresses user_part(Addresses all) {
    std::erase_if(all, [](std::uint64_t address) { return address > INT64_MAX; });
    return all;
}

Addresses tail_of(const Addresses& all, std::size_t count) {
    REQUIRE(count <= all.size());
    return {all.end() - static_cast<std::ptrdiff_t>(count), all.end()};
}

}  // namespace tracefab::test
