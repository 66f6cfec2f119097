// A glibc program: its child execs another program, while its threads share a counter under a mutex.
// usage: tree PROGRAM [ARG]...    The exit status is the program's.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>

namespace {

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
unsigned long total_steps = 0;

}  // namespace

extern "C" {

[[gnu::noipa]] unsigned long collatz_steps(unsigned long number) {
    unsigned long steps = 0;
    for (; number != 1; ++steps) {
        number = number % 2 == 0 ? number / 2 : 3 * number + 1;
    }
    return steps;
}

[[gnu::noipa]] void* count_in_thread(void* /*argument*/) {
    for (unsigned long number = 1; number <= 100; ++number) {
        pthread_mutex_lock(&mutex);
        total_steps += collatz_steps(number);
        pthread_mutex_unlock(&mutex);
    }
    return nullptr;
}
}

int main(int argc, char** argv) {
    if (argc < 2) {
        std::fputs("usage: tree PROGRAM [ARG]...\n", stderr);
        return 2;
    }
    const pid_t child = fork();
    if (child == 0) {
        execv(argv[1], argv + 1);
        std::perror(argv[1]);
        _exit(127);
    }
    std::array<pthread_t, 3> threads{};
    for (pthread_t& thread : threads) {
        pthread_create(&thread, nullptr, count_in_thread, nullptr);
    }
    for (const pthread_t thread : threads) {
        pthread_join(thread, nullptr);
    }
    int status = 0;
    waitpid(child, &status, 0);
    std::printf("the threads counted %lu steps\n", total_steps);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
