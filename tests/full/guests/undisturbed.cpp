// Runs a command, and all that it starts, so that none of them preempts another and no ordinary task preempts them.
// usage: undisturbed PROGRAM [ARG]...
#include <sched.h>
#include <unistd.h>

#include <cstdio>

int main(int /*argc*/, char** argv) {
    const sched_param lowest{1};
    if (sched_setscheduler(0, SCHED_FIFO, &lowest) == 0) {
        execvp(argv[1], argv + 1);
    }
    std::perror("undisturbed");
    return 1;
}
