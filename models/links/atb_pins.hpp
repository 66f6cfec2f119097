// Ports that turn our ATB sockets into signals, and back. docs/guides/own-rtl.md shows their use.
#pragma once

#include <optional>
#include <type_traits>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/links/pin_component.hpp"

namespace tracefab {

/// An ATB's signals but for ATDATA, in the types that Verilator gives such ports.
class AtbPins {
public:
    explicit AtbPins(const std::string& port);
    virtual ~AtbPins() = default;

    sc_core::sc_signal<bool> atvalid;
    sc_core::sc_signal<bool> atready;
    sc_core::sc_signal<std::uint32_t> atbytes;
    sc_core::sc_signal<std::uint32_t> atid;
    sc_core::sc_signal<bool> afvalid;
    sc_core::sc_signal<bool> afready;
    sc_core::sc_signal<bool> syncreq;

protected:
    virtual std::uint32_t width_bytes() const = 0;
    virtual void write_data(const Beat& beat) = 0;
    virtual void read_data(Beat& beat) const = 0;
};

/// What is known of the logic's ATREADY.
enum class ReadyTiming : std::uint8_t {
    Any,         ///< It may wait for ATVALID. The port holds one beat while it is low.
    Registered,  ///< It comes from a register. The sender sees it as it is, and the port adds no room.
};

class AtbToPinsBase : public TargetSocket<AtbProtocol>, public AtbPins, public Observable, private PinPort {
public:
    AtbToPinsBase(const char* name, PinComponent& owner, ReadyTiming ready = ReadyTiming::Any);

    /// Set it while the logic drops what enters here, so that the ledger knows.
    std::optional<Loss> dropping;

    void list_held(std::vector<ByteRange>& held) const override;

private:
    tlm::tlm_sync_enum nb_transport_fw(Beat& beat, AtbPhase& phase, sc_core::sc_time& delay) override;
    void drive(Time time) override;
    void sample() override;
    void look() override;
    void signal(AtbPhase phase);

    PinComponent& owner_;
    ReadyTiming ready_timing_;
    std::optional<Beat> offered_;
    bool sender_waits_ = false;
    bool flush_is_out_ = false;
    bool acknowledged_ = false;
    bool flush_owes_beat_ = false;
    bool sync_passed_on_ = false;
};

class AtbFromPinsBase : public InitiatorSocket<AtbProtocol>, public AtbPins, private PinPort {
public:
    AtbFromPinsBase(const char* name, PinComponent& owner);

private:
    tlm::tlm_sync_enum nb_transport_bw(Beat& beat, AtbPhase& phase, sc_core::sc_time& delay) override;
    void drive(Time time) override;
    void sample() override;
    void pass_beat();

    PinComponent& owner_;
    Time ready_from_;
    Time flush_requested_at_ = Time::never();
    Pulse sync_request_;
};

/// Gives a port an ATDATA of `Bits` bits.
template <class Port, unsigned Bits>
class WithAtdata final : public Port {
    static_assert(std::has_single_bit(Bits) && Bits >= 8 && Bits <= 8 * Beat::widest);
    static constexpr bool is_integer = Bits <= 64;

public:
    using Data = std::conditional_t<is_integer, std::conditional_t<(Bits > 32), std::uint64_t, std::uint32_t>,
                                    sc_dt::sc_bv<static_cast<int>(Bits)>>;
    using Port::Port;

    sc_core::sc_signal<Data> atdata{(std::string(this->basename()) + "_atdata").c_str()};

private:
    std::uint32_t width_bytes() const override { return Bits / 8; }
    void write_data(const Beat& beat) override {
        Data data = 0;
        for (std::uint32_t index = beat.size(); index-- != 0;) {
            data <<= 8;
            data |= beat.data[index];
        }
        atdata.write(data);
    }
    void read_data(Beat& beat) const override {
        Data data = atdata.read();
        for (std::uint32_t index = 0; index < width_bytes(); ++index, data >>= 8) {
            if constexpr (is_integer) {
                beat.data[index] = static_cast<std::uint8_t>(data);
            } else {
                beat.data[index] = static_cast<std::uint8_t>(data.get_word(0));
            }
        }
    }
};

/// An input of a PinComponent: it drives ATVALID, the payload and AFREADY.
template <unsigned Bits = 32>
using AtbToPins = WithAtdata<AtbToPinsBase, Bits>;

/// An output of a PinComponent: it drives ATREADY, AFVALID and SYNCREQ.
template <unsigned Bits = 32>
using AtbFromPins = WithAtdata<AtbFromPinsBase, Bits>;

}  // namespace tracefab
