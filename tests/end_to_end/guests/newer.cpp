// Runs an instruction that the oldest cores lack, or faults, in the way that its argument names.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

// The tests find the instructions by these names.
extern "C" {

[[gnu::noinline]] void add_atomically() {
#ifdef __aarch64__
    static int sum = 0;
    asm volatile(".arch armv8.2-a\n at_atomic: ldadd %w0, wzr, [%1]" ::"r"(1), "r"(&sum) : "memory");
#endif
}

[[gnu::noinline]] void use_vectors() {
#ifdef __aarch64__
    asm volatile(".arch armv8.2-a+sve\n cntb xzr");
#else
    asm volatile(".insn 0x0c0072d7" ::: "t0");  // vsetvli t0, zero, e8, m1, ta, ma
#endif
}

[[gnu::noinline]] void use_matrices() {
#ifdef __aarch64__
    asm volatile(".inst 0x04bf583f");  // rdsvl xzr, #1
#endif
}

[[gnu::noinline]] void return_authenticated() {
#ifdef __aarch64__
    asm volatile(".arch armv8.3-a\n paciasp\n retaa");
#endif
}

[[gnu::noipa]] void* store_to_null(void* nowhere) {
#ifdef __aarch64__
    asm volatile("at_store: str wzr, [%0]" ::"r"(nowhere) : "memory");
#endif
    return nowhere;
}
}

int main(int /*argc*/, char** argv) {
    const std::string_view way = argv[1];
    if (way == "vectors") {
        use_vectors();
    } else if (way == "matrices") {
        use_matrices();
    } else if (way == "authenticated") {
        return_authenticated();
    } else if (way == "thread_faults") {
        pthread_t thread{};
        pthread_create(&thread, nullptr, store_to_null, nullptr);
        for (;;) {
            asm volatile("");
        }
    } else if (way == "child_faults") {
        fork() == 0 ? void(store_to_null(argv[2])) : void(wait(nullptr));
    } else if (way == "child" && fork() != 0) {
        wait(nullptr);
    } else {
        if (way == "probe") {
            std::signal(SIGILL, [](int /*signal*/) { _exit(EXIT_SUCCESS); });
        } else if (way == "give_up") {
            std::signal(SIGILL, [](int /*signal*/) { _exit(EXIT_FAILURE); });
        }
        add_atomically();
        std::puts("added");
    }
}
