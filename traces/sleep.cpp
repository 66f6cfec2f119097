// Works a little, sleeps, and works a little more.
// usage: sleep [MILLISECONDS]    The default is 1000.
#include "freestanding.hpp"

using namespace std::string_view_literals;

[[gnu::noipa]] std::uint64_t collatz_steps(std::uint64_t number) {
    std::uint64_t steps = 0;
    for (; number != 1; ++steps) {
        number = number % 2 == 0 ? number / 2 : 3 * number + 1;
    }
    return steps;
}

[[gnu::noipa]] void work_before_sleep() {
    for (std::uint64_t number = 1; number <= 30; ++number) {
        collatz_steps(number);
    }
    print("falling asleep\n"sv);
}

[[gnu::noipa]] void work_after_sleep() {
    for (std::uint64_t number = 31; number <= 50; ++number) {
        collatz_steps(number);
    }
    print("awake\n"sv);
}

int run(const char* argument) {
    const std::uint64_t milliseconds = number_or(argument, 1000);
    const struct {
        std::uint64_t seconds;
        std::uint64_t nanoseconds;
    } duration{milliseconds / 1000, milliseconds % 1000 * 1'000'000};
    work_before_sleep();
    system_call(Call::Nanosleep, reinterpret_cast<long>(&duration));
    work_after_sleep();
    return 0;
}
