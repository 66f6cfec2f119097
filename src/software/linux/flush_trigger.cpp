#include "software/linux/flush_trigger.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "config/quantities.hpp"
#include "files/elf/symbols.hpp"
#include "platform/description/trigger_wires.hpp"
#include "text/names.hpp"

namespace tracefab::os {
namespace {

constexpr Field flush_channel{0};

unsigned number_among(std::span<const std::string_view> pins, std::string_view pin) {
    return static_cast<unsigned>(std::ranges::find(pins, pin) - pins.begin());
}

bool is_address(const Json& target) {
    return target.scalar().empty() || std::isdigit(static_cast<unsigned char>(target.scalar().front())) != 0;
}

Address read_address(const Json& target) {
    const Address address{parse_count(target)};
    if (raw(address) % sizeof(std::uint32_t) != 0) {
        throw target.error("no instruction lies there, since it is not a multiple of 4");
    }
    return address;
}

}  // namespace

FlushTrigger plan_flush_trigger(const PlatformDescription& firmware, std::span<const Path> paths, const Json& target) {
    if (paths.empty()) {
        throw target.error("only an ETM can raise the event, and the session has none");
    }
    if (is_address(target)) {
        read_address(target);
    }
    const std::vector<TriggerWire> wires = all_trigger_wires(firmware);
    const auto wire_at = [&](TriggerEnd TriggerWire::*side, const ComponentDescription& owner, std::string_view pin) {
        const auto wire = std::ranges::find(wires, TriggerEnd{firmware.index_of(owner), pin}, side);
        if (wire == wires.end()) {
            throw target.error(fmt::format("{}.{} is wired to no CTI; use a platform such as juno", owner.name, pin));
        }
        return *wire;
    };
    const auto pins_of = [&firmware](const TriggerEnd& end) {
        return firmware.components[end.component].type->triggers;
    };
    FlushTrigger trigger{target};
    for (const Path& path : paths) {
        const TriggerEnd input = wire_at(&TriggerWire::from, *path.source, "extout0").to;
        trigger.ctis[input.component].of_inputs.at(number_among(pins_of(input).inputs, input.pin)) =
            flush_channel.mask();
    }
    const TriggerEnd output = wire_at(&TriggerWire::to, *paths.front().sink, "flushin").from;
    trigger.ctis[output.component].of_outputs.at(number_among(pins_of(output).outputs, output.pin)) =
        flush_channel.mask();
    return trigger;
}

Address FlushTrigger::address_in(std::span<const Mapping> code) const {
    if (is_address(target)) {
        return read_address(target);
    }
    std::set<std::uint64_t> found;
    std::vector<std::string> known;
    for (const Mapping& mapping : code) {
        for (const CodeSymbol& symbol : mapping.file ? code_symbols(*mapping.file) : std::vector<CodeSymbol>{}) {
            const std::uint64_t into = symbol.offset - mapping.file_offset;
            known.push_back(readable_name(symbol.name));
            if (into < mapping.size && (symbol.name == target.scalar() || known.back() == target.scalar())) {
                found.insert(raw(mapping.start) + into);
            }
        }
    }
    if (found.size() > 1) {
        throw target.error(fmt::format("several functions have that name; give one of their addresses: {:#x}",
                                       fmt::join(found, ", ")));
    }
    if (found.empty()) {
        const auto near = nearest_name(target.scalar(), Names(known.begin(), known.end()));
        throw target.error(fmt::format("neither the program as it starts nor the kernel has a function {}; {}",
                                       in_quotes(target.scalar()),
                                       near ? "did you mean " + in_quotes(*near) + "?" : "give its address"));
    }
    return Address{*found.begin()};
}

}  // namespace tracefab::os
