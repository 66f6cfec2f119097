// Prints, forks, and waits for a child that sleeps one second.
// usage: fork [CHILD_PERCENT [PARENT_PERCENT]]    Scales the work that each does between the fork and blocking.
#define FREESTANDING_HAS_MAIN
#include "freestanding.hpp"

using namespace std::string_view_literals;

namespace {

// The work after the sleep. On RISC-V it should leave each task tens of kilobytes of trace, as was reported on the K3.
#ifdef __riscv
constexpr std::uint64_t childs_late_numbers = 520;
constexpr std::uint64_t parents_late_numbers = 400;
#else
constexpr std::uint64_t childs_late_numbers = 150;
constexpr std::uint64_t parents_late_numbers = 100;
#endif

/// Follows the Collatz sequences of so many numbers. Inlined, so that a trace names the phase.
[[gnu::always_inline]] inline void work(std::uint64_t first, std::uint64_t numbers) {
    for (std::uint64_t start = first; start < first + numbers; ++start) {
        for (std::uint64_t number = start; number != 1;) {
            if (number % 2 == 0) {
                number /= 2;
            } else {
                number = 3 * number + 1;
                asm volatile("");  // Keeps the branch.
            }
        }
    }
}

}  // namespace

extern "C" {

[[gnu::noipa]] void before_fork() {
    work(100, 200);
    print("before the fork\n"sv);
}

[[gnu::noipa]] void parent_before_wait(std::uint64_t percent) {
    work(300, percent);
    print("parent waits\n"sv);
}

[[gnu::noipa]] void child_before_sleep(std::uint64_t percent) {
    work(400, percent);
    print("child sleeps\n"sv);
}

[[gnu::noipa]] void child_after_sleep() {
    work(500, childs_late_numbers);
    print("child is awake\n"sv);
}

[[gnu::noipa]] void parent_after_wait() {
    work(700, parents_late_numbers);
    print("parent is done\n"sv);
}
}

[[gnu::noipa]] int main(int argc, char** argv) {
    constexpr long child_signal = 17;
    before_fork();
    if (system_call(Call::Clone, child_signal) == 0) {
        child_before_sleep(number_or(argc > 1 ? argv[1] : nullptr, 100));
        const struct {
            std::uint64_t seconds;
            std::uint64_t nanoseconds;
        } duration{1, 0};
        system_call(Call::Nanosleep, reinterpret_cast<long>(&duration));
        child_after_sleep();
        return 0;
    }
    parent_before_wait(number_or(argc > 2 ? argv[2] : nullptr, 100));
    wait_for_any_child();
    parent_after_wait();
    return 0;
}
