// Works out what each system call or signal handler of a guest had to wait for.
// It must see the events of all tasks in the order of their stamps.
#pragma once

#include "workload/capture/task_tree.hpp"

namespace tracefab {

/// The task's recorder has entered the call.
void order_call(CapturedTree& tree, CapturedTask& task, const qemu::SystemCall& call);
void order_return(CapturedTree& tree, CapturedTask& task, const qemu::SystemCall& call, std::int64_t result,
                  ByteView attachment);
/// The task acts on one of these signals. Returns the kills and the ends of children that may have raised it.
Marks causes_of_signal(CapturedTree& tree, CapturedTask& task, qemu::SignalSet signals);

}  // namespace tracefab
