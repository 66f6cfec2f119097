// Just enough of Linux on AArch64 and RV64 for a program with no C library. Include it once, and define run();
// or define FREESTANDING_HAS_MAIN first, and then main().
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

/// Returns the exit status. `argument` is argv[1], or null.
[[gnu::noipa]] int run(const char* argument);

enum class Call : long { Write = 64, Exit = 94, Nanosleep = 101, Clone = 220, Wait4 = 260 };

#if defined(__aarch64__)
#define NUMBER_REGISTER "x8"
#define ARGUMENT_REGISTER(index) "x" #index
#define SYSTEM_CALL "svc #0"
#define INSTRUCTION_BARRIER "isb"
#define CALL_WITH_STACK "mov x0, sp\n bl "
#elif defined(__riscv)
#define NUMBER_REGISTER "a7"
#define ARGUMENT_REGISTER(index) "a" #index
#define SYSTEM_CALL "ecall"
#define INSTRUCTION_BARRIER "fence.i"
// The linker reaches data through gp, so it must not do that to the instruction that sets gp.
#define CALL_WITH_STACK ".option push\n .option norelax\n lla gp, __global_pointer$\n .option pop\n mv a0, sp\n call "
#endif

inline long system_call(Call call, long first, long second = 0, long third = 0) {
    register long number asm(NUMBER_REGISTER) = static_cast<long>(call);
    register long r0 asm(ARGUMENT_REGISTER(0)) = first;
    register long r1 asm(ARGUMENT_REGISTER(1)) = second;
    register long r2 asm(ARGUMENT_REGISTER(2)) = third;
    asm volatile(SYSTEM_CALL : "+r"(r0) : "r"(number), "r"(r1), "r"(r2) : "memory");
    return r0;
}

/// Unlike the other calls, this one reads a fourth argument.
inline long wait_for_any_child() {
    register long number asm(NUMBER_REGISTER) = static_cast<long>(Call::Wait4);
    register long r0 asm(ARGUMENT_REGISTER(0)) = -1;
    register long r1 asm(ARGUMENT_REGISTER(1)) = 0;
    register long r2 asm(ARGUMENT_REGISTER(2)) = 0;
    register long r3 asm(ARGUMENT_REGISTER(3)) = 0;
    asm volatile(SYSTEM_CALL : "+r"(r0) : "r"(number), "r"(r1), "r"(r2), "r"(r3) : "memory");
    return r0;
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
)" CALL_WITH_STACK R"(start_with_stack
    .size _start, . - _start
    .popsection
)");
