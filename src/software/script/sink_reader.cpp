#include "software/script/sink_reader.hpp"

#include <fmt/core.h>

#include "tracefab/formats/frame.hpp"
#include "tracefab/riscv/ram_sink_registers.hpp"
#include "tracefab/tmc/etb10_registers.hpp"
#include "tracefab/tmc/tmc_registers.hpp"
#include "tracefab/trbe/trbe_registers.hpp"

namespace tracefab::script {

bool can_dump(const ComponentType& sink) {
    return sink.role == Role::Sink && sink.registers != RegisterMap::Own;
}

std::uint64_t SinkReader::pair(const Register& low, const Register& high) const {
    const std::uint64_t low_word = word(low);
    return std::uint64_t{word(high)} << 32U | low_word;
}

os::Harvest SinkReader::extent(const Buffer& buffer, Address next, bool has_wrapped) const {
    if (next < buffer.base || next - buffer.base >= buffer.size) {
        throw StepError(fmt::format("the pointer of {} is {:#x}, which is not in its buffer", sink_.name, raw(next)));
    }
    const std::uint64_t end = next - buffer.base;
    return {has_wrapped ? BufferPart{buffer, end, buffer.size} : BufferPart{buffer, 0, end}, has_wrapped};
}

os::Harvest SinkReader::extent_of_trbe() const {
    const std::uint64_t limit = bus_.read(trbe::limitr);
    if (!trbe::is_physical.is_set(static_cast<std::uint32_t>(limit))) {
        throw StepError(fmt::format(
            R"({} has virtual pointers; set nVM, or dump the "address" and "size" of what it wrote, with "trace": true)",
            sink_.name));
    }
    const Address base{round_down(bus_.read(trbe::baser), trbe::granule)};
    const Address next{bus_.read(trbe::ptr)};
    return extent({base, Address{round_down(limit, trbe::granule)} - base}, next, trbe::wrapped.is_set(word(trbe::sr)));
}

os::Harvest SinkReader::extent_of_ram_sink() const {
    using namespace riscv;
    const Address base{pair(ram_start_low, ram_start_high)};
    const std::uint64_t size = Address{pair(ram_limit_low, ram_limit_high)} - base + ram_word_size;
    const std::uint64_t next = pair(ram_wp_low, ram_wp_high);
    if (raw(base) % ram_unit_size != 0 || size % ram_unit_size != 0) {
        throw StepError(fmt::format("{} has no buffer of whole {}-byte units", sink_.name, ram_unit_size));
    }
    return extent({base, size}, Address{round_down(next, ram_unit_size)},
                  ram_wrapped.is_set(static_cast<std::uint32_t>(next)));
}

std::optional<os::Harvest> SinkReader::find_in_memory() const {
    std::optional<os::Harvest> found;
    if (sink_.type->registers == RegisterMap::Trbe) {
        found = extent_of_trbe();
    } else if (sink_.type->registers == RegisterMap::RiscvRamSink &&
               riscv::ram_system_memory.is_set(word(riscv::ram_control))) {
        found = extent_of_ram_sink();
    }
    if (found) {
        map_.require_memory(found->frames.buffer.base, found->frames.buffer.size);
    }
    return found;
}

SinkReader::ReadOut SinkReader::read_out() const {
    if (sink_.type->registers != RegisterMap::RiscvRamSink) {
        return sink_.type->registers == RegisterMap::Tmc ? read_tmc() : read_etb10();
    }
    if (!riscv::empty.is_set(word(riscv::ram_control))) {
        throw StepError(sink_.name + " is not empty, so its SRAM cannot be read; clear Enable, and poll for Empty");
    }
    const os::Harvest held = extent_of_ram_sink();
    bus_.write(riscv::ram_rp_low, raw(held.frames.buffer.base) + held.frames.offset);
    return read_words(riscv::ram_data, held);
}

SinkReader::ReadOut SinkReader::read_tmc() const {
    const bool is_full = tmc::full.is_set(word(tmc::sts));
    ReadOut result{.has_wrapped = tmc::mode_bits.get(word(tmc::mode)) == raw(tmc::Mode::Circular) && is_full};
    // A disabled TMC never runs out of words, so its size has to end the dump.
    std::uint32_t words_left = word(tmc::rsz);
    for (std::uint32_t data = 0; words_left != 0 && (data = word(tmc::rrd)) != tmc::no_data; --words_left) {
        put_le(result.bytes, data);
    }
    return result;
}

SinkReader::ReadOut SinkReader::read_etb10() const {
    if (!etb10::formatter_stopped.is_set(word(etb10::ffsr))) {
        throw StepError(sink_.name + " is still capturing, so its RAM cannot be read; flush and stop it first");
    }
    const Buffer ram{.size = std::uint64_t{word(etb10::rdp)} * etb10::word_size};
    const Address next{round_down(std::uint64_t{word(etb10::rwp)} * etb10::word_size, frame_size)};
    const os::Harvest held = extent(ram, next, etb10::full.is_set(word(etb10::sts)));
    bus_.write(etb10::rrp, held.frames.offset / etb10::word_size);
    return read_words(etb10::rrd, held);
}

SinkReader::ReadOut SinkReader::read_words(const Register& data, const os::Harvest& held) const {
    ReadOut result{.has_wrapped = held.lost};
    while (result.bytes.size() < held.frames.size) {
        put_le(result.bytes, word(data));
    }
    return result;
}

}  // namespace tracefab::script
