// Runs each kind of instruction that is new to an Armv9 tracer or to an unwinder.
#include <cstdio>

#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
#endif

extern "C" {

[[gnu::noipa]] int twice(int value) {
    return 2 * value;
}

[[gnu::noipa]] int branch_authenticated(int value) {
#ifdef __aarch64__
    register int argument asm("w0") = value;
    asm volatile(
        "mov x16, %1\n pacia x16, sp\n blraa x16, sp\n"
        "mov x16, %1\n pacizb x16\n blrabz x16\n"
        "adr x17, 1f\n paciza x17\n braaz x17\n udf 0\n"
        "1: bti j"
        : "+r"(argument)
        : "r"(&twice)
        : "x16", "x17", "x30", "memory");
    value = argument;
#endif
    return value;
}

[[gnu::noipa]] int wait_for_events(int value) {
#ifdef __aarch64__
    asm volatile("sevl\n wfe\n nop\n sevl\n wfe");
#endif
    return twice(value) + 1;
}

/// Its frame has a size that only the length of a vector tells.
[[gnu::noipa]] int keep_vector(int value) {
#ifdef __ARM_FEATURE_SVE
    const svint32_t kept = svindex_s32(value, 1);
    value = wait_for_events(value);
    value += static_cast<int>(svaddv(svptrue_b32(), kept));
#endif
    return value;
}
}

int main() {
    int sum = 0;
    for (int round = 0; round < 50; ++round) {
        sum += branch_authenticated(round) + keep_vector(round);
    }
    std::printf("%d\n", sum);
}
