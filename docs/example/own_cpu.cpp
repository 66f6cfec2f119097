// A user's own loosely timed CPU model feeds an ETM.
// It writes the ETM's bytes to trace.bin, and the program that ran to code.bin.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>

#include <array>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <iostream>
#include <string>

#include "tracefab/base/management.hpp"
#include "tracefab/base/payload.hpp"
#include "tracefab/etm4/etm4.hpp"

namespace {

using namespace tracefab;

/// Holds the blocks that a CPU has run ahead of SystemC's time, and shows each to the tracer on its own cycle.
class RetireQueue final : public Component {
public:
    RetireQueue(const sc_core::sc_module_name& name, Tracer& tracer, ClockDomain& clock)
        : Component(name, clock), tracer_(tracer) {}

    /// The block retired `ahead` after SystemC's time.
    void push(const Block& block, const sc_core::sc_time& ahead) {
        settle();
        blocks_.push_back({block, clock().edge_at(now() + scheduler().from_kernel(ahead))});
        wake();
    }

private:
    struct Retired {
        Block block;
        Cycle cycle;
    };

    Cycle tick(Cycle cycle) override {
        for (; !blocks_.empty() && blocks_.front().cycle <= cycle; blocks_.pop_front()) {
            if (!tracer_.retire(blocks_.front().block, *this)) {
                return asleep;  // The tracer stalls us, and wakes us when it has room.
            }
        }
        return blocks_.empty() ? asleep : blocks_.front().cycle;
    }

    Tracer& tracer_;
    std::deque<Retired> blocks_;
};

constexpr Address code_start{0x1000};
constexpr std::uint32_t blr_x1 = 0xD63F0020;
constexpr std::uint32_t decrement_x0 = 0xD1000400;
constexpr std::uint32_t cbnz_x0_to_start = 0xB5FFFFC0;
constexpr std::uint32_t hlt = 0xD4400000;
constexpr std::uint32_t nop = 0xD503201F;
constexpr std::uint32_t ret = 0xD65F03C0;
constexpr std::array code{blr_x1, decrement_x0, cbnz_x0_to_start, hlt, nop, ret};
constexpr Address function = code_start + 4 * Block::full_size;

/// Knows the six instructions above, and runs one in each nanosecond.
struct OwnCpu : sc_core::sc_module {
    using SC_CURRENT_USER_MODULE = OwnCpu;

    OwnCpu(const sc_core::sc_module_name& name, RetireQueue& retire_queue, bool stamps_blocks)
        : sc_module(name), queue(retire_queue), stamps(stamps_blocks) {
        SC_THREAD(run);
    }

    void run() {
        write(management::lar, management::unlock_key);
        write(etm4::oslar, 0);
        write(etm4::traceidr, 0x10);
        write(etm4::configr, etm4::cycle_counting.mask());
        write(etm4::ccctlr, 16);
        write(etm4::victlr, etm4::event_always | etm4::view_started.mask());
        write(etm4::prgctlr, etm4::enable.mask());
        for (block = {.start = code_start}; step();) {
            if (keeper.need_sync()) {
                keeper.sync();
            }
        }
        write(etm4::prgctlr, 0);
        wait(1, sc_core::SC_US);
        sc_core::sc_stop();
    }

    /// Returns false at the end.
    bool step() {
        const std::uint32_t opcode = code.at((block.end() - code_start) / Block::full_size);
        if (opcode == hlt) {
            return false;
        }
        ++block.count;
        ++instructions;
        keeper.inc({1, sc_core::SC_NS});
        if (opcode == decrement_x0) {
            --x0;
        } else if (opcode == blr_x1) {
            x30 = block.end();
            branch(BranchKind::IndirectCall, function, true);
        } else if (opcode == ret) {
            branch(BranchKind::Return, x30, true);
        } else if (opcode == cbnz_x0_to_start) {
            branch(BranchKind::Conditional, code_start, x0 != 0);
        }
        return true;
    }

    void branch(BranchKind kind, Address target, bool is_taken) {
        block.branch = kind;
        block.taken = is_taken;
        block.next = is_taken ? target : block.end();
        queue.push(block, stamps ? keeper.get_local_time() : sc_core::SC_ZERO_TIME);
        block = {.start = block.next};
    }

    void write(const Register& which, std::uint32_t value) {
        // The ETM acts at SystemC's time, so that must first catch up with ours.
        keeper.inc({10, sc_core::SC_NS});
        keeper.sync();
        tlm::tlm_generic_payload payload;
        prepare(payload, tlm::TLM_WRITE_COMMAND, Address{which.offset},
                {reinterpret_cast<std::uint8_t*>(&value), sizeof value});
        sc_core::sc_time delay;
        socket->b_transport(payload, delay);
        keeper.set_and_sync(delay + sc_core::sc_time(10, sc_core::SC_NS));
    }

    tlm_utils::simple_initiator_socket<OwnCpu> socket{"socket"};
    tlm_utils::tlm_quantumkeeper keeper;
    RetireQueue& queue;
    bool stamps;
    Block block;
    std::uint64_t x0 = 1000;
    Address x30{};
    std::uint64_t instructions = 0;
};

/// Stands for the rest of the fabric. It takes a beat on each cycle.
class TraceFile final : public Component {
public:
    TraceFile(const sc_core::sc_module_name& name, ClockDomain& clock) : Component(name, clock) {}

    AtbInput in{"in", *this};

private:
    Cycle tick(Cycle cycle) override {
        if (const Beat* beat = in.front()) {
            file_.write(reinterpret_cast<const char*>(beat->data.data()), beat->size());
            in.pop();
        }
        return in.empty() ? asleep : cycle + one_cycle;
    }

    std::ofstream file_{"trace.bin", std::ios::binary};
};

}  // namespace

int sc_main(int argc, char** argv) {
    const double quantum = argc > 1 ? std::strtod(argv[1], nullptr) : 0;
    const bool stamps = argc < 3;
    if (!(quantum > 0) || (!stamps && argv[2] != std::string("--unstamped"))) {
        std::cerr << "usage: own_cpu QUANTUM_NS [--unstamped]\n";
        return 2;
    }
    tlm_utils::tlm_quantumkeeper::set_global_quantum({quantum, sc_core::SC_NS});
    Scheduler scheduler("scheduler");
    ClockDomain clock(scheduler, megahertz(1000));

    Etm4 etm("etm", {}, clock);
    RetireQueue queue("queue", etm, clock);
    OwnCpu cpu("cpu", queue, stamps);
    TraceFile file("file", clock);
    cpu.socket.bind(etm.registers()->socket);
    etm.out.bind(file.in);
    sc_core::sc_start();

    std::ofstream("code.bin", std::ios::binary).write(reinterpret_cast<const char*>(code.data()), sizeof code);
    std::cout << cpu.instructions << " instructions ran, and the ETM dropped " << etm.dropped_instructions() << '\n';
    return 0;
}
