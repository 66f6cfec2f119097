#define CATCH_CONFIG_RUNNER
#include <linux/capability.h>
#include <sys/prctl.h>

#include "support/catch.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// SystemC unmaps the stack of a waiting thread without unwinding it, and the next stack there would inherit its red
// zones.
extern "C" int munmap(void* start, std::size_t size) noexcept {
    constexpr std::size_t largest_stack = 16 << 20;
    if (size <= largest_stack) {
        __asan_unpoison_memory_region(start, size);
    }
    return static_cast<int>(syscall(SYS_munmap, start, size));
}
#endif

// SystemC's library refers to sc_main even when the program has a main of its own.
extern "C" int sc_main(int argc, char** argv) {
    // Otherwise perf, as root, looks for a task's files in the mount namespace of the host's process of that ID.
    prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN);
    return Catch::Session().run(argc, argv);
}

int main(int argc, char** argv) {
    return sc_main(argc, argv);
}
