// OpenCSD, through StpReader, judges the packets; arithmetic judges the times.
#include "tracefab/stm/stm.hpp"

#include <tlm_utils/simple_initiator_socket.h>

#include <random>

#include "files/stp_reader.hpp"
#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "models/support/paces.hpp"
#include "tracefab/base/payload.hpp"
#include "tracefab/formats/frame.hpp"
#include "tracefab/system/apb_bus.hpp"
#include "tracefab/system/timestamp_generator.hpp"

namespace tracefab::test {
namespace {

using Texts = std::vector<std::string>;

constexpr TraceId own_id{0x21};
constexpr Address register_base{0x20100000};
constexpr Address port_base{0x28000000};
// Offsets in a port, from the manual.
constexpr std::uint64_t guaranteed_data = 0x18;
constexpr std::uint64_t invariant_data = 0x98;

std::string text_of(const stp::Message& message) {
    const std::array kinds{"D" + std::to_string(message.bits) + " " + hex_text(message.value), std::string("FLAG"),
                           std::string("TRIG")};
    return hex_text(raw(message.master)) + ":" + std::to_string(raw(message.channel)) + " " +
           kinds.at(raw(message.kind)) + (message.is_marked ? " marked" : "") +
           (message.timestamp ? " @" + std::to_string(*message.timestamp) : "");
}

struct Initiator : sc_core::sc_module {
    Initiator(const sc_core::sc_module_name& name, ApbBus& bus) : sc_module(name) { socket.bind(bus.in); }

    tlm::tlm_response_status access(tlm::tlm_command command, Address address, unsigned bytes, std::uint64_t value) {
        tlm::tlm_generic_payload payload;
        prepare(payload, command, address, {reinterpret_cast<std::uint8_t*>(&value), bytes});
        sc_core::sc_time delay;
        socket->b_transport(payload, delay);
        return payload.get_response_status();
    }
    void store(std::uint64_t offset, unsigned bytes, std::uint64_t value) {
        access(tlm::TLM_WRITE_COMMAND, port_base + offset, bytes, value);
    }

    tlm_utils::simple_initiator_socket<Initiator> socket{"socket"};
};

/// An enabled STM of 32 bits with a FIFO of 32 bytes, on a clock of 1 ns, and two CPUs.
struct StmBench : Bench {
    explicit StmBench(const SchedulerParams& pace, std::uint32_t control = 0) : Bench(pace) {
        bus.map(register_base, *unit.registers());
        bus.map_window(port_base, 16 * mebibyte, unit.stimulus);
        unit.out.bind(sink.in);
        unit.set_timestamp_source(counter_of_time);
        unit.attach(ledger);
        sink.attach(ledger);
        run_for(one_cycle);
        unlock(*unit.registers());
        set(stm::sper, UINT32_MAX);
        set(stm::tcsr, stm::trace_id.of(raw(own_id)) | stm::enable.mask() | control);
    }

    void set(const Register& which, std::uint32_t value) { write_register(*unit.registers(), which, value); }
    bool is_busy() { return stm::busy.is_set(read_register(*unit.registers(), stm::tcsr)); }
    /// Of a store on its own.
    void store(std::uint64_t offset, unsigned bytes, std::uint64_t value, unsigned cpu = 0) {
        unit.post({offset | cpu << ApbBus::initiator_shift, bytes, value});
        run_for(one_cycle);
    }
    Texts decoded() const {
        Texts all;
        StpReader reader;
        reader.on_message = [&](const stp::PlacedMessage& placed) { all.push_back(text_of(placed.message)); };
        reader.on_loss = [&](std::optional<stp::Master> one) {
            all.push_back(one ? "MERR " + hex_text(raw(*one)) : "GERR");
        };
        reader.on_error = [&](std::uint64_t /*place*/) { all.emplace_back("error"); };
        reader.feed(sink.bytes_of(own_id));
        return all;
    }
    Texts flushed() {
        sink.flush();
        run_for(Cycle{100});
        REQUIRE(ledger.audit().delivered == ledger.audit().produced);
        return decoded();
    }

    Ledger ledger;
    ApbBus bus{"bus", {}, clock};
    Initiator cpu0{"cpu0", bus};
    Initiator cpu1{"cpu1", bus};
    TimestampGenerator counter_of_time{"counter", {}, clock};
    Stm unit{"stm", {.width = 32, .fifo_size = 32, .latency = {}}, clock};
    RecordingSink sink{"sink", clock};
};

TEST_CASE("each offset of a port sends what the manual says") {
    StmBench bench(GENERATE(each_pace()), stm::timestamps.mask());
    const std::uint64_t port = 5 * 256 + GENERATE(0x00, 0x80);
    for (const std::uint64_t offset : {0x00, 0x08, 0x10, 0x18, 0x20, 0x40, 0x60, 0x68, 0x70, 0x78}) {
        bench.run_to(Cycle{99 + offset});
        bench.store(port + offset, 2, 0xBEEF);
    }
    CHECK(bench.flushed() == Texts{"0x40:5 D16 0xbeef marked @100", "0x40:5 D16 0xbeef marked",
                                   "0x40:5 D16 0xbeef @116", "0x40:5 D16 0xbeef", "0x40:5 FLAG @196", "0x40:5 FLAG",
                                   "0x40:5 TRIG @212", "0x40:5 TRIG"});
    CHECK(counter(bench.unit, "ignored_stores") == 2);
}

TEST_CASE("Linux's offsets are those of its stores") {
    CHECK(stp::Port{.channel = stp::Channel{2}, .has_timestamp = true}.offset() == 0x290);
    CHECK(stp::Port{.is_guaranteed = true}.offset() == 0x18);
    CHECK(stp::Port{.kind = stp::Kind::Flag}.offset() == 0xE8);
    CHECK(stp::Port{.kind = stp::Kind::Trigger}.offset() == 0xF8);
}

TEST_CASE("OpenCSD gives back any messages, wherever the syncs fall") {
    std::mt19937_64 random(GENERATE(1, 2, 3));
    const auto any_value = [&] { return random() % 4 == 0 ? UINT64_MAX : random() >> random() % 64; };
    stp::Writer writer;
    std::vector<stp::PlacedMessage> written;
    std::vector<std::size_t> syncs;
    for (unsigned count = 0; count < 3000; ++count) {
        if (count % 50 == 0) {
            syncs.push_back(writer.sync(random() % 2 == 0 ? 0 : 50'000'000));
        }
        stp::Message message{.channel = static_cast<stp::Channel>(any_value()),
                             .master = static_cast<stp::Master>(random() % 3),
                             .kind = static_cast<stp::Kind>(random() % 6 % 4 % 3)};
        if (message.kind == stp::Kind::Data) {
            message.bits = static_cast<std::uint8_t>(4U << random() % 5);
            message.value = any_value() & UINT64_MAX >> (64 - message.bits);
            message.is_marked = random() % 2 == 0;
        }
        message.timestamp = random() % 2 == 0 ? std::optional(any_value()) : std::nullopt;
        writer.write(message);
        written.push_back({message, writer.bytes().size() + (writer.has_odd_nibble() ? 1 : 0)});
        if (random() % 20 == 0) {
            writer.report_loss(random() % 2 == 0 ? std::optional(stp::Master{1}) : std::nullopt);
        }
    }
    writer.pad(1);
    const Bytes bytes(writer.bytes().begin(), writer.bytes().end());
    // A reader that starts just after one sync picks up at the next.
    for (const std::size_t start : {std::size_t{0}, syncs[7] + 1}) {
        std::vector<stp::PlacedMessage> found;
        StpReader reader;
        reader.on_message = [&](const stp::PlacedMessage& each) { found.push_back({each.message, each.end + start}); };
        reader.feed(ByteView(bytes).subspan(start));
        CHECK(found == std::vector(written.begin() + (start == 0 ? 0 : 8 * 50), written.end()));
    }
    // Whatever follows a cut, none of the packet that was cut short is left to swallow it.
    for (std::size_t cut = 20; cut < 300; ++cut) {
        Bytes joined = whole_messages(ByteView(bytes).first(cut));
        joined.insert(joined.end(), 20, 0);
        std::vector<stp::PlacedMessage> found;
        StpReader reader;
        reader.on_message = [&](const stp::PlacedMessage& each) { found.push_back(each); };
        reader.feed(joined);
        CHECK(found ==
              std::vector(written.begin(), std::ranges::upper_bound(written, cut, {}, &stp::PlacedMessage::end)));
    }
}

TEST_CASE("a reader picks up at an ASYNC of any length, on either nibble") {
    const unsigned ones = GENERATE(21U, 22U, 23U, 40U);
    const unsigned lead = GENERATE(1U, 2U);
    std::vector<unsigned> nibbles(lead, 0x5);
    nibbles.insert(nibbles.end(), ones, 0xF);
    nibbles.insert(nibbles.end(), {0x0, 0xF, 0x0, 0x0, 0x3, 0x1, 0x4, 0x1, 0x4, 0xA, 0xB, 0x0});
    Bytes bytes;
    for (std::size_t index = 0; index + 1 < nibbles.size(); index += 2) {
        bytes.push_back(static_cast<std::uint8_t>(nibbles[index] | nibbles[index + 1] << 4U));
    }
    Texts found;
    StpReader reader;
    reader.on_message = [&](const stp::PlacedMessage& each) { found.push_back(text_of(each.message)); };
    reader.feed(bytes);
    CHECK(found == Texts{"0x41:0 D8 0xab"});
}

TEST_CASE("a guaranteed store stalls for as long as arithmetic says") {
    StmBench bench(GENERATE(each_pace()));
    // From edge 1,000 on, the sink takes 4 bytes on every tenth.
    bench.sink.ready = [](Cycle cycle) { return cycle >= Cycle{1000} && cycle.count() % 10 == 0; };
    std::vector<std::uint64_t> ends;
    bench.run_thread([&] {
        for (std::uint64_t value = 0; value < 100; ++value) {
            bench.cpu0.store(guaranteed_data, 8, value);
            ends.push_back(whole_nanoseconds(bench.scheduler.kernel_time()));
        }
    });
    std::uint64_t stalled = 0;
    for (std::uint64_t store = 0; store < ends.size(); ++store) {
        // Before it lie 26 nibbles of sync, 3 of M8 and 17 for each store. The sink's slice holds two words.
        const std::uint64_t level = (26 + 3 + 17 * store) / 2 - 8;
        const std::uint64_t words_to_leave = level < 32 ? 0 : (level - 32) / 4 + 1;
        const std::uint64_t unstalled = store == 0 ? ends[0] : ends[store - 1] + 1;
        CAPTURE(store);
        CHECK(ends[store] == (words_to_leave == 0 ? unstalled : 1000 + 10 * (words_to_leave - 1) + 1));
        stalled += ends[store] - unstalled;
    }
    CHECK(counter(bench.unit, "stall_cycles") == stalled);
    CHECK(bench.unit.stall_time() == nanoseconds(stalled));
    bench.sink.ready = [](Cycle /*cycle*/) { return true; };
    CHECK(bench.flushed().size() == 100);
}

TEST_CASE("a stalled store holds up neither the APB nor an invariant store, and a disable ends it") {
    StmBench bench(GENERATE(each_pace()));
    bench.sink.ready = [](Cycle /*cycle*/) { return false; };
    unsigned done = 0;
    sc_core::sc_spawn([&] {
        for (; done < 4; ++done) {
            bench.cpu0.store(guaranteed_data, 8, done);
        }
    });
    bench.run_for(Cycle{100});
    REQUIRE(done == 3);
    bench.run_thread([&] { bench.cpu1.store(invariant_data, 4, 1); }, microseconds(1));
    CHECK(counter(bench.unit, "dropped_messages") == 1);
    CHECK(done == 3);
    bench.run_thread([&] { bench.cpu1.access(tlm::TLM_WRITE_COMMAND, register_base + stm::tcsr.offset, 4, 0); },
                     microseconds(1));
    bench.run_for(Cycle{2});
    CHECK(done == 4);
    CHECK(bench.is_busy());
    bench.sink.ready = [](Cycle /*cycle*/) { return true; };
    bench.run_for(Cycle{100});
    CHECK(!bench.is_busy());
    CHECK(bench.decoded() == Texts{"0x40:0 D64 0x0", "0x40:0 D64 0x1", "0x40:0 D64 0x2", "MERR 0x41"});
}

TEST_CASE("one error packet tells of all that was dropped, and the master and channel are sent again") {
    const unsigned other = GENERATE(0U, 1U);
    StmBench bench(GENERATE(each_pace()));
    bench.sink.ready = [](Cycle cycle) { return cycle >= Cycle{100}; };
    for (std::uint64_t value = 0; value < 8; ++value) {
        bench.store(9ULL * 256 + invariant_data, 8, value, value == 6 ? other : 0);
    }
    bench.run_to(Cycle{200});
    bench.store(9ULL * 256 + invariant_data, 1, 0xFF);
    CHECK(bench.flushed() == Texts{"0x40:9 D64 0x0", "0x40:9 D64 0x1", "0x40:9 D64 0x2",
                                   other == 0 ? "MERR 0x40" : "GERR", "0x40:9 D8 0xff"});
    CHECK(counter(bench.unit, "dropped_messages") == 5);
    CHECK(counter(bench.unit, "stall_cycles") == 0);
}

TEST_CASE("stores that come together go in order of CPU") {
    StmBench bench(GENERATE(each_pace()));
    bench.unit.post({invariant_data | 1U << ApbBus::initiator_shift, 1, 1});
    bench.store(invariant_data, 1, 0);
    bench.run_for(one_cycle);
    CHECK(bench.flushed() == Texts{"0x40:0 D8 0x0", "0x41:0 D8 0x1"});
}

TEST_CASE("the last message stays inside, unless the STM flushes by itself") {
    const bool flushes = GENERATE(false, true);
    StmBench bench(GENERATE(each_pace()));
    bench.set(stm::auxcr, stm::auto_flush.when(flushes));
    bench.store(invariant_data, 4, 7);
    bench.run_for(Cycle{100});
    CHECK(bench.decoded().size() == (flushes ? 1 : 0));
    // 13 bytes of sync and 6 of the message make four words, and three bytes more.
    CHECK(bench.ledger.audit().in_flight == (flushes ? 0 : 3));
}

TEST_CASE("syncs come by the byte count, and on request") {
    const auto [setting, syncs] = GENERATE(table<std::uint32_t, unsigned>({{0, 1}, {100, 10}, {0x1000 | 8U << 7U, 4}}));
    StmBench bench(GENERATE(each_pace()));
    bench.set(stm::syncr, setting);
    // A period has 14.5 bytes of sync and M8, and then 11 messages of 8.5 bytes to pass 100, or 29 to pass 256.
    for (unsigned count = 0; count < 100; ++count) {
        bench.store(guaranteed_data, 8, 0);
        bench.run_for(Cycle{9});
    }
    CHECK(counter(bench.unit, "syncs") == syncs);
    bench.sink.in.request_sync();
    bench.run_for(one_cycle);
    bench.store(guaranteed_data, 8, 0);
    CHECK(counter(bench.unit, "syncs") == syncs + 1);
    CHECK(bench.flushed() == Texts(101, "0x40:0 D64 0x0"));
}

TEST_CASE("the registers select ports and masters, override stores and compress them") {
    StmBench bench({Pace::RunAhead}, mask_of(stm::timestamps, stm::compresses));
    const auto try_ports = [&](std::initializer_list<std::uint64_t> ports, unsigned cpu = 0) {
        for (const std::uint64_t port : ports) {
            bench.store(port * 256 + guaranteed_data, 8, port, cpu);
        }
    };
    bench.set(stm::sper, 0b10);
    try_ports({0, 1, 33});
    bench.set(stm::spscr, stm::group_selector.of(0b110) | 3);  // Groups 2 and 3.
    try_ports({33, 65, 97, 129});
    bench.set(stm::spscr, 0);
    bench.set(stm::spmscr, stm::master_selector.of(0x41 << 1 | 1) | 1);
    try_ports({1});
    bench.set(stm::spoverrider, stm::port_selector.of(257 << 1 | 1) | stm::forces_timestamps.mask());
    bench.run_to(Cycle{49});
    try_ports({257, 289}, 1);
    CHECK(bench.flushed() == Texts{"0x40:1 D4 0x1", "0x40:33 D8 0x21", "0x40:65 D8 0x41", "0x40:97 D8 0x61",
                                   "0x41:257 D16 0x101 @50", "0x41:289 D16 0x121"});
}

TEST_CASE("a trigger goes out on the ATB after its message, if that is enabled") {
    const bool is_enabled = GENERATE(false, true);
    StmBench bench(GENERATE(each_pace()));
    bench.set(stm::sptrigcsr, stm::atb_trigger_on_store.when(is_enabled));
    bench.store(0xF8, 1, 0);
    bench.run_for(Cycle{100});
    CHECK(bench.sink.bytes_of(trigger_id) == (is_enabled ? Bytes{raw(own_id)} : Bytes{}));
    CHECK((bench.sink.arrivals.back().beat.id == trigger_id) == is_enabled);
    CHECK(bench.flushed() == Texts{"0x40:0 TRIG"});
}

TEST_CASE("a port refuses an access of an odd size or place") {
    StmBench bench({Pace::RunAhead});
    std::vector<tlm::tlm_response_status> answers;
    bench.run_thread([&] {
        answers = {bench.cpu0.access(tlm::TLM_WRITE_COMMAND, port_base, 3, 0),
                   bench.cpu0.access(tlm::TLM_WRITE_COMMAND, port_base + 2, 4, 0),
                   bench.cpu0.access(tlm::TLM_WRITE_COMMAND, port_base + 16 * mebibyte, 4, 0),
                   bench.cpu0.access(tlm::TLM_READ_COMMAND, port_base, 4, 0)};
    });
    CHECK(answers == std::vector{tlm::TLM_BURST_ERROR_RESPONSE, tlm::TLM_ADDRESS_ERROR_RESPONSE,
                                 tlm::TLM_ADDRESS_ERROR_RESPONSE, tlm::TLM_OK_RESPONSE});
    CHECK(bench.flushed().empty());
}

}  // namespace
}  // namespace tracefab::test
