#include "workload/capture/newer_instruction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "files/elf/writer.hpp"
#include "host/child_process.hpp"
#include "host/temporary_file.hpp"
#include "qemu/capture/linux_calls.hpp"
#include "qemu/capture/targets.hpp"

namespace tracefab {
namespace {

Bytes program_of_one(const Isa& isa, std::uint32_t opcode, std::size_t size) {
    constexpr Address start{0x400000};
    Bytes code;
    put_le(code, opcode);
    code.resize(size);
    put_le(code, isa.encode(Operation::ChooseSystemCall, raw(qemu::Call::ExitGroup)));
    put_le(code, isa.encode(Operation::SystemCall, 0));
    return *elf_image(
                {.machine = isa.elf_machine, .flags = isa.elf_flags, .start = start, .entry = start, .code = code},
                "/trial")
                .file;
}

}  // namespace

std::optional<NewerInstruction> find_if_newer(const SuspectInstruction& suspect, const Qemu& qemu, const Isa& isa,
                                              const ArchitectureLevel& level) {
    const std::size_t size = isa.size_of(static_cast<std::uint16_t>(suspect.opcode));
    const TemporaryFile program;
    write_whole_file(program.path(), program_of_one(isa, suspect.opcode, size));
    const auto runs_on = [&](std::string_view cpu) {
        const BriefRun run = run_briefly({qemu.program, "-cpu", std::string(cpu), program.path()});
        return run.ending.by_signal ? run.ending.number != SIGILL
                                    : run.output.find("unable to find CPU") == std::string::npos;
    };
    if (runs_on(qemu::cpu_for(level))) {
        return std::nullopt;
    }
    const std::string story = fmt::format("the instruction {:0{}x} at {:#x}, in {}", suspect.opcode, 2 * size,
                                          raw(suspect.address), suspect.place);
    for (const ArchitectureLevel& later : isa.levels.subspan(&level - isa.levels.data() + 1)) {
        if (runs_on(qemu::cpu_for(later))) {
            return NewerInstruction{story, &level, &later};
        }
    }
    if (std::ranges::any_of(qemu::target_for(isa).newest_cpus, runs_on)) {
        return NewerInstruction{story, &level, nullptr};
    }
    return std::nullopt;
}

NewerInstructionError::NewerInstructionError(const std::string& program, NewerInstruction found,
                                             const std::string& cores, const std::string& way_to_level)
    : InputError(program,
                 fmt::format("{}, needs {}, but {} {}; {}build with -march={}", found.story,
                             found.had_by != nullptr ? found.had_by->name : "a newer core than any that is modelled",
                             cores, found.lacked_by->name, found.had_by != nullptr ? way_to_level + ", or " : "",
                             found.lacked_by->march)),
      instruction(std::move(found)) {}

}  // namespace tracefab
