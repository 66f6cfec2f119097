// Makes tasks that depend on each other. Most print one byte before the cause, and two bytes after its effect.
// usage: family NAME [ARG]...
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

char** operands;
int ends[2];
std::atomic<double (*)(double)> cube_root;

void cause() {
    write(STDOUT_FILENO, "c", 1);
}

void effect() {
    write(STDOUT_FILENO, "ef", 2);
}

[[noreturn]] void spin() {
    for (;;) {
        asm volatile("");
    }
}

[[noreturn]] void block() {
    for (;;) {
        pause();
    }
}

/// Time for another task to get where it is going.
void linger() {
    usleep(250'000);
}

pid_t process(void (*body)()) {
    const pid_t child = fork();
    if (child == 0) {
        body();
        _exit(0);
    }
    return child;
}

pthread_t thread(void (*body)()) {
    pthread_t made;
    const auto start = [](void* function) -> void* {
        reinterpret_cast<void (*)()>(function)();
        return nullptr;
    };
    pthread_create(&made, nullptr, start, reinterpret_cast<void*>(body));
    return made;
}

void exec_operands() {
    execv(operands[0], operands);
}

void send_byte() {
    cause();
    write(ends[1], "12345678", 8);
    usleep(10'000);
}

void receive() {
    char bytes[8];
    read(ends[0], bytes, sizeof(bytes));
    effect();
}

/// The parent reads to the end of a pipe that only the child can write to.
void await_end_of_pipe(void (*child)()) {
    pipe2(ends, O_CLOEXEC);
    process(child);
    close(ends[1]);
    receive();
}

/// The child says when it is about to do `rest`, and is sent the signal.
void signal_child(int number, void (*rest)()) {
    static void (*then)();
    then = rest;
    pipe(ends);
    const pid_t child = process([] {
        write(ends[1], "x", 1);
        then();
    });
    char byte = 0;
    read(ends[0], &byte, 1);
    usleep(rest == spin ? 2000 : 100'000);
    cause();
    kill(child, number);
    wait(nullptr);
}

void handle(int number) {
    signal(number, [](int /*signal*/) {
        effect();
        _exit(0);
    });
}

sigset_t blocked(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigprocmask(SIG_BLOCK, &set, nullptr);
    return set;
}

void wake_futex(bool across_processes) {
    static int* word;
    static int privacy;
    word = static_cast<int*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    privacy = across_processes ? 0 : FUTEX_PRIVATE_FLAG;
    const auto waker = [] {
        cause();
        while (syscall(SYS_futex, word, FUTEX_WAKE | privacy, 1) == 0) {
            usleep(1000);
        }
    };
    across_processes ? void(process(waker)) : void(thread(waker));
    syscall(SYS_futex, word, FUTEX_WAIT | privacy, 0, nullptr);
    effect();
}

/// No system call tells the first thread that the library is there.
void use_library_of_other_thread() {
    thread([] {
        cause();
        cube_root = reinterpret_cast<double (*)(double)>(dlsym(dlopen("libm.so.6", RTLD_NOW), "cbrt"));
    });
    while (cube_root == nullptr) {
    }
    cube_root.load()(27);
    effect();
}

/// Which cousin is born first depends on the host.
void make_cousins() {
    const auto parent = [] {
        process([] {});
        wait(nullptr);
    };
    const pid_t first = process(parent);
    const pid_t second = process(parent);
    waitpid(first, nullptr, 0);
    waitpid(second, nullptr, 0);
}

/// Runs the first two operands in turn, both under the third's name.
void run_two_files_as_one() {
    for (int index = 0; index < 2; ++index) {
        rename(operands[index], operands[2]);
        process([] { execl(operands[2], "same", "0", nullptr); });
        wait(nullptr);
    }
}

void fork_many(void (*child)(), bool in_turn) {
    for (int left = std::atoi(operands[0]); left > 0; --left) {
        process(child);
        if (in_turn) {
            wait(nullptr);
        }
    }
    while (wait(nullptr) > 0) {
    }
}

/// It says who it is, and leaves the session.
void start_daemon(void (*rest)()) {
    static void (*then)();
    then = rest;
    pipe(ends);
    process([] {
        setsid();
        process([] {
            dprintf(STDOUT_FILENO, "%d", getpid());
            write(ends[1], "x", 1);
            then();
        });
    });
    char byte = 0;
    read(ends[0], &byte, 1);
}

// clang-format off
constexpr struct {
    std::string_view name;
    void (*act)();
} scenes[] = {
    {"fork", [] { cause(); process(effect); wait(nullptr); }},
    {"wait", [] { process(cause); wait(nullptr); effect(); }},
    {"waitid", [] { siginfo_t info; waitid(P_PID, process(cause), &info, WEXITED); effect(); }},
    {"stop", [] { const pid_t child = process([] { cause(); raise(SIGSTOP); });
                  int status; waitpid(child, &status, WUNTRACED); effect(); kill(child, SIGKILL); }},
    {"join", [] { pthread_join(thread([] { linger(); cause(); }), nullptr); effect(); }},
    {"futex", [] { wake_futex(false); }},
    {"shared_futex", [] { wake_futex(true); }},
    {"pipe", [] { pipe(ends); process(send_byte); receive(); }},
    {"moved_pipe", [] { pipe(ends); ends[0] = dup(ends[0]); ends[1] = dup2(ends[1], 9); process(send_byte); receive(); }},
    {"socket_pair", [] { socketpair(AF_UNIX, SOCK_STREAM, 0, ends); process(send_byte); receive(); }},
    {"event", [] { ends[0] = ends[1] = eventfd(0, 0); process(send_byte); receive(); }},
    {"closed_pipe", [] { await_end_of_pipe([] { cause(); close(ends[1]); linger(); }); }},
    {"pipe_of_exit", [] { await_end_of_pipe(cause); }},
    {"pipe_of_crash", [] { await_end_of_pipe([] { cause(); __builtin_trap(); }); }},
    {"pipe_of_exec", [] { await_end_of_pipe([] { cause(); execl("/proc/self/exe", "", "linger", nullptr); }); }},
    {"handler_when_blocked", [] { handle(SIGUSR1); signal_child(SIGUSR1, block); }},
    {"handler_when_running", [] { handle(SIGUSR1); signal_child(SIGUSR1, spin); }},
    {"handler_when_asleep", [] { handle(SIGUSR1); signal_child(SIGUSR1, [] { sleep(1000); }); }},
    {"sigwait", [] { static const sigset_t set = blocked(SIGUSR1);
                     signal_child(SIGUSR1, [] { sigwaitinfo(&set, nullptr); effect(); }); }},
    {"sigchld", [] { handle(SIGCHLD); process(cause); block(); }},
    {"vfork", [] { if (vfork() == 0) { linger(); cause(); _exit(0); } effect(); }},
    {"vfork_exec", [] { if (vfork() == 0) { linger(); cause(); execl("/proc/self/exe", "", "linger", nullptr); } effect(); }},
    {"library", use_library_of_other_thread},
    {"exec_from_thread", [] { thread([] { linger(); cause(); execl("/proc/self/exe", "", "effect", nullptr); }); block(); }},
    {"first_thread_exits", [] { static const pthread_t first = pthread_self();
                                thread([] { pthread_join(first, nullptr); effect(); _exit(0); });
                                linger(); cause(); syscall(SYS_exit, 0); }},
    {"unrelated", [] { process(cause); linger(); effect(); wait(nullptr); }},

    {"kill_blocked", [] { signal_child(SIGKILL, block); }},
    {"kill_running", [] { signal_child(SIGTERM, spin); }},
    {"kill_asleep", [] { signal_child(SIGKILL, [] { sleep(1000); }); }},
    {"kill_newborn", [] { const pid_t child = process(block); cause(); kill(child, SIGKILL); wait(nullptr); }},
    {"exit_over_blocked", [] { thread(block); linger(); cause(); }},
    {"exit_over_running", [] { thread(spin); cause(); }},
    {"exec_over_running", [] { thread(spin); cause(); execl("/proc/self/exe", "", "linger", nullptr); }},

    {"child_faults", [] { process([] { *static_cast<volatile int*>(nullptr) = 0; }); int status; wait(&status); }},
    {"thread_faults", [] { thread([] { linger(); *static_cast<volatile int*>(nullptr) = 0; }); block(); }},
    {"failed_clone", [] { syscall(SYS_clone, CLONE_VM, 0, 0, 0, 0); process([] {}); wait(nullptr); }},
    {"exec", [] { process([] { closefrom(3); exec_operands(); }); wait(nullptr); }},
    {"spawn", [] { pid_t child; posix_spawn(&child, operands[0], nullptr, nullptr, operands, environ); wait(nullptr); }},
    {"environment", [] { execle("/proc/self/exe", "its name", "show", nullptr, operands); }},
    {"show", [] { std::printf("%s", operands[-2]); for (char** one = environ; *one; ++one) { std::printf(" %s", *one); } }},
    {"two_files", run_two_files_as_one},
    {"cousins", make_cousins},
    {"many", [] { fork_many([] {}, false); }},
    {"many_threads", [] { for (int left = std::atoi(operands[0]); left > 0; --left) { pthread_join(thread([] {}), nullptr); } }},
    {"naps_in_turn", [] { fork_many([] { usleep(10'000); cause(); }, true); }},
    {"naps_side_by_side", [] { fork_many([] { usleep(10'000); cause(); }, false); }},
    {"sleepers", [] { fork_many([] { sleep(1000); }, false); }},
    {"chatter", [] { fork_many([] { thread(spin); for (;;) { cause(); } }, false); }},
    {"orphan", [] { process([] { linger(); effect(); }); }},
    {"blocked_daemon", [] { start_daemon(block); }},
    {"running_daemon", [] { start_daemon(spin); }},
    {"foreign_daemon", [] { start_daemon([] { execl("/bin/sleep", "sleep", "1000", nullptr); }); }},
    {"interrupt", [] { start_daemon(spin); kill(getppid(), SIGINT); block(); }},
    {"linger", linger},
    {"effect", effect},
};
// clang-format on

}  // namespace

int main(int /*argc*/, char** argv) {
    operands = argv + 2;
    for (const auto& scene : scenes) {
        if (scene.name == argv[1]) {
            scene.act();
            return 0;
        }
    }
    return 2;
}
