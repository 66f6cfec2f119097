#include "files/perf/kcore.hpp"

#include <algorithm>
#include <fstream>
#include <limits>
#include <set>

#include "files/elf/elf.hpp"
#include "files/elf/writer.hpp"
#include "host/folders.hpp"

namespace tracefab::perf {
namespace {

/// In the order of their addresses. Each reaches to the next.
std::vector<ElfSymbol> functions_in(const std::filesystem::path& kallsyms) {
    std::vector<ElfSymbol> functions;
    std::ifstream lines(kallsyms);
    std::uint64_t address = 0;
    char kind = 0;
    for (std::string name; lines >> std::hex >> address >> kind >> name;) {
        lines.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
        const bool marks_section = name.ends_with("_text_start") || name.ends_with("_text_end");
        if (std::string_view("tTwW").find(kind) != std::string_view::npos && !marks_section) {
            functions.push_back({name, Address{address}});
        }
    }
    std::ranges::stable_sort(functions, {}, &ElfSymbol::address);
    for (std::size_t index = 1; index < functions.size(); ++index) {
        functions[index - 1].size = functions[index].address - functions[index - 1].address;
    }
    return functions;
}

}  // namespace

std::filesystem::path data_file(const std::filesystem::path& path) {
    return is_file(path / "data") ? path / "data" : path;
}

std::vector<Mapping> read_kcore(const std::filesystem::path& recording) {
    const std::filesystem::path folder = recording / "kcore_dir";
    if (!is_file(folder / "kcore")) {
        return {};
    }
    const ElfFile core = read_elf(folder / "kcore");
    const std::vector<ElfSymbol> functions = functions_in(folder / "kallsyms");
    std::vector<Mapping> code;
    std::set<std::uint64_t> seen;  // perf lists the kernel's segment twice.
    for (const ElfFile::Segment& segment : core.code) {
        if (!seen.insert(segment.file_offset).second) {
            continue;
        }
        const ByteView bytes = ByteView(*core.content).subspan(segment.file_offset, segment.size);
        const auto from = [&](Address address) {
            return std::ranges::lower_bound(functions, address, {}, &ElfSymbol::address);
        };
        const auto first = from(segment.address);
        code.push_back(elf_image({.machine = core.machine,
                                  .start = segment.address,
                                  .code = {bytes.begin(), bytes.end()},
                                  .symbols = {first, std::max(first, from(segment.address + segment.size))}},
                                 "[kernel]"));
        code.back().size = segment.size;
    }
    return code;
}

}  // namespace tracefab::perf
