// Has no C library. It handles a signal and a fault, and then waits for a child that execs the rest of its arguments.
#define FREESTANDING_HAS_MAIN
#include "../../../traces/freestanding.hpp"

using namespace std::string_view_literals;

namespace {

constexpr long user_signal = 10;
constexpr long fault_signal = 11;
constexpr long child_signal = 17;
constexpr Call kill_call{129};
constexpr Call sigaction_call{134};
constexpr Call getpid_call{172};
constexpr Call execve_call{221};

const char* const* next_command = nullptr;

void handle(long signal, void (*handler)()) {
    const struct {
        void (*handler)();
        std::uint64_t rest[3];
    } action{handler, {}};
    register long set_size asm(ARGUMENT_REGISTER(3)) = sizeof(std::uint64_t);
    register long number asm(NUMBER_REGISTER) = static_cast<long>(sigaction_call);
    register long r0 asm(ARGUMENT_REGISTER(0)) = signal;
    register const void* r1 asm(ARGUMENT_REGISTER(1)) = &action;
    register long r2 asm(ARGUMENT_REGISTER(2)) = 0;
    asm volatile(SYSTEM_CALL : "+r"(r0) : "r"(number), "r"(r1), "r"(r2), "r"(set_size) : "memory");
}

void start_next() {
    if (next_command[0] != nullptr && system_call(Call::Clone, child_signal) == 0) {
        system_call(execve_call, reinterpret_cast<long>(next_command[0]), reinterpret_cast<long>(next_command));
    }
    wait_for_any_child();
    system_call(Call::Exit, 0);
}

}  // namespace

int main(int /*argc*/, char** argv) {
    next_command = argv + 1;
    handle(user_signal, [] { print("handled\n"sv); });
    system_call(kill_call, system_call(getpid_call, 0), user_signal);
    handle(fault_signal, start_next);
    const volatile int* volatile nowhere = nullptr;
    return *nowhere;
}
