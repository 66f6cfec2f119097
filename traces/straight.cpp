// A million instructions without a branch.
#include "freestanding.hpp"

int run(const char* /*argument*/) {
    asm volatile(".rept 1000000\n nop\n .endr");
    return 0;
}
