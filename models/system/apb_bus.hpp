#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tracefab/base/component.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/base/registers/register_access.hpp"
#include "tracefab/base/registers/register_file.hpp"

namespace tracefab {

struct ApbBusParams {
    Cycle wait_states{1};
    Time latency = nanoseconds(60);

    static ParameterTable<ApbBusParams> table();
};

/// The debug APB. An access crosses the interconnect, waits for the bus, and takes effect on its last cycle.
/// Of those that wait, the initiator that was bound first goes first. Each 32 bits take a transfer.
class ApbBus final : public Component, private ClockWatcher {
public:
    /// Setup and access.
    static constexpr Cycle transfer_cycles{2};
    /// Marks an address as an external debugger's, whose accesses the software locks do not stop.
    static constexpr std::uint64_t from_debugger = 1ULL << 63U;

    /// The lowest bit of the initiator's number in an address for a window, which is no larger than this allows.
    static constexpr unsigned initiator_shift = 24;
    using WindowSocket = tlm::tlm_base_target_socket_b<>;

    ApbBus(const sc_core::sc_module_name& name, const ApbBusParams& params, ClockDomain& clock);

    /// Its b_transport waits, so it must be called from a thread.
    tlm_utils::multi_passthrough_target_socket_optional<ApbBus> in{"in"};

    /// Puts a page of registers on the bus. Throws std::invalid_argument if the address is unaligned or taken.
    void map(Address base, RegisterFile& registers);
    /// Sends accesses to that range past the bus, so that a target which waits holds up no other initiator. The
    /// target gets the offset, with the initiator's number above it. Only b_transport reaches it.
    void map_window(Address base, std::uint64_t size, WindowSocket& target);
    void observe(RegisterObserver observer) { observers_.push_back(std::move(observer)); }

    /// For a lone initiator that cannot be held up, such as an emulator. It should let access_time() pass afterwards.
    void transport_at_once(int initiator, tlm::tlm_generic_payload& access);
    /// On an idle bus.
    Time access_time(unsigned bytes) const { return params_.latency + clock().length_of(cycles_for(bytes)); }

    void list_counters(std::vector<Counter>& counters) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    struct Page {
        RegisterFile* registers;
        int port;
    };
    struct MappedWindow {
        Address base;
        std::uint64_t size;
    };
    struct Request {
        Cycle earliest;  ///< The first edge after its arrival.
        int initiator;
        Cycle transfers_take;
        sc_core::sc_event* due;  ///< Notified for its last cycle.
    };

    /// The bus works out when each access ends, and so has nothing to do on an edge.
    Cycle tick(Cycle /*cycle*/) override { return asleep; }
    void after_clock_change() override;
    Cycle first_cycle_of(const Request& request) const { return std::max(request.earliest, free_from_); }
    Cycle last_cycle_of(const Request& request) const;
    bool goes_before(const Request& request, const Request& other) const;
    /// Gives the next turn to one of the requests.
    void grant(std::size_t index);
    /// False if the access is for no window.
    bool pass_to_window(int initiator, tlm::tlm_generic_payload& access, sc_core::sc_time& delay);
    void b_transport(int initiator, tlm::tlm_generic_payload& access, sc_core::sc_time& delay);
    unsigned transport_dbg(int initiator, tlm::tlm_generic_payload& access);
    Cycle cycles_for(unsigned bytes) const;
    const Page* page_at(std::uint64_t address) const;
    void report(int initiator, const Page& page, const tlm::tlm_generic_payload& access) const;

    ApbBusParams params_;
    tlm_utils::multi_passthrough_initiator_socket_optional<ApbBus> out_{"out"};
    std::map<std::uint64_t, Page> pages_;
    tlm_utils::multi_passthrough_initiator_socket_optional<ApbBus> to_windows_{"to_windows"};
    std::vector<MappedWindow> windows_;
    std::vector<RegisterObserver> observers_;

    std::vector<Request> requests_;  ///< On their way, waiting or under way.
    std::size_t granted_ = 0;        ///< Until its first cycle, a newcomer may still take its turn.
    Cycle free_from_;
    bool is_with_target_ = false;
    std::uint64_t accesses_ = 0;
};

}  // namespace tracefab
