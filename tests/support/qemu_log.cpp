#include "support/qemu_log.hpp"

#include <elf.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <stdexcept>

#include "support/host.hpp"

namespace tracefab::test {

std::filesystem::path workload(const std::string& name) {
    return build_dir() / "traces" / name;
}

std::filesystem::path qemu_user(const Isa& isa) {
    const std::string name = "qemu-" + std::string(isa.triplet.substr(0, isa.triplet.find('-')));
    const std::filesystem::path prepared = prepared_dir().parent_path() / "qemu-user/bin" / name;
    return exists(prepared) ? prepared : std::filesystem::path("/usr/bin") / name;
}

namespace {

std::string qemu_for(const std::filesystem::path& program) {
    Elf64_Ehdr header{};
    std::ifstream(program, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof(header));
    const Isa& isa = *isa_of_elf_machine(header.e_machine);
    const bool is_armv9 = program.parent_path().filename() == "armv9";
    const std::string cpu = header.e_machine == EM_RISCV ? "sifive-u54"
                            : is_armv9                   ? "max,sve128=on,sme=off,pauth-impdef=on"
                                                         : "cortex-a53";
    return quoted_word(qemu_user(isa)) + " -cpu " + cpu + " -L /usr/" + std::string(isa.triplet);
}

struct SingleStepLog {
    std::vector<StackStep> started;
    std::set<Address> ecalls;  ///< By QEMU's own disassembler.
};

void read_register(const std::string& line, std::initializer_list<std::string_view> names, Address& value) {
    for (const std::string_view name : names) {
        if (const std::size_t at = line.find(name); at != std::string::npos) {
            value = Address{std::strtoull(&line.at(at + name.size()), nullptr, 16)};
        }
    }
}

std::vector<Address> addresses_of(const std::vector<StackStep>& steps) {
    std::vector<Address> addresses(steps.size());
    std::ranges::transform(steps, addresses.begin(), &StackStep::pc);
    return addresses;
}

std::vector<StackStep> less_ecalls(SingleStepLog log) {
    std::erase_if(log.started, [&log](const StackStep& step) { return log.ecalls.contains(step.pc); });
    return log.started;
}

SingleStepLog log_single_steps(const std::vector<std::string>& command, const std::filesystem::path& input,
                               const std::string& more_items = "") {
    const ScratchDir scratch;
    std::string line = "ulimit -c 0; env -i " + qemu_for(command.front()) +
                       " -seed 1 -singlestep -d in_asm,exec,nochain" + more_items + " -D " +
                       quoted_word(scratch / "log") + " --";
    for (const std::string& word : command) {
        line += " " + quoted_word(word);
    }
    const CommandResult result = shell(line + " <" + quoted_word(input));

    // 0x0000000000011004:  00000073          ecall
    // Trace 0: 0x7f3c [0000000001009331/0000000000400580/00000001/00000201] _start
    std::vector<StackStep> steps;
    std::set<Address> ecalls;
    std::ifstream log(scratch / "log");
    while (std::getline(log, line)) {
        if (line.starts_with("Trace ")) {
            steps.push_back({Address{std::strtoull(&line.at(line.find('/') + 1), nullptr, 16)}});
        } else if (line.starts_with("Stopped execution")) {
            steps.pop_back();  // A signal came first.
        } else if (line.starts_with("0x") && line.find(" ecall") != std::string::npos) {
            ecalls.insert(Address{std::strtoull(line.c_str(), nullptr, 16)});
        } else if (!steps.empty()) {
            read_register(line, {" SP=", "x2/sp "}, steps.back().stack);
            read_register(line, {"X30=", "x1/ra "}, steps.back().link);
        }
    }
    if (steps.empty()) {
        throw std::runtime_error("QEMU logged nothing for " + command.front() + ": " + result.err);
    }
    return {steps, ecalls};
}

}  // namespace

std::vector<Address> single_step(const std::vector<std::string>& command, const std::filesystem::path& input) {
    return addresses_of(log_single_steps(command, input).started);
}

std::vector<Address> single_step_less_ecalls(const std::vector<std::string>& command,
                                             const std::filesystem::path& input) {
    return addresses_of(less_ecalls(log_single_steps(command, input)));
}

std::vector<StackStep> single_step_stack(const std::vector<std::string>& command) {
    return less_ecalls(log_single_steps(command, "/dev/null", ",cpu"));
}

}  // namespace tracefab::test
