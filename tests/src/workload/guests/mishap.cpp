// Does one of the things that make a program hard to record.
// usage: mishap NAME [NUMBER]
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string_view>

namespace {

const char* number_text;
sigjmp_buf recovery;
volatile sig_atomic_t signals_seen;
int pipe_ends[2];

void work(long rounds) {
    for (; rounds > 0; --rounds) {
        asm volatile("");
    }
}

[[noreturn]] void spin() {
    for (;;) {
        work(1);
    }
}

void count_signal(int /*signal*/) {
    signals_seen = signals_seen + 1;
}

#ifdef __aarch64__
/// nop; str w1, [x0]; nop; ret
constexpr std::uint32_t storing_code[] = {0xD503201F, 0xB9000001, 0xD503201F, 0xD65F03C0};

void load_from_null() {
    asm volatile("mov x9, #0\n nop\n ldr x9, [x9]\n nop\n nop" ::: "x9");
}

void undefined_instruction() {
    asm volatile("nop\n udf #0");
}

void jump_to(std::uintptr_t address) {
    asm volatile("blr %0" ::"r"(address) : "x30");
}
#else
/// nop; sw a1, 0(a0); nop; ret
constexpr std::uint32_t storing_code[] = {0x00000013, 0x00B52023, 0x00000013, 0x00008067};

void load_from_null() {
    asm volatile("li t1, 0\n nop\n ld t1, 0(t1)\n nop\n nop" ::: "t1");
}

void undefined_instruction() {
    asm volatile("nop\n unimp");
}

void jump_to(std::uintptr_t address) {
    asm volatile("mv t1, %0\n jalr t1" ::"r"(address) : "ra", "t1");
}

/// Two calls of getpid back to back, one that a branch leads to, and riscv_flush_icache.
void odd_system_calls() {
    asm volatile("li a7, 172\n ecall\n ecall\n j 1f\n nop\n 1: ecall\n li a7, 259\n ecall" ::: "a0", "a7");
}

/// Runs that outgrow a block's mask and QEMU's translations, instructions across pages, and a co-routine swap.
void odd_layouts() {
    asm volatile(R"(
        .irp wide, 0, 1, 62, 63, 64, 65, 600
            j 1f
        1:  .rept \wide
                addi t1, t2, 1
            .endr
            .rept 70
                c.nop
            .endr
        .endr
        .rept 2
            .rept 1100
                addi t1, t2, 1
            .endr
            c.nop
        .endr
        .rept 2100
            c.nop
        .endr
        lla t0, 1f
        jalr ra, t0
    1:  fence.i
        frcsr t1
    )" ::
                     : "ra", "t0", "t1");
}
#endif

void recover_from(int number, void (*fault)()) {
    signal(number, [](int /*signal*/) { siglongjmp(recovery, 1); });
    if (sigsetjmp(recovery, 1) == 0) {
        fault();
    }
}

void take_timer_signals() {
    signal(SIGALRM, count_signal);
    const itimerval often{{0, 500}, {0, 500}};
    setitimer(ITIMER_REAL, &often, nullptr);
    while (signals_seen < 20) {
    }
}

void fork_and_wait() {
    if (fork() == 0) {
        work(std::atol(number_text));
        _exit(0);
    }
    wait(nullptr);
}

/// Waits on a pipe, because a join takes a different path if the thread has already ended.
void run_thread() {
    pipe(pipe_ends);
    pthread_t thread;
    const auto body = [](void* /*argument*/) -> void* {
        work(std::atol(number_text));
        write(pipe_ends[1], "x", 1);
        pause();
        return nullptr;
    };
    pthread_create(&thread, nullptr, body, nullptr);
    char byte = 0;
    read(pipe_ends[0], &byte, 1);
    _exit(0);
}

/// The generated code stores to its own page, which makes QEMU drop the block that it is running.
void run_generated_code() {
    auto* const code = static_cast<std::uint32_t*>(
        mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::memcpy(code, storing_code, sizeof(storing_code));
    reinterpret_cast<void (*)(std::uint32_t*, std::uint32_t)>(code)(code, code[0]);
}

void sleep_in_every_way() {
    usleep(1500);
    timespec deadline{};
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    for (int period = 0; period < 2; ++period) {
        const long sum = deadline.tv_nsec + 2'000'000;
        deadline = {deadline.tv_sec + sum / 1'000'000'000, sum % 1'000'000'000};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, nullptr);
    }
    const timespec invalid{5, -1};
    nanosleep(&invalid, nullptr);
    syscall(SYS_nanosleep, 8, nullptr);
}

void sleep_forever() {
    for (;;) {
        usleep(std::atoi(number_text));
        write(STDOUT_FILENO, "x", 1);
    }
}

/// A timer ends the sleep after 200 ms.
void sleep_until_signal(bool asks_what_is_left) {
    signal(SIGALRM, count_signal);
    const itimerval once{{0, 0}, {0, 200'000}};
    timespec length{100'000'000, 0};
    setitimer(ITIMER_REAL, &once, nullptr);
    nanosleep(&length, asks_what_is_left ? &length : nullptr);
}

void print_forever() {
    for (;;) {
        write(STDOUT_FILENO, "x", 1);
    }
}

void signal_the_recorder() {
    kill(getppid(), std::atoi(number_text));
    spin();
}

constexpr struct {
    std::string_view name;
    void (*act)();
} mishaps[] = {
    {"data_fault", load_from_null},
    {"undefined", undefined_instruction},
    {"null_call", [] { jump_to(0); }},
    {"misaligned_call", [] { jump_to(reinterpret_cast<std::uintptr_t>(&work) + 1); }},
    {"abort", [] { std::abort(); }},
    {"killed", [] { raise(SIGKILL); }},
    {"handled_fault", [] { recover_from(SIGSEGV, load_from_null); }},
    {"handled_undefined", [] { recover_from(SIGILL, undefined_instruction); }},
    {"handled_signal",
     [] {
         signal(SIGUSR1, count_signal);
         raise(SIGUSR1);
     }},
    {"timer", take_timer_signals},
    {"fork", fork_and_wait},
    {"thread", run_thread},
    {"exec", [] { execl("/bin/sh", "sh", "-c", "exit 9", nullptr); }},
    {"generated", run_generated_code},
    {"sleeps", sleep_in_every_way},
    {"naps", sleep_forever},
    {"woken", [] { sleep_until_signal(true); }},
    {"woken_unaware", [] { sleep_until_signal(false); }},
    {"close_all", [] { closefrom(0); }},
    {"environment", [] { std::printf("%s", environ[0] != nullptr ? environ[0] : "empty"); }},
    {"chatter", print_forever},
    {"interrupt", signal_the_recorder},
#ifdef __riscv
    {"odd_system_calls", odd_system_calls},
    {"odd_layouts", odd_layouts},
    {"breakpoint", [] { asm volatile("nop\n ebreak"); }},
    {"handled_breakpoint", [] { recover_from(SIGTRAP, [] { asm volatile("nop\n ebreak"); }); }},
#endif
};

}  // namespace

int main(int argc, char** argv) {
    number_text = argv[argc - 1];
    for (const auto& mishap : mishaps) {
        if (mishap.name == argv[1]) {
            mishap.act();
            return 0;
        }
    }
    return 2;
}
