#include <cstring>
#include <deque>

#include "models/support/bench.hpp"
#include "rtl/twin/fabric.hpp"
#include "rtl/twin/model_sink.hpp"
#include "rtl/twin/model_source.hpp"
#include "tracefab/links/funnel.hpp"
#include "tracefab/links/replicator.hpp"
#include "tracefab/tmc/etf.hpp"

namespace tracefab::test {
namespace {

Word word_of(const Beat& beat) {
    std::uint32_t data = 0;
    std::memcpy(&data, beat.data.data(), sizeof data);
    return Word::of(data, beat.size(), beat.id);
}

/// Lies in a link, and logs what passes downstream.
class LinkTap final : public tlm::tlm_fw_transport_if<AtbProtocol> {
public:
    LinkTap(AtbOutput& from, AtbInput& to, unsigned where, const ClockDomain& clock, LinkLog& log)
        : to_(to), place_(where), clock_(clock), log_(log) {
        from.get_base_port().bind(*this);
        to.get_base_port().bind(from.get_base_interface());
    }

private:
    tlm::tlm_sync_enum nb_transport_fw(Beat& beat, AtbPhase& phase, sc_core::sc_time& delay) override {
        if (phase == AtbPhase::Transfer) {
            log_.add(place_, Signal::Transfer, clock_.cycle(), word_of(beat));
        } else {
            log_.add(place_, Signal::FlushDone, clock_.cycle());
        }
        return to_.get_base_interface().nb_transport_fw(beat, phase, delay);
    }
    void b_transport(Beat& /*beat*/, sc_core::sc_time& /*delay*/) override {}
    bool get_direct_mem_ptr(Beat& /*beat*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
    unsigned transport_dbg(Beat& /*beat*/) override { return 0; }

    AtbInput& to_;
    unsigned place_;
    const ClockDomain& clock_;
    LinkLog& log_;
};

class ModelFabric final : public Fabric {
public:
    ModelFabric(const EtfSetup& etf, const Stimulus& stimulus, LinkLog& log, const SchedulerParams& pace)
        : bench_(pace),
          sources_(make_sources(stimulus, log)),
          etf_("etf", {{.sync_requests = true}, etf.size}, bench_.clock) {
        link(funnel_.out, etf_.in, place::funnel, log);
        link(etf_.out, replicator_.in, place::etf, log);
        for (unsigned number = 0; number < twin_sources; ++number) {
            sources_[number].out.bind(funnel_.input(number));
        }
        for (unsigned number = 0; number < twin_sinks; ++number) {
            sinks_.emplace_back(sc_core::sc_gen_unique_name("sink"), bench_.clock, stimulus, number, log);
            link(replicator_.output(number), sinks_.back().in, place::replicator + number, log);
        }
        bench_.run_to(Cycle{0});
        for (Component* component : std::initializer_list<Component*>{&funnel_, &etf_, &replicator_}) {
            unlock(*component->registers());
        }
        write_register(*etf_.registers(), tmc::mode, raw(tmc::Mode::HardwareFifo));
        write_register(*etf_.registers(), tmc::ffcr, tmc::enable_formatting.mask());
        write_register(*etf_.registers(), tmc::pscr, etf.sync_period);
        write_register(*etf_.registers(), tmc::ctl, tmc::capture_enable.mask());
    }

    void program(const LinkRegisters& registers) override {
        write_register(*funnel_.registers(), funnel::functl, registers.functl);
        write_register(*funnel_.registers(), funnel::prictl, registers.prictl);
        for (unsigned number = 0; number < twin_sinks; ++number) {
            write_register(*replicator_.registers(), replicator::idfilter[number], registers.idfilters[number]);
        }
    }
    void run_to(Cycle edge) override { bench_.run_to(edge); }

private:
    std::deque<ModelSource> make_sources(const Stimulus& stimulus, LinkLog& log) {
        std::deque<ModelSource> sources;
        for (unsigned number = 0; number < twin_sources; ++number) {
            sources.emplace_back(sc_core::sc_gen_unique_name("source"), bench_.clock, stimulus, number, log);
        }
        return sources;
    }
    void link(AtbOutput& from, AtbInput& to, unsigned where, LinkLog& log) {
        if (log.is_whole()) {
            taps_.emplace_back(from, to, where, bench_.clock, log);
        } else {
            from.bind(to);
        }
    }

    // Made from source to sink, as a platform's components are.
    Bench bench_;
    std::deque<ModelSource> sources_;
    Funnel funnel_{"funnel", {.inputs = twin_sources}, bench_.clock};
    Etf etf_;
    Replicator replicator_{"replicator", {}, bench_.clock};
    std::deque<ModelSink> sinks_;
    std::deque<LinkTap> taps_;
};

}  // namespace

std::unique_ptr<Fabric> make_model_fabric(const EtfSetup& etf, const Stimulus& stimulus, LinkLog& log,
                                          const SchedulerParams& pace) {
    return std::make_unique<ModelFabric>(etf, stimulus, log, pace);
}

}  // namespace tracefab::test
