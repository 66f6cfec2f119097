#include "support/qemu_log.hpp"

#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "support/host.hpp"

namespace tracefab::test {

std::filesystem::path workload(const std::string& name) {
    return build_dir() / "traces" / name;
}

std::vector<Address> single_step(const std::vector<std::string>& command, const std::filesystem::path& input) {
    const ScratchDir scratch;
    std::string line =
        "ulimit -c 0; env -i \"$(command -v qemu-aarch64)\" -cpu cortex-a53 -seed 1 -L /usr/aarch64-linux-gnu "
        "-singlestep -d exec,nochain -D " +
        quoted_word(scratch / "log") + " --";
    for (const std::string& word : command) {
        line += " " + quoted_word(word);
    }
    const CommandResult result = shell(line + " <" + quoted_word(input));

    // Trace 0: 0x7f3c [0000000001009331/0000000000400580/00000001/00000201] _start
    std::vector<Address> addresses;
    std::ifstream log(scratch / "log");
    while (std::getline(log, line)) {
        if (line.starts_with("Trace ")) {
            addresses.push_back(Address{std::strtoull(&line.at(line.find('/') + 1), nullptr, 16)});
        } else if (line.starts_with("Stopped execution")) {
            addresses.pop_back();  // A signal came first.
        }
    }
    if (addresses.empty()) {
        throw std::runtime_error("QEMU logged nothing for " + command.front() + ": " + result.err);
    }
    return addresses;
}

}  // namespace tracefab::test
