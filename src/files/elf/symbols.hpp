#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "files/elf/elf.hpp"
#include "host/binary_file.hpp"

namespace tracefab {

/// Names addresses from the symbol tables of mapped files, each of which it reads once. A file may hold any bytes.
class Symbols {
public:
    /// The function's name as the file spells it, else "FILE+0xOFFSET" with the last part of the file's path, else
    /// "0xADDRESS". Where mappings overlap, the later one counts.
    std::string function_at(std::span<const Mapping> mappings, Address address);
    /// Of the function that holds `address`. Zero if the file does not tell.
    Address function_start(const Mapping& mapping, Address address);

private:
    /// Placed by offsets in its file.
    struct Function {
        std::uint64_t start = 0;
        std::uint64_t size = 0;
        const char* name = nullptr;
        bool is_weak = false;
    };

    struct Image {
        std::shared_ptr<Elf> elf;         ///< Holds the names.
        std::vector<Function> functions;  ///< In the order of their starts, one for each.
    };

    static std::vector<Function> functions_in(Elf* elf);
    /// Null if none holds that offset.
    const Function* function_in(const Mapping& mapping, std::uint64_t offset);

    std::map<std::shared_ptr<const Bytes>, Image> by_image_;
};

/// A function, or a label in code.
struct CodeSymbol {
    std::string name;
    std::uint64_t offset = 0;  ///< In its file.
    std::uint64_t size = 0;    ///< If the file gives none, up to the next symbol or the end of the section.
    bool is_global = false;
};

/// In the order of their offsets, with every alias. The file may hold any bytes.
std::vector<CodeSymbol> code_symbols(ByteView file);

/// Whether it is an ELF file with its table of sections, which a dump of memory lacks.
bool has_sections(ByteView file);

/// Whether the ELF header of the mapped file has a program start at `address`. The file may hold any bytes.
bool is_entry_point(const Mapping& mapping, Address address);

/// A C++ name demangled and without its parameters, as perf shows it. Any other is unchanged.
std::string readable_name(const std::string& symbol);

}  // namespace tracefab
