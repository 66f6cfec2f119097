#include "report/probes/wave_plan.hpp"

#include <sstream>

#include "config/quantities.hpp"
#include "text/names.hpp"

namespace tracefab {
namespace {

bool has_ports(const ComponentDescription& component) {
    return component.type->inputs.exists() || component.type->outputs.exists();
}

void choose_components(const std::string& name, const Place& place, const PlatformDescription& platform,
                       WavePlan& plan) {
    const ComponentDescription* named = platform.find(name);
    if (named != nullptr && !has_ports(*named)) {
        throw place.error(named->name + " carries no trace, so it has no waves; name a source, link, sink or bus");
    }
    const bool is_all = named == nullptr && lower_case(name) == "all";
    Names known{"all"};
    for (const ComponentDescription& component : platform.components) {
        if (has_ports(component)) {
            known.push_back(component.name);
            if (is_all || &component == named) {
                plan.components.insert(platform.index_of(component));
            }
        }
    }
    if (named == nullptr && !is_all) {
        throw place.error(unknown_name("component", name, known));
    }
}

void read_window(const Json& window, WavePlan& plan) {
    const std::string& text = window.string();
    const std::size_t dots = text.find("..");
    if (dots == std::string::npos) {
        throw window.error("write FROM..TO, such as 1ms..1.2ms; either end may be left out");
    }
    const auto time_or = [&window](const std::string& part, Time otherwise) {
        return part.find_first_not_of(' ') == std::string::npos
                   ? otherwise
                   : parse_time({Json::Kind::String, part, window.place()});
    };
    plan.from = time_or(text.substr(0, dots), plan.from);
    plan.to = time_or(text.substr(dots + 2), plan.to);
    if (plan.to <= plan.from) {
        throw window.error("the window must end after it begins");
    }
}

}  // namespace

std::optional<WavePlan> plan_waves(const WaveRequest& request, const PlatformDescription& platform) {
    if (request.components.empty()) {
        if (request.window) {
            throw request.window->error("a window needs waves; name their components, or all");
        }
        return std::nullopt;
    }
    WavePlan plan;
    for (const Json& list : request.components) {
        std::istringstream names(list.string() + ",");
        for (std::string name; std::getline(names, name, ',');) {
            choose_components(std::string(trimmed(name)), list.place(), platform, plan);
        }
    }
    if (request.window) {
        read_window(*request.window, plan);
    }
    return plan;
}

}  // namespace tracefab
