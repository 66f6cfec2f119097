#include "rtl/twin/pins.hpp"
// Only after that header.
#include <Vfabric.h>

#include <vector>

#include "rtl/twin/fabric.hpp"
#include "tracefab/formats/frame.hpp"
#include "tracefab/links/funnel_registers.hpp"

namespace tracefab::test {
namespace {

class VerilatedFabric final : public Fabric {
public:
    VerilatedFabric(const EtfSetup& etf, const Stimulus& stimulus, LinkLog& log) : log_(log) {
        for (unsigned number = 0; number < twin_sources; ++number) {
            sources_.emplace_back(stimulus, number);
        }
        for (unsigned number = 0; number < twin_sinks; ++number) {
            sinks_.emplace_back(stimulus, number);
        }
        rtl_.new_etf_capacity = static_cast<SData>(etf.size / frame_size);
        rtl_.new_sync_period = static_cast<CData>(etf.sync_period);
        rtl_.resetn = 0;
        set_clock(0);
        set_clock(1);
        rtl_.resetn = 1;
    }

    void program(const LinkRegisters& registers) override {
        rtl_.new_enables = static_cast<CData>(funnel::input_enables.get(registers.functl));
        rtl_.new_hold_time = static_cast<CData>(funnel::hold_time.get(registers.functl));
        rtl_.new_priorities = static_cast<SData>(registers.prictl);
        rtl_.new_idfilter0 = static_cast<CData>(registers.idfilters[0]);
        rtl_.new_idfilter1 = static_cast<CData>(registers.idfilters[1]);
        for (const CData level : {CData{0}, CData{1}}) {
            rtl_.pclk = level;
            rtl_.eval();
        }
    }

    [[gnu::flatten]] void run_to(Cycle edge) override {
        while (cycle_ < edge) {
            cycle_ += one_cycle;
            rtl_.in_atvalid = rtl_.in_afready = 0;
            rtl_.sink_take = rtl_.sink_request_flush = rtl_.sink_request_sync = 0;
            // Like the model's, these sources and sinks cost next to nothing while they have nothing to do.
            if (sources_due_ <= cycle_ || (rtl_.in_afvalid | rtl_.in_syncreq) != 0) {
                drive_sources();
            }
            if (sinks_due_ <= cycle_ || rtl_.sink_valid != 0) {
                drive_sinks();
            }
            set_clock(0);
            if (log_.is_whole()) {
                watch_links();
            }
            set_clock(1);
        }
    }

private:
    void set_clock(CData level) {
        rtl_.clk = level;
        rtl_.eval();
    }

    void drive_sources() {
        const std::array beats{&rtl_.in0_beat, &rtl_.in1_beat, &rtl_.in2_beat, &rtl_.in3_beat};
        sources_due_ = Cycle::never();
        for (unsigned number = 0; number < twin_sources; ++number) {
            SourceScript& script = sources_[number];
            if (script.has_word(cycle_)) {
                raise(rtl_.in_atvalid, number);
                *beats[number] = pack(script.word());
                if (pin(rtl_.in_atready, number)) {
                    log_.add(place::source + number, Signal::Transfer, cycle_, script.word());
                    script.prepare_after(cycle_);
                }
            }
            if (pin(rtl_.in_syncreq, number)) {
                log_.add(place::source + number, Signal::SyncRequest, cycle_);
            }
            if (pin(rtl_.in_afvalid, number) && script.acknowledges(cycle_)) {
                raise(rtl_.in_afready, number);
                log_.add(place::source + number, Signal::FlushDone, cycle_);
            }
            sources_due_ = std::min(sources_due_, script.word_from());
        }
    }

    void drive_sinks() {
        sinks_due_ = Cycle::never();
        for (unsigned number = 0; number < twin_sinks; ++number) {
            SinkScript& script = sinks_[number];
            const bool takes = pin(rtl_.sink_valid, number) && script.takes(cycle_);
            if (takes) {
                raise(rtl_.sink_take, number);
                log_.add(place::sink + number, Signal::Transfer, cycle_,
                         unpack(number == 0 ? rtl_.sink0_beat : rtl_.sink1_beat));
            }
            if (script.is_flushing() &&
                (pin(rtl_.sink_flushed, number) || (takes && pin(rtl_.sink_last_to_flush, number)))) {
                log_.add(place::sink + number, Signal::FlushDone, cycle_);
                script.end_flush(cycle_);
            }
            if (script.requests_flush(cycle_)) {
                raise(rtl_.sink_request_flush, number);
            }
            if (script.requests_sync(cycle_)) {
                raise(rtl_.sink_request_sync, number);
            }
            sinks_due_ = std::min(sinks_due_, script.is_flushing() ? cycle_ : script.next_request());
        }
    }

    void watch_links() {
        const std::array beats{rtl_.funnel_beat, rtl_.etf_beat, rtl_.replicator_beat, rtl_.replicator_beat};
        for (unsigned link = 0; link < beats.size(); ++link) {
            if (pin(rtl_.link_transfer, link)) {
                log_.add(place::funnel + link, Signal::Transfer, cycle_, unpack(beats[link]));
            }
            if (pin(rtl_.link_acknowledge, link)) {
                log_.add(place::funnel + link, Signal::FlushDone, cycle_);
            }
        }
    }

    VerilatedContext context_;
    Vfabric rtl_{&context_};
    LinkLog& log_;
    std::vector<SourceScript> sources_;
    std::vector<SinkScript> sinks_;
    Cycle cycle_;
    Cycle sources_due_;
    Cycle sinks_due_;
};

}  // namespace

std::unique_ptr<Fabric> make_verilated_fabric(const EtfSetup& etf, const Stimulus& stimulus, LinkLog& log) {
    return std::make_unique<VerilatedFabric>(etf, stimulus, log);
}

}  // namespace tracefab::test
