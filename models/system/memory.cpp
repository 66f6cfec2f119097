#include "tracefab/system/memory.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

namespace tracefab {
namespace {

constexpr Time longest_memory_latency = seconds(1);

const MemoryParams& with_sound_histograms(std::string_view owner, const MemoryParams& params) {
    for (const auto& [name, member] : MemoryParams::histograms()) {
        const LatencyHistogram& histogram = params.*member;
        if (const auto reason = histogram.empty() ? std::nullopt : objection(histogram, longest_memory_latency)) {
            throw std::invalid_argument(std::string(owner) + "." + std::string(name) + ": " + *reason);
        }
    }
    return params;
}

}  // namespace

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
        parameter<MemoryParams, &MemoryParams::write_latency>(duration_info(
            "write_latency", longest_memory_latency, "From a burst's last beat to its response; may be a histogram")),
        parameter<MemoryParams, &MemoryParams::read_latency>(duration_info(
            "read_latency", longest_memory_latency, "From a read's address to its first beat; may be a histogram")),
        parameter<MemoryParams, &MemoryParams::seed>(
            {.name = "seed", .max = UINT32_MAX, .meaning = "For the latencies that are drawn from a histogram"}),
    };
    return entries;
}

std::span<const HistogramParameter<MemoryParams>> MemoryParams::histograms() {
    static constexpr std::array<HistogramParameter<MemoryParams>, 2> entries{
        {{"write_latency", &MemoryParams::write_histogram}, {"read_latency", &MemoryParams::read_histogram}}};
    return entries;
}

Memory::Memory(const sc_core::sc_module_name& name, const MemoryParams& params, ClockDomain& clock)
    : Batched(name, clock),
      ClockWatcher(clock.scheduler()),
      params_(with_sound_histograms(this->name(), checked(this->name(), params))),
      write_latencies_(params.write_latency, params.write_histogram, params.seed),
      read_latencies_(params.read_latency, params.read_histogram, params.seed),
      draws_(!write_latencies_.is_fixed() || !read_latencies_.is_fixed()) {
    count_latencies();
}

void Memory::count_latencies() {
    longest_write_ = clock().cycles_in(write_latencies_.most());
    shortest_read_ = clock().cycles_in(read_latencies_.least());
}

void Memory::on_reset(Loss /*cause*/) {
    for (Port& port : ports_) {
        port.writes_drawn = port.reads_drawn = 0;
    }
}

AxiTarget& Memory::add_port() {
    const auto index = static_cast<std::uint32_t>(ports_.size());
    const auto peek = [this](Address address, std::span<std::uint8_t> bytes) {
        contents_.read(address, bytes);
        return holds(address, bytes.size());
    };
    const auto on_burst = [this, index](AxiBurst& burst, Cycle edge) { serve(index, burst, edge); };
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

void Memory::serve(std::uint32_t port, AxiBurst& burst, Cycle edge) {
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
    const Cycle fixed = burst.is_write ? longest_write_ : shortest_read_;
    ports_[port].respond(burst, edge + (draws_ ? draw_latency(port, burst.is_write) : fixed));
}

Cycle Memory::draw_latency(std::uint32_t port, bool is_write) {
    return clock().cycles_in(is_write ? write_latencies_.draw(2 * port, ports_[port].writes_drawn++)
                                      : read_latencies_.draw(2 * port + 1, ports_[port].reads_drawn++));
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
