// What recording a program adds to running it.
#include "benchmarks/benchmarks.hpp"
#include "tracefab/formats/isa/aarch64.hpp"

namespace tracefab::test {

void Benchmarks::capture() {
    const auto over_qemu = [&](const std::string& command) {
        const std::string alone = quoted_word(qemu_user(aarch64::isa)) + " -cpu cortex-a53 " + command;
        std::vector<double> ratios(7);
        for (double& ratio : ratios) {
            ratio =
                measure(tracefab_ + " capture -o captured.tfr -- " + command).cpu_seconds / measure(alone).cpu_seconds;
        }
        return median(ratios);
    };
    show("Capturing the sort, over QEMU alone", over_qemu(sort_ + " 1000"), "", 3);
    show("    the C++ library", over_qemu(quoted_word(workload("library")) + " 13200"), "", 3);
}

}  // namespace tracefab::test
