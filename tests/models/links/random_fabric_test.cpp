#include "models/links/random_fabric.hpp"

#include <map>
#include <sstream>

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Random traffic, flushes and sync requests on a RandomFabric, until all is sent and a last flush has emptied it.
class RandomRun : public RandomFabric {
public:
    struct Flush {
        std::size_t number = 0;  ///< Among its sink's.
        const Sink* sink = nullptr;
        std::map<TraceId, std::uint64_t> queued;  ///< Bytes of each source when it was asked for.
    };

    RandomRun(std::uint64_t seed, const SchedulerParams& pace, bool reprogram) : RandomFabric(seed, pace) {
        for (unsigned step = 0; step < 40; ++step) {
            run_for(Time{pick(0, 1) == 0 ? 1000 * pick(1, 20) : pick(1, 20'000)});
            add_traffic();
            add_request();
            if (reprogram) {
                change_a_register();
            }
            note_counters();
        }
        for (Funnel* merger : funnels) {
            write_register(*merger->registers(), funnel::functl, funnel::input_enables.mask());
        }
        finish_flushes();
        for (const Sink& sink : sinks) {
            flush(sink);
        }
        finish_flushes();
        note_counters();
        note_arrivals();
    }

    std::vector<Flush> flushes;
    std::ostringstream history;  ///< Everything that can be observed.

private:
    bool is_flushing(const Sink& sink) { return sink.module->flushed_at.size() < flushes_asked_[sink.module]; }

    void add_traffic() {
        const Source& source = sources[pick(0, sources.size() - 1)];
        const unsigned beats = pick(0, 10);
        source.module->queue(source.id, beats, pick(0, 2) == 0 ? pick(1, 4) : 4);
    }
    void add_request() {
        const Sink& sink = sinks[pick(0, sinks.size() - 1)];
        if (pick(0, 3) == 0) {
            sink.module->in.request_sync();
        } else if (pick(0, 1) == 0 && !is_flushing(sink)) {
            flush(sink);
        }
    }
    void flush(const Sink& sink) {
        flushes.push_back({flushes_asked_[sink.module]++, &sink});
        for (const Source& source : sources) {
            flushes.back().queued[source.id] = source.module->bytes_queued();
        }
        sink.module->flush();
    }
    void change_a_register() {
        if (!funnels.empty() && pick(0, 1) == 0) {
            RegisterFile& registers = *funnels[pick(0, funnels.size() - 1)]->registers();
            write_register(registers, funnel::functl, pick(0, funnel::functl.writable));
        } else if (!replicators.empty()) {
            RegisterFile& registers = *replicators[pick(0, replicators.size() - 1)]->registers();
            const Register filter = replicator::idfilter[pick(0, 1)];
            write_register(registers, filter, pick(0, filter.writable));
        }
    }
    void finish_flushes() {
        const Time limit = scheduler.now() + microseconds(100);
        for (const Sink& sink : sinks) {
            while (is_flushing(sink) && scheduler.now() < limit) {
                run_for(nanoseconds(50));
            }
            REQUIRE_FALSE(is_flushing(sink));
        }
    }
    void note_counters() {
        const ByteAccount account = ledger.audit();
        history << account.delivered << ' ' << account.repeated << ' ' << account.total_lost();
        for (const Component* component : components) {
            for (const Counter& entry : component->counters()) {
                history << ' ' << entry.value;
            }
        }
        history << '\n';
    }
    void note_arrivals() {
        const auto note = [this](const std::vector<Cycle>& cycles) {
            for (const Cycle cycle : cycles) {
                history << cycle.count() << ' ';
            }
            history << '\n';
        };
        for (const Source& source : sources) {
            note(source.module->sync_seen_at);
            note(source.module->flush_seen_at);
        }
        for (const Sink& sink : sinks) {
            note(sink.module->flushed_at);
            for (const auto& [cycle, beat] : sink.module->arrivals) {
                history << cycle.count() << ':' << +raw(beat.id) << ':' << beat.names.offset << '+' << beat.size()
                        << ' ';
            }
        }
    }

    std::map<const RecordingSink*, std::size_t> flushes_asked_;
};

std::uint64_t bytes_by(const RecordingSink& sink, TraceId id, Cycle deadline) {
    std::uint64_t bytes = 0;
    for (const auto& [cycle, beat] : sink.arrivals) {
        bytes += cycle <= deadline && beat.id == id ? beat.size() : 0;
    }
    return bytes;
}

/// Whether each ID's bytes come in order, at most once, and with their true names.
bool is_in_order(const RecordingSink& sink) {
    std::map<TraceId, std::uint64_t> reached;
    for (const auto& [cycle, beat] : sink.arrivals) {
        if (beat.names.offset < std::exchange(reached[beat.id], beat.names.end())) {
            return false;
        }
        for (std::uint32_t index = 0; index < beat.size(); ++index) {
            if (beat.data[index] != pattern_byte(beat.id, beat.names.offset + index)) {
                return false;
            }
        }
    }
    return true;
}

void check_protocol(const RandomFabric& fabric) {
    for (const AtbChecker* checker : fabric.checkers) {
        for (const AtbViolation& violation : checker->violations()) {
            FAIL(describe(violation));
        }
    }
}

TEST_CASE("a random fabric gives each sink just its sources' bytes, and a flush covers all queued before it") {
    const unsigned seed = GENERATE(range(0U, 100U));
    CAPTURE(seed);
    const RandomRun run(seed, {Pace::RunAhead}, false);
    check_protocol(run);

    ByteAccount expected;
    for (const RandomFabric::Source& source : run.sources) {
        const std::uint64_t size = source.module->bytes_queued();
        std::uint64_t copies = 0;
        for (const RandomFabric::Sink& sink : run.sinks) {
            const bool reaches = sink.ids.contains(source.id);
            REQUIRE(sink.module->bytes_of(source.id) == pattern_bytes(source.id, reaches ? size : 0));
            copies += reaches ? 1 : 0;
        }
        expected.delivered += copies == 0 ? 0 : size;
        expected.repeated += copies == 0 ? 0 : (copies - 1) * size;
    }
    const ByteAccount account = run.ledger.audit();
    CHECK(account.delivered == expected.delivered);
    CHECK(account.repeated == expected.repeated);
    CHECK(account.lost_to(Loss::Filtered) == account.produced - expected.delivered);

    for (const RandomRun::Flush& flush : run.flushes) {
        const RecordingSink& sink = *flush.sink->module;
        for (const TraceId id : flush.sink->ids) {
            REQUIRE(bytes_by(sink, id, sink.flushed_at.at(flush.number)) >= flush.queued.at(id));
        }
    }
}

TEST_CASE("a random fabric that is reprogrammed as it runs keeps order, finishes its flushes and balances") {
    const unsigned seed = GENERATE(range(1000U, 1100U));
    CAPTURE(seed);
    const RandomRun run(seed, {Pace::RunAhead}, true);
    check_protocol(run);
    for (const RandomFabric::Sink& sink : run.sinks) {
        CHECK(is_in_order(*sink.module));
    }
    CHECK(run.ledger.audit().in_flight == 0);
}

TEST_CASE("a random fabric behaves the same at every pace and in every order of ticks") {
    const unsigned seed = GENERATE(range(2000U, 2050U));
    CAPTURE(seed);
    const auto history = [seed](const SchedulerParams& pace) {
        return RandomRun(seed, pace, seed % 2 == 0).history.str();
    };
    const std::string in_lockstep = history({Pace::Lockstep});
    CHECK(history({Pace::Lockstep, seed}) == in_lockstep);
    CHECK(history({Pace::Sleep}) == in_lockstep);
    CHECK(history({Pace::RunAhead, seed}) == in_lockstep);
}

}  // namespace
}  // namespace tracefab::test
