#include "tracefab/system/memory.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace tracefab {

ParameterTable<MemoryParams> MemoryParams::table() {
    static constexpr std::array entries{
        parameter<MemoryParams, &MemoryParams::base>({.name = "base",
                                                      .unit = Unit::Hex,
                                                      .max = physical_space_size - 1,
                                                      .multiple_of = 4 * kibibyte,
                                                      .meaning = "First address"}),
        parameter<MemoryParams, &MemoryParams::size>(
            {.name = "size",
             .unit = Unit::Size,
             .min = 4 * kibibyte,
             .max = physical_space_size,
             .multiple_of = 4 * kibibyte,
             .meaning = "Size; only the pages that are written cost anything"}),
        parameter<MemoryParams, &MemoryParams::write_latency>(
            duration_info("write_latency", seconds(1), "From a burst's last beat to its response")),
        parameter<MemoryParams, &MemoryParams::read_latency>(
            duration_info("read_latency", seconds(1), "From a read's address to its first beat")),
    };
    return entries;
}

Memory::Memory(const sc_core::sc_module_name& name, const MemoryParams& params, ClockDomain& clock)
    : Batched(name, clock), ClockWatcher(clock.scheduler()), params_(checked(this->name(), params)) {
    count_latencies();
}

void Memory::count_latencies() {
    write_latency_ = clock().cycles_in(params_.write_latency);
    read_latency_ = clock().cycles_in(params_.read_latency);
}

AxiTarget& Memory::add_port() {
    const std::size_t index = ports_.size();
    const auto peek = [this](Address address, std::span<std::uint8_t> bytes) {
        contents_.read(address, bytes);
        return holds(address, bytes.size());
    };
    const auto on_burst = [this, index](AxiBurst& burst, Cycle edge) { serve(ports_[index], burst, edge); };
    const ChildScope scope(*this);
    ports_.emplace_back(("axi" + std::to_string(index)).c_str(), *this, peek, on_burst);
    ports_.back().port.assurance = this;
    return ports_.back().port;
}

[[gnu::flatten]] void Memory::answer_through(Cycle last) {
    AxiResponder& port = ports_.front();
    port.write(clock().cycle(), last);
    wake_by(port.next_edge());
}

[[gnu::flatten]] Cycle Memory::step(Cycle cycle) {
    Cycle next = asleep;
    for (AxiResponder& port : ports_) {
        const Cycle due = port.next_edge();
        next = std::min(next, due <= cycle ? port.tick(cycle) : due);
    }
    return next;
}

bool Memory::holds(Address address, std::uint64_t size) const {
    return address >= params_.base && address - params_.base + size <= params_.size;
}

void Memory::serve(AxiResponder& port, AxiBurst& burst, Cycle edge) {
    if (!holds(burst.address, burst.bytes().size())) {
        burst.response = AxiResponse::DecodeError;
        ++errors_;
    } else if (burst.is_write) {
        contents_.write(burst.address, burst.bytes());
        bytes_written_ += burst.bytes().size();
    } else {
        contents_.read(burst.address, burst.bytes());
        bytes_read_ += burst.bytes().size();
    }
    port.respond(burst, edge + (burst.is_write ? write_latency_ : read_latency_));
}

void Memory::list_waits(std::vector<Wait>& waits) const {
    for (const AxiResponder& port : ports_) {
        port.list_waits(waits, clock().cycle(), now());
    }
}

void Memory::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"bytes_written", bytes_written_, "Bytes written through AXI"});
    counters.push_back({"bytes_read", bytes_read_, "Bytes read through AXI"});
    counters.push_back({"errors", errors_, "Bursts outside the memory"});
}

}  // namespace tracefab
