// From 8.2 on, QEMU offers programs a vDSO of its own, which is in no file and only makes system calls. A program that
// is not told of it runs as it does under 7.2.
#pragma once

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <span>
#include <string>

namespace tracefab::qemu {

/// The auxiliary vector to the end of the memory, if that is a stack on which a program is about to start.
inline std::span<Elf64_auxv_t> auxiliary_vector_in(std::span<std::uint64_t> memory) {
    constexpr std::size_t words_in_page = 512;  // Nothing above the vector has so many zeros in a row.
    std::size_t zeros = 0;
    for (std::size_t end = memory.size(); end >= 4 && zeros < words_in_page; --end) {
        const std::span<std::uint64_t> rest = memory.subspan(end - 4);
        if (rest[0] == AT_PHDR && rest[2] == AT_PHENT && rest[3] == sizeof(Elf64_Phdr)) {
            return {reinterpret_cast<Elf64_auxv_t*>(rest.data()), rest.size() / 2};
        }
        zeros = rest[0] == 0 ? zeros + 1 : 0;
    }
    return {};
}

/// Call it before the first instruction. Only later QEMUs tell the stack pointer, so the stack is found by its content.
inline void hide_vdso() {
    const auto is_of_type = [](std::uint64_t type) {
        return [type](const Elf64_auxv_t& entry) { return entry.a_type == type; };
    };
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        void* start = nullptr;
        void* end = nullptr;
        int length = 0;
        std::sscanf(line.c_str(), "%p-%p rw-p 00000000 00:00 0 %n", &start, &end, &length);
        if (length != std::ssize(line)) {
            continue;  // It has a name, as QEMU's own stack does.
        }
        const std::span vector =
            auxiliary_vector_in({static_cast<std::uint64_t*>(start), static_cast<std::uint64_t*>(end)});
        if (const auto last = std::ranges::find_if(vector, is_of_type(AT_NULL)); last != vector.end()) {
            std::fill(std::remove_if(vector.begin(), last, is_of_type(AT_SYSINFO_EHDR)), last, Elf64_auxv_t{});
        }
    }
}

}  // namespace tracefab::qemu
