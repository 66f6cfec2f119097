#include "support/qemu_log.hpp"

#include <elf.h>

#include <cstdlib>
#include <fstream>
#include <set>
#include <stdexcept>

#include "support/host.hpp"

namespace tracefab::test {

std::filesystem::path workload(const std::string& name) {
    return build_dir() / "traces" / name;
}

namespace {

std::string qemu_for(const std::filesystem::path& program) {
    Elf64_Ehdr header{};
    std::ifstream(program, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof(header));
    return header.e_machine == EM_RISCV ? "\"$(command -v qemu-riscv64)\" -cpu sifive-u54 -L /usr/riscv64-linux-gnu"
                                        : "\"$(command -v qemu-aarch64)\" -cpu cortex-a53 -L /usr/aarch64-linux-gnu";
}

struct SingleStepLog {
    std::vector<Address> started;
    std::set<Address> ecalls;  ///< By QEMU's own disassembler.
};

SingleStepLog log_single_steps(const std::vector<std::string>& command, const std::filesystem::path& input) {
    const ScratchDir scratch;
    std::string line = "ulimit -c 0; env -i " + qemu_for(command.front()) +
                       " -seed 1 -singlestep -d in_asm,exec,nochain -D " + quoted_word(scratch / "log") + " --";
    for (const std::string& word : command) {
        line += " " + quoted_word(word);
    }
    const CommandResult result = shell(line + " <" + quoted_word(input));

    // 0x0000000000011004:  00000073          ecall
    // Trace 0: 0x7f3c [0000000001009331/0000000000400580/00000001/00000201] _start
    std::vector<Address> addresses;
    std::set<Address> ecalls;
    std::ifstream log(scratch / "log");
    while (std::getline(log, line)) {
        if (line.starts_with("Trace ")) {
            addresses.push_back(Address{std::strtoull(&line.at(line.find('/') + 1), nullptr, 16)});
        } else if (line.starts_with("Stopped execution")) {
            addresses.pop_back();  // A signal came first.
        } else if (line.starts_with("0x") && line.find(" ecall") != std::string::npos) {
            ecalls.insert(Address{std::strtoull(line.c_str(), nullptr, 16)});
        }
    }
    if (addresses.empty()) {
        throw std::runtime_error("QEMU logged nothing for " + command.front() + ": " + result.err);
    }
    return {addresses, ecalls};
}

}  // namespace

std::vector<Address> single_step(const std::vector<std::string>& command, const std::filesystem::path& input) {
    return log_single_steps(command, input).started;
}

std::vector<Address> single_step_less_ecalls(const std::vector<std::string>& command,
                                             const std::filesystem::path& input) {
    SingleStepLog log = log_single_steps(command, input);
    std::erase_if(log.started, [&log](Address address) { return log.ecalls.contains(address); });
    return log.started;
}

}  // namespace tracefab::test
