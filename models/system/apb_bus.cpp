#include "tracefab/system/apb_bus.hpp"

#include <array>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace tracefab {

ParameterTable<ApbBusParams> ApbBusParams::table() {
    static constexpr std::array entries{
        parameter<ApbBusParams, &ApbBusParams::wait_states>({.name = "wait_states",
                                                             .unit = Unit::Cycles,
                                                             .max = 1024,
                                                             .meaning = "Added to the two cycles of each transfer"}),
        parameter<ApbBusParams, &ApbBusParams::latency>(
            duration_info("latency", milliseconds(1), "From a CPU to the bus and back")),
    };
    return entries;
}

ApbBus::ApbBus(const sc_core::sc_module_name& name, const ApbBusParams& params, ClockDomain& clock)
    : Component(name, clock), ClockWatcher(clock.scheduler()), params_(checked(this->name(), params)) {
    in.register_b_transport(this, &ApbBus::b_transport);
    in.register_transport_dbg(this, &ApbBus::transport_dbg);
}

void ApbBus::map(Address base, RegisterFile& registers) {
    const Page page{&registers, static_cast<int>(pages_.size())};
    if (raw(base) % RegisterFile::page_size != 0 || !pages_.emplace(raw(base), page).second) {
        throw std::invalid_argument(std::string(registers.socket.name()) + " needs a 4 KiB page of its own");
    }
    out_.bind(registers.socket);
}

void ApbBus::map_window(Address base, std::uint64_t size, WindowSocket& target) {
    windows_.push_back({base, size});
    to_windows_.bind(target);
}

bool ApbBus::pass_to_window(int initiator, tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
    const std::uint64_t address = access.get_address();
    for (std::size_t port = 0; port < windows_.size(); ++port) {
        if (const std::uint64_t offset = (address & ~from_debugger) - raw(windows_[port].base);
            offset < windows_[port].size) {
            access.set_address(offset | static_cast<std::uint64_t>(initiator) << initiator_shift);
            to_windows_[static_cast<int>(port)]->b_transport(access, delay);
            access.set_address(address);
            return true;
        }
    }
    return false;
}

void ApbBus::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"accesses", accesses_, "Register reads and writes"});
}

Cycle ApbBus::last_cycle_of(const Request& request) const {
    return first_cycle_of(request) + request.transfers_take - one_cycle;
}

bool ApbBus::goes_before(const Request& request, const Request& other) const {
    return std::pair(first_cycle_of(request), request.initiator) < std::pair(first_cycle_of(other), other.initiator);
}

void ApbBus::grant(std::size_t index) {
    granted_ = index;
    if (const Time end = clock().time_of(last_cycle_of(requests_[index])); end != Time::never()) {
        requests_[index].due->notify(scheduler().to_kernel(end) - sc_core::sc_time_stamp());
    }
}

void ApbBus::after_clock_change() {
    if (!requests_.empty() && !is_with_target_ && last_cycle_of(requests_[granted_]) > clock().cycle()) {
        requests_[granted_].due->cancel();
        grant(granted_);
    }
}

void ApbBus::list_waits(std::vector<Wait>& waits) const {
    if (clock().is_stopped() && !requests_.empty()) {
        waits.push_back({{this, "carry a register access"}, Cause::for_want_of(clock())});
    }
}

void ApbBus::b_transport(int initiator, tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
    if (pass_to_window(initiator, access, delay)) {
        return;
    }
    const sc_core::sc_time start = sc_core::sc_time_stamp() + std::exchange(delay, sc_core::SC_ZERO_TIME);
    const Cycle earliest = clock().edge_at(scheduler().from_kernel(start) + params_.latency) + one_cycle;
    sc_core::sc_event due;
    requests_.push_back({earliest, initiator, cycles_for(access.get_data_length()), &due});
    if (requests_.size() == 1) {
        grant(0);
    } else if (goes_before(requests_.back(), requests_[granted_])) {
        requests_[granted_].due->cancel();
        grant(requests_.size() - 1);
    }
    sc_core::wait(due);

    scheduler().settle();
    // A target that waits holds the bus meanwhile.
    is_with_target_ = true;
    transport_at_once(initiator, access);
    is_with_target_ = false;
    free_from_ = clock().edge_at(scheduler().kernel_time()) + one_cycle;
    requests_.erase(requests_.begin() + static_cast<std::ptrdiff_t>(granted_));
    if (!requests_.empty()) {
        const auto first = [this](const Request& one, const Request& other) { return goes_before(one, other); };
        grant(std::ranges::min_element(requests_, first) - requests_.begin());
    }
    // Software can poll for long while all else sleeps, and whoever looks on through the scheduler must get a turn.
    if (constexpr std::uint64_t accesses_between_turns = 256; accesses_ % accesses_between_turns == 0) {
        wake();
    }
}

void ApbBus::transport_at_once(int initiator, tlm::tlm_generic_payload& access) {
    sc_core::sc_time delay;
    ++accesses_;
    const std::uint64_t address = access.get_address();
    if (const Page* page = page_at(address & ~from_debugger)) {
        const bool is_external = (address & from_debugger) != 0;
        access.set_address(address % RegisterFile::page_size | (is_external ? RegisterFile::external_access : 0));
        out_[page->port]->b_transport(access, delay);
        report(initiator, *page, access);
        access.set_address(address);
    } else {
        access.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
}

Cycle ApbBus::cycles_for(unsigned bytes) const {
    return (transfer_cycles + params_.wait_states) * std::max<std::uint64_t>(1, bytes / sizeof(std::uint32_t));
}

unsigned ApbBus::transport_dbg(int /*initiator*/, tlm::tlm_generic_payload& access) {
    const std::uint64_t address = access.get_address();
    const Page* page = page_at(address & ~from_debugger);
    if (page == nullptr) {
        return 0;
    }
    access.set_address(address % RegisterFile::page_size);
    const unsigned count = out_[page->port]->transport_dbg(access);
    access.set_address(address);
    return count;
}

const ApbBus::Page* ApbBus::page_at(std::uint64_t address) const {
    const auto page = pages_.find(round_down(address, RegisterFile::page_size));
    return page != pages_.end() ? &page->second : nullptr;
}

void ApbBus::report(int initiator, const Page& page, const tlm::tlm_generic_payload& access) const {
    if (observers_.empty() || !access.is_response_ok()) {
        return;
    }
    const auto offset = static_cast<std::uint32_t>(access.get_address() % RegisterFile::page_size);
    RegisterAccess record{.time = now(),
                          .initiator = static_cast<unsigned>(initiator),
                          .component = page.registers->socket.get_parent_object()->basename(),
                          .name = page.registers->name_of(offset),
                          .is_write = access.is_write(),
                          .offset = offset};
    std::memcpy(&record.value, access.get_data_ptr(), access.get_data_length());
    for (const auto& observer : observers_) {
        observer(record);
    }
}

}  // namespace tracefab
