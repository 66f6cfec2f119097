// Runs code that its own file does not hold. With the argument `generate` it writes that code into memory; with `remap`
// it maps two files at one address in turn. The code is AArch64's.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstring>

namespace {

using Code = std::array<std::uint32_t, 4>;
constexpr std::size_t page_size = 4096;

constexpr Code call_argument{0xA9BF7BFD, 0xD63F0000, 0xA8C17BFD, 0xD65F03C0};  // stp, blr x0, ldp, ret
constexpr Code count_down{0xF1000400, 0x54FFFFE1, 0xD65F03C0};                 // subs, b.ne, ret
constexpr Code count_slowly{0xD503201F, 0xF1000400, 0x54FFFFC1, 0xD65F03C0};   // nop, subs, b.ne, ret

[[gnu::noipa]] void callback() {
#pragma GCC unroll 1
    for (int turn = 0; turn < 5; ++turn) {
        asm volatile("nop");
    }
}

void generate() {
    auto* page = static_cast<char*>(
        mmap(nullptr, page_size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::memcpy(page, call_argument.data(), sizeof call_argument);
    __builtin___clear_cache(page, page + sizeof call_argument);
    for (int round = 0; round < 300; ++round) {
        reinterpret_cast<void (*)(void (*)())>(page)(callback);
        callback();
    }
}

void* map_and_run(const char* name, const Code& code, void* place) {
    const int file = open(name, O_RDWR | O_CREAT, S_IRWXU);
    if (write(file, code.data(), sizeof code) != sizeof code) {
        _exit(1);
    }
    void* page =
        mmap(place, page_size, PROT_READ | PROT_EXEC, MAP_PRIVATE | (place != nullptr ? MAP_FIXED : 0), file, 0);
    reinterpret_cast<void (*)(long)>(page)(500);
    return page;
}

}  // namespace

int main(int count, char** arguments) {
    if (count > 1 && std::strcmp(arguments[1], "remap") == 0) {
        map_and_run("second.bin", count_slowly, map_and_run("first.bin", count_down, nullptr));
    } else {
        generate();
    }
}
