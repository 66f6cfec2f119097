#include "models/links/random_fabric.hpp"

#include <algorithm>

#include "models/links/link_bench.hpp"
#include "tracefab/links/async_bridge.hpp"
#include "tracefab/links/resizer.hpp"
#include "tracefab/links/sync_bridge.hpp"

namespace tracefab::test {

template <class Module, class... Arguments>
Module& RandomFabric::make(Arguments&&... arguments) {
    auto owned = std::make_unique<Module>(sc_core::sc_gen_unique_name("part"), std::forward<Arguments>(arguments)...);
    Module& module = *owned;
    modules_.push_back(std::move(owned));
    if constexpr (std::is_base_of_v<Component, Module>) {
        module.attach(ledger);
        components.push_back(&module);
    }
    return module;
}

template <class Bridge>
RandomFabric::End RandomFabric::through(End end, Bridge& bridge) {
    connect(end, bridge.in);
    end.port = &bridge.out;
    return end;
}

RandomFabric::RandomFabric(std::uint64_t seed, const SchedulerParams& pace) : Bench(pace), random_(seed) {
    // Round periods make edges of different clocks coincide, which is where the order of ticks could matter.
    for (unsigned count = pick(1, 3); count != 0; --count) {
        clocks_.emplace_back(scheduler, Time{pick(0, 1) == 0 ? 1000 * pick(1, 3) : pick(900, 3000)});
    }
    for (unsigned count = pick(1, 6); count != 0; --count) {
        ClockDomain& source_clock = pick_clock();
        sources.push_back({&make<ScriptedSource>(source_clock), TraceId{static_cast<std::uint8_t>(count * 13)}});
        ends_.push_back({&sources.back().module->out, &source_clock, 32, {sources.back().id}, {sources.back().id}});
    }
    for (unsigned count = pick(1, 10); count != 0; --count) {
        add_link();
    }
    for (const End& end : ends_) {
        auto& sink = make<RecordingSink>(*end.clock);
        const unsigned percent = pick(20, 120);
        sink.ready = ready_at_random(random_(), percent);
        connect(end, sink.in);
        sinks.push_back({&sink, end.ids});
    }
}

RandomFabric::End RandomFabric::take_end() {
    std::swap(ends_[pick(0, ends_.size() - 1)], ends_.back());
    End end = ends_.back();
    ends_.pop_back();
    return end;
}

void RandomFabric::connect(const End& end, AtbInput& input) {
    auto& checker = make<AtbChecker>(*end.clock, end.width);
    end.port->bind(checker.in);
    checker.out.bind(input);
    checkers.push_back(&checker);
}

RandomFabric::End RandomFabric::on_clock(const End& end, ClockDomain& target) {
    const AsyncBridgeParams params{.depth = pick(1, 8), .synchronizer_stages = pick(0, 3), .width = end.width};
    End result = through(end, make<AsyncBridge>(params, *end.clock, target));
    result.clock = &target;
    return result;
}

RandomFabric::End RandomFabric::at_width(const End& end, unsigned width) {
    End result = through(end, make<Resizer>(ResizerParams{end.width, width, nanoseconds(5) * pick(0, 2)}, *end.clock));
    result.width = width;
    return result;
}

void RandomFabric::add_link() {
    const End end = take_end();
    switch (pick(0, 6)) {
        case 0:
            ends_.push_back(through(end, make<SyncBridge>(SyncBridgeParams{pick(1, 3), end.width}, *end.clock)));
            break;
        case 1: ends_.push_back(on_clock(end, pick_clock())); break;
        case 2: ends_.push_back(at_width(end, 8U << pick(0, 4))); break;
        case 3:
        case 4: add_replicator(end); break;
        default: add_funnel(end);
    }
}

void RandomFabric::add_funnel(End first) {
    const FunnelParams params{.programmable = pick(0, 3) != 0,
                              .inputs = pick(1, 4),
                              .width = first.width,
                              .disabled_input = static_cast<DisabledInput>(pick(0, 1))};
    auto& merger = make<Funnel>(params, *first.clock);
    connect(first, merger.input(0));
    for (unsigned input = 1; input < params.inputs && !ends_.empty(); ++input) {
        End other = take_end();
        // Two copies of one stream may not meet. The input stays unconnected.
        const auto is_in_first = [&first](TraceId id) { return first.unfiltered_ids.contains(id); };
        if (std::any_of(other.unfiltered_ids.begin(), other.unfiltered_ids.end(), is_in_first)) {
            ends_.push_back(other);
            continue;
        }
        other = other.clock == first.clock ? other : on_clock(other, *first.clock);
        other = other.width == first.width ? other : at_width(other, first.width);
        connect(other, merger.input(input));
        first.ids.merge(other.ids);
        first.unfiltered_ids.merge(other.unfiltered_ids);
    }
    if (RegisterFile* registers = merger.registers()) {
        unlock(*registers);
        write_register(*registers, funnel::functl, funnel::input_enables.mask() | funnel::hold_time.of(pick(0, 15)));
        write_register(*registers, funnel::prictl, pick(0, 1) == 0 ? 0 : pick(0, funnel::prictl.writable));
        funnels.push_back(&merger);
    }
    first.port = &merger.out;
    ends_.push_back(first);
}

void RandomFabric::add_replicator(const End& end) {
    auto& splitter = make<Replicator>(ReplicatorParams{pick(0, 1) == 0, end.width}, *end.clock);
    connect(end, splitter.in);
    for (unsigned output = 0; output < replicator::outputs; ++output) {
        End branch = end;
        branch.port = &splitter.output(output);
        if (RegisterFile* registers = splitter.registers()) {
            const unsigned filter = pick(0, 1) == 0 ? 0 : pick(0, 0xFF);
            unlock(*registers);
            write_register(*registers, replicator::idfilter[output], filter);
            std::erase_if(branch.ids, [filter](TraceId id) { return (filter >> (raw(id) / 16U) & 1U) != 0; });
        }
        ends_.push_back(branch);
    }
    if (splitter.registers() != nullptr) {
        replicators.push_back(&splitter);
    }
}

}  // namespace tracefab::test
