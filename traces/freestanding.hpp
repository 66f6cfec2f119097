// Just enough of Linux on AArch64 for a program with no C library. Include it once, and define run();
// or define FREESTANDING_HAS_MAIN first, and then main().
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

/// Returns the exit status. `argument` is argv[1], or null.
[[gnu::noipa]] int run(const char* argument);

enum class Call : long { Write = 64, Exit = 94, Nanosleep = 101, Clone = 220, Wait4 = 260 };

inline long system_call(Call call, long first, long second = 0, long third = 0) {
    register long x8 asm("x8") = static_cast<long>(call);
    register long x0 asm("x0") = first;
    register long x1 asm("x1") = second;
    register long x2 asm("x2") = third;
    asm volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
    return x0;
}

/// Unlike the other calls, this one reads a fourth argument.
inline long wait_for_any_child() {
    register long x8 asm("x8") = static_cast<long>(Call::Wait4);
    register long x0 asm("x0") = -1;
    register long x1 asm("x1") = 0;
    register long x2 asm("x2") = 0;
    register long x3 asm("x3") = 0;
    asm volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
}

inline void print(std::string_view text) {
    constexpr long standard_output = 1;
    system_call(Call::Write, standard_output, reinterpret_cast<long>(text.data()), static_cast<long>(text.size()));
}

inline std::uint64_t number_or(const char* text, std::uint64_t fallback) {
    if (text == nullptr) {
        return fallback;
    }
    std::uint64_t number = 0;
    for (; *text >= '0' && *text <= '9'; ++text) {
        number = number * 10 + (*text - '0');
    }
    return number;
}

#ifdef FREESTANDING_HAS_MAIN
/// C++ does not let a program call main() by that name.
int call_main(long argc, const char* const* argv) asm("main");
#endif

/// Linux starts a program with argc, then argv, on the stack.
extern "C" [[gnu::used]] inline void start_with_stack(const char* const* stack) {
#ifdef FREESTANDING_HAS_MAIN
    system_call(Call::Exit, call_main(reinterpret_cast<long>(stack[0]), stack + 1));
#else
    system_call(Call::Exit, run(stack[2]));
#endif
}

asm(R"(
    .pushsection .text
    .global _start
    .type _start, %function
_start:
    mov x0, sp
    bl start_with_stack
    .size _start, . - _start
    .popsection
)");
