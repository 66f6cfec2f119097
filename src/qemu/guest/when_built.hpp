// An internal of QEMU 7.2: a call once the board and its CPUs exist, which is after a plugin has been installed.
#pragma once

#include <array>

namespace tracefab::qemu {
namespace internal {

struct Notifier {
    void (*notify)(Notifier*, void*) = nullptr;
    std::array<void*, 2> list{};
};

extern "C" void qemu_add_machine_init_done_notifier(Notifier* notifier);

}  // namespace internal

template <void (*prepare)()>
void when_built() {
    static internal::Notifier notifier{[](internal::Notifier* /*self*/, void* /*data*/) { prepare(); }};
    internal::qemu_add_machine_init_done_notifier(&notifier);
}

}  // namespace tracefab::qemu
