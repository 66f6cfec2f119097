// Makes trace in bursts, with a sleep of 100 ms between one and the next.
// usage: bursts THOUSANDS...    Each argument is a burst of so many thousand calls.
#define FREESTANDING_HAS_MAIN
#include "../../../traces/freestanding.hpp"

[[gnu::noipa]] void called() {
    asm volatile("");
}

int main(int argc, char** argv) {
    const struct {
        std::uint64_t seconds;
        std::uint64_t nanoseconds;
    } between{0, 100'000'000};
    for (int burst = 1; burst < argc; ++burst) {
        if (burst > 1) {
            system_call(Call::Nanosleep, reinterpret_cast<long>(&between));
        }
        for (std::uint64_t calls = 1000 * number_or(argv[burst], 0); calls != 0; --calls) {
            called();
        }
    }
    return 0;
}
