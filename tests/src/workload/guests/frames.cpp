// Builds and pops frames in each way that a compiler and the C library do. It is built with frame pointers.
// usage: frames [signals | family | report | deep]
#include <alloca.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdlib>

namespace {

volatile long sink;
std::jmp_buf landing;
sigjmp_buf signal_landing;
char** arguments;

}  // namespace

// The tests know these by name.
extern "C" {

/// On RV64 its record has no return address.
#if defined(__aarch64__)
[[gnu::target("no-omit-leaf-frame-pointer")]]
#endif
[[gnu::noipa]] long
leaf(long number) {
    return number * 3 + sink;
}

[[gnu::noipa, gnu::optimize("omit-frame-pointer")]] long frameless_leaf(long number) {
    return number ^ sink;
}

[[gnu::noipa]] long tail_caller(long number) {
    return leaf(frameless_leaf(number) + 1);
}

/// Only one of its paths needs a frame.
[[gnu::noipa]] long early_out(long number) {
    return number == 0 ? 0 : tail_caller(number) + leaf(number);
}

[[gnu::noipa]] long recurse(long depth) {
    const long below = depth == 0 ? early_out(1) : recurse(depth - 1);
    sink = below;
    return below + 1;
}

/// No instruction has room for the frame's size.
[[gnu::noipa]] long large_frame(long index) {
    volatile long cells[20'000];
    cells[index] = leaf(index);
    return cells[index];
}

[[gnu::noipa]] long takes_ten(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
    return leaf(a + b + c + d + e + f + g + h) + i + j;
}

[[gnu::noipa]] long sized_at_run_time(long count) {
    auto* cells = static_cast<volatile long*>(alloca(count * sizeof(long)));
    cells[0] = takes_ten(1, 2, 3, 4, 5, 6, 7, 8, 9, count);
    for (long round = 1; round < 3; ++round) {
        volatile long more[count * round];
        more[0] = leaf(round);
        sink = more[0];
    }
    return cells[0];
}

[[gnu::noipa]] long overaligned(long index) {
    alignas(256) volatile long cells[4];
    cells[index] = leaf(index);
    return cells[index];
}

[[gnu::noipa]] double saves_floats(double first, double second) {
    return first * static_cast<double>(leaf(1)) + second * static_cast<double>(leaf(2));
}

[[gnu::noipa]] long by_table(long choice) {
    switch (choice) {
        case 0: return early_out(0) + 1;
        case 1: return large_frame(1) + 2;
        case 2: return sized_at_run_time(5) + 3;
        case 3: return overaligned(2) + 4;
        case 4: return recurse(4) + 5;
        case 5: return static_cast<long>(saves_floats(1.5, 2.5));
        default: return tail_caller(choice);
    }
}

[[gnu::noipa]] void dive(long depth) {
    if (depth == 0 && sink != -1) {
        std::longjmp(landing, 1);
    } else if (depth > 0) {
        dive(depth - 1);
    }
    sink = depth;
}

[[gnu::noipa]] void jumps_back() {
    if (setjmp(landing) == 0) {
        dive(3);
    }
    sink = early_out(2);
}

[[gnu::noipa]] void report() {
    sink = write(STDOUT_FILENO, "r", 1);
}

[[gnu::noipa]] void handler(int number) {
    report();
    if (number == SIGUSR2) {
        siglongjmp(signal_landing, 1);
    }
    sink = leaf(number);
}

[[gnu::noipa]] void signals_itself() {
    std::signal(SIGUSR1, handler);
    std::signal(SIGUSR2, handler);
    kill(getpid(), SIGUSR1);
    report();
    if (sigsetjmp(signal_landing, 1) == 0) {
        kill(getpid(), SIGUSR2);
    }
    report();
    sink = 0;
}

[[gnu::noipa]] void* in_thread(void* /*argument*/) {
    report();
    return nullptr;
}

[[gnu::noipa]] void starts_family() {
    if (fork() == 0) {
        report();
        execl(arguments[0], arguments[0], "report", nullptr);
    }
    wait(nullptr);
    pthread_t thread{};
    pthread_create(&thread, nullptr, in_thread, nullptr);
    pthread_join(thread, nullptr);
}

}  // extern "C"

int main(int count, char** words) {
    arguments = words;
    switch (count > 1 ? words[1][0] : 0) {
        case 's': signals_itself(); break;
        case 'f': starts_family(); break;
        case 'r': report(); break;
        case 'd': recurse(100'000); break;
        default:
            for (long choice = 0; choice < 7; ++choice) {
                sink = by_table(choice);
            }
            jumps_back();
    }
    return 0;
}
