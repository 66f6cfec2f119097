// main -> outer -> inner, for call chains. Built with a frame pointer in every function, but for two in assembly.
// Its arguments are the number of rounds, and a depth of recursion to put between main and outer.
#define FREESTANDING_HAS_MAIN
#include "freestanding.hpp"

// _start ends with a call, whose return address perf would otherwise give to the next function.
asm(".pushsection .text\n nop\n .size _start, . - _start\n .popsection");

extern "C" {

/// Has no frame. Counts `steps` down.
void leaf(long steps);
/// Calls leaf(), pops its frame record, and lingers before it restores the link register, as PowerPC's epilogues do.
void lingering(long steps);

[[gnu::noipa]] long inner(long steps) {
    for (long step = 0; step < steps; ++step) {
        asm volatile("nop\n nop");
    }
    constexpr long no_file = -1;
    const long result = system_call(Call::Write, no_file);
    leaf(1);  // Only a function that calls is sure to get a whole frame record.
    return result;
}

[[gnu::noipa]] long outer(long steps) {
    const long result = inner(steps);
    for (long step = 0; step < steps; ++step) {
        asm volatile("nop\n nop");
    }
    leaf(steps);
    lingering(steps);
    return result;
}

[[gnu::noipa]] long descend(std::uint64_t depth, long steps) {
    const volatile long result = depth == 0 ? outer(steps) : descend(depth - 1, steps);
    return result;
}
}

int main(int argc, char** argv) {
    constexpr std::uint64_t usual_rounds = 200;
    constexpr long steps = 100;
    for (std::uint64_t round = number_or(argc > 1 ? argv[1] : nullptr, usual_rounds); round != 0; --round) {
        if (argc > 2) {
            descend(number_or(argv[2], 0), steps);
        } else {
            outer(steps);
        }
    }
    return 0;
}

#if defined(__aarch64__)
#define COUNT_DOWN "1: subs x0, x0, #1\n b.gt 1b\n"
#define PUSH_RECORD "stp x29, x30, [sp, #-16]!\n mov x29, sp\n bl leaf\n"
#define POP_RECORD "ldr x29, [sp]\n mov x0, #20\n"
#define RESTORE_LINK "ldr x30, [sp, #8]\n add sp, sp, #16\n"
#elif defined(__riscv)
#define COUNT_DOWN "1: addi a0, a0, -1\n bgtz a0, 1b\n"
#define PUSH_RECORD "addi sp, sp, -16\n sd ra, 8(sp)\n sd s0, 0(sp)\n addi s0, sp, 16\n call leaf\n"
#define POP_RECORD "ld s0, 0(sp)\n li a0, 20\n"
#define RESTORE_LINK "ld ra, 8(sp)\n addi sp, sp, 16\n"
#endif

#define FUNCTION(name, body)                                                                                  \
    ".pushsection .text\n .global " name "\n .type " name ", %function\n" name ":\n" body "ret\n .size " name \
    ", . - " name "\n .popsection\n"

asm(FUNCTION("leaf", COUNT_DOWN));
asm(FUNCTION("lingering", PUSH_RECORD POP_RECORD COUNT_DOWN RESTORE_LINK));
