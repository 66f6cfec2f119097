// ELF files, their symbols, and the names of those.
#include "files/elf/elf.hpp"

#include "files/elf/symbols.hpp"
#include "fuzz/targets/helpers.hpp"

namespace tracefab::fuzz {
namespace {

Texts elf_seeds() {
    Texts seeds = shipped_files("tests/data/riscv/{handler,calls/calls}.elf");
    // For the names of C++.
    seeds.push_back(
        output_of("tracefab run --platform etb10 --workload traces/chains.tfr --limit 1ms --out seed >&2; cat "
                  "seed/symfs/chains"));
    return seeds;
}

void attempt_elf(std::string_view input) {
    // Recordings hold images that read_elf() never sees.
    const Mapping whole{.size = input.size(), .file = std::make_shared<Bytes>(input.begin(), input.end())};
    Symbols symbols;
    for (const CodeSymbol& symbol : code_symbols(*whole.file)) {
        readable_name(symbols.function_at({&whole, 1}, Address{symbol.offset}));
        is_entry_point(whole, symbols.function_start(whole, Address{symbol.offset}));
    }
    has_sections(*whole.file);
    read_elf(scratch_file("input.elf", input)).code_mappings(0, "input");
}

}  // namespace

Target elf_target() {
    return {"elf", Target::Shape::Plain, elf_seeds, attempt_elf};
}

}  // namespace tracefab::fuzz
