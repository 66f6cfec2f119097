#include "tracefab/base/registers/register_file.hpp"

#include "models/support/bench.hpp"
#include "support/catch.hpp"
#include "tracefab/base/component.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/base/payload.hpp"

namespace tracefab::test {
namespace {

constexpr Register narrow{.name = "NARROW", .offset = 0x10, .reset = 0x100, .writable = 0xFF};
constexpr Register wide{.name = "WIDE", .offset = 0x20, .first = 2, .count = 2, .bytes = 8};
constexpr Register reads{.name = "READS", .offset = 0x30, .access = Access::ReadOnly};

struct Device : Component {
    Device(const sc_core::sc_module_name& name, ClockDomain& clock) : Component(name, clock) {
        file.add(narrow);
        file.add(wide);
        file.add(reads).after_read([this] { ++file[reads]; });
        management::add_all(file, {.part = 0x961, .revision = 1});
    }
    Cycle tick(Cycle /*cycle*/) override { return asleep; }

    RegisterFile file{*this};
};

struct RegisterBench : Bench {
    std::uint32_t read(const Register& which) { return read_register(device.file, which); }
    void write(const Register& which, std::uint32_t value) { write_register(device.file, which, value); }
    /// Moves `data` and returns the response, or for a debug access the number of bytes.
    int access(tlm::tlm_command command, std::uint64_t address, std::size_t size, bool debug = false) {
        tlm::tlm_generic_payload payload;
        prepare(payload, command, Address{address}, {reinterpret_cast<std::uint8_t*>(&data), size});
        if (debug) {
            return static_cast<int>(device.file.socket.get_base_export()->transport_dbg(payload));
        }
        sc_core::sc_time delay;
        device.file.socket.get_base_export()->b_transport(payload, delay);
        return payload.get_response_status();
    }

    Device device{"device", clock};
    std::uint64_t data = 0;
};

TEST_CASE_METHOD(RegisterBench, "the lock drops software's writes until the key is written, but not a debugger's") {
    CHECK(read(management::lsr) == 3);
    write(narrow, 1);
    CHECK(read(narrow) == 0x100);
    data = 2;
    access(tlm::TLM_WRITE_COMMAND, RegisterFile::external_access | narrow.offset, 4);
    CHECK(read(narrow) == 0x102);
    write(management::lar, 0xC5ACCE55);
    CHECK(read(management::lsr) == 1);
    write(narrow, 0xF0F);
    CHECK(read(narrow) == 0x10F);
    write(management::lar, 0xC5ACCE54);
    CHECK(read(management::lsr) == 3);
}

TEST_CASE_METHOD(RegisterBench, "claim tags are set and cleared a bit at a time") {
    unlock(device.file);
    CHECK(read(management::claimclr) == 0);
    write(management::claimset, 0x12);
    write(management::claimset, 0x01);
    CHECK(read(management::claimclr) == 3);
    write(management::claimclr, 2);
    CHECK(read(management::claimclr) == 1);
    CHECK(read(management::claimset) == 0xF);
}

TEST_CASE_METHOD(RegisterBench, "the ID registers spell what Linux matches") {
    std::vector<std::uint32_t> ids;
    for (std::uint32_t offset = 0xFD0; offset < 0x1000; offset += 4) {
        ids.push_back(read({.offset = offset}));
    }
    CHECK(ids == std::vector<std::uint32_t>{4, 0, 0, 0, 0x61, 0xB9, 0x1B, 0, 0x0D, 0x90, 0x05, 0xB1});
}

TEST_CASE_METHOD(RegisterBench, "accesses are aligned and of 32 or 64 bits, and gaps ignore them") {
    unlock(device.file);
    data = 0x1122'3344'5566'7788;
    CHECK(access(tlm::TLM_WRITE_COMMAND, wide[3].offset, 8) == tlm::TLM_OK_RESPONSE);
    CHECK(read({.offset = 0x2C}) == 0x1122'3344);
    CHECK(device.file.name_of(0x2C) == "WIDE3");
    CHECK(access(tlm::TLM_WRITE_COMMAND, 0x24, 8) == tlm::TLM_ADDRESS_ERROR_RESPONSE);
    CHECK(access(tlm::TLM_WRITE_COMMAND, 0x20, 2) == tlm::TLM_BURST_ERROR_RESPONSE);
    CHECK(access(tlm::TLM_WRITE_COMMAND, 0xEF0, 4) == tlm::TLM_OK_RESPONSE);
    CHECK(read({.offset = 0xEF0}) == 0);
    CHECK(device.file.name_of(0xEF0) == "0xef0");
    CHECK_THROWS_AS(device.file.add({.name = "OVER", .offset = 0x24}), std::logic_error);
}

TEST_CASE_METHOD(RegisterBench, "a debug access reads a value with no effect, and writes nothing") {
    unlock(device.file);
    write(reads, 9);
    CHECK(read(reads) == 0);
    CHECK(access(tlm::TLM_READ_COMMAND, reads.offset, 4, true) == 4);
    CHECK(data == 1);
    CHECK(read(reads) == 1);
    CHECK(access(tlm::TLM_WRITE_COMMAND, narrow.offset, 4, true) == 0);
    CHECK(access(tlm::TLM_READ_COMMAND, 0xFFC, 8, true) == 4);
}

}  // namespace
}  // namespace tracefab::test
