// From QEMU's blocks to a CPU's events. The opcodes are from the Arm ARM.
#include <fmt/core.h>

#include "software/guest/flow.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

constexpr std::uint32_t nop = 0xd503201f;
constexpr std::uint32_t load = 0xf9400000;
constexpr std::uint32_t svc = 0xd4000001;
constexpr std::uint32_t ret = 0xd65f03c0;
constexpr std::uint32_t eret = 0xd69f03e0;
constexpr std::uint32_t back_one_unless_equal = 0x54ffffe1;
constexpr std::uint64_t in_kernel = 0xffff'8000'0000'0000;

/// Writes the events as "START+COUNT>NEXT", with the low bits of each address.
struct FlowBench {
    void block(std::uint64_t start, std::uint16_t count, std::uint32_t last) {
        flow.enter({start, last, count, qemu::News::Kind::Block});
    }
    void exception(std::uint64_t vector, std::uint64_t return_address) {
        flow.enter({in_kernel + vector, nop, 1, qemu::News::Kind::Vector});
        flow.note_return_address(Address{return_address});
    }
    std::string result() {
        flow.flush();
        return text;
    }

    std::string text;
    guest::Flow flow{[this](std::span<CpuEvent> events, Context context, Address vector) {
        constexpr std::array kinds{"call", "interrupt", "fetch", "data", "undefined"};
        const auto low = [](Address address) { return static_cast<std::uint16_t>(raw(address)); };
        if (context != Context{}) {
            text += fmt::format("{}{} ", context.privilege == Privilege::User ? "user" : "kernel", raw(context.id));
        }
        for (const CpuEvent& event : events) {
            if (const auto* each = std::get_if<Block>(&event)) {
                text += fmt::format("{:x}+{}{}{:x} ", low(each->start), each->count, each->taken ? ">" : ".",
                                    low(each->next));
            } else if (const auto* trap = std::get_if<Trap>(&event)) {
                text += fmt::format("{}@{:x}>{:x} ", kinds.at(raw(trap->kind)), low(trap->return_address), low(vector));
            }
        }
    }};
};

TEST_CASE_METHOD(FlowBench, "the next block shows which way a branch went") {
    block(0x1000, 3, back_one_unless_equal);
    block(0x1004, 2, back_one_unless_equal);
    block(0x100c, 2, ret);
    block(0x100c, 2, ret);
    CHECK(result() == "1000+3>1004 1004+2.100c 100c+2>100c ");
}

TEST_CASE_METHOD(FlowBench, "a program's block ends at its store to a device, even where its branch leads there too") {
    block(0x1000, 3, back_one_unless_equal);
    flow.note_device_access();
    block(0x1004, 2, back_one_unless_equal);
    block(0x100c, 2, ret);
    CHECK(result() == "1000+1.1004 1004+2.100c ");
}

TEST_CASE_METHOD(FlowBench, "the return address shows how much of a block ran before an exception") {
    const auto [last, vector, return_address, expected] =
        GENERATE(table<std::uint32_t, std::uint64_t, std::uint64_t, std::string>({
            {svc, 0x400, 0x100c, "1000+3.100c call@100c>400 "},
            {ret, 0x400, 0x1004, "1000+1.1004 data@1004>400 "},
            {ret, 0x400, 0x1000, "data@1000>400 "},
            {load, 0x400, 0x1008, "1000+2.1008 data@1008>400 "},
            {0, 0x400, 0x1008, "1000+2.1008 undefined@1008>400 "},
            {ret, 0x400, 0x5000, "1000+3>5000 fetch@5000>400 "},
            {back_one_unless_equal, 0x480, 0x1004, "1000+3>1004 interrupt@1004>480 "},
        }));
    block(0x1000, 3, last);
    exception(vector, return_address);
    CHECK(result() == expected);
}

TEST_CASE_METHOD(FlowBench, "a block that QEMU leaves after an access to a device goes on in the next") {
    block(in_kernel + 0x1000, 5, eret);
    flow.set_context_id(TaskId{9});
    block(in_kernel + 0x1008, 3, eret);
    block(0x2000, 1, nop);
    block(0x2004, 1, nop);
    CHECK(result() == "kernel0 1000+2.1008 1008+3>2000 user9 2000+1.2004 ");
}

}  // namespace
}  // namespace tracefab::test
