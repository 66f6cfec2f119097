#pragma once

#include "files/mapping.hpp"
#include "os/processor.hpp"

namespace tracefab::os {

/// A way of tracing the task. The kernel calls it on the task's CPU, in this order.
class Session {
public:
    virtual ~Session() = default;

    virtual void begin(Processor& cpu) = 0;
    virtual void task_mapped(Processor& cpu, const Mapping& mapping) = 0;
    virtual void task_scheduled_in(Processor& /*cpu*/) {}
    virtual void task_scheduled_out(Processor& /*cpu*/) {}
    /// The task has gone. Completes the session's files.
    virtual void end(Processor& cpu) = 0;
};

}  // namespace tracefab::os
