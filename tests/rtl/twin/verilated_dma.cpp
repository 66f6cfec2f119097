#include "rtl/twin/pins.hpp"
// Only after that header.
#include <Vdma.h>

#include <cstring>
#include <stdexcept>
#include <vector>

#include "rtl/twin/dma.hpp"

namespace tracefab::test {
namespace {

class VerilatedDma final : public Dma {
public:
    VerilatedDma(const DmaSetup& setup, LinkLog& log) : setup_(setup), log_(log), source_(setup.stimulus, 0) {
        rtl_.word_size = setup.word_size;
        rtl_.capacity = setup.write_buffer * setup.word_size;
        rtl_.most_outstanding = static_cast<CData>(setup.outstanding_writes);
        rtl_.write_latency = static_cast<SData>(setup.write_latency.count());
        rtl_.read_latency = static_cast<SData>(setup.read_latency.count());
        rtl_.resetn = 0;
        rtl_.pclk = rtl_.clk = 0;
        // The first edge resets what the second depends on.
        for (unsigned edge = 0; edge < 2; ++edge) {
            pulse(rtl_.pclk);
            pulse(rtl_.clk);
        }
        rtl_.resetn = 1;
    }

    std::uint32_t read(const Register& which) override {
        rtl_.paddr = static_cast<SData>(which.offset);
        rtl_.eval();
        return rtl_.prdata;
    }
    void write(const Register& which, std::uint32_t value) override {
        rtl_.paddr = static_cast<SData>(which.offset);
        rtl_.pwdata = value;
        pulse(rtl_.pclk);
    }
    void read_memory(Address address, std::span<std::uint8_t> bytes) override {
        std::memcpy(bytes.data(), at(address, bytes.size()), bytes.size());
    }
    void write_memory(Address address, std::span<const std::uint8_t> bytes) override {
        std::memcpy(at(address, bytes.size()), bytes.data(), bytes.size());
    }

    void run_to(Cycle edge) override {
        while (cycle_ < edge) {
            cycle_ += one_cycle;
            drive_source();
            rtl_.stalls = setup_.stalls(cycle_);
            rtl_.clk = 0;
            rtl_.eval();
            if (setup_.target != DmaSetup::Target::Memory) {
                watch_axi();
            }
            serve_memory();
            rtl_.clk = 1;
            rtl_.eval();
        }
    }

private:
    void pulse(CData& clock) {
        for (const CData level : {CData{0}, CData{1}}) {
            clock = level;
            rtl_.eval();
        }
    }
    std::uint8_t* at(Address address, std::size_t size) {
        if (address < DmaSetup::memory_base || address + size > DmaSetup::memory_base + memory_.size()) {
            throw std::out_of_range("the twin reached outside memory");
        }
        return &memory_[address - DmaSetup::memory_base];
    }

    void drive_source() {
        rtl_.atvalid = source_.has_word(cycle_) ? 1 : 0;
        rtl_.atbeat = pack(source_.word());
        if (rtl_.atvalid != 0 && rtl_.atready != 0) {
            log_.add(place::source, Signal::Transfer, cycle_, source_.word());
            source_.prepare_after(cycle_);
        }
        if (rtl_.syncreq != 0) {
            log_.add(place::source, Signal::SyncRequest, cycle_);
        }
        rtl_.afready = rtl_.afvalid != 0 && source_.acknowledges(cycle_) ? 1 : 0;
        if (rtl_.afready != 0) {
            log_.add(place::source, Signal::FlushDone, cycle_);
        }
    }

    void watch_axi() {
        using enum AxiChannel;
        AxiTransfer write{.address = Address{rtl_.awaddr},
                          .beats = rtl_.awbytes / setup_.word_size,
                          .beat_size = setup_.word_size,
                          .last = rtl_.wlast != 0};
        std::memcpy(write.data.data(), rtl_.wdata.data(), write.data.size());
        const AxiTransfer read{.address = Address{rtl_.araddr}, .beat_size = sizeof rtl_.read_word};
        for (const AxiChannel channel : {WriteAddress, WriteData, WriteResponse, ReadAddress, ReadData}) {
            if (pin(rtl_.transfers, raw(channel))) {
                log_transfer(log_, channel, cycle_, channel == ReadAddress ? read : write);
            }
        }
    }

    void serve_memory() {
        if (rtl_.takes_beat != 0) {
            burst_.resize(burst_.size() + setup_.word_size);
            std::memcpy(&burst_[burst_.size() - setup_.word_size], rtl_.beat.data(), setup_.word_size);
            if (rtl_.beat_is_last != 0) {
                write_memory(Address{rtl_.burst_address}, burst_);
                burst_.clear();
            }
        }
        if (pin(rtl_.transfers, raw(AxiChannel::ReadData))) {
            std::memcpy(&rtl_.read_word, at(Address{rtl_.read_address}, sizeof rtl_.read_word), sizeof rtl_.read_word);
        }
    }

    VerilatedContext context_;
    Vdma rtl_{&context_};
    DmaSetup setup_;
    LinkLog& log_;
    SourceScript source_;
    std::vector<std::uint8_t> memory_ = std::vector<std::uint8_t>(DmaSetup::memory_size);
    std::vector<std::uint8_t> burst_;
    Cycle cycle_;
};

}  // namespace

std::unique_ptr<Dma> make_verilated_dma(const DmaSetup& setup, LinkLog& log) {
    return std::make_unique<VerilatedDma>(setup, log);
}

}  // namespace tracefab::test
