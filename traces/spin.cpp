// Never ends, and makes no system call.
#include "freestanding.hpp"

int run(const char* /*argument*/) {
    for (;;) {
        asm volatile("nop");
    }
}
