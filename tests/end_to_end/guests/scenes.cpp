// Calls mark() from stacks of known shapes. The first argument names the scene, which is `alone` if there is none.
#include <pthread.h>
#include <search.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>

#define FUNCTION extern "C" [[gnu::noipa]]

/// After a call, keeps it from becoming a tail call.
inline void stay() {
    asm volatile("");
}

/// A leaf without a frame, of four instructions.
FUNCTION void mark() {
    asm volatile("nop\n nop\n nop");
}

FUNCTION void tail_last() {
    mark();
    stay();
}
FUNCTION void tail_through_pointer(void (*function)()) {
    function();
}
FUNCTION void tail_first() {
    tail_through_pointer(tail_last);
}
FUNCTION void tail_calls() {
    tail_first();
    stay();
}

FUNCTION int compare(const void* /*one*/, const void* /*other*/) {
    mark();
    return 1;
}
FUNCTION void library() {
    std::size_t count = 1;
    // Only the first goes through the dynamic linker.
    lfind("a", "b", &count, 1, compare);
    lfind("a", "b", &count, 1, compare);
}

sigjmp_buf landing;

/// Leaps from its innermost run to the one at level 2.
FUNCTION void leap(int level) {
    if (level == 0) {
        siglongjmp(landing, 1);
    }
    if (level != 2 || sigsetjmp(landing, 0) == 0) {
        leap(level - 1);
    }
    mark();
    stay();
}

FUNCTION void inner_handler(int /*signal*/) {
    mark();
    stay();
}
FUNCTION void outer_handler(int /*signal*/) {
    raise(SIGUSR2);
    mark();
    stay();
}
FUNCTION void leaping_handler(int /*signal*/) {
    mark();
    siglongjmp(landing, 1);
}
FUNCTION void signals() {
    signal(SIGUSR1, outer_handler);
    signal(SIGUSR2, inner_handler);
    signal(SIGALRM, leaping_handler);
    raise(SIGUSR1);
    if (sigsetjmp(landing, 1) == 0) {
        raise(SIGALRM);
    }
    mark();
    stay();
}

FUNCTION void store(volatile int* place) {
    *place = 1;
}
FUNCTION void fault() {
    signal(SIGSEGV, leaping_handler);
    if (sigsetjmp(landing, 1) == 0) {
        store(nullptr);
    }
    mark();
    stay();
}

/// Whether this is the child. It outlives the frames that it was born with.
FUNCTION bool split() {
    const bool is_child = fork() == 0;
    mark();
    return is_child;
}
FUNCTION void first_child() {
    if (split()) {
        mark();
        _exit(0);
    }
}
FUNCTION void second_child(const char* program) {
    if (split()) {
        execl(program, program, "tails", nullptr);
    }
}
FUNCTION void* thread(void* /*unused*/) {
    mark();
    return nullptr;
}
FUNCTION void family(const char* program) {
    first_child();
    pthread_t handle{};
    pthread_create(&handle, nullptr, thread, nullptr);
    pthread_join(handle, nullptr);
    second_child(program);
    while (wait(nullptr) > 0) {
    }
}

FUNCTION void recurse(long calls) {
    calls == 1 ? mark() : recurse(calls - 1);
    stay();
}

FUNCTION bool is(const char* scene, const char* name) {
    return std::strcmp(scene, name) == 0;
}

int main(int argc, char** argv) {
    const char* scene = argc > 1 ? argv[1] : "alone";
    if (is(scene, "alone")) {
        tail_calls();
        library();
        leap(3);
        signals();
    } else if (is(scene, "tails")) {
        tail_calls();
    } else if (is(scene, "leap")) {
        leap(3);
    } else if (is(scene, "fault")) {
        fault();
    } else if (is(scene, "family")) {
        family(argv[2]);
    } else if (is(scene, "recurse")) {
        recurse(std::atol(argv[2]));
    }
    mark();
    stay();
}
