// An ETR that writes to memory, perhaps through a CATU and an interconnect.
#pragma once

#include <map>
#include <optional>

#include "models/support/waiting.hpp"
#include "models/tmc/page_tables.hpp"
#include "models/tmc/tmc_bench.hpp"
#include "tracefab/system/interconnect.hpp"
#include "tracefab/system/memory.hpp"
#include "tracefab/tmc/catu.hpp"
#include "tracefab/tmc/etr.hpp"

namespace tracefab::test {

inline constexpr Address unmapped_page{0x4000'0000};
inline constexpr Address table_base{0x8000'0000};
inline constexpr Address data_base{0x9000'0000};
inline constexpr std::uint64_t frames_in_page = page_bytes / frame_size;

inline void write_wide(RegisterFile& registers, const Register& low, const Register& high, Address address) {
    write_register(registers, low, static_cast<std::uint32_t>(raw(address)));
    write_register(registers, high, static_cast<std::uint32_t>(raw(address) >> 32U));
}

inline EtrParams soc600_etr(std::uint32_t address_width = 40) {
    return {.generation = tmc::Generation::Soc600, .address_width = address_width};
}

struct DmaParams {
    EtrParams etr;
    std::optional<CatuParams> catu;
    std::optional<InterconnectParams> bus;
    Time read_latency = nanoseconds(100);
    Time write_latency = nanoseconds(100);
};

struct DmaBench : TmcBench<Etr, EtrParams> {
    explicit DmaBench(const SchedulerParams& pace, const DmaParams& params = {})
        : TmcBench(pace, params.etr),
          memory("memory", {table_base, 1ULL << 47U, params.write_latency, params.read_latency}, clock) {
        AxiInitiator* last = &device.axi;
        if (params.catu) {
            last->bind(catu.emplace("catu", *params.catu, clock).in);
            last = &catu->out;
            catu->registers()->report_misuse_to(misuse);
            parts.push_back(&*catu);
        }
        if (params.bus) {
            last->bind(bus.emplace("bus", *params.bus, clock).add_port());
            last = &bus->out;
            parts.push_back(&*bus);
        }
        last->bind(memory.add_port());
        device.registers()->report_misuse_to(misuse);
    }
    ~DmaBench() { audit(); }

    void use_flat(Address base, std::uint64_t size, std::uint32_t beats = 16) {
        write(tmc::rsz, tmc::size_words.of(size / tmc::word_size));
        write(tmc::axictl, tmc::axi_longest_burst.of(beats - 1));
        write_wide(*device.registers(), tmc::dbalo, tmc::dbahi, base);
    }
    /// Builds a correct table, which a test may then break.
    void use_table(const Pages& pages, Address first_entry = table_base, std::uint32_t beats = 16) {
        put_sg_table(memory.contents(), first_entry, pages);
        use_flat(first_entry, pages.size() * page_bytes, beats);
        write(tmc::axictl, read(tmc::axictl) | 0x80U);
    }
    void set_pointers(Address address) {
        write_wide(*device.registers(), tmc::rrp, tmc::rrphi, address);
        write_wide(*device.registers(), tmc::rwp, tmc::rwphi, address);
    }
    Address rrp() { return Address{std::uint64_t{read(tmc::rrphi)} << 32U | read(tmc::rrp)}; }
    Address rwp() { return Address{std::uint64_t{read(tmc::rwphi)} << 32U | read(tmc::rwp)}; }

    void queue_bytes(std::uint64_t count) {
        source.queue(some_id, static_cast<unsigned>(count / 4));
        source.queue(some_id, count % 4, 1);
    }
    /// Starts, sends what makes just `frames` frames with the null frame of a stop, and stops.
    void capture(std::uint64_t frames) {
        start();
        queue_bytes(payload_of(frames - 1));
        stop();
    }

    Bytes contents(Address address, std::uint64_t size) {
        Bytes bytes(size);
        memory.contents().read(address, bytes);
        return bytes;
    }
    Bytes contents(const Pages& pages) {
        Bytes bytes(pages.size() * page_bytes);
        for (std::size_t index = 0; index < pages.size(); ++index) {
            memory.contents().read(pages[index], std::span(bytes).subspan(index * page_bytes, page_bytes));
        }
        return bytes;
    }

    /// Runs on, and returns the reads or the writes that `port` has made.
    std::vector<AxiTransaction> watch(const AxiInitiator& port, bool writes, std::uint64_t cycles) {
        std::map<Time, AxiTransaction> seen;
        for (; cycles != 0; --cycles) {
            run_for(one_cycle);
            for (const AxiTransaction& each : port.recent()) {
                if (each.is_write == writes) {
                    seen[each.issued] = each;
                }
            }
        }
        std::vector<AxiTransaction> all;
        all.reserve(seen.size());
        for (const auto& [issued, each] : seen) {
            all.push_back(each);
        }
        return all;
    }

    Texts hang() const { return roots_of_hang(parts); }
    /// Each as "KIND COMPONENT.REGISTER".
    Texts misuses() const {
        Texts texts;
        for (const Misuse& each : misuse.entries()) {
            texts.push_back(std::string(misuse_names[raw(each.kind)]) + " " + each.component + "." +
                            each.register_name);
        }
        return texts;
    }

    Memory memory;
    std::optional<Catu> catu;
    std::optional<Interconnect> bus;
    std::vector<Component*> parts{&source, &device, &memory};
    MisuseLog misuse;
};

inline Pages addresses_of(const std::vector<AxiTransaction>& transactions) {
    Pages addresses;
    for (const AxiTransaction& each : transactions) {
        addresses.push_back(each.address);
    }
    return addresses;
}

/// A wrapped buffer, oldest byte first.
inline Bytes unwrapped(Bytes buffer, std::uint64_t oldest) {
    std::rotate(buffer.begin(), buffer.begin() + static_cast<std::ptrdiff_t>(oldest), buffer.end());
    return buffer;
}

}  // namespace tracefab::test
