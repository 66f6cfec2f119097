#include <fmt/core.h>

#include "benchmarks/benchmarks.hpp"

namespace tracefab::test {

void Benchmarks::imports() {
    const auto show_ratio = [this](const std::string& figure, const std::string& ours, const std::string& theirs,
                                   double most) {
        std::vector<double> ratios(7);
        for (double& ratio : ratios) {
            ratio = measure(ours).cpu_seconds / measure(theirs).cpu_seconds;
        }
        show(figure, median(ratios), "", most);
    };
    const std::string import = tracefab_ + " capture -o imported.tfr --from ";
    const std::string library = quoted_word(workload("library"));
    for (const unsigned lines : {100, 1000}) {
        measure(fmt::format("{} -m ,64M --out lines{} -- {} {}", run_, lines, library, lines));
        const std::string to_csv = fmt::format(
            R"({0} decode lines{1} --pcs | awk 'BEGIN {{print "pc,cycle"}} {{print $2 "," NR}}' > lines{1}.csv)",
            tracefab_, lines);
        measure("sh -c " + quoted_word(to_csv));
    }
    // With these flags the lister only decodes, and prints nothing of what it finds.
    show_ratio("Importing a snapshot, over OpenCSD's decoding of it", import + "lines1000/snapshot",
               "trc_pkt_lister -ss_dir lines1000/snapshot -decode_only -profile -logstdout", 1.5);
    const std::string csv = tracefab_ + " capture -o imported.tfr --elf " + library + " --from ";
    show_ratio("Importing a CSV, over awk's sum of one column", csv + "lines1000.csv",
               "awk -F, '{sum += $2} END {print sum}' lines1000.csv", 1);
    show_growth("Ten times the perf.data", import + "lines100", import + "lines1000", 1.15);
    show_growth("Ten times the CSV", csv + "lines100.csv", csv + "lines1000.csv", 1.15);
}

}  // namespace tracefab::test
