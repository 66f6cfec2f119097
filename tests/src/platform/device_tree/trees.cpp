#include "src/platform/device_tree/trees.hpp"

#include "catalogue/component_types.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

std::string compiled_tree(const std::string& name, const std::string& fragments, const std::string& options) {
    const ScratchDir folder;
    write_file(folder / "t.dts", read_file(source_dir() / "tests/data/device_trees" / name) + fragments);
    const CommandResult dtc = shell("dtc -q -O dtb " + options + " " + quoted_word(folder / "t.dts"));
    INFO(dtc.err);
    REQUIRE(dtc.status == 0);
    return dtc.out;
}

}  // namespace

std::string board_blob(const std::string& fragments, const std::string& dtc_options) {
    return compiled_tree("board.dts", fragments, dtc_options);
}

std::string old_ports_blob() {
    return compiled_tree("old_ports.dts", "", "");
}

std::string riscv_blob(const std::string& fragments) {
    return compiled_tree("riscv.dts", fragments, "");
}

dt::ImportedPlatform import_blob(const std::string& blob, const dt::ImportOptions& options) {
    static const ScratchDir folder;
    // A new file each time: some file systems flush one that is cut short and written again.
    std::filesystem::remove(folder / "t.dtb");
    write_file(folder / "t.dtb", blob);
    return dt::import_device_tree(folder / "t.dtb", shipped_types(), options);
}

}  // namespace tracefab::test
