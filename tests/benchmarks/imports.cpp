#include <fmt/core.h>

#include <ctime>
#include <stdexcept>

#include "benchmarks/benchmarks.hpp"
#include "files/opencsd_setup.hpp"
#include "files/snapshot/snapshot.hpp"
#include "host/binary_file.hpp"

namespace tracefab::test {
namespace {

/// For OpenCSD alone, with the trace and the code in memory, and a caller that only counts.
double opencsd_seconds(const std::filesystem::path& folder) {
    const Snapshot snapshot = read_snapshot(folder);
    const Bytes frames = read_whole_file(snapshot.trace_file);
    const std::clock_t start = std::clock();
    dcd_tree_handle_t tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED, OCSD_DFRMTR_FRAME_MEM_ALIGN);
    unsigned char id = 0;
    add_opencsd_decoder(tree, OCSD_CREATE_FLG_FULL_DECODER, snapshot.description.sources.at(0).registers, id);
    for (const Mapping& image : snapshot.description.mappings) {
        ocsd_dt_add_buffer_mem_acc(tree, raw(image.start), OCSD_MEM_SPACE_ANY, &image.file->at(image.file_offset),
                                   static_cast<std::uint32_t>(image.size));
    }
    static std::uint64_t ranges = 0;
    const auto count = [](const void*, ocsd_trc_index_t, std::uint8_t, const ocsd_generic_trace_elem* element) {
        ranges += element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE ? 1 : 0;
        return OCSD_RESP_CONT;
    };
    send_elements_to(tree, count, nullptr);
    std::uint32_t taken = 0;
    ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, static_cast<std::uint32_t>(frames.size()), frames.data(), &taken);
    ocsd_destroy_dcd_tree(tree);
    if (taken != frames.size() || ranges == 0) {
        throw std::runtime_error("OpenCSD did not decode the snapshot");
    }
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace

void Benchmarks::imports() {
    const auto show_ratio = [this](const std::string& figure, const std::string& ours, const auto& theirs,
                                   double most) {
        std::vector<double> ratios(7);
        for (double& ratio : ratios) {
            ratio = measure(ours).cpu_seconds / theirs();
        }
        show(figure, median(ratios), "", most);
    };
    const std::string import = tracefab_ + " capture -o imported.tfr --from ";
    const std::string library = quoted_word(workload("library"));
    for (const unsigned millions : {2, 20}) {
        measure(fmt::format("{} capture -o {}.tfr --max-instructions {}000000 -- {} 1000", tracefab_, millions,
                            millions, library));
        measure(fmt::format("{0} -m ,64M --out run{1} --workload {1}.tfr", run_, millions));
        const std::string to_csv = fmt::format(
            R"({0} decode run{1} --pcs | awk 'BEGIN {{print "pc,cycle"}} {{print $2 "," NR}}' > run{1}.csv)", tracefab_,
            millions);
        measure("sh -c " + quoted_word(to_csv));
    }
    show_ratio(
        "Importing a snapshot, over OpenCSD's decoding of it", import + "run20/snapshot",
        [this] { return opencsd_seconds(folder_ / "run20/snapshot"); }, 1.5);
    const std::string csv = tracefab_ + " capture -o imported.tfr --elf " + library + " --from ";
    show_ratio(
        "Importing a CSV, over awk's sum of one column", csv + "run20.csv",
        [this] { return measure("awk -F, '{sum += $2} END {print sum}' run20.csv").cpu_seconds; }, 1);
    show_growth("Ten times the perf.data", import + "run2", import + "run20", 1.15);
    show_growth("Ten times the CSV", csv + "run2.csv", csv + "run20.csv", 1.15);
}

}  // namespace tracefab::test
