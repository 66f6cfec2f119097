#include "fuzz/targets/target.hpp"

namespace tracefab::fuzz {

std::vector<Target> all_targets() {
    return {recording_target(),       replay_target(),   perf_data_target(),  snapshot_target(),
            device_tree_target(),     platform_target(), config_target(),     workload_script_target(),
            register_script_target(), json_target(),     elf_target(),        session_target(),
            sweep_target(),           quantity_target(), debugger_target(),   listing_target(),
            riscv_decoder_target(),   csv_log_target(),  tarmac_log_target(), trace_import_target()};
}

}  // namespace tracefab::fuzz
