#include "models/tmc/random_bus.hpp"

#include <sstream>

namespace tracefab::test {

RandomBus::RandomBus(const SchedulerParams& pace, std::uint64_t seed) : Bench(pace), random_(seed), delays_(~seed) {
    MemoryParams params{table_base, gibibyte, nanoseconds(below(40)), nanoseconds(below(100))};
    if (delays_() % 3 == 0) {
        params.write_histogram = {{Time{}, params.write_latency, 9}, {nanoseconds(200), nanoseconds(200), 1}};
        params.read_histogram = {{nanoseconds(10), nanoseconds(10) + params.read_latency}};
    }
    AxiPorts* target = &memory_.emplace("memory", params, any_clock());
    parts.push_back(&*memory_);
    for (std::uint32_t count = one_in(8) ? 0 : 1 + below(4) / 3; count != 0; --count) {
        target = &add_interconnect(*target);
    }
    for (std::uint32_t count = 1 + below(3) / 2; count != 0; --count) {
        add_sink(*target);
    }
    for (Component* part : parts) {
        part->attach(ledger);
    }
    run_to(Time{1});
}

ClockDomain& RandomBus::any_clock() {
    return one_in(2) ? clock : clocks_.emplace_back(scheduler, megahertz(400 + below(800)));
}

AxiPorts& RandomBus::add_interconnect(AxiPorts& target) {
    using P = InterconnectParams;
    P params{.width = 32U << below(4),
             .slots = 1 + below(6),
             .read_slots = one_in(3) ? 1 + below(2) : 0,
             .ordering = static_cast<P::Ordering>(below(2)),
             .arbitration = static_cast<P::Arbitration>(below(3)),
             .read_write_overlap = one_in(16) ? P::Overlap::LocksUp : P::Overlap::Allowed,
             .write_latency = nanoseconds(below(30)),
             .read_latency = nanoseconds(below(one_in(2) ? 20 : 200)),
             .jitter = nanoseconds(one_in(2) ? below(30) : 0),
             .seed = below(1000),
             // Slow enough that it cannot starve the ETRs, whatever its priority.
             .traffic_period = nanoseconds(one_in(3) ? 600 + below(600) : 0)};
    if (one_in(4)) {
        params.stall_at = Time{below(2'000'000)};
        params.stall_time = Time{below(300'000)};
        params.stall_period = one_in(2) ? Time{} : params.stall_time + nanoseconds(one_in(3) ? 0 : 1500);
    }
    if (one_in(6)) {
        params.hole_base = one_in(2) ? table_base + below(2) * (2 * page_bytes) : data_base;
        params.hole_size = page_bytes;
        params.hole_response = static_cast<P::HoleResponse>(below(2));
    }
    Interconnect& bus = buses_.emplace_back(("bus" + std::to_string(buses_.size())).c_str(), params, any_clock());
    bus.out.bind(target.add_port());
    parts.push_back(&bus);
    return bus;
}

void RandomBus::add_sink(AxiPorts& target) {
    const std::uint64_t number = sinks.size();
    const auto name = [number](const char* kind) { return kind + std::to_string(number); };
    const EtrParams params{{.width = 128, .memory_width = 32U << below(4)},
                           4U << below(4),
                           1 + below(8),
                           one_in(4) ? tmc::Generation::Soc600 : tmc::Generation::Soc400,
                           40,
                           static_cast<EtrParams::ReadReady>(below(2)),
                           static_cast<EtrParams::EarlyEnable>(below(2))};
    ScriptedSource& source = sources_.emplace_back(name("source").c_str(), any_clock());
    Etr& etr = etrs_.emplace_back(name("etr").c_str(), params, any_clock());
    Sink& sink =
        sinks.emplace_back(Sink{source, etr, nullptr, scattered_pages(data_base + number * mebibyte, 1 + below(2))});
    source.out.bind(etr.in);
    parts.insert(parts.end(), {&source, &etr});
    etr.registers()->report_misuse_to(misuse_);
    const bool is_soc600 = params.generation == tmc::Generation::Soc600;
    if (is_soc600 || one_in(3)) {
        sink.catu = &catus_.emplace_back(name("catu").c_str(), CatuParams{}, any_clock());
        sink.catu->registers()->report_misuse_to(misuse_);
        etr.axi.bind(sink.catu->in);
        parts.push_back(sink.catu);
    }
    AxiInitiator* last = sink.catu != nullptr ? &sink.catu->out : &etr.axi;
    if (delays_() % 3 == 0) {
        const SmmuParams cache{.entries = delays_() % 2 == 0 ? 1U : 3U, .miss_time = nanoseconds(delays_() % 150)};
        Smmu& smmu = smmus_.emplace_back(name("smmu").c_str(), cache, delays_() % 2 == 0 ? clock : etr.clock());
        std::exchange(last, &smmu.out)->bind(smmu.in);
        parts.push_back(&smmu);
    }
    last->bind(target.add_port());
    program(sink, table_base + number * mebibyte, is_soc600);
}

void RandomBus::program(Sink& sink, Address table, bool is_soc600) {
    RegisterFile& etr = *sink.etr.registers();
    SparseMemory& contents = memory_->contents();
    const bool scatters = !is_soc600 && !one_in(6);
    Address base = sink.pages.back();
    Pages pages = sink.pages;
    Address sg_table = table;
    if (sink.catu != nullptr && (is_soc600 || one_in(2))) {
        // A table for the ETR is then translated too.
        Pages mapped = sink.pages;
        mapped.insert(mapped.end(), {table + 8 * page_bytes, table + 9 * page_bytes, table + 10 * page_bytes});
        put_catu_tables(contents, table, 255, mapped);
        write_register(*sink.catu->registers(), catu::mode, 1);
        write_wide(*sink.catu->registers(), catu::sladdrlo, catu::sladdrhi, table);
        write_register(*sink.catu->registers(), catu::control, 1);
        base = Address{255 * page_bytes};
        for (std::size_t index = 0; index < pages.size(); ++index) {
            pages[index] = base + index * page_bytes;
        }
        sg_table = table + 8 * page_bytes;
        table = base + pages.size() * page_bytes;
    }
    if (scatters) {
        const std::uint64_t offset = table == sg_table ? page_bytes - 4ULL * (1 + below(3)) : 0;
        put_sg_table(contents, sg_table + offset, pages);
        if (one_in(5) && offset < page_bytes - 4) {
            put_sg_entry(contents, sg_table + offset, pages[0], normal_entry);
            put_sg_entry(contents, sg_table + offset + 4, table + page_bytes, link_entry);
            put_sg_entry(contents, sg_table + page_bytes, table + page_bytes, one_in(3) ? 0 : link_entry);
        }
        base = table + offset;
    }
    unlock(etr);
    write_register(etr, tmc::rsz, tmc::size_words.of(pages.size() * page_bytes / tmc::word_size));
    write_register(etr, tmc::axictl, tmc::axi_longest_burst.of(below(16)) | tmc::axi_scatter_gather.when(scatters));
    write_wide(etr, tmc::dbalo, tmc::dbahi, base);
    if (is_soc600) {
        write_wide(etr, tmc::rrp, tmc::rrphi, base);
        write_wide(etr, tmc::rwp, tmc::rwphi, base);
    }
    write_register(etr, tmc::ffcr, formatting);
    write_register(etr, tmc::ctl, 1);
}

void RandomBus::add_traffic() {
    for (const Sink& sink : sinks) {
        const std::uint32_t beats = below(one_in(3) ? 150 : 10);
        sink.source.queue(some_id, beats, 1 + below(16));
        write_register(*sink.etr.registers(), tmc::ffcr, formatting | tmc::flush_manual.when(one_in(8)));
    }
}

void RandomBus::poke() {
    const Sink& sink = one_in(2) ? sinks.front() : sinks.back();
    RegisterFile& etr = *sink.etr.registers();
    switch (below(8)) {
        case 0: write_register(etr, tmc::ctl, 0); break;
        case 1: write_register(etr, tmc::ffcr, formatting | mask_of(tmc::stop_on_flush, tmc::flush_manual)); break;
        case 2: write_register(etr, tmc::axictl, read_register(etr, tmc::axictl) ^ below(1U << 12U)); break;
        case 3: write_register(etr, tmc::mode, below(32)); break;
        case 4:
            if (sink.catu != nullptr) {
                write_register(*sink.catu->registers(), catu::control, one_in(3) ? 0 : 1);
            }
            break;
        default: write_register(etr, tmc::ctl, 1); break;
    }
}

void RandomBus::request_stop() {
    for (const Sink& sink : sinks) {
        write_register(*sink.etr.registers(), tmc::ffcr, formatting | mask_of(tmc::stop_on_flush, tmc::flush_manual));
    }
}

void RandomBus::run_until_quiet() {
    const auto progress = [this] {
        std::uint64_t total = counter(*memory_, "bytes_read") + counter(*memory_, "bytes_written");
        for (const Sink& sink : sinks) {
            total += counter(sink.source, "out_beats") + counter(sink.etr, "bursts") + counter(sink.etr, "flushes");
        }
        return total;
    };
    for (std::uint64_t before = UINT64_MAX; std::exchange(before, progress()) != before;) {
        run_for(microseconds(10));
    }
}

std::string RandomBus::describe_state() {
    std::ostringstream text;
    for (const Wait& wait : waits_of(parts)) {
        text << describe(wait) << " since " << wait.cause.since.count() << '\n';
    }
    for (const Component* part : parts) {
        for (const Counter& each : part->counters()) {
            text << each.value << ' ';
        }
        for (const AxiInitiator* port : part->ports<AxiInitiator>()) {
            for (const AxiTransaction& each : port->recent()) {
                text << raw(each.address) << '@' << each.issued.count() << '-' << each.answered.count() << '='
                     << int{raw(each.response)} << ' ';
            }
        }
        text << part->name() << '\n';
    }
    for (const Sink& sink : sinks) {
        for (const Register& which : {tmc::sts, tmc::ffsr, tmc::rrp, tmc::rwp}) {
            text << read_register(*sink.etr.registers(), which) << ' ';
        }
    }
    for (const Misuse& each : misuse_.entries()) {
        text << each.time.count() << ' ' << each.component << ' ' << each.text << ' ' << each.count << '\n';
    }
    for (const std::uint64_t lost : ledger.audit().lost) {
        text << lost << ' ';
    }
    return text.str();
}

Bytes RandomBus::buffers() {
    Bytes bytes;
    for (const Sink& sink : sinks) {
        for (const Address page : sink.pages) {
            bytes.resize(bytes.size() + page_bytes);
            memory_->contents().read(page, std::span(bytes).last(page_bytes));
        }
    }
    return bytes;
}

}  // namespace tracefab::test
