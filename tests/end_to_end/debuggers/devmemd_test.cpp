// `tracefab serve --devmemd`. Packets, offsets and bits are written out as Arm's tools have them.
#include <cstring>
#include <set>

#include "end_to_end/debuggers/served.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

enum Operation : std::uint8_t { NoOperation, ReadOperation, WriteOperation, Close, PageSize = 6, WriteProtect };

struct Request {
    std::uint16_t sequence = 0;
    std::uint8_t length = 24;
    std::uint8_t operation = NoOperation;
    std::uint8_t size = 4;
    std::uint64_t address = 0;
    std::uint64_t data = 0;

    std::string wire() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};

struct Reply {
    std::uint16_t sequence;
    std::uint8_t length;
    std::uint8_t status;
    std::uint64_t data;
};

class DevmemClient : public Connection {
public:
    using Connection::Connection;

    Reply reply_to(std::uint16_t sequence) const {
        const std::string bytes = receive(sizeof(Reply));
        Reply reply{};
        std::memcpy(&reply, bytes.data(), bytes.size());
        if (bytes.size() != 16 || reply.length != 16 || reply.sequence != sequence) {
            FAIL("a bad reply to request " << sequence);
        }
        return reply;
    }
    Reply ask(Request request) {
        request.sequence = ++sequence_;
        send(request.wire());
        return reply_to(request.sequence);
    }
    std::uint64_t read(std::uint64_t address, std::uint8_t size = 4) {
        return must_succeed({.operation = ReadOperation, .size = size, .address = address});
    }
    void write(std::uint64_t address, std::uint64_t data) {
        must_succeed({.operation = WriteOperation, .address = address, .data = data});
    }
    /// Unlocks a component, and writes pairs of offset and value.
    void program(std::uint64_t base, std::initializer_list<std::pair<unsigned, std::uint32_t>> writes) {
        write(base + 0xFB0, 0xC5ACCE55);
        for (const auto& [offset, value] : writes) {
            write(base + offset, value);
        }
    }

private:
    std::uint64_t must_succeed(const Request& request) {
        const Reply reply = ask(request);
        if (reply.status != 0) {
            FAIL("status " << int{reply.status} << " at " << std::hex << request.address);
        }
        return reply.data;
    }

    std::uint16_t sequence_ = 0xFFF0;  ///< Soon to wrap.
};

/// One bit of an integration register, and for a funnel the input that must be enabled.
struct Pin {
    std::string name;
    std::uint64_t base;
    unsigned offset;
    std::uint32_t mask = 1;
    std::uint32_t funnel_enable = 0;
};

/// Follows the ROM table, and puts what it finds in integration mode.
void find_pins(DevmemClient& client, std::uint64_t table, std::vector<Pin>& outputs, std::vector<Pin>& inputs) {
    for (std::uint64_t at = table; client.read(at) != 0; at += 4) {
        const std::uint64_t base = static_cast<std::uint32_t>(table + (client.read(at) & ~0xFFFU));
        const std::string name = (std::ostringstream() << std::hex << base).str();
        const std::uint64_t type = client.read(base + 0xFCC);
        client.program(base, {{0xF00, 1}});
        if (type == 0x13) {
            outputs.push_back({name, base, 0xEFC});
        } else if (type == 0x12) {
            outputs.push_back({name, base, 0xEF8});
            for (unsigned port = 0; port < (client.read(base + 0xFC8) & 0xFU); ++port) {
                inputs.push_back({name + ":" + std::to_string(port), base, 0xEF8, 1, 1U << port});
            }
        } else if (type == 0x22) {
            outputs.push_back({name + ":0", base, 0xEFC, 1});
            outputs.push_back({name + ":1", base, 0xEFC, 4});
            inputs.push_back({name, base, 0xEF8, 8});
        } else if (type == 0x32 || type == 0x21 || type == 0x11) {
            inputs.push_back({name, base, 0xEF8});
        }
        if (type == 0x32) {
            outputs.push_back({name, base, 0xEDC});
        }
    }
}

TEST_CASE("topology detection finds the links of Juno's device tree") {
    const Workspace work;
    Served server(work, "--platform juno --request-time 0 --devmemd");
    DevmemClient client(server);
    std::vector<Pin> outputs;
    std::vector<Pin> inputs;
    find_pins(client, 0x20000000, outputs, inputs);
    std::set<std::string> links;
    for (const Pin& output : outputs) {
        client.write(output.base + output.offset, output.mask);
        for (const Pin& input : inputs) {
            if (input.funnel_enable != 0) {
                client.write(input.base, input.funnel_enable);
            }
            if ((client.read(input.base + input.offset) & input.mask) != 0) {
                links.insert(output.name + ">" + input.name);
            }
        }
        client.write(output.base + output.offset, 0);
    }
    CHECK(links == std::set<std::string>{"22040000>220c0000:0", "22140000>220c0000:1", "23040000>230c0000:0",
                                         "23140000>230c0000:1", "23240000>230c0000:2", "23340000>230c0000:3",
                                         "220c0000>20040000:0", "230c0000>20040000:1", "20040000>20010000",
                                         "20010000>20120000", "20120000:0>20030000", "20120000:1>20070000"});
    server.interrupt();
    CHECK(work.count("bytes.produced") == 0);
}

constexpr std::uint64_t juno_etr = 0x20070000;
constexpr std::uint64_t juno_memory = 0x8'8000'0000;

void start_etm(DevmemClient& client, std::uint64_t base) {
    client.program(base, {{0x300, 0}, {0x040, 0x10}, {0x034, 8}, {0x080, 0x201}, {0x004, 1}});
}

/// Traces CPU 0 into 4 KiB of memory. The CTI turns the ETR's FULL into its FLUSHIN, which stops it.
void capture_until_full(DevmemClient& client) {
    client.program(juno_etr,
                   {{0x004, 1024}, {0x110, 0xF00}, {0x118, 0x80000000}, {0x11C, 8}, {0x304, 0x1011}, {0x020, 1}});
    client.program(0x20020000, {{0x020 + 4 * 2, 1}, {0x0A0 + 4 * 0, 1}, {0x000, 1}});
    client.program(0x20120000, {{0x000, 0xFF}});
    client.program(0x20010000, {{0x028, 2}, {0x304, 1}, {0x020, 1}});
    client.program(0x20040000, {{0x000, 0x302}});
    client.program(0x230c0000, {{0x000, 0x301}});
    start_etm(client, 0x23040000);
    for (unsigned polls = 0; (client.read(juno_etr + 0x00C) & 4U) == 0; ++polls) {
        REQUIRE(polls < 1000);
    }
    client.write(0x23040004, 0);
}

TEST_CASE("the CTI stops a full ETR, whose memory then decodes, at any pace") {
    const Workspace work;
    for (const std::string flags : {"--out out", "--out slow --lockstep"}) {
        Served server(work, "--platform juno --request-time 100ns --reg-log --once " + flags + " --devmemd");
        DevmemClient client(server);
        capture_until_full(client);
        const std::uint64_t oldest = client.read(juno_etr + 0x014) % 4096;
        std::string bytes;
        for (std::uint64_t offset = 0; offset < 4096; offset += 8) {
            const std::uint64_t word = client.read(juno_memory + (oldest + offset) % 4096, 8);
            bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
        }
        client.ask({.operation = Close});
        server.await_end();
        write_file(work / "read.bin", bytes);
    }
    CHECK_THAT(work.shell("diff -r out slow").out, Catch::Equals(""));
    CHECK(work.count("components.cti_sys0.triggers") == 1);
    CHECK(work.count("components.tmc_etr0.frames") < (4096 + 512) / 16);
    const Addresses from_snapshot = work.by_lister();
    CHECK(from_snapshot.size() > 5000);
    CHECK(is_stretch_of_sort(from_snapshot));
    REQUIRE(work.shell("cp read.bin out/snapshot/$(sed -n 's/^file=//p' out/snapshot/trace.ini)").status == 0);
    CHECK_THAT(difference(work.by_lister(), from_snapshot), Catch::Equals(""));
}

TEST_CASE("a channel that a client raises at one core's CTI ends another core's trace, or stops the ETF") {
    const bool stops_sink = GENERATE(false, true);
    const Workspace work;
    Served server(work, "--platform juno --request-time 1us --once --devmemd");
    DevmemClient client(server);
    constexpr std::uint64_t etf = 0x20010000;
    CHECK(client.read(0x23030FCC) == 0x16);
    client.program(etf, {{0x304, 0x1011}, {0x020, 1}});
    client.program(0x20040000, {{0x000, 0x302}});
    client.program(0x230c0000, {{0x000, 0x301}});
    client.program(0x22020000, {{0x000, 1}});
    client.program(stops_sink ? 0x20020000 : 0x23020000, {{0x0A0 + 4 * (stops_sink ? 7 : 4), 1}, {0x000, 1}});
    // It traces while its first external input is low.
    client.program(0x23040000, {{0x300, 0}, {0x040, 0x10}, {0x208, 0x100001}, {0x080, 0x202}, {0x004, 1}});
    const auto wait = [&client](unsigned requests) {
        while (requests-- != 0) {
            client.ask({});
        }
    };
    wait(9);
    client.write(0x22020014, 1);
    wait(100);
    CHECK((client.read(etf + 0x00C) & 4U) == (stops_sink ? 4 : 0));
    client.write(etf + 0x304, 0x1051);
    while (client.read(etf + 0x010) != 0xFFFFFFFF) {
    }
    client.ask({.operation = Close});
    server.await_end();
    // Ten requests and one access pass at 850 instructions a microsecond.
    const Addresses decoded = work.by_lister();
    CHECK(is_stretch_of_sort(decoded));
    CHECK(decoded.size() > 8000);
    CHECK(decoded.size() < 9000);
    CHECK((work.count("bytes.lost.sink_stopped") != 0) == stops_sink);
}

TEST_CASE("two captures of one running ETM decode as two true stretches") {
    const Workspace work;
    Served server(work, "--platform etb10 --request-time 1us --devmemd");
    DevmemClient client(server);
    const std::uint64_t etb = 0x20010000;
    client.program(0x20040000, {{0x000, 0x301}});
    start_etm(client, 0x23040000);
    for (unsigned capture = 0; capture < 2; ++capture) {
        client.program(etb, {{0x018, 0}, {0x020, 0}, {0x304, 0x1001}, {0x020, 1}});
        client.program(etb, {{0x304, 0x1041}, {0x020, 0}, {0x014, 0}});
        for (std::uint64_t words = client.read(etb + 0x018); words != 0; --words) {
            client.read(etb + 0x010);
        }
    }
    server.interrupt();
    const ListerVerdict verdict = judge_with_lister(work.out());
    CHECK(verdict.errors.empty());
    CHECK(verdict.addresses().size() == work.count("instructions.delivered"));
    REQUIRE(verdict.stretches.at(0x10).size() == 2);
    for (const Addresses& stretch : verdict.stretches.at(0x10)) {
        CHECK(is_stretch_of_sort(stretch));
    }
}

TEST_CASE("a hang ends the server only when it holds up the client's own access") {
    const Workspace work;
    Served server(work,
                  "--platform db410c --set tmc_etr0.read_ready=unless_write_waits --set interconnect.slots=2 --set "
                  "interconnect.ordering=in_order --set interconnect.read_latency=900ns --request-time 1ms --devmemd");
    DevmemClient client(server);
    const std::uint64_t etr = 0x826000;
    const std::uint32_t table = 0x80000000;
    for (std::uint32_t page = 0; page < 16; ++page) {
        client.write(table + 4 * page, (0x80100 + page) << 4U | (page == 15 ? 1 : 2));
    }
    // As a software FIFO, it fetches each word of RRD over the bus that has deadlocked.
    client.program(etr, {{0x004, 16384}, {0x028, 1}, {0x110, 0x780}, {0x118, table}, {0x304, 1}, {0x020, 1}});
    client.program(0x824000, {{0x004, 0xFF}});
    client.program(0x825000, {{0x028, 2}, {0x304, 1}, {0x020, 1}});
    client.program(0x821000, {{0x000, 0x310}});
    client.program(0x841000, {{0x000, 0x301}});
    start_etm(client, 0x85c000);
    for (unsigned polls = 0; polls < 50; ++polls) {
        client.read(etr + 0x00C);
    }
    client.send(Request{.operation = ReadOperation, .address = etr + 0x010}.wire());
    CHECK(client.receive(1).empty());
    CHECK_THAT(server.await_end(1), Catch::Contains("Deadlock since"));
}

TEST_CASE("a bad request gets its status, and the server goes on") {
    const Workspace work;
    Served server(work, "--platform juno --devmemd");
    {
        DevmemClient client(server);
        const auto status_of = [&](const Request& request) { return int{client.ask(request).status}; };
        CHECK(status_of({.operation = ReadOperation, .address = 0x20010002}) == 2);
        CHECK(status_of({.operation = 99}) == 3);
        CHECK(status_of({.operation = ReadOperation, .size = 0}) == 3);
        CHECK(status_of({.operation = WriteOperation, .size = 16}) == 3);
        CHECK(status_of({.operation = ReadOperation, .address = 0x20050000}) == 4);
        CHECK(status_of({.operation = ReadOperation, .size = 1, .address = 0x20010004}) == 4);
        CHECK(status_of({.operation = ReadOperation, .address = 0x8000'0000'2001'0004}) == 4);
        CHECK(status_of({.operation = WriteOperation, .size = 8, .address = juno_memory + (6ULL << 30U)}) == 4);
        CHECK(client.ask({.operation = PageSize}).data == 4096);
        client.write(juno_memory, 0x11223344);
        CHECK(status_of({.operation = WriteProtect}) == 0);
        CHECK(status_of({.operation = WriteOperation, .address = juno_memory}) == 5);
        CHECK(status_of({.length = 20}) == 3);
        CHECK(client.receive(1).empty());
    }
    DevmemClient(server).send(Request{}.wire().substr(0, 10));
    DevmemClient(server).send(Request{}.wire() + Request{}.wire() + Request{}.wire());

    const DevmemClient client(server);
    const std::string second =
        Request{.sequence = 2, .operation = ReadOperation, .size = 2, .address = juno_memory + 2}.wire();
    client.send(Request{.sequence = 1}.wire() + second.substr(0, 9));
    client.reply_to(1);
    client.send(second.substr(9));
    CHECK(client.reply_to(2).data == 0x1122);
    CHECK_THAT(server.interrupt(), Catch::Contains("dropped a client: a request gives its length as 20"));
}

TEST_CASE("Ctrl-C ends the server with its report, the misuse and the register log") {
    const Workspace work;
    Served server(work, "--platform juno --reg-log --request-time 1ms -C 3 --devmemd");
    DevmemClient client(server);
    client.write(0x20010020, 1);
    client.read(0x2001000C);
    CHECK_THAT(server.interrupt(),
               Catch::Contains("on CPU 3 of juno finished after 2.00 ms") && Catch::Contains("software lock"));
    CHECK(work.report("misuse.0.kind").string() == "write_while_locked");
    CHECK(work.count("components.cpu3.instructions") > 1'000'000);
    CHECK(work.shell("cut -d, -f2- out/registers.csv").out ==
          "cpu,component,register,access,value\n6,tmc_etf0,CTL,write,0x00000001\n6,tmc_etf0,STS,read,0x0000000c\n");
}

TEST_CASE("a bad flag of serve exits 2 with the flag and the fix") {
    const Workspace work;
    const Served other(work, "--platform juno --out other --jtag");
    const auto check_refused = [&work](const std::string& arguments, const std::string& message) {
        const CommandResult result =
            work.shell("timeout 60 " + tracefab_program() + " serve --platform juno " + arguments);
        CHECK(result.status == 2);
        CHECK_THAT(result.err, Catch::Contains(message));
        CHECK(!std::filesystem::exists(work.out()));
    };
    check_refused("", "serve: give --jtag PORT");
    check_refused("--jtag 0 --devmemd 0", "--devmemd: a server speaks one protocol");
    check_refused("--jtag 65536", R"(--jtag: "65536" is no port)");
    check_refused("--devmemd 127.0.0.1:", R"(--devmemd: "" is no port)");
    check_refused("--devmemd board:0", R"("board" is no numeric address)");
    check_refused("--jtag " + std::to_string(other.port()), "--jtag: cannot listen at");
    check_refused("--jtag 0 --tck 1Hz", "--tck: the clock must be");
    check_refused("--devmemd 0 --tck 1MHz", "--tck: it is for --jtag");
    check_refused("--jtag 0 -C 6", "no CPU 6");
    check_refused("--jtag 0 --workload " + shipped("traces/sort-rv64.tfr"), "but the CPUs of juno are");
}

}  // namespace
}  // namespace tracefab::test
