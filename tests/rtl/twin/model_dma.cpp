#include <deque>
#include <optional>
#include <vector>

#include "models/support/bench.hpp"
#include "rtl/twin/dma.hpp"
#include "rtl/twin/model_source.hpp"
#include "tracefab/system/memory.hpp"
#include "tracefab/tmc/etr.hpp"

namespace tracefab::test {
namespace {

/// A port of memory that leaves channels unserved on some edges, so that the ETR meets back-pressure.
class SlowPort final : public Component {
public:
    SlowPort(const sc_core::sc_module_name& name, ClockDomain& clock, const DmaSetup& setup, SparseMemory& contents)
        : Component(name, clock), setup_(setup), contents_(contents) {}

    AxiTarget port{"port", *this, [this](Address address, std::span<std::uint8_t> bytes) {
                       contents_.read(address, bytes);
                       return true;
                   }};

private:
    struct Answer {
        Cycle due;
        AxiTransfer transfer;
    };

    Cycle tick(Cycle cycle) override {
        using enum AxiChannel;
        stalls_ = setup_.stalls(cycle);
        if (const std::optional<AxiTransfer> address = open_ ? std::nullopt : take(WriteAddress)) {
            open_ = address->address;
        }
        if (const std::optional<AxiTransfer> beat = open_ ? take(WriteData) : std::nullopt) {
            burst_.insert(burst_.end(), beat->data.begin(), beat->data.begin() + beat->beat_size);
            if (beat->last) {
                contents_.write(*std::exchange(open_, {}), std::exchange(burst_, {}));
                writes_.push_back({cycle + setup_.write_latency});
            }
        }
        if (std::optional<AxiTransfer> read = take(ReadAddress)) {
            contents_.read(read->address, std::span(read->data).first(read->beat_size));
            reads_.push_back({cycle + setup_.read_latency, *read});
        }
        answer(WriteResponse, writes_, cycle);
        answer(ReadData, reads_, cycle);
        return cycle + one_cycle;
    }

    bool serves(AxiChannel channel) const { return (stalls_ >> raw(channel) & 1U) == 0; }
    std::optional<AxiTransfer> take(AxiChannel channel) {
        if (!serves(channel) || port.front(channel) == nullptr) {
            return std::nullopt;
        }
        const AxiTransfer transfer = *port.front(channel);
        port.pop(channel);
        return transfer;
    }
    void answer(AxiChannel channel, std::deque<Answer>& answers, Cycle cycle) {
        if (serves(channel) && !answers.empty() && answers.front().due <= cycle && port.can_send(channel)) {
            port.send(channel, answers.front().transfer);
            answers.pop_front();
        }
    }

    const DmaSetup& setup_;
    SparseMemory& contents_;
    std::uint8_t stalls_ = 0;
    std::optional<Address> open_;
    std::vector<std::uint8_t> burst_;
    std::deque<Answer> writes_;
    std::deque<Answer> reads_;
};

/// Lies in an AXI link, and logs the transfers that pass either way.
class AxiTap final : public tlm::tlm_fw_transport_if<AxiProtocol>, public tlm::tlm_bw_transport_if<AxiProtocol> {
public:
    AxiTap(AxiInitiator& from, AxiTarget& to, const ClockDomain& clock, LinkLog& log)
        : from_(from), to_(to), clock_(clock), log_(log) {
        from.get_base_port().bind(*this);
        to.get_base_port().bind(*this);
    }

private:
    tlm::tlm_sync_enum nb_transport_fw(AxiTransfer& transfer, AxiPhase& phase, sc_core::sc_time& delay) override {
        note(transfer, phase);
        return to_.get_base_interface().nb_transport_fw(transfer, phase, delay);
    }
    tlm::tlm_sync_enum nb_transport_bw(AxiTransfer& transfer, AxiPhase& phase, sc_core::sc_time& delay) override {
        note(transfer, phase);
        return from_.get_base_interface().nb_transport_bw(transfer, phase, delay);
    }
    unsigned transport_dbg(AxiTransfer& transfer) override { return to_.get_base_interface().transport_dbg(transfer); }
    void b_transport(AxiTransfer& /*transfer*/, sc_core::sc_time& /*delay*/) override {}
    bool get_direct_mem_ptr(AxiTransfer& /*transfer*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
    void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

    void note(const AxiTransfer& transfer, const AxiPhase& phase) {
        if (!phase.ready) {
            log_transfer(log_, phase.channel, clock_.cycle(), transfer);
        }
    }

    AxiInitiator& from_;
    AxiTarget& to_;
    const ClockDomain& clock_;
    LinkLog& log_;
};

class ModelDma final : public Dma {
public:
    ModelDma(const DmaSetup& setup, LinkLog& log, const SchedulerParams& pace)
        : setup_(setup),
          bench_(pace),
          source_("source", bench_.clock, setup.stimulus, 0, log),
          etr_("etr",
               {{.memory_width = 8 * setup.word_size, .sync_requests = true},
                setup.write_buffer,
                setup.outstanding_writes},
               bench_.clock),
          memory_("memory",
                  {DmaSetup::memory_base, DmaSetup::memory_size, length_of(setup.write_latency),
                   length_of(setup.read_latency)},
                  bench_.clock) {
        source_.out.bind(etr_.in);
        AxiTarget& port = setup.target == DmaSetup::Target::SlowMemory
                              ? slow_.emplace("slow", bench_.clock, setup_, memory_.contents()).port
                              : memory_.add_port();
        if (setup.target == DmaSetup::Target::Memory) {
            etr_.axi.bind(port);
        } else {
            tap_.emplace(etr_.axi, port, bench_.clock, log);
        }
        bench_.run_to(Cycle{0});
        unlock(*etr_.registers());
    }

    std::uint32_t read(const Register& which) override { return read_register(*etr_.registers(), which); }
    void write(const Register& which, std::uint32_t value) override { write_register(*etr_.registers(), which, value); }
    void read_memory(Address address, std::span<std::uint8_t> bytes) override {
        memory_.contents().read(address, bytes);
    }
    void write_memory(Address address, std::span<const std::uint8_t> bytes) override {
        memory_.contents().write(address, bytes);
    }
    void run_to(Cycle edge) override { bench_.run_to(edge); }

private:
    Time length_of(Cycle cycles) const { return bench_.clock.time_of(cycles) - bench_.clock.time_of(Cycle{}); }

    DmaSetup setup_;
    Bench bench_;
    ModelSource source_;
    Etr etr_;
    Memory memory_;
    std::optional<SlowPort> slow_;
    std::optional<AxiTap> tap_;
};

}  // namespace

std::unique_ptr<Dma> make_model_dma(const DmaSetup& setup, LinkLog& log, const SchedulerParams& pace) {
    return std::make_unique<ModelDma>(setup, log, pace);
}

}  // namespace tracefab::test
