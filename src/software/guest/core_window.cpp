#include "software/guest/core_window.hpp"

#include <algorithm>
#include <set>

#include "platform/description/core_units.hpp"
#include "tracefab/trbe/trbe.hpp"
#include "tracefab/trbe/trbe_registers.hpp"

namespace tracefab::guest {
namespace {

/// QEMU's CPUs have these already.
bool is_of_translation(SystemRegister which) {
    return which == trbe::ttbr0.system || which == trbe::ttbr1.system || which == trbe::tcr.system;
}

/// Calls `visit` with the index of each unit of a core, and each of its registers that the guest reaches.
template <class Visit>
void visit_system_registers(const Platform& platform, Visit&& visit) {
    for (std::size_t index = 0; index < platform.components().size(); ++index) {
        if (!platform.description().components[index].type->has_system_registers) {
            continue;
        }
        const RegisterFile& file = *platform.components()[index]->registers();
        for (std::uint32_t offset = 0; offset < RegisterFile::page_size; offset += sizeof(std::uint32_t)) {
            const std::optional<Register> each = file.declaration_at(offset);
            if (each && each->offset == offset && !is_of_translation(each->as_system_register())) {
                visit(index, *each);
            }
        }
    }
}

std::int64_t blocks_that_fit(std::uint64_t bytes) {
    // A block seldom makes more than an atom, an address and a count. More would only make the interrupt late.
    constexpr std::uint64_t bytes_of_a_block = 16;
    constexpr std::uint64_t fewest = 8;
    return static_cast<std::int64_t>(std::max(bytes / bytes_of_a_block, fewest));
}

}  // namespace

qemu::GuestBoard::CoreSetup core_setup_for(const Platform& platform, bool is_at_el2) {
    std::set<SystemRegister> all;
    visit_system_registers(
        platform, [&all](std::size_t /*index*/, const Register& each) { all.insert(each.as_system_register()); });
    qemu::GuestBoard::CoreSetup setup{.has_trace_buffer = has_trbe(platform.description()), .is_at_el2 = is_at_el2};
    for (const SystemRegister each : all) {
        setup.registers.at(setup.register_count++) = raw(each);
    }
    return setup;
}

CoreWindow::CoreWindow(Platform& platform, Machine& machine, qemu::GuestBoard& board)
    : machine_(machine), board_(board), cores_(machine.processors.size()) {
    visit_system_registers(platform, [&](std::size_t index, const Register& each) {
        const ComponentDescription& unit = platform.description().components[index];
        Core& core = cores_[raw(*unit.cpu)];
        core.targets[each.as_system_register()] = {index, each.offset};
        if (unit.type->is_core_sink()) {
            core.trbe = dynamic_cast<Trbe*>(platform.find(unit.name));
        }
    });
    board.blocks_granted.fill(INT64_MAX);
}

std::optional<CoreWindow::Target> CoreWindow::target_of(CpuId cpu, SystemRegister which) const {
    const auto& targets = cores_.at(raw(cpu)).targets;
    const auto found = targets.find(which);
    return found != targets.end() ? std::optional(found->second) : std::nullopt;
}

void CoreWindow::run_on(CpuId cpu, const Processor::Work& work) {
    Processor& here = machine_.processors.front();
    if (cpu == here.id()) {
        work(here);
        return;
    }
    bool is_done = false;
    machine_.processor(cpu).post([&](Processor& there) {
        work(there);
        is_done = true;
        here.nudge();
    });
    while (!is_done) {
        here.await_nudge();
    }
}

std::uint64_t CoreWindow::access(CpuId cpu, SystemRegister which, std::optional<std::uint64_t> stored) {
    if (Trbe* buffer = cores_.at(raw(cpu)).trbe; buffer != nullptr && stored && which == trbe::limitr.system) {
        RegisterFile& registers = buffer->system_registers();
        registers.set_whole(trbe::ttbr0, board_.translation.low_tables);
        registers.set_whole(trbe::ttbr1, board_.translation.high_tables);
        registers.set_whole(trbe::tcr, board_.translation.control);
    }
    std::uint64_t value = 0;
    run_on(cpu, [&](Processor& there) {
        if (stored) {
            there.write(which, *stored);
        } else {
            value = there.read(which);
        }
    });
    return value;
}

void CoreWindow::execute(CpuId cpu, Barrier barrier) {
    run_on(cpu, [this, barrier](Processor& there) {
        if (barrier == Barrier::Data) {
            machine_.poller.await_data_barrier(there);
        } else {
            there.execute(barrier);
        }
    });
}

void CoreWindow::publish(std::optional<CpuId> sleeper) {
    for (std::uint32_t cpu = 0; cpu < cores_.size(); ++cpu) {
        if (Trbe* buffer = cores_[cpu].trbe) {
            const InterruptLine& line = *buffer->interrupt();
            board_.is_interrupted[cpu] = line.is_pending() || (line.is_raised() && sleeper == CpuId{cpu});
            const bool is_on_its_way = line.is_raised() && !board_.is_interrupted[cpu];
            board_.blocks_granted[cpu] = blocks_that_fit(is_on_its_way ? 0 : buffer->bytes_before_interrupt());
        }
    }
}

}  // namespace tracefab::guest
