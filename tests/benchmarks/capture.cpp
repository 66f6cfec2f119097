// What recording a program adds to running it.
#include "benchmarks/benchmarks.hpp"
#include "tracefab/formats/isa/aarch64.hpp"

namespace tracefab::test {

void Benchmarks::capture() {
    const std::string captured = tracefab_ + " capture -o captured.tfr -- " + sort_ + " 1000";
    const std::string alone = quoted_word(qemu_user(aarch64::isa)) + " -cpu cortex-a53 " + sort_ + " 1000";
    std::vector<double> ratios(15);
    for (double& ratio : ratios) {
        ratio = measure(captured).cpu_seconds / measure(alone).cpu_seconds;
    }
    show("Capturing the sort, over QEMU alone", median(ratios), "", 3);
}

}  // namespace tracefab::test
