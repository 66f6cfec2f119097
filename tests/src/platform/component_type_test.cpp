#include "platform/component_type.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "catalogue/component_types.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

ComponentType shipped_type(std::string_view name) {
    const ComponentTypes types = shipped_types();
    return *std::ranges::find(types, name, &ComponentType::name);
}

/// Checks the shipped table with one more type, which is a changed copy of one of them.
void check_with_copy_of(std::string_view name, const std::function<void(ComponentType&)>& change) {
    std::vector<ComponentType> types(shipped_types().begin(), shipped_types().end());
    types.push_back(shipped_type(name));
    types.back().name = "own";
    change(types.back());
    check_types(types);
}

TEST_CASE("every source, link and sink of the table is whole, also under another name") {
    for (const ComponentType& type : shipped_types()) {
        if (type.is_on_trace_path()) {
            CHECK_NOTHROW(check_with_copy_of(type.name, [](ComponentType& /*copy*/) {}));
        }
    }
}

TEST_CASE("a type that lacks something is refused, with what it lacks") {
    const auto refused = [](std::string_view name, const std::string& cause,
                            const std::function<void(ComponentType&)>& change) {
        CHECK_THROWS_WITH(check_with_copy_of(name, change), Catch::Contains(cause));
    };
    for (const std::string_view name : {"etm4", "funnel", "etf"}) {
        refused(name, R"("own" has registers but no .driver)", [](auto& type) { type.driver = {}; });
    }
    refused("etb", "another .role", [](auto& type) { type.driver = shipped_type("funnel").driver; });
    refused("funnel", "no .base", [](auto& type) { type.base = Base::None; });
    refused("etb", "Base::Required", [](auto& type) { type.base = Base::Optional; });
    refused("etb", ".store", [](auto& type) { type.store = Store::None; });
    refused("etb", "axi_master", [](auto& type) { type.store = Store::Memory; });
    refused("etm4", ".traces", [](auto& type) { type.traces = nullptr; });
    refused("funnel", "no .model", [](auto& type) { type.model = {}; });
    refused("funnel", "no .inputs", [](auto& type) { type.inputs = {}; });
    refused("etm4", "no .outputs", [](auto& type) { type.outputs = {}; });
    refused("resizer", R"(no parameter "width")", [](auto& type) { type.inputs = atb_in; });
    refused("sync_bridge", R"(no parameter "inputs")", [](auto& type) { type.inputs.count_parameter = "inputs"; });
    refused("funnel", "twice", [](auto& type) { type.name = "etr"; });
    refused("funnel", "small letters", [](auto& type) { type.name = "My Link"; });
    refused("memory", "must be a source, a link or a sink", [](auto& /*type*/) {});
}

}  // namespace
}  // namespace tracefab::test
